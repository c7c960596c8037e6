"""The evaluations so far, as seen from the highest of them."""

import numpy as np

from core.arrays import Bools, Floats
from core.constants import Tuning
from core.surrogate.coordinates import Coordinates
from core.targets.parameters import Parameters


def is_possible(log_densities: Floats) -> Bools:
    return log_densities > Tuning.IMPOSSIBLE


class Evaluations:
    """A log target is a log density plus the log Jacobian, and a depth is its fall from the top.

    A failed call is infinitely deep. At least one must have given a value.
    """

    def __init__(self, parameters: Parameters, points: Floats, log_densities: Floats) -> None:
        log_densities = np.where(is_possible(log_densities), log_densities, -np.inf)
        self.points, self.cut = points, points[log_densities.argmax()]
        self.coordinates = Coordinates(parameters, self.cut)
        self.positions = self.coordinates.positions(points)
        self.log_jacobians = self.coordinates.points(self.positions)[1]
        self.log_targets = log_densities + self.log_jacobians
        self.best = int(self.log_targets.argmax())
        self.top = float(self.log_targets[self.best])
        self.depths, self.centre = self.top - self.log_targets, self.positions[self.best]
        self.dim = self.coordinates.dim


def usual_depth(dim: int) -> float:
    """Above it lies 99.9% of a normal's mass."""
    return dim / 2 + 2 * dim**0.5 + 3
