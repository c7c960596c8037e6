"""How badly q fits, in nats: the draws' likelihood, and how far log π − log q is from constant.

The known log densities hold far more information than the draws do. But alone they would let q
put its mass anywhere that no point has been, which the likelihood forbids.
"""

from typing import NamedTuple

import numpy as np

from core.arrays import Floats
from core.tuning.lesson import Lesson

# Residuals this small leave nine proposals in ten accepted, and are not worth more terms.
GOOD_ENOUGH = 0.17
# Where q is too high a proposal is wasted, and no more. So those residuals count as Student-t.
DOF = 4.0


class Misfit(NamedTuple):
    total: float
    offset: float  # the typical log π − log q: the log of the part's mass
    spread: float  # of the residuals about it
    pulls: Floats  # −d total / d log q, at each point
    stiffness: Floats  # the levels' share of the curvature there


def misfit(lesson: Lesson, log_q: Floats, near: Misfit | None = None) -> Misfit:
    ratios = lesson.levels - log_q
    if not np.isfinite(ratios).all():
        return Misfit(np.inf, 0.0, 1.0, ratios, ratios)
    offset, spread = (near.offset, near.spread) if near else (np.median(ratios), ratios.std() + 1)
    for _ in range(4 if near else 12):
        residuals = ratios - offset
        weights = _weights(residuals / spread)
        offset += np.vdot(weights, residuals) / weights.sum()
        spread = np.sqrt(np.vdot(weights, (ratios - offset) ** 2) / len(ratios) + GOOD_ENOUGH**2)
    t = (ratios - offset) / spread
    losses = 0.5 * np.where(t > 0, _huber(t), DOF * np.log1p(t * t / DOF))
    of_levels = losses.sum() + len(t) * (np.log(spread) + 0.5 * (GOOD_ENOUGH / spread) ** 2)
    stiffness = lesson.trust * _weights(t) / spread**2
    return Misfit(
        total=float(lesson.trust * of_levels - lesson.weights @ log_q),
        offset=float(offset),
        spread=float(spread),
        pulls=lesson.weights + stiffness * (ratios - offset),
        stiffness=stiffness,
    )


def _huber(t: Floats) -> Floats:
    """Where q is too low a chain sticks, so no such residual is ever written off."""
    return np.where(t < 2, t * t, 4 * t - 4)


def _weights(t: Floats) -> Floats:
    return np.where(t > 0, 2 / np.maximum(t, 2), 1 / (1 + t * t / DOF))
