"""Initial points: the user's start, draws from the priors, or random points."""

from dataclasses import replace

import numpy as np

from core.arrays import Bools, Floats
from core.kernels.constraints import (
    LOG_ABOVE,
    SAME,
    Constraints,
    constrain,
    remove_bounds,
    unconstrain,
)
from core.search.ask_tell import Evaluator, NoFinitePoint, Search
from core.search.bfgs import Laplace
from core.targets.target import Target

# Random starts fill (−2, 2) in the coordinates without bounds, as in Stan.
BOX = 2.0
# Where the density is zero, look again this much farther or nearer, in turn.
NEAR_A_START = (1e-8, 1e-5, 1e-3, 1e-2, 0.03, 0.1, 0.3, 1, 1, 3)
ANYWHERE = (1, 0.3, 3, 1, 0.1, 10, 3, 1e-2, 30, 100, 1e-4, 1e3, 1e4, 1e6)
MAX_TRIES = 20_000


def random_positions(
    target: Target, constraints: Constraints, count: int, rng: np.random.Generator
) -> Floats:
    """Unconstrained positions. A parameter with a prior is drawn from it."""
    positions = rng.uniform(-BOX, BOX, (count, target.dim))
    is_angle = (constraints.periods > 0) & np.isinf(constraints.lower)
    positions = np.where(
        is_angle,
        constraints.origins + constraints.periods * (0.5 + positions / (2 * BOX)),
        positions,
    )
    values = constrain(constraints, positions)[0]
    for name, prior in target.priors.items():
        index = target.names.index(name)
        low, high = prior.cdf([target.parameters.lower[index], target.parameters.upper[index]])
        values[:, index] = prior.ppf(low + (high - low) * rng.uniform(0.02, 0.98, count))
    drawn = unconstrain(constraints, values)
    has_prior = np.array([name in target.priors for name in target.names])
    return np.where(has_prior & np.isfinite(drawn), drawn, positions)


def off_the_bounds(constraints: Constraints, values: Floats) -> Floats:
    """Unconstrain these values. One on a bound would be infinite, and moves a little inside."""
    return np.nan_to_num(unconstrain(constraints, values), neginf=-7.0, posinf=7.0)


def finite_starts(
    target: Target, given: Floats | None, count: int, rng: np.random.Generator
) -> Search[Floats]:
    """`count` rows in the user's coordinates at which the density is positive."""
    constraints = remove_bounds(target.parameters)
    if given is None:
        positions = random_positions(target, constraints, count, rng)
        values, log_jacobians = constrain(constraints, positions)
        values[log_jacobians == -np.inf] = constrain(constraints, np.zeros((1, target.dim)))[0]
    else:
        order = np.arange(count) if len(given) <= count else rng.permutation(len(given))[:count]
        values = given[order % len(given)]
        positions = off_the_bounds(constraints, values)
    found = (yield values) > -np.inf

    evaluator, tries = Evaluator(constraints), 0
    while not found.all():
        # Once one point is known, a short search for others is enough.
        if evaluator.spent > (50 * count if found.any() else MAX_TRIES):
            if not found.any():
                raise NoFinitePoint
            values[~found] = values[rng.choice(np.flatnonzero(found), int(np.sum(~found)))]
            break
        size, tries = 4 + evaluator.spent // 20, tries + 1
        if found.any() or (given is not None and tries % 4):
            near = positions[rng.choice(np.flatnonzero(found) if found.any() else count, size)]
            width = NEAR_A_START[tries % len(NEAR_A_START)] * np.maximum(np.abs(near), 1)
            trials = near + width * rng.standard_normal(near.shape)
        else:
            trials = _scattered(random_positions(target, constraints, size, rng), tries, rng)
        finite = trials[(yield from evaluator.log_targets(trials)) > -np.inf]
        slots = np.flatnonzero(~found)[: len(finite)]
        positions[slots], found[slots] = finite[: len(slots)], True
        values[slots] = constrain(constraints, positions[slots])[0]
    return values


def _scattered(positions: Floats, tries: int, rng: np.random.Generator) -> Floats:
    """Widen the box. Densities often hide a rule that all be positive, or in order, so try that."""
    positions = positions * ANYWHERE[tries % len(ANYWHERE)]
    if tries % 3 == 0:  # each in units of its own
        positions = positions * 10 ** rng.uniform(-3, 3, positions.shape)
    positive, ordered = rng.random((2, len(positions), 1)) < [[[0.4]], [[0.15]]]
    positions = np.where(positive, np.abs(positions), positions)
    return np.where(ordered, np.sort(positions, axis=1), positions)


def walls_at_zero(constraints: Constraints, positions: Floats) -> Search[Bools]:
    """`positions` are rows at which the density is positive."""
    suspects = (
        (constraints.kinds == SAME) & (constraints.periods == 0) & np.all(positions > 0, axis=0)
    )
    flips = np.where(np.diag(suspects)[suspects], -1e-6, 1)
    walled = np.zeros(len(suspects), dtype=bool)
    walled[suspects] = (
        yield from Evaluator(constraints).log_targets(positions[0] * flips)
    ) == -np.inf
    # Signs that may flip only together are a second mode, which logs would hide.
    mirrored = np.where(walled, -positions[0], positions[0])
    return walled & (
        walled.any() and (yield from Evaluator(constraints).log_target(mirrored)) == -np.inf
    )


def with_logs(constraints: Constraints, walled: Bools) -> Constraints:
    return constraints._replace(
        kinds=np.where(walled, LOG_ABOVE, constraints.kinds),
        lower=np.where(walled, 0.0, constraints.lower),
        is_plain=constraints.is_plain and not walled.any(),
    )


def without_logs(mode: Laplace, walled: Bools) -> Laplace:
    slopes = np.exp(np.where(walled, mode.centre, 0))
    centre = np.where(walled, slopes, mode.centre)
    log_target = mode.log_target - float(mode.centre[walled].sum())
    return replace(mode, centre=centre, log_target=log_target, axes=mode.axes * slopes)
