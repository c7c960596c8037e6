"""BlackJAX's random walk and NUTS, in double precision like ours."""

from collections.abc import Callable
from typing import Any

import blackjax
import jax
import jax.numpy as jnp
import numpy as np

from benchmarks.cases import Case
from benchmarks.race import Course, Sample, Stretches
from benchmarks.trial import SEED, Trial, fastest, timed

jax.config.update("jax_enable_x64", True)

Density = Callable[[Any], Any]
# With fewer, antithetic draws show the ESS before their spreads are right.
MIN_NUTS_DRAWS = 1000
NUTS_STRETCH = 100


def walk(case: Case, density: Density, factor: np.ndarray, chains: int, steps: int) -> Trial:
    """`steps` in all, from exact draws, by x + factor·ε. Compiling is not counted."""
    assert case.target.family
    algorithm = blackjax.additive_step_random_walk.normal_random_walk(density, jnp.array(factor))
    # As in our runs, only some steps are kept.
    thin = 64
    draws = steps // (chains * thin)

    def step(state: Any, key: jax.Array) -> tuple[Any, None]:
        return algorithm.step(key, state)[0], None

    def draw(state: Any, key: jax.Array) -> tuple[Any, jax.Array]:
        state, _ = jax.lax.scan(step, state, jax.random.split(key, thin))
        return state, state.position

    def chain(key: jax.Array, start: jax.Array) -> jax.Array:
        return jax.lax.scan(draw, algorithm.init(start), jax.random.split(key, draws))[1]

    keys = jax.random.split(jax.random.key(SEED), chains)
    starts = case.target.family.draw(chains, np.random.default_rng(SEED))
    compiled = jax.jit(jax.vmap(chain)).lower(keys, starts).compile()

    def attempt() -> Trial:
        seconds, kept = timed(lambda: np.asarray(compiled(keys, starts)))
        return Trial(seconds, chains * draws * thin, case.error(kept.reshape(-1, kept.shape[2])))

    return fastest(attempt, repeats=2)


def run_nuts(density: Density, course: Course) -> Stretches:
    """One chain, after the default window adaptation. Evaluations are of the gradient."""
    warmup_key, key = jax.random.split(jax.random.key(SEED))
    adaptation = blackjax.window_adaptation(blackjax.nuts, density)
    (state, tuned), history = adaptation.run(warmup_key, jnp.array(course.starts(1)[0]))
    algorithm = blackjax.nuts(density, **tuned)

    def step(state: Any, key: jax.Array) -> tuple[Any, tuple[jax.Array, jax.Array]]:
        state, info = algorithm.step(key, state)
        return state, (state.position, info.num_integration_steps)

    @jax.jit
    def stretch(state: Any, index: int) -> Any:
        keys = jax.random.split(jax.random.fold_in(key, index), NUTS_STRETCH)
        return jax.lax.scan(step, state, keys)

    draws: list[np.ndarray] = []
    gradients = [np.asarray(history.info.num_integration_steps)]

    def gather() -> Sample:
        return Sample(np.concatenate(draws)[None], evaluations=int(np.concatenate(gradients).sum()))

    while True:
        state, (positions, leaps) = stretch(state, len(draws))
        draws.append(np.asarray(positions))
        gradients.append(np.asarray(leaps))
        if len(draws) * NUTS_STRETCH >= MIN_NUTS_DRAWS:
            yield gather


def start_backend() -> None:
    """So that the first trial does not pay for it."""
    jax.random.split(jax.random.key(0)).block_until_ready()
