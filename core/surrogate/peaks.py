"""The climbs: from the start to a peak, and a few more to see whether they end at the same one."""

from dataclasses import replace

import numpy as np

from core.arrays import Floats
from core.constants import Tuning
from core.kernels.constraints import LOGIT, constrain, remove_bounds
from core.search.initial_points import (
    are_equal,
    log_likelihoods,
    off_the_bounds,
    random_positions,
    scattered,
)
from core.surrogate.algebra import squared_norms
from core.surrogate.batch import Batch
from core.surrogate.climb import Climb, advanced
from core.surrogate.evaluations import Evaluations, is_possible, usual_depth

# The climbs in all: for a peak that is nearly normal, for any other, and while there are several
# peaks and only one climb has reached the best. About half find an ODE's best fit.
FEW_CLIMBS, MORE_CLIMBS, MAX_CLIMBS = 2, 6, 12
# Where the first climb was dear, the others are to cost about so many evaluations at most.
MAX_CALLS = 1000
# A lesser peak is often broad and odd. So a first that takes more points than usual buys climbs.
USUAL_POINTS, POINTS_A_CLIMB = 400, 80
# A climb this many usual depths below the top has joined it if the way there is concave. From
# further down the way to any peak may look so.
JOINING_DEPTH = 1.5
# A climb is given up if at its pace it would take this many batches to draw level with the top.
MAX_LAG = 40
# A start near another differs by so many standard deviations or, if it is bounded, on a log scale.
NEAR_SDS, NEAR_LOGS = 6.0, 0.6
# So many lesser peaks make a landscape rugged. Smooth fits often have one or two.
RUGGED = 3
# Another peak matters if it has this share of the mass.
MATTERS = 0.01


def has_start(batch: Batch) -> bool:
    """Whether some value is finite, and not merely one of a flat penalty."""
    rows = is_possible(batch.log_densities)
    if not rows.any():
        return False
    constraints = batch.seen.coordinates.constraints
    positions = off_the_bounds(constraints, batch.points[rows])
    log_targets = batch.log_densities[rows] + constrain(constraints, positions)[1]
    levels = log_likelihoods(batch.target, constraints, positions, log_targets)
    return not (levels.max() < -Tuning.HUGE / 10 and are_equal(levels, levels.max()).sum() > 1)


def ask_for_start(batch: Batch) -> None:
    """The user's start or random points, and then ever more scattered ones."""
    target, rng, size = batch.target, batch.rng, batch.step_size
    constraints, tries = remove_bounds(target.parameters), len(batch.points) // size
    if batch.start is not None and not len(batch.points):
        starts = batch.start[rng.permutation(len(batch.start))[:size]]
        positions = off_the_bounds(constraints, starts)
    elif batch.start is not None and tries % 4 < 3:
        near = off_the_bounds(constraints, batch.start[rng.choice(len(batch.start), size)])
        widths = rng.choice(Tuning.NEAR_A_START, (size, 1)) * np.maximum(np.abs(near), 1)
        positions = near + widths * rng.standard_normal(near.shape)
    else:
        positions = random_positions(target, constraints, size, rng)
        positions = scattered(positions, tries, rng) if tries > 1 else positions
    points, log_jacobians = constrain(constraints, positions)
    batch.ask(points[log_jacobians > -np.inf])


def first_climb(batch: Batch) -> Climb:
    return Climb(np.arange(len(batch.points)), _first_axes(batch, batch.seen.centre))


def _first_axes(batch: Batch, position: Floats) -> Floats:
    sizes = 0.7 if batch.start is None else 0.1 * np.where(position == 0, 1, np.abs(position))
    return np.diag(np.where(batch.seen.coordinates.is_bounded, 0.5, sizes))


