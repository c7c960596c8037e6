"""Finds the stretch in which chains were still on their way from a distant start."""

import math
from collections.abc import Sequence

import numpy as np

from core.arrays import Floats
from core.diagnostics.wording import listed

MIN_DRAWS = 40
# A start is distant if it misses the range of the chains' latter halves by this share of it.
MARGIN = 0.5
# One far draw is just a heavy tail, so this many must open the chain.
MIN_FAR = 3


def burn_in_advice(draws: Floats, names: Sequence[str], dropped: int = 0) -> str | None:
    """A sentence that suggests a burn-in, if there is a transient. `dropped` is one made before."""
    length = draws.shape[1]
    if length < MIN_DRAWS:
        return None
    low, high = draws[:, length // 2 :].min(axis=(0, 1)), draws[:, length // 2 :].max(axis=(0, 1))
    arrivals = np.array([_arrivals(chain, low, high) for chain in draws]).max(axis=0)
    if not arrivals.any():
        return None
    worst_first = [names[i] for i in np.argsort(-arrivals, kind="stable") if arrivals[i]]
    # Twice as long, since other parameters may trail the one whose arrival shows.
    wanted = dropped + min(2 * int(arrivals.max()), length // 2)
    unit = 10 ** max(0, len(str(wanted)) - 2)
    burn_in = unit * math.ceil(wanted / unit)
    return (
        f"The first draws of {listed(worst_first)} lie far from the rest. Leave them out with a "
        f"burn-in: burn_in={burn_in} in Python, or --burn-in {burn_in} in the terminal."
    )


def _arrivals(chain: Floats, low: Floats, high: Floats) -> Floats:
    """When each parameter first crosses its later median. 0 if it began near, or never settled."""
    half = len(chain) // 2
    arrivals = np.zeros(chain.shape[1])
    with np.errstate(invalid="ignore"):
        outside = np.maximum(low - chain[:MIN_FAR], chain[:MIN_FAR] - high).min(axis=0)
        is_far = (outside > MARGIN * (high - low)) & (low < high)
    for index in np.flatnonzero(is_far):
        offsets = chain[:half, index] - np.median(chain[half:, index])
        arrivals[index] = np.argmax(offsets * np.sign(offsets[0]) <= 0)
    return arrivals
