"""Parameters that the density keeps positive by returning −inf, with no bounds to say so.

Climbs jam against such walls, so the search takes logs of them. Sampling does not, since a few
points cannot prove that there is nothing on the other side.
"""

from dataclasses import replace

import numpy as np

from core.arrays import Bools, Floats
from core.kernels.space import LOG_ABOVE, SAME, Space
from core.tuning.climb import Peak
from core.tuning.probe import Probe, Search


def walls_at_zero(space: Space, points: Floats) -> Search[Bools]:
    """`points` are rows at which the density is positive."""
    suspects = (space.kinds == SAME) & (space.periods == 0) & np.all(points > 0, axis=0)
    flips = np.where(np.diag(suspects)[suspects], -1e-6, 1)
    walled = np.zeros(len(suspects), dtype=bool)
    walled[suspects] = (yield from Probe(space).levels(points[0] * flips)) == -np.inf
    # Signs that may flip only together are a second mode, which logs would hide.
    mirrored = np.where(walled, -points[0], points[0])
    return walled & (walled.any() and (yield from Probe(space).level(mirrored)) == -np.inf)


def with_logs(space: Space, walled: Bools) -> Space:
    return space._replace(
        kinds=np.where(walled, LOG_ABOVE, space.kinds),
        lower=np.where(walled, 0.0, space.lower),
        is_plain=space.is_plain and not walled.any(),
    )


def without_logs(peak: Peak, walled: Bools) -> Peak:
    slopes = np.exp(np.where(walled, peak.centre, 0))
    centre = np.where(walled, slopes, peak.centre)
    level = peak.level - float(peak.centre[walled].sum())
    return replace(peak, centre=centre, level=level, axes=peak.axes * slopes)
