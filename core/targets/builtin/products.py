"""Products of one bounded distribution: a skewed one, a smooth one and a flat one."""

import math
from dataclasses import dataclass

import numpy as np

from core.arrays import Floats
from core.targets.builtin.family import Family
from core.targets.builtin.marginals import Marginal


@dataclass(frozen=True)
class GammaMarginal(Marginal):
    shape: float
    scale: float

    def mean(self) -> float:
        return self.shape * self.scale

    def sd(self) -> float:
        return math.sqrt(self.shape) * self.scale

    def pdf(self, x: Floats) -> Floats:
        from scipy.special import xlogy

        z = np.clip(x / self.scale, 0, np.finfo(float).max)
        return np.exp(xlogy(self.shape - 1, z) - z - math.lgamma(self.shape)) / self.scale

    def cdf(self, x: Floats) -> Floats:
        from scipy.special import gammainc

        return gammainc(self.shape, np.maximum(x, 0) / self.scale)

    def quantile(self, p: Floats) -> Floats:
        from scipy.special import gammaincinv

        return self.scale * gammaincinv(self.shape, p)


@dataclass(frozen=True)
class BetaMarginal(Marginal):
    """Beta(a, b), stretched over (low, low + width)."""

    a: float
    b: float
    low: float = 0.0
    width: float = 1.0

    def mean(self) -> float:
        return self.low + self.width * self.a / (self.a + self.b)

    def sd(self) -> float:
        total = self.a + self.b
        return self.width * math.sqrt(self.a * self.b / (total + 1)) / total

    def pdf(self, x: Floats) -> Floats:
        from scipy.special import beta

        z = (x - self.low) / self.width
        inside = np.clip(z, 0, 1)
        height = inside ** (self.a - 1) * (1 - inside) ** (self.b - 1) / beta(self.a, self.b)
        return (z == inside) * height / self.width

    def cdf(self, x: Floats) -> Floats:
        from scipy.special import betainc

        return betainc(self.a, self.b, np.clip((x - self.low) / self.width, 0, 1))

    def quantile(self, p: Floats) -> Floats:
        from scipy.special import betaincinv

        return self.low + self.width * betaincinv(self.a, self.b, p)


@dataclass(frozen=True)
class Gamma(Family):
    """Each coordinate has the density x·exp(−x/3)/9."""

    name = "gamma"
    about = "Independent Gamma(shape 2, scale 3): skewed, and bounded below"
    support = (0.0, math.inf)

    def constants(self) -> Floats:
        return np.array([-self.dim * math.log(9)])

    @staticmethod
    def log_density(x: Floats, constants: Floats) -> float:
        total = constants[0]
        for i in range(len(x)):
            if x[i] <= 0.0:
                return -math.inf
            total += math.log(x[i]) - x[i] / 3.0
        return total

    @staticmethod
    def gradient(x: Floats, constants: Floats, out: Floats) -> None:
        for i in range(len(x)):
            out[i] = 1.0 / x[i] - 1.0 / 3.0

    def marginal(self, index: int) -> Marginal:
        return GammaMarginal(2.0, 3.0)

    def draw(self, count: int, rng: np.random.Generator) -> Floats:
        return rng.gamma(2.0, 3.0, (count, self.dim))


@dataclass(frozen=True)
class Beta(Family):
    """Each coordinate has the density 12·x·(1 − x)²."""

    name = "beta"
    about = "Independent Beta(2, 3), bounded on both sides"
    support = (0.0, 1.0)

    def constants(self) -> Floats:
        return np.array([self.dim * math.log(12)])

    @staticmethod
    def log_density(x: Floats, constants: Floats) -> float:
        total = constants[0]
        for i in range(len(x)):
            if x[i] <= 0.0 or x[i] >= 1.0:
                return -math.inf
            total += math.log(x[i] * (1.0 - x[i]) * (1.0 - x[i]))
        return total

    @staticmethod
    def gradient(x: Floats, constants: Floats, out: Floats) -> None:
        for i in range(len(x)):
            out[i] = 1.0 / x[i] - 2.0 / (1.0 - x[i])

    def marginal(self, index: int) -> Marginal:
        return BetaMarginal(2.0, 3.0)

    def draw(self, count: int, rng: np.random.Generator) -> Floats:
        return rng.beta(2.0, 3.0, (count, self.dim))


@dataclass(frozen=True)
class Hypercube(Family):
    name = "hypercube"
    about = "Uniform on (−1, 1) in every coordinate: flat, with hard edges"
    support = (-1.0, 1.0)

    def constants(self) -> Floats:
        return np.array([-self.dim * math.log(2)])

    @staticmethod
    def log_density(x: Floats, constants: Floats) -> float:
        for i in range(len(x)):
            if abs(x[i]) > 1.0:
                return -math.inf
        return constants[0]

    @staticmethod
    def gradient(x: Floats, constants: Floats, out: Floats) -> None:
        for i in range(len(x)):
            out[i] = 0.0

    def marginal(self, index: int) -> Marginal:
        return BetaMarginal(1.0, 1.0, low=-1.0, width=2.0)

    def draw(self, count: int, rng: np.random.Generator) -> Floats:
        return rng.uniform(-1.0, 1.0, (count, self.dim))
