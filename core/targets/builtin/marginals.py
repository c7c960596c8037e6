"""One coordinate's exact distribution, and the normal ones that many targets share.

SciPy is imported where it is used, so that listing the targets stays quick.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np

from core.arrays import Floats

LOG_ROOT_TWO_PI = 0.5 * math.log(2 * math.pi)
# Quantiles are sought by halving asinh(x) on ±50, which spans ±2e21; 60 halvings leave 1e-16.
ASINH_REACH = 50.0
HALVINGS = 60
# Keeps a (point, node) table of a quadrature under 10 MB.
POINTS_AT_ONCE = 4096


class Marginal(ABC):
    """A distribution on the line. Equal ones compare and hash as equal."""

    @abstractmethod
    def mean(self) -> float: ...

    @abstractmethod
    def sd(self) -> float: ...

    @abstractmethod
    def pdf(self, x: Floats) -> Floats: ...

    @abstractmethod
    def cdf(self, x: Floats) -> Floats: ...

    def quantile(self, p: Floats) -> Floats:
        """Inverts `cdf` by bisection. Marginals with a closed form override this."""
        centre = np.zeros(p.shape)
        for halving in range(1, HALVINGS + 1):
            centre = centre + np.sign(p - self.cdf(np.sinh(centre))) * ASINH_REACH / 2**halving
        inside = (p > 0) & (p < 1)
        return np.select([inside, p == 0, p == 1], [np.sinh(centre), -np.inf, np.inf], np.nan)[()]


def normal_pdf(z: Floats) -> Floats:
    with np.errstate(over="ignore"):
        return np.exp(-0.5 * z * z - LOG_ROOT_TWO_PI)


def normal_cdf(z: Floats) -> Floats:
    from scipy.special import ndtr

    return ndtr(z)


def by_columns(function: Callable[[Floats], Floats], x: Floats) -> Floats:
    """Apply a function from (point, 1) to (point,) to an array of any shape, a piece at a time."""
    pieces = np.array_split(x.reshape(-1, 1), x.size // POINTS_AT_ONCE + 1)
    return np.concatenate([function(piece) for piece in pieces]).reshape(x.shape)[()]


@dataclass(frozen=True)
class NormalMarginal(Marginal):
    centre: float = 0.0
    width: float = 1.0

    def mean(self) -> float:
        return self.centre

    def sd(self) -> float:
        return self.width

    def pdf(self, x: Floats) -> Floats:
        return normal_pdf((x - self.centre) / self.width) / self.width

    def cdf(self, x: Floats) -> Floats:
        return normal_cdf((x - self.centre) / self.width)

    def quantile(self, p: Floats) -> Floats:
        from scipy.special import ndtri

        return self.centre + self.width * ndtri(p)


@dataclass(frozen=True)
class NormalMixture(Marginal):
    """Σ weightₖ·N(centreₖ, widthₖ²)."""

    weights: tuple[float, ...]
    centres: tuple[float, ...]
    widths: tuple[float, ...]

    def mean(self) -> float:
        return float(np.dot(self.weights, self.centres))

    def sd(self) -> float:
        squares = np.square(self.widths) + np.square(np.subtract(self.centres, self.mean()))
        return math.sqrt(np.dot(self.weights, squares))

    def pdf(self, x: Floats) -> Floats:
        heights = np.divide(self.weights, self.widths)
        return by_columns(lambda at: normal_pdf((at - self.centres) / self.widths) @ heights, x)

    def cdf(self, x: Floats) -> Floats:
        weights = np.array(self.weights)
        return by_columns(lambda at: normal_cdf((at - self.centres) / self.widths) @ weights, x)

    def draw(self, shape: tuple[int, ...], rng: np.random.Generator) -> Floats:
        part = rng.choice(len(self.weights), size=shape, p=self.weights)
        return rng.normal(np.take(self.centres, part), np.take(self.widths, part))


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
