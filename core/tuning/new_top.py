"""A climb in search of an unknown peak. It ends as soon as it is plain that it will find none."""

from collections.abc import Iterator

import numpy as np

from core.arrays import Floats
from core.tuning.climb import Peak, climb
from core.tuning.covariance import whitened, widths_of
from core.tuning.probe import Probe, Search
from core.tuning.valleys import DIP, dip

# A climb is hopeless if four times its last three gains would not bring it near the best.
PATIENCE, FIRST_JUDGED, MOST_ITERATIONS = 4, 6, 30
# The cosine between a step and the way to a peak, above which the climb is heading there.
HEADING = 0.9


def new_top(
    probe: Probe, point: Floats, known: list[Peak], others: Iterator[Floats]
) -> Search[Peak | None]:
    """Where the density is zero at the point, some of the other starts are tried."""
    best = known[0]
    near = 10 + 2 * len(point)  # in log density below a top: well beyond its typical draws
    path: list[Floats] = []

    def is_pointless(levels: list[float], point: Floats) -> Search[bool]:
        level = levels[-1]
        path.append(point)
        if not best.is_top:  # it may lie far down a neck, and this climb may pass the true mass
            return len(levels) > MOST_ITERATIONS
        if len(levels) >= FIRST_JUDGED:
            hope = PATIENCE * (level - levels[-4]) * (len(levels) < MOST_ITERATIONS)
            if best.level - level > near + hope:
                return True
        for peak in known:
            here, before = whitened(np.array([point, path[-2:][0]]) - peak.centre, peak.axes)
            drop, step = peak.level - level, here - before
            if abs(drop - 0.5 * here @ here) < 1:  # the peak's own fit explains the level
                return True
            is_heading = -step @ before > HEADING * np.linalg.norm(step) * np.linalg.norm(before)
            is_due = drop > -1 and (drop < near or is_heading)
            if is_due and (yield from dip(probe, point, level, peak)) < DIP:
                return True
        return False

    axes = best.axes if best.is_top else np.diag(widths_of(best.axes))
    for attempt in range(6):
        if (level := (yield from probe.level(point))) > -np.inf:
            return (yield from climb(probe, point, level, axes, is_pointless))
        point = next(others) if attempt < 3 else (point + best.centre) / 2
    return None
