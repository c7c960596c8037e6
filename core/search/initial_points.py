"""Initial points: the user's start, draws from the priors, or random points."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from core.arrays import Bools, Floats
from core.constants import Tuning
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


def random_positions(
    target: Target, constraints: Constraints, count: int, rng: np.random.Generator
) -> Floats:
    """Unconstrained positions. A parameter with a prior is drawn from it."""
    positions = rng.uniform(-Tuning.BOX, Tuning.BOX, (count, target.dim))
    is_angle = (constraints.periods > 0) & np.isinf(constraints.lower)
    for group in target.parameters.orderings:  # integers are not put in order by their transform
        if target.parameters.integer[group[0]]:
            positions[:, group] = np.sort(positions[:, group])
    positions = np.where(
        is_angle,
        constraints.origins + constraints.periods * (0.5 + positions / (2 * Tuning.BOX)),
        positions,
    )
    return from_priors(target, constraints, positions, lambda _: rng.uniform(0.02, 0.98, count))


def from_priors(
    target: Target, constraints: Constraints, positions: Floats, shares: Callable[[int], Floats]
) -> Floats:
    """The positions, with each coordinate that has a prior moved to these of its quantiles."""
    wanted = np.full(positions.shape, 0.5)
    is_drawn = target.prior.has_prior
    for index in np.flatnonzero(is_drawn):
        wanted[:, index] = shares(index)
    values = np.where(
        is_drawn, target.prior.quantiles(wanted), constrain(constraints, positions)[0]
    )
    for group in target.parameters.orderings:
        values[:, group] = np.sort(values[:, group])
    drawn = unconstrain(constraints, values)
    return np.where(is_drawn & np.isfinite(drawn), drawn, positions)


def log_likelihoods(
    target: Target, constraints: Constraints, positions: Floats, log_targets: Floats
) -> Floats:
    """What the user's function returned: the log target less the Jacobian and the priors."""
    values, log_jacobians = constrain(constraints, positions)
    log_priors = np.array([target.prior.log_pdf(row) for row in values]) if target.prior else 0
    return np.where(log_targets > -np.inf, log_targets - log_jacobians - log_priors, -np.inf)


def are_equal(one: Floats, other: Floats | float) -> Bools:
    """To the rounding left by adding the Jacobian and the priors and taking them off."""
    return np.isclose(one, other, rtol=1e-15, atol=1e-10)


def off_the_bounds(constraints: Constraints, values: Floats) -> Floats:
    """Unconstrain these values. One on a bound would be infinite, and moves a little inside."""
    return np.nan_to_num(unconstrain(constraints, values), neginf=-7.0, posinf=7.0)


def finite_starts(
    target: Target, given: Floats | None, count: int, rng: np.random.Generator
) -> Search[Floats]:
    """`count` rows in the user's coordinates at which the density is positive.

    They are on a penalty only if no other finite value was found.
    """
    constraints = remove_bounds(target.parameters)
    if given is None:
        positions = random_positions(target, constraints, count, rng)
        values, log_jacobians = constrain(constraints, positions)
        is_outside = log_jacobians == -np.inf
        values[is_outside] = constrain(constraints, positions[is_outside] * 0)[0]
        is_allowed = constrain(constraints, positions * ~is_outside[:, None])[1] > -np.inf
    else:
        order = np.arange(count) if len(given) <= count else rng.permutation(len(given))[:count]
        values = given[order % len(given)]
        positions, is_allowed = off_the_bounds(constraints, values), np.ones(count, dtype=bool)
    log_densities = np.full(count, -np.inf)
    log_densities[is_allowed] = yield values[is_allowed]
    evaluator, tries = Evaluator(constraints), 0
    penalised, penalties = np.empty((0, target.dim)), np.empty(0)

    def off_penalties(trials: Floats, log_targets: Floats) -> Search[Bools]:
        """A penalty is huge and flat. An offset, or a point far from the mass, is only huge."""
        nonlocal penalised, penalties
        is_clear = log_targets > Tuning.IMPOSSIBLE
        for row in np.flatnonzero(is_clear & (log_targets < -Tuning.HUGE / 10)):
            here = trials[row, None]
            level = log_likelihoods(target, constraints, here, log_targets[row, None])
            if not are_equal(penalties, level[0]).any():
                sides = here + Tuning.FINE_SPAN * np.outer([1, -1], np.maximum(np.abs(here), 1))
                beside = yield from evaluator.log_targets(sides)
                if not are_equal(level, log_likelihoods(target, constraints, sides, beside)).any():
                    continue
                penalised, penalties = np.vstack([penalised, here]), np.append(penalties, level)
            is_clear[row] = False
        return is_clear

    found = yield from off_penalties(
        positions, log_densities + constrain(constraints, positions)[1]
    )
    while not found.all():
        # Once one point is known, a short search for others is enough.
        if evaluator.spent > (50 * count if found.any() else Tuning.PATIENCE):
            known = values[found] if found.any() else constrain(constraints, penalised)[0]
            if len(known) == 0:
                raise NoFinitePoint
            values[~found] = known[rng.choice(len(known), int(np.sum(~found)))]
            break
        size, tries = 4 + evaluator.spent // 20, tries + 1
        if found.any() or (given is not None and tries % 4):
            near = positions[rng.choice(np.flatnonzero(found) if found.any() else count, size)]
            width = Tuning.NEAR_A_START[tries % len(Tuning.NEAR_A_START)] * np.maximum(
                np.abs(near), 1
            )
            trials = near + width * rng.standard_normal(near.shape)
        else:
            trials = scattered(random_positions(target, constraints, size, rng), tries, rng)
        log_targets = yield from evaluator.log_targets(trials)
        finite = trials[(yield from off_penalties(trials, log_targets))]
        slots = np.flatnonzero(~found)[: len(finite)]
        positions[slots], found[slots] = finite[: len(slots)], True
        values[slots] = constrain(constraints, positions[slots])[0]
    return values


def scattered(positions: Floats, tries: int, rng: np.random.Generator) -> Floats:
    """Widen the box. Densities often hide a rule that all be positive, or in order, so try that."""
    positions = positions * Tuning.ANYWHERE[tries % len(Tuning.ANYWHERE)]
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
    evaluator, walled = Evaluator(constraints), np.zeros(len(suspects), dtype=bool)
    if not suspects.any():
        return walled
    flips = np.where(np.diag(suspects)[suspects], -1 / Tuning.HUGE, 1)
    inside, *outside = yield from evaluator.log_targets(
        np.vstack([positions[0], positions[0] * flips])
    )
    wall = -Tuning.HUGE * (1 + abs(inside))
    walled[suspects] = np.less(outside, wall)
    if not walled.any():
        return walled
    # Signs that may flip only together are a second mode, which logs would hide.
    mirrored = yield from evaluator.log_target(np.where(walled, -positions[0], positions[0]))
    return walled & (mirrored == -np.inf or mirrored in outside)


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
