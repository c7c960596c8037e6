"""Why a run of `auto` met its cap before its draws could be trusted, and the one thing to do."""

import numpy as np

from core.arrays import Floats
from core.constants import Tuning
from core.diagnostics.convergence import convergence
from core.diagnostics.draws import MIN_DRAWS
from core.diagnostics.text import count, listed

STILL_SEARCHING = (
    "The run met its cap while it was still finding peaks, before any draw. Raise the cap."
)


def why_unfinished(
    draws: Floats,
    names: list[str],
    is_sampling: bool,
    evaluations: int,
    noise_sd: float,
    has_nuts: bool = False,
) -> str | None:
    """`draws` are the kept ones, or else the latter half of warm-up. None if they will do.

    `evaluations` is what they cost.
    """
    if draws.shape[1] < MIN_DRAWS:
        return None
    found = convergence(draws)
    if is_sampling and found.good:
        return None
    factors = np.nan_to_num(found.length_factors, nan=np.inf, posinf=np.inf)
    worst, where = factors.max(), "" if is_sampling else " in warm-up"
    slowest = listed([names[i] for i in np.argsort(-factors)[:3] if factors[i] >= worst / 2])
    # A short run is slow on any target, so it shows no cause.
    is_short = draws[..., 0].size < Tuning.USUAL_ESS
    if worst < Tuning.NEARLY_THERE or is_short:
        more = count(np.ceil(evaluations * np.clip(worst, 1, Tuning.NEARLY_THERE)))
        state = "early" if is_short else "when it was nearly there"
        return f"The run met its cap{where} {state}. Extend it by about {more} evaluations."
    if noise_sd > 1:
        return (
            f"The run met its cap{where}, held back by noise: the log density has an sd of "
            f"{noise_sd:.2g}, and chains stick on its lucky values. Bring that down to about 1, "
            f"with {noise_sd**2:.2g} times the particles or simulations."
        )
    if len(names) > Tuning.MANY_DIMS and not has_nuts:
        return (
            f"The run met its cap{where}, far from done: {len(names)} dimensions of this shape are "
            'too many with no gradient. Give one: for a JAX function, gradient="jax".'
        )
    return (
        f"The run met its cap{where}, stuck on a ridge along {slowest}, and would need "
        "many times as long. Reparameterise so that the data fix each parameter by itself."
    )
