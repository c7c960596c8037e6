"""nutpie and NumPyro on a JAX density, from draws of the answer, with their own defaults."""

from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

import core
from benchmarks.cases import Case
from benchmarks.race import ESS
from benchmarks.trial import SEED, Trial, timed
from core.kernels.constraints import constrain, remove_bounds, unconstrain

CHAINS, FIRST_DRAWS, MAX_GRADIENTS = 4, 400, 1_500_000

# (log density, starts, draws) to (chain, draw, ·) draws, warm-up's gradients, and each draw's.
Peer = Callable[[Callable[[Any], Any], np.ndarray, int], tuple[np.ndarray, int, np.ndarray]]


def run_nutpie(
    is_low_rank: bool, density: Callable[[Any], Any], starts: np.ndarray, draws: int
) -> tuple[np.ndarray, int, np.ndarray]:
    import nutpie
    from nutpie.compiled_pyfunc import from_pyfunc

    dim, waiting = starts.shape[1], iter(np.tile(starts, (100, 1)))
    compiled = jax.jit(lambda y: jnp.hstack(jax.value_and_grad(density)(y)))

    def with_gradient(y: np.ndarray) -> tuple[float, np.ndarray]:
        found = np.asarray(compiled(y))
        return found.item(0), found[1:]

    model = from_pyfunc(
        dim,
        lambda: with_gradient,
        lambda *_: lambda y: {"y": y.copy()},
        [np.dtype(float)],
        [(dim,)],
        ["y"],
        make_initial_point_fn=lambda _: next(waiting),
    )
    words = {"chains": CHAINS, "cores": 1, "seed": SEED, "progress_bar": False}
    trace = nutpie.sample(model, draws=draws, low_rank_modified_mass_matrix=is_low_rank, **words)
    warmup = int(trace.warmup_sample_stats["n_steps"].sum())
    return trace.posterior["y"].values, warmup, trace.sample_stats["n_steps"].values


def run_numpyro(
    density: Callable[[Any], Any], starts: np.ndarray, draws: int
) -> tuple[np.ndarray, int, np.ndarray]:
    """One compiled loop serves warm-up, sampling and every chain, so it compiles once."""
    from numpyro.infer.hmc import hmc

    begin, step = hmc(lambda y: -density(y), algo="NUTS")
    warmup = 1000

    @jax.jit
    def chain(start: Any, key: Any) -> Any:
        def advance(state: Any, _: None) -> Any:
            state = step(state)
            return state, (state.z, state.num_steps)

        return jax.lax.scan(advance, begin(start, warmup, rng_key=key), length=warmup + draws)[1]

    keys = jax.random.split(jax.random.key(SEED), CHAINS)
    positions, steps = map(np.array, zip(*map(chain, starts, keys), strict=True))
    return positions[:, warmup:], int(steps[:, :warmup].sum()), steps[:, warmup:]


def unbounded(target: core.Target) -> Callable[[Any], Any]:
    """By log and logit, as `remove_bounds` does. No model here has only an upper bound."""
    low, high = target.parameters.lower, target.parameters.upper
    above, between = (
        np.flatnonzero(np.isfinite(low) & np.isinf(high)),
        np.flatnonzero(np.isfinite(high)),
    )

    def density(y: Any) -> Any:
        x, inner = y.at[above].set(low[above] + jnp.exp(y[above])), y[between]
        x = x.at[between].set(low[between] + (high - low)[between] * jax.nn.sigmoid(inner))
        return target.function(x) + y[above].sum() - jnp.sum(inner + 2 * jnp.logaddexp(0, -inner))

    return density


def race_nuts(peer: Peer, case: Case, answer: np.ndarray) -> Trial:
    """Ever longer runs. Only the last counts, and only up to its first draws that are enough."""
    constraints, rng = remove_bounds(case.target.parameters), np.random.default_rng(SEED)
    starts, draws = unconstrain(constraints, rng.choice(answer, CHAINS)), FIRST_DRAWS
    while True:
        seconds, (positions, warmup, steps) = timed(
            partial(peer, unbounded(case.target), starts, draws)
        )
        values = constrain(constraints, positions.reshape(-1, case.target.dim))[0]
        values, spent = values.reshape(positions.shape), warmup + steps.sum()
        for count in np.geomspace(draws / 4, draws, 15).astype(int):
            ess = min(row.ess_bulk for row in core.summarize(values[:, :count]))
            if ess >= ESS:
                break
        used = int(warmup + steps[:, :count].sum())
        if ess >= ESS or spent >= 0.9 * MAX_GRADIENTS:
            error = case.error(values[:, :count].reshape(-1, case.target.dim))
            return Trial(seconds * used / spent, used, error, is_capped=ess < ESS)
        draws = int(draws * min(1.3 * ESS / ess, 6, (MAX_GRADIENTS - warmup) / steps.sum()))
