"""Where to climb from, in search of peaks that are not known yet."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from core.arrays import Floats
from core.kernels.space import SAME, Space
from core.targets.target import Target
from core.tuning.climb import Peak
from core.tuning.covariance import whitened, widths_of
from core.tuning.probe import Probe, Search
from core.tuning.start import off_the_bounds, random_points

# In standard deviations of the best peak. On a log scale no start is farther off than e³.
NEAREST, FARTHEST = 4, 40
FARTHEST_LOG = 3.0
FAR_POINTS, SURPRISES = 40, 2
# A user's start is taken to be right to about this share.
START_DOUBT = 0.5
# If half of all climbs go astray, one search in 250 misses.
START_TRIES = 8
SCAN_REACH, SCAN_POINTS = 40, 350


def far_starts(
    target: Target,
    space: Space,
    first: Floats,
    peaks: list[Peak],
    rng: np.random.Generator,
) -> Iterator[Floats]:
    """Mirror images, which find flipped signs and swapped labels, then random points.

    `peaks` may change as this goes on.
    """
    yield from mirrored(space, [first, peaks[0].centre])
    while True:
        yield random_points(target, space, 1, rng)[0]
        yield random_points(target, space, 1, rng)[0]
        yield _scattered(space, peaks[0], np.array([NEAREST]), rng)[0]


def mirrored(space: Space, points: list[Floats]) -> list[Floats]:
    """Signs and shares are flipped. A positive parameter stays as it is."""
    can_flip = np.isfinite(space.lower) == np.isfinite(space.upper)
    return [np.where(can_flip, -point, point) for point in points if can_flip.any()]


def _scattered(space: Space, peak: Peak, widths: Floats, rng: np.random.Generator) -> Floats:
    reach = np.outer(widths, widths_of(peak.axes))
    reach *= rng.standard_normal(reach.shape)
    return peak.centre + np.where(
        space.kinds == SAME, reach, reach.clip(-FARTHEST_LOG, FARTHEST_LOG)
    )


def surprises(probe: Probe, peaks: list[Peak], rng: np.random.Generator) -> Search[list[Floats]]:
    """Of many far points, those where the density most exceeds what the known peaks explain."""
    points = _scattered(probe.space, peaks[0], np.geomspace(NEAREST, FARTHEST, FAR_POINTS), rng)
    explained = np.max(
        [
            peak.level - 0.5 * np.sum(whitened(points - peak.centre, peak.axes) ** 2, axis=1)
            for peak in peaks
        ],
        axis=0,
    )
    excess = (yield from probe.levels(points)) - explained
    ranked = np.argsort(-excess / (peaks[0].level - explained + 10))
    return list(points[ranked[excess[ranked] > 2][:SURPRISES]])


def around_the_start(space: Space, start: Floats | None, rng: np.random.Generator) -> list[Floats]:
    """People give a start where the target is hard to climb, and one climb often goes astray."""
    if start is None:
        return []
    guesses = off_the_bounds(space, start[rng.integers(len(start), size=START_TRIES)])
    doubt = START_DOUBT * np.where(space.kinds == SAME, np.abs(guesses), 1) * (len(start) == 1)
    return list(guesses + doubt * rng.standard_normal(guesses.shape))


def along_lines(peaks: list[Peak], fresh: list[Peak]) -> list[Floats]:
    """Aliases and repeats lie in rows and grids: between two peaks, beyond each, and across."""
    points = []
    for one, other in combinations(peaks, 2):
        if any(one is peak or other is peak for peak in fresh):
            points += [one.centre + k * (other.centre - one.centre) for k in (-1, 0.5, 2)]
            if np.sum(np.abs(other.centre - one.centre) > widths_of(one.axes)) > 1:
                is_crossed = np.arange(len(one.centre)) % 2 == 0
                points += [np.where(c, one.centre, other.centre) for c in (is_crossed, ~is_crossed)]
    return points


def scanned_bumps(probe: Probe, peak: Peak) -> Search[list[Floats]]:
    """A narrow mode has too small a basin for any climb. In few dimensions a scan can find it."""
    dim = len(peak.centre)
    directions = {1: [[1]], 2: [[1, 0], [0, 1], [1, 1], [1, -1]]}.get(dim, [])
    # A mode 1% as wide as the peak shows above it over a stretch that grows with the distance.
    reach = np.arcsinh(SCAN_REACH / 3)
    distances = 3 * np.sinh(np.linspace(-reach, reach, SCAN_POINTS))[:, None]
    bumps: list[tuple[float, Floats]] = []
    for direction in np.array(directions):
        step = widths_of(peak.axes) * direction / np.linalg.norm(direction)
        points = peak.centre + distances * step
        points = points[
            np.all((probe.space.kinds == SAME) | (np.abs(distances * step) < 10), axis=1)
        ]
        levels = yield from probe.levels(points)
        is_top = (levels[1:-1] > np.maximum(levels[:-2], levels[2:])) & (np.diff(levels, 2) < -1)
        bumps += zip(levels[1:-1][is_top], points[1:-1][is_top], strict=True)
    return [point for _, point in sorted(bumps, key=lambda bump: -bump[0])]
