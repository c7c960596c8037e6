"""Whether two local maxima are one mode, by the hill-valley test (Ursem 1999)."""

import numpy as np

from core.arrays import Floats
from core.constants import Tuning
from core.proposal.factors import whitened, widths_of
from core.search.ask_tell import Evaluator, Search
from core.search.bfgs import Laplace, maximise


def distance(position: Floats, mode: Laplace) -> float:
    """In the mode's standard deviations."""
    return float(np.linalg.norm(whitened(position - mode.centre, mode.axes)))


def valley(
    evaluator: Evaluator, position: Floats, log_target: float, mode: Laplace
) -> Search[float]:
    """The deepest dip on the segment to the mode, less what Tuning.DIP and the noise allow."""
    count = int(np.clip(np.nan_to_num(distance(position, mode)), Tuning.WINDOW, Tuning.REPEATS))
    stops = (np.arange(count)[:, None] + 0.5) / count
    points, noise_sd = position + stops * (mode.centre - position), evaluator.noise_sd
    between = yield from evaluator.log_targets(points)
    if noise_sd:  # it may be far greater here than at the mode
        again = yield from evaluator.log_targets(points)
        noise_sd = max(noise_sd, np.nan_to_num(np.median(np.abs(between - again)), posinf=0))
        between = np.maximum(between, again)
    way = np.array([log_target, *between, mode.log_target])
    rims = np.minimum(np.maximum.accumulate(way), np.maximum.accumulate(way[::-1])[::-1])
    return float(np.max(rims - way) - Tuning.DIP - 4 * noise_sd)


def same_mode(
    evaluator: Evaluator, one: Laplace, other: Laplace, bends: int = Tuning.WINDOW
) -> Search[bool]:
    """Whether a path with no valley joins the two.

    A climb can stall anywhere on a curved ridge, and a chord leaves it. So a path with a valley is
    bent through the highest point halfway along, and each half is tested in turn.
    """
    if max(distance(one.centre, other), distance(other.centre, one)) < 1:
        return True
    if (yield from valley(evaluator, one.centre, one.log_target, other)) < 0:
        return True
    if not bends or len(one.centre) == 1:
        return False
    middle = (one.centre + other.centre) / 2
    # The normal of the plane halfway, with each coordinate in the modes' marginal widths.
    widths = widths_of(one.axes) + widths_of(other.axes)
    normal = (other.axes / widths) @ ((one.centre - other.centre) / widths)
    log_target = yield from evaluator.log_target(middle)
    if not np.isfinite(log_target + normal.sum()):
        return False
    lowest = min(one.log_target, other.log_target) - Tuning.DIP - 4 * evaluator.noise_sd
    across = np.linalg.qr(normal[:, None], "complete")[0].T[1:] @ other.axes

    def is_over(log_targets: list[float], position: Floats) -> Search[bool]:
        nonlocal middle, log_target
        middle, log_target = position, log_targets[-1]
        yield from ()
        return log_target > lowest + Tuning.DIP / 2 or len(log_targets) > 2 * Tuning.REPEATS

    yield from maximise(evaluator, middle, log_target, across, is_over, Tuning.FINE_SPAN)
    bend = Laplace(middle, log_target, other.axes, is_maximum=False)
    return (
        log_target > lowest
        and (yield from same_mode(evaluator, bend, one, bends - 1))
        and (yield from same_mode(evaluator, bend, other, bends - 1))
    )


def heaviest_modes(modes: list[Laplace], most: int = Tuning.MAX_MODES) -> list[Laplace]:
    best, *rest = modes[:most]
    return [best, *(mode for mode in rest if mode.evidence > best.evidence - Tuning.NEGLIGIBLE)]
