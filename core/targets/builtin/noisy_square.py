"""The marginal of a coordinate that follows a parabola, by quadrature."""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np

from core.arrays import Floats
from core.targets.builtin.marginals import (
    Marginal,
    NormalMarginal,
    by_columns,
    normal_cdf,
    normal_pdf,
)

# Normal noise goes beyond 8 standard deviations with probability 1e-15.
NOISE_REACH = 8.0
# Enough Gauss-Legendre nodes to integrate across that window to about 1e-12.
NODES = 64


@cache
def _unit_rule() -> tuple[Floats, Floats]:
    nodes, weights = np.polynomial.legendre.leggauss(NODES)
    return (nodes + 1) / 2, weights / 2


@dataclass(frozen=True)
class NoisySquare(Marginal):
    """Y = shift + gain·A² + noise·Z, with A the normal `root` and Z a standard normal."""

    root: NormalMarginal
    noise: float
    gain: float = 1.0
    shift: float = 0.0

    def mean(self) -> float:
        return self.shift + self.gain * (self.root.centre**2 + self.root.width**2)

    def sd(self) -> float:
        centre, width = self.root.centre, self.root.width
        variance_of_square = 2 * width**4 + 4 * (centre * width) ** 2
        return math.sqrt(self.gain**2 * variance_of_square + self.noise**2)

    def pdf(self, x: Floats) -> Floats:
        return by_columns(self._pdf, x)

    def cdf(self, x: Floats) -> Floats:
        return by_columns(self._cdf, x)

    def _pdf(self, y: Floats) -> Floats:
        _, masses, residuals = self._window(y)
        return (masses * normal_pdf(residuals)).sum(axis=1) / self.noise

    def _cdf(self, y: Floats) -> Floats:
        inner, masses, residuals = self._window(y)
        passed = self.root.cdf(inner) - self.root.cdf(-inner)
        passed += (masses * normal_cdf(residuals)).sum(axis=1)
        return passed if self.gain > 0 else 1 - passed

    def _window(self, y: Floats) -> tuple[Floats, Floats, Floats]:
        """Nodes over the values of |A| from which the noise can reach y.

        Gives the least such |A|, each node's probability, and the Z that it needs.
        """
        # Far beyond any mass, and keeps inf − inf out of the sums.
        square = np.clip((y - self.shift) / self.gain, -1e100, 1e100)
        blur = self.noise / abs(self.gain)
        inner = np.sqrt(np.maximum(square - NOISE_REACH * blur, 0))
        outer = np.sqrt(np.maximum(square + NOISE_REACH * blur, 0))
        nodes, weights = _unit_rule()
        size = inner + (outer - inner) * nodes
        masses = (outer - inner) * weights * (self.root.pdf(size) + self.root.pdf(-size))
        return inner[:, 0], masses, (square - size**2) / blur
