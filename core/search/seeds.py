"""Starts for BFGS, in search of modes that are not known yet."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from core.arrays import Floats
from core.kernels.constraints import SAME, Constraints
from core.proposal.factors import covariance_of, whitened, widths_of
from core.search.ask_tell import Evaluator, Search
from core.search.bfgs import Laplace
from core.search.initial_points import off_the_bounds, random_positions
from core.targets.target import Target

# In standard deviations of the best mode. On a log scale no start is farther off than e³.
NEAREST, FARTHEST = 4, 40
FARTHEST_LOG = 3.0
FAR_POINTS, SURPRISES = 40, 2
# A user's start is taken to be right to about this fraction.
START_ERROR = 0.5
# If half of all BFGS runs go astray, one search in 250 misses.
START_TRIES = 8
SCAN_REACH, SCAN_POINTS = 40, 350


def far_starts(
    target: Target,
    constraints: Constraints,
    first: Floats,
    modes: list[Laplace],
    rng: np.random.Generator,
) -> Iterator[Floats]:
    """Mirror images, which find flipped signs and swapped labels, then random points.

    `modes` may change as this goes on.
    """
    yield from mirrored(constraints, [first, modes[0].centre])
    while True:
        yield random_positions(target, constraints, 1, rng)[0]
        yield random_positions(target, constraints, 1, rng)[0]
        yield _scattered(constraints, modes[0], np.array([NEAREST]), rng)[0]


def mirrored(constraints: Constraints, positions: list[Floats]) -> list[Floats]:
    """Signs and proportions are flipped. A positive parameter stays as it is."""
    can_flip = np.isfinite(constraints.lower) == np.isfinite(constraints.upper)
    return [np.where(can_flip, -position, position) for position in positions if can_flip.any()]


def _scattered(
    constraints: Constraints, mode: Laplace, widths: Floats, rng: np.random.Generator
) -> Floats:
    reach = np.outer(widths, widths_of(mode.axes))
    reach *= rng.standard_normal(reach.shape)
    return mode.centre + np.where(
        constraints.kinds == SAME, reach, reach.clip(-FARTHEST_LOG, FARTHEST_LOG)
    )


def surprises(
    evaluator: Evaluator, modes: list[Laplace], rng: np.random.Generator
) -> Search[list[Floats]]:
    """Of many far points, those where the density most exceeds what the known modes explain."""
    positions = _scattered(
        evaluator.constraints, modes[0], np.geomspace(NEAREST, FARTHEST, FAR_POINTS), rng
    )
    explained = np.max(
        [
            mode.log_target
            - 0.5 * np.sum(whitened(positions - mode.centre, mode.axes) ** 2, axis=1)
            for mode in modes
        ],
        axis=0,
    )
    excess = (yield from evaluator.log_targets(positions)) - explained
    ranked = np.argsort(-excess / (modes[0].log_target - explained + 10))
    return list(positions[ranked[excess[ranked] > 2][:SURPRISES]])


def around_the_start(
    constraints: Constraints, start: Floats | None, rng: np.random.Generator
) -> list[Floats]:
    """People give a start where the target is hard to optimise, and one run often goes astray."""
    if start is None:
        return []
    guesses = off_the_bounds(constraints, start[rng.integers(len(start), size=START_TRIES)])
    error = (
        START_ERROR * np.where(constraints.kinds == SAME, np.abs(guesses), 1) * (len(start) == 1)
    )
    return list(guesses + error * rng.standard_normal(guesses.shape))


def along_lines(modes: list[Laplace], fresh: list[Laplace]) -> list[Floats]:
    """Aliases and repeats lie in rows and grids: between two modes, beyond each, and across."""
    positions = []
    for one, other in combinations(modes, 2):
        if one in fresh or other in fresh:
            positions += [one.centre + k * (other.centre - one.centre) for k in (-1, 0.5, 2)]
            if np.sum(np.abs(other.centre - one.centre) > widths_of(one.axes)) > 1:
                is_crossed = np.arange(len(one.centre)) % 2 == 0
                positions += [
                    np.where(c, one.centre, other.centre) for c in (is_crossed, ~is_crossed)
                ]
    return positions


def scanned_bumps(evaluator: Evaluator, mode: Laplace) -> Search[list[Floats]]:
    """A narrow mode has too small a basin for BFGS. In few dimensions a scan can find it."""
    dim = len(mode.centre)
    directions = {1: [[1]], 2: [[1, 0], [0, 1], [1, 1], [1, -1]]}.get(dim, [])
    # A mode 1% as wide as the known one shows above it over a stretch that grows with the distance.
    reach = np.arcsinh(SCAN_REACH / 3)
    distances = 3 * np.sinh(np.linspace(-reach, reach, SCAN_POINTS))[:, None]
    bumps: list[tuple[float, Floats]] = []
    for direction in np.array(directions):
        step = widths_of(mode.axes) * direction / np.linalg.norm(direction)
        positions = mode.centre + distances * step
        positions = positions[
            np.all((evaluator.constraints.kinds == SAME) | (np.abs(distances * step) < 10), axis=1)
        ]
        log_targets = yield from evaluator.log_targets(positions)
        is_maximum = (log_targets[1:-1] > np.maximum(log_targets[:-2], log_targets[2:])) & (
            np.diff(log_targets, 2) < -1
        )
        bumps += zip(log_targets[1:-1][is_maximum], positions[1:-1][is_maximum], strict=True)
    return [position for _, position in sorted(bumps, key=lambda bump: -bump[0])]


DISTANCES = 6.0 * 3.0 ** np.arange(7)  # in standard deviations
# A tail is followed while the log density has fallen by less than this.
DEEPEST = 12.0
# A heavy tail counts if it seems to hold this much mass, next to the mode's.
MIN_MASS = 0.03
MAX_HEAVY_TAILS = 3


def heavy_tail_scan(evaluator: Evaluator, mode: Laplace) -> Search[list[Laplace]]:
    """Each as a copy of the mode that is as low and as long. Costs 2d evaluations if none is."""
    widths = widths_of(mode.axes)
    # One standard deviation in each coordinate, with the others following as they do at the mode.
    steps = covariance_of(mode.axes / widths) * widths
    steps = np.concatenate([steps, -steps])
    masses, lengths = np.zeros((2, len(steps)))
    alive = np.arange(len(steps))
    for distance in DISTANCES:
        drops = mode.log_target - (
            yield from evaluator.log_targets(mode.centre + distance * steps[alive])
        )
        alive, drops = alive[drops < DEEPEST], np.maximum(drops[drops < DEEPEST], 0)
        mass = distance * np.exp(-drops) / 2.5 * (distance > DISTANCES[0])
        lengths[alive[mass > masses[alive]]] = distance
        masses[alive] = np.maximum(masses[alive], mass)
    found, dim = [], len(widths)
    for index in np.argsort(-masses.reshape(2, dim).max(axis=0))[:MAX_HEAVY_TAILS]:
        side = index + dim * (masses[index + dim] > masses[index])
        if masses[side] > MIN_MASS:
            along = mode.axes[:, index] / widths[index]
            axes = mode.axes + (lengths[side] - 1) * np.outer(along, steps[index])
            log_target = mode.log_target + np.log(min(masses[side], 1) / lengths[side])
            found.append(Laplace(mode.centre, log_target, axes, is_maximum=False))
    return found
