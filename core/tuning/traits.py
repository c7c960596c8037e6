"""What each coordinate is like by itself, which hints at its place in a map."""

from typing import NamedTuple

import numpy as np

from core.arrays import Bools, Floats
from core.kernels.space import LOG_ABOVE
from core.tuning.covariance import whitened
from core.tuning.probe import Probe, Search

STEPS = np.array([-2.0, -1, 1, 2])  # in standard deviations, with the other coordinates held
# Third and fourth differences below this are rounding.
ROUNDING = 1e-5


class Traits(NamedTuple):
    is_positive: Bools  # as spreads are
    # Normal, given all the others. Such a coordinate is exact at the end of a map, and is no neck.
    is_quadratic: Bools


NO_TRAITS = Traits(np.empty(0, dtype=bool), np.empty(0, dtype=bool))


def measured_traits(probe: Probe, point: Floats, axes: Floats) -> Search[Traits]:
    """Costs 4d + 1 evaluations."""
    dim = len(point)
    widths = 1 / np.linalg.norm(whitened(np.eye(dim), axes), axis=1)
    moved = point + (STEPS[:, None, None] * np.diag(widths)).reshape(-1, dim)
    levels = yield from probe.levels(np.vstack([point, moved]))
    far_low, low, high, far_high = levels[1:].reshape(len(STEPS), dim) - levels[0]
    third, fourth = far_high - far_low - 2 * (high - low), far_high + far_low - 4 * (high + low)
    is_quadratic = np.hypot(third, fourth) < ROUNDING * np.abs(high + low)
    return Traits(probe.space.kinds == LOG_ABOVE, is_quadratic)
