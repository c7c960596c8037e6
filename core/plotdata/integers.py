"""Axes of whole numbers: bins that are centred on them, and credible regions made of bars."""

import math

import numpy as np

from core.arrays import Floats
from core.diagnostics.draws import is_whole
from core.plotdata.types import Limits

# An axis with more values than this has no room for a bar at each.
MAX_BARS = 60
# Across one value: the offsets at which a bar's height is given, and its share of that height.
BAR_OFFSETS, BAR_PROFILE = np.array([-0.401, -0.4, 0.4, 0.401]), np.array([0, 1, 1, 0])


def whole_limits(limits: Limits) -> Limits:
    """Halfway between whole numbers, around all that the limits hold."""
    return math.floor(limits[0] + 0.5) - 0.5, math.ceil(limits[1] - 0.5) + 0.5


def whole_edges(limits: Limits, bins: int) -> Floats:
    """A bin for each value or, if they are many, about `bins` that each hold equally many."""
    low, high = whole_limits(limits)
    width = 1 if high - low <= MAX_BARS else math.ceil((high - low) / bins)
    return low + width * np.arange(math.ceil((high - low) / width) + 1.0)


def has_bars(values: Floats, limits: Limits) -> bool:
    low, high = whole_limits(limits)
    return high - low <= MAX_BARS and is_whole(values)


def as_bars(centres: Floats, height: Floats, axis: int) -> tuple[Floats, Floats]:
    """A finer grid along `axis`, on which the height is flat at each value and zero between."""
    profile = BAR_PROFILE[:, None] if axis == 0 else BAR_PROFILE[None]
    return (centres[:, None] + BAR_OFFSETS).ravel(), np.kron(height, profile)
