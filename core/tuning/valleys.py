"""Whether two tops are separate modes, by the density between them."""

import numpy as np

from core.arrays import Floats
from core.tuning.climb import Peak, climb
from core.tuning.covariance import whitened
from core.tuning.probe import Probe, Search

# Two tops are one unless the way between them dips by this much.
DIP = 0.3
# Or by this much, if they are alike in height and width, since any move crosses such a dip.
SHALLOW = 1.0
# Halving a chord across a bent ridge cuts its dip by 16. Between modes it does far less.
RIDGE_EASING = 5.0
# A way is tried about once a standard deviation, within these limits.
LEAST_STOPS, MOST_STOPS = 4, 13


def dip(probe: Probe, point: Floats, level: float, peak: Peak) -> Search[float]:
    """How far the straight way from the point to the peak sinks below its rims."""
    length = np.linalg.norm(whitened(peak.centre - point, peak.axes))
    count = int(np.clip(np.nan_to_num(length), LEAST_STOPS, MOST_STOPS))
    stops = (np.arange(count)[:, None] + 0.5) / count
    between = yield from probe.levels(point + stops * (peak.centre - point))
    way = np.array([level, *between, peak.level])
    rims = np.minimum(np.maximum.accumulate(way), np.maximum.accumulate(way[::-1])[::-1])
    return float(np.max(rims - way))


def same_mode(probe: Probe, top: Peak, peaks: list[Peak]) -> Search[int | None]:
    """The index of the peak whose mode this top belongs to, if there is one."""
    dips = []
    for index, peak in enumerate(peaks):
        dips.append((yield from dip(probe, top.centre, top.level, peak)))
        is_alike = abs(top.level - peak.level) < 2 and abs(top.evidence - peak.evidence) < 4
        if dips[-1] < (SHALLOW if is_alike else DIP):
            return index
    nearest = int(np.argmin(dips))
    is_ridge = yield from _is_ridge(probe, top, peaks[nearest], dips[nearest])
    return nearest if is_ridge else None


def _is_ridge(probe: Probe, one: Peak, other: Peak, depth: float) -> Search[bool]:
    """A climb can stall anywhere along a thin, bent ridge, and a straight line leaves it."""
    if len(one.axes) == 1 or depth == np.inf:
        return False
    middle = (one.centre + other.centre) / 2
    level = yield from probe.level(middle)
    lowest = min(one.level, other.level) - min(1, depth / RIDGE_EASING**2)
    if not level > -np.inf:
        return False

    def is_high(levels: list[float], point: Floats) -> Search[bool]:
        nonlocal middle, level
        middle, level = point, levels[-1]
        yield from ()
        return level > lowest or len(levels) > 10

    yield from climb(probe, middle, level, other.axes, is_high)
    for end in (one, other):
        if not (yield from dip(probe, middle, level, end)) < depth / RIDGE_EASING:
            return False
    return level > min(one.level, other.level) - depth / RIDGE_EASING**2
