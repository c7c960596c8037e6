"""Whether two local maxima are separate modes, by the log target between them."""

import numpy as np

from core.arrays import Floats
from core.proposal.factors import whitened
from core.search.ask_tell import Evaluator, Search
from core.search.bfgs import Laplace, maximise

# Two maxima are one mode unless the log target between them dips by this much.
DIP = 0.3
# Or by this much, if they are alike in height and width, since any move crosses such a dip.
SHALLOW = 1.0
# Halving a chord across a curved ridge cuts its dip by 16. Between modes it does far less.
RIDGE_EASING = 5.0
# A segment is evaluated about once a standard deviation, within these limits.
MIN_STOPS, MAX_STOPS = 4, 13


def dip(evaluator: Evaluator, position: Floats, log_target: float, mode: Laplace) -> Search[float]:
    """How far the log target dips on the segment from the position to the mode."""
    length = np.linalg.norm(whitened(mode.centre - position, mode.axes))
    count = int(np.clip(np.nan_to_num(length), MIN_STOPS, MAX_STOPS))
    stops = (np.arange(count)[:, None] + 0.5) / count
    between = yield from evaluator.log_targets(position + stops * (mode.centre - position))
    way = np.array([log_target, *between, mode.log_target])
    rims = np.minimum(np.maximum.accumulate(way), np.maximum.accumulate(way[::-1])[::-1])
    return float(np.max(rims - way))


def same_mode(evaluator: Evaluator, maximum: Laplace, modes: list[Laplace]) -> Search[int | None]:
    """The index of the known mode that this local maximum belongs to, if there is one."""
    dips = []
    for index, mode in enumerate(modes):
        dips.append((yield from dip(evaluator, maximum.centre, maximum.log_target, mode)))
        is_alike = (
            abs(maximum.log_target - mode.log_target) < 2
            and abs(maximum.evidence - mode.evidence) < 4
        )
        if dips[-1] < (SHALLOW if is_alike else DIP):
            return index
    nearest = int(np.argmin(dips))
    is_ridge = yield from _is_ridge(evaluator, maximum, modes[nearest], dips[nearest])
    return nearest if is_ridge else None


def _is_ridge(evaluator: Evaluator, one: Laplace, other: Laplace, depth: float) -> Search[bool]:
    """BFGS can stall anywhere along a thin, curved ridge, and a straight line leaves it."""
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


# As many as q can have components.
MAX_MODES = 8
# Laplace's estimate of a mode's log mass is seldom off by this much.
NEGLIGIBLE = 12.0


def heaviest_modes(modes: list[Laplace]) -> list[Laplace]:
    best, *rest = modes[:MAX_MODES]
    return [best, *(mode for mode in rest if mode.evidence > best.evidence - NEGLIGIBLE)]
