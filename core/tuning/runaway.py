"""Notices chains that leave for infinity, as they do where a density is improper."""

import numpy as np

from core.arrays import Floats
from core.kernels.space import SAME, Space

# Beyond any physical quantity, and well short of where a square overflows.
FARTHEST = 1e80
# The same on a log scale.
FARTHEST_LOG = 400.0


def runaway_doubts(space: Space, points: Floats, names: list[str]) -> list[str]:
    reach = np.abs(points).reshape(-1, len(names)).max(axis=0, initial=0)
    limits = np.where(space.kinds == SAME, FARTHEST, FARTHEST_LOG)
    gone = [name for name, far in zip(names, reach > limits, strict=True) if far]
    if not gone:
        return []
    return [
        f"{', '.join(gone[:5])} ran away without end, so the density seems to be improper: "
        "flat or rising in that direction. Give a bound or a prior that closes it."
    ]
