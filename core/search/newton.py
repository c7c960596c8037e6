"""The Hessian of the log target, from differences of its gradient."""

from typing import NamedTuple

import numpy as np

from core.arrays import Floats
from core.constants import Tuning
from core.search.ask_tell import Evaluator, Search

# In standard deviations: short enough for a curved ridge, and long enough for single precision.
STEP = 1e-3


class Curvature(NamedTuple):
    axes: Floats  # in which the Hessian is ± the identity
    gradient: Floats  # along them
    longest: float  # the most that an axis was stretched


def newton_axes(evaluator: Evaluator, position: Floats, axes: Floats) -> Search[Curvature | None]:
    """In d + 1 evaluations. None with no gradient, with noise, or beside a wall."""
    if not evaluator.has_gradient or evaluator.noise_sd:
        return None
    gradients = yield from evaluator.gradients(np.vstack([position, position + STEP * axes]))
    along = gradients @ axes.T
    hessian = (along[0] - along[1:]) / STEP
    if not np.isfinite(hessian).all():
        return None
    curvatures, directions = np.linalg.eigh((hessian + hessian.T) / 2)
    # A direction with no curvature may end at a kink or a wall, which wide differences can find.
    if not np.abs(curvatures).min() > max(Tuning.SCALE_RANGE**-4, 1e-14 * np.abs(curvatures).max()):
        return None
    stretch = np.minimum(np.abs(curvatures) ** -0.5, Tuning.SCALE_RANGE)
    turn = stretch[:, None] * directions.T
    return Curvature(turn @ axes, turn @ along[0], float(stretch.max()))
