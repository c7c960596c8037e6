"""Slopes and curvatures by finite differences, along axes that are a standard deviation long.

The differences are wide, so they see the shape of the mass and not solver noise or kinks.
"""

from typing import NamedTuple

import numpy as np

from core.arrays import Floats
from core.tuning.probe import Probe, Search

SPAN = 0.3
# An axis whose length is off by less than this is rescaled without being measured again.
NEAR_ENOUGH = 6.0
MOST_RESCALING = 1e3
MOST_MEASURINGS = 12


class Slopes(NamedTuple):
    stretch: Floats  # the factor on each axis that gives it unit curvature
    gradient: Floats  # along the stretched axes


def span_at(level: float) -> float:
    """Far from the mass the log density is so large that a narrow difference is all rounding."""
    return max(SPAN, 1e-5 * np.sqrt(abs(level)))


def measured_slopes(probe: Probe, point: Floats, level: float, axes: Floats) -> Search[Slopes]:
    """Costs 2d evaluations, and more for axes whose length is far off."""
    dim, span = len(axes), span_at(level)
    lengths, gradient = np.ones(dim), np.zeros(dim)
    too_short, too_long = np.zeros(dim), np.full(dim, np.inf)
    unsure = np.arange(dim)
    for _ in range(MOST_MEASURINGS):
        tried = lengths[unsure]
        steps = span * tried[:, None] * axes[unsure]
        rises = (yield from probe.levels(point + np.concatenate([steps, -steps]))) - level
        slope, curvature = _differences(rises[: len(steps)], rises[len(steps) :], span)
        gradient[unsure] = slope / tried
        change = np.clip(curvature**-0.5, 1 / MOST_RESCALING, MOST_RESCALING)
        too_short[unsure] = np.where(change > 1, tried, too_short[unsure])
        too_long[unsure] = np.where(change < 1, tried, too_long[unsure])
        # Against a wall the curvature leaps from none to endless, so bisect between the two.
        low, high = too_short[unsure], too_long[unsure]
        is_done = (change < NEAR_ENOUGH) & (change > 1 / NEAR_ENOUGH)
        is_bracketed = ~is_done & (low > 0) & (high < np.inf)
        lengths[unsure] = np.where(is_bracketed, np.sqrt(low * high), tried * change)
        unsure = unsure[~is_done & (high > 3 * low)]
        if len(unsure) == 0:
            break
    # A flat direction would otherwise grow until it overflows.
    lengths = np.minimum(lengths, 1e100 / np.abs(axes).max(axis=1))
    return Slopes(lengths, gradient * lengths)


def _differences(ahead: Floats, behind: Floats, span: float) -> tuple[Floats, Floats]:
    """Slope and size of curvature. Beside a wall, the open side alone gives both."""
    is_open = np.isfinite(ahead) & np.isfinite(behind)
    open_side = np.maximum(ahead, behind)
    away_from_wall = np.where(ahead > behind, 1, -1) * np.maximum(open_side, 0) / span
    slope = np.where(is_open, (ahead - behind) / (2 * span), away_from_wall)
    return slope, np.abs(np.where(is_open, ahead + behind, 2 * open_side)) / span**2


def curvature_axes(
    probe: Probe, point: Floats, level: float, axes: Floats
) -> Search[tuple[Floats, float]]:
    """Axes in which the Hessian is the identity, and how much longer the longest became."""
    dim, span = len(axes), span_at(level)
    steps = span * axes
    singles = (yield from probe.levels(point + np.concatenate([steps, -steps]))) - level
    ahead, behind = singles.reshape(2, dim)
    hessian = np.diag(-(ahead + behind))
    first, second = np.triu_indices(dim, 1)
    for part in np.array_split(np.arange(len(first)), 1 + len(first) * dim // 10**6):
        i, j = first[part], second[part]
        both = (yield from probe.levels(point + steps[i] + steps[j])) - level
        hessian[i, j] = hessian[j, i] = ahead[i] + ahead[j] - both
    hessian = np.where(np.isfinite(hessian), hessian / span**2, np.eye(dim))
    curvatures, directions = np.linalg.eigh(hessian)
    stretch = np.maximum(np.abs(curvatures), 1e-8) ** -0.5
    return stretch[:, None] * directions.T @ axes, float(stretch.max())
