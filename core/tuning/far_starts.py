"""Where to climb from, in search of peaks that are not known yet."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from core.arrays import Floats
from core.kernels.space import SAME, Space
from core.targets.target import Target
from core.tuning.climb import Peak
from core.tuning.covariance import widths_of
from core.tuning.probe import Probe, Search
from core.tuning.start import off_the_bounds, random_points

# In standard deviations of the best peak. On a log scale no start is farther off than e³.
WIDTHS = (6, 20)
FARTHEST_LOG = 3.0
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
    """Mirror images, which find flipped signs and swapped labels, then points at several widths.

    `peaks` may change as this goes on.
    """
    is_same = space.kinds == SAME
    can_flip = np.isfinite(space.lower) == np.isfinite(space.upper)
    if can_flip.any():
        yield np.where(can_flip, -first, first)
        yield np.where(can_flip, -peaks[0].centre, peaks[0].centre)
    while True:
        for width in WIDTHS:
            yield random_points(target, space, 1, rng)[0]
            reach = width * widths_of(peaks[0].axes) * rng.standard_normal(target.dim)
            yield peaks[0].centre + np.where(
                is_same, reach, reach.clip(-FARTHEST_LOG, FARTHEST_LOG)
            )


def around_the_start(space: Space, start: Floats | None, rng: np.random.Generator) -> list[Floats]:
    """People give a start where the target is hard to climb, and one climb often goes astray."""
    if start is None:
        return []
    guesses = off_the_bounds(space, start[rng.integers(len(start), size=START_TRIES)])
    doubt = START_DOUBT * np.where(space.kinds == SAME, np.abs(guesses), 1) * (len(start) == 1)
    return list(guesses + doubt * rng.standard_normal(guesses.shape))


def along_lines(peaks: list[Peak], fresh: list[Peak]) -> list[Floats]:
    """Aliases and repeats lie in rows, so look between two peaks and beyond each."""
    points = []
    for one, other in combinations(peaks, 2):
        if any(one is peak or other is peak for peak in fresh):
            points += [one.centre + k * (other.centre - one.centre) for k in (-1, 0.5, 2)]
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