def with_more_climbs(
    climbs: list[Climb], batch: Batch, axes: Floats, is_normal: bool, cost: int
) -> list[Climb]:
    """`axes` are the standard deviations of the peak, and `cost` the points that passed it, if it
    is the first that was found.
    """
    wanted = FEW_CLIMBS if is_normal and not _lesser_peaks(climbs, batch.seen) else MORE_CLIMBS
    wanted = min(wanted + max(cost - USUAL_POINTS, 0) // POINTS_A_CLIMB, MAX_CLIMBS)
    begun = sum(bool(each.tops) or not each.is_over for each in climbs)
    if begun >= MORE_CLIMBS and is_rugged(climbs, batch.seen):
        wanted = MAX_CLIMBS
    wanted = min(wanted, max(FEW_CLIMBS, 1 + MAX_CALLS // len(climbs[0].rows)))
    # A start with no density costs one evaluation, and is not counted as a climb.
    count = min(wanted - begun, 3 * MAX_CLIMBS - len(climbs))
    starts = [_another_start(batch, axes, is_near=(begun + i) % 2 == 1) for i in range(count)]
    more = [Climb(batch.ask_at(batch.seen, at[None]), _first_axes(batch, at)) for at in starts]
    return [*climbs, *more]


def _another_start(batch: Batch, axes: Floats, is_near: bool) -> Floats:
    """About the user's start or else the peak, or anywhere that a cold run might begin.

    A start is given since the target needs one. Then only two bounds or a prior say where else.
    """
    seen, coordinates, rng, target = batch.seen, batch.seen.coordinates, batch.rng, batch.target
    centre = seen.centre
    if batch.start is not None:
        centre = coordinates.positions(batch.start[rng.choice(len(batch.start), 1)])[0]
    spreads = np.maximum(np.abs(centre - seen.centre), NEAR_SDS * np.linalg.norm(axes, axis=0))
    near = rng.normal(centre, np.where(coordinates.is_bounded, NEAR_LOGS, spreads))
    if is_near:
        return near
    constraints = coordinates.constraints
    anywhere = constrain(constraints, random_positions(target, constraints, 1, rng))[0]
    has_range = (constraints.kinds == LOGIT) | target.prior.has_prior | (batch.start is None)
    return np.where(has_range[coordinates.is_kept], coordinates.positions(anywhere)[0], near)


def stepped(climb: Climb, batch: Batch) -> Climb:
    """One that is below the top also asks for the point half way there."""
    if climb.is_over or not is_possible(batch.log_densities[climb.rows]).any():
        return replace(climb, is_over=True)
    seen, own = batch.seen, batch.seen_in(climb.rows)
    best, usual = int(climb.rows[own.best]), usual_depth(seen.dim)
    if climb.line and best != seen.best:
        depth, half_way = seen.depths[climb.line]
        pace = (own.top - climb.tops[-4]) / 4 if len(climb.tops) > 8 else np.inf
        has_joined = depth < JOINING_DEPTH * usual and half_way < 0.4 * depth + 1
        if has_joined or seen.depths[best] > max(usual, MAX_LAG * pace):
            return replace(climb, is_over=True)
    climb, positions = advanced(climb, own, batch.step_size, batch.rng)
    rows = batch.ask_at(own, positions)
    if climb.stencils > 0 and len(rows) < len(positions):
        climb = replace(climb, stencils=-1)
    if best != seen.best and climb.stencils < 0 and not climb.is_over:
        middle = batch.ask_at(seen, (seen.positions[best] + seen.centre)[None] / 2)
        climb = replace(climb, line=[best, int(middle[0])] if len(middle) else [])
    return replace(climb, rows=np.append(climb.rows, rows))


def _is_elsewhere(climb: Climb, seen: Evaluations) -> bool:
    if not climb.is_at_peak:
        return False
    return not _reaches(seen.centre[None], seen.positions[_best(climb, seen)], climb.axes)


def _lesser_peaks(climbs: list[Climb], seen: Evaluations) -> int:
    """How many distinct peaks the climbs have found besides the highest."""
    found = np.empty((0, seen.dim))
    for climb in (each for each in climbs if _is_elsewhere(each, seen)):
        if not _reaches(found, position := seen.positions[_best(climb, seen)], climb.axes):
            found = np.vstack([found, position])
    return len(found)


def is_rugged(climbs: list[Climb], seen: Evaluations) -> bool:
    """Whether there are several peaks, and one climb alone reached the best."""
    lowest = seen.top - JOINING_DEPTH * usual_depth(seen.dim)
    high = [each for each in climbs if each.tops and each.tops[-1] > lowest]
    is_confirmed = sum(not _is_elsewhere(each, seen) for each in high) > 1
    return _lesser_peaks(climbs, seen) >= RUGGED and not is_confirmed


def unreached_peak(
    climbs: list[Climb], seen: Evaluations, axes: Floats, draws: Floats
) -> Floats | None:
    """A climb's end whose Laplace mass matters, and which the stand-in's draws do not reach."""
    positions = seen.coordinates.positions(draws)
    for climb in (each for each in climbs if each.is_at_peak):
        best = _best(climb, seen)
        share = np.linalg.slogdet(climb.axes)[1] - np.linalg.slogdet(axes)[1] - seen.depths[best]
        if share > np.log(MATTERS) and not _reaches(positions, seen.positions[best], climb.axes):
            return seen.points[best]
    return None


def _best(climb: Climb, seen: Evaluations) -> int:
    return int(climb.rows[seen.depths[climb.rows].argmin()])


def _reaches(positions: Floats, peak: Floats, axes: Floats) -> bool:
    """Whether any of them is within the mass of a normal peak."""
    squares = squared_norms((positions - peak) @ np.linalg.inv(axes))
    return bool(np.any(squares < 2 * usual_depth(len(peak))))
