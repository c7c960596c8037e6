"""Whether two tops are separate modes, by the density between them."""

import numpy as np

from core.arrays import Floats
from core.proposal.factors import whitened
from core.search.ask_tell import Evaluator, Search
from core.search.bfgs import Laplace, maximise

# Two tops are one unless the way between them dips by this much.
DIP = 0.3
# Or by this much, if they are alike in height and width, since any move crosses such a dip.
SHALLOW = 1.0
# Halving a chord across a bent ridge cuts its dip by 16. Between modes it does far less.
RIDGE_EASING = 5.0
# A way is tried about once a standard deviation, within these limits.
MIN_STOPS, MAX_STOPS = 4, 13


def dip(evaluator: Evaluator, position: Floats, log_target: float, peak: Laplace) -> Search[float]:
    """How far the straight way from the point to the peak sinks below its rims."""
    length = np.linalg.norm(whitened(peak.centre - position, peak.axes))
    count = int(np.clip(np.nan_to_num(length), MIN_STOPS, MAX_STOPS))
    stops = (np.arange(count)[:, None] + 0.5) / count
    between = yield from evaluator.log_targets(position + stops * (peak.centre - position))
    way = np.array([log_target, *between, peak.log_target])
    rims = np.minimum(np.maximum.accumulate(way), np.maximum.accumulate(way[::-1])[::-1])
    return float(np.max(rims - way))


def same_mode(evaluator: Evaluator, top: Laplace, peaks: list[Laplace]) -> Search[int | None]:
    """The index of the peak whose mode this top belongs to, if there is one."""
    dips = []
    for index, peak in enumerate(peaks):
        dips.append((yield from dip(evaluator, top.centre, top.log_target, peak)))
        is_alike = (
            abs(top.log_target - peak.log_target) < 2 and abs(top.evidence - peak.evidence) < 4
        )
        if dips[-1] < (SHALLOW if is_alike else DIP):
            return index
    nearest = int(np.argmin(dips))
    is_ridge = yield from _is_ridge(evaluator, top, peaks[nearest], dips[nearest])
    return nearest if is_ridge else None


def _is_ridge(evaluator: Evaluator, one: Laplace, other: Laplace, depth: float) -> Search[bool]:
    """A climb can stall anywhere along a thin, bent ridge, and a straight line leaves it."""
    if len(one.axes) == 1 or depth == np.inf:
        return False
    middle = (one.centre + other.centre) / 2
    log_target = yield from evaluator.log_target(middle)
    lowest = min(one.log_target, other.log_target) - min(1, depth / RIDGE_EASING**2)
    if not log_target > -np.inf:
        return False

    def is_high(log_targets: list[float], position: Floats) -> Search[bool]:
        nonlocal middle, log_target
        middle, log_target = position, log_targets[-1]
        yield from ()
        return log_target > lowest or len(log_targets) > 10

    yield from maximise(evaluator, middle, log_target, other.axes, is_high)
    for end in (one, other):
        if not (yield from dip(evaluator, middle, log_target, end)) < depth / RIDGE_EASING:
            return False
    return log_target > min(one.log_target, other.log_target) - depth / RIDGE_EASING**2


MAX_MODES = 8

# Laplace's estimate of a peak's log mass is seldom off by this much.
NEGLIGIBLE = 12.0


def heaviest_modes(peaks: list[Laplace]) -> list[Laplace]:
    best, *rest = peaks[:MAX_MODES]
    return [best, *(peak for peak in rest if peak.evidence > best.evidence - NEGLIGIBLE)]
