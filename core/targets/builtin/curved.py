"""Targets that no one covariance fits: parabolic ridges, and Neal's funnel."""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np

from core.arrays import Floats
from core.targets.builtin.family import Family
from core.targets.builtin.marginals import (
    LOG_ROOT_TWO_PI,
    Marginal,
    NoisySquare,
    NormalMarginal,
    NormalMixture,
    normal_pdf,
)

RIDGE_PITFALL = "the target is a curved ridge and the chains did not reach its far ends"


@dataclass(frozen=True)
class Banana(Family):
    """x₁ ~ N(0, 10²), x₂ + 0.03(x₁² − 100) ~ N(0, 1), and the rest N(0, 1)."""

    name = "banana"
    about = "A normal whose first two coordinates are bent into an arc"
    min_dim = 2
    failure_mode = RIDGE_PITFALL

    def constants(self) -> Floats:
        return np.array([-self.dim * LOG_ROOT_TWO_PI - math.log(10)])

    @staticmethod
    def log_density(x: Floats, constants: Floats) -> float:
        across = x[1] + 0.03 * (x[0] * x[0] - 100.0)
        squares = 0.01 * x[0] * x[0] + across * across
        for i in range(2, len(x)):
            squares += x[i] * x[i]
        return constants[0] - 0.5 * squares

    @staticmethod
    def gradient(x: Floats, constants: Floats, out: Floats) -> None:
        across = x[1] + 0.03 * (x[0] * x[0] - 100.0)
        out[0], out[1] = -x[0] * (0.01 + 0.06 * across), -across
        for i in range(2, len(x)):
            out[i] = -x[i]

    def marginal(self, index: int) -> Marginal:
        along = NormalMarginal(0.0, 10.0)
        if index == 1:
            return NoisySquare(along, noise=1.0, gain=-0.03, shift=3.0)
        return along if index == 0 else NormalMarginal()

    def draw(self, count: int, rng: np.random.Generator) -> Floats:
        x = rng.standard_normal((count, self.dim))
        x[:, 0] *= 10
        x[:, 1] -= 0.03 * (x[:, 0] ** 2 - 100)
        return x


@dataclass(frozen=True)
class Rosenbrock(Family):
    """Independent pairs with a ~ N(1, variance 10) and b ~ N(a², variance 0.1)."""

    name = "rosenbrock"
    about = "Independent pairs, each along a long, thin parabola"
    min_dim = 2
    dim_step = 2
    failure_mode = RIDGE_PITFALL

    def constants(self) -> Floats:
        # The two variances of a pair multiply to 1.
        return np.array([-self.dim * LOG_ROOT_TWO_PI])

    @staticmethod
    def log_density(x: Floats, constants: Floats) -> float:
        total = constants[0]
        for pair in range(len(x) // 2):
            a, b = x[2 * pair], x[2 * pair + 1]
            total -= 0.05 * (a - 1.0) * (a - 1.0) + 5.0 * (b - a * a) * (b - a * a)
        return total

    @staticmethod
    def gradient(x: Floats, constants: Floats, out: Floats) -> None:
        for pair in range(len(x) // 2):
            a, b = x[2 * pair], x[2 * pair + 1]
            out[2 * pair] = 20.0 * a * (b - a * a) - 0.1 * (a - 1.0)
            out[2 * pair + 1] = -10.0 * (b - a * a)

    def marginal(self, index: int) -> Marginal:
        along = NormalMarginal(1.0, math.sqrt(10))
        return NoisySquare(along, noise=math.sqrt(0.1)) if index % 2 else along

    def covariance(self) -> Floats:
        between = 2 * self.mean(0) * self.sd(0) ** 2  # Cov(a, a²)
        pair = np.array([[self.sd(0) ** 2, between], [between, self.sd(1) ** 2]])
        return np.kron(np.eye(self.dim // 2), pair).astype(float)

    def draw(self, count: int, rng: np.random.Generator) -> Floats:
        x = rng.standard_normal((count, self.dim))
        x[:, ::2] = 1 + math.sqrt(10) * x[:, ::2]
        x[:, 1::2] = x[:, ::2] ** 2 + math.sqrt(0.1) * x[:, 1::2]
        return x


# exp overflows just above 709. The density this far along the funnel is nil either way.
LARGEST_EXPONENT = 700.0


@cache
def _mixed_over_v() -> NormalMixture:
    """∫ N(0, eᵛ)·N(v; 0, 3²) dv by the trapezoid rule.

    The grid reaches further up, since the variance's integrand peaks at v = 9.
    """
    v = np.arange(-27, 33, 0.4)
    weights = normal_pdf(v / 3)
    return NormalMixture(tuple(weights / weights.sum()), (0.0,) * len(v), tuple(np.exp(v / 2)))


@dataclass(frozen=True)
class Funnel(Family):
    """The first coordinate is v ~ N(0, 3²), and the rest are N(0, variance eᵛ)."""

    name = "funnel"
    about = "Neal's funnel: the first coordinate sets the spread of all the others"
    min_dim = 2
    failure_mode = "no one step size suits both the funnel's narrow neck and its wide mouth"

    def constants(self) -> Floats:
        return np.array([-self.dim * LOG_ROOT_TWO_PI - math.log(3)])

    @staticmethod
    def log_density(x: Floats, constants: Floats) -> float:
        v = x[0]
        squares = 0.0
        for i in range(1, len(x)):
            squares += x[i] * x[i]
        precision = math.exp(max(-LARGEST_EXPONENT, min(-v, LARGEST_EXPONENT)))
        return constants[0] - v * (v / 18.0 + 0.5 * (len(x) - 1)) - 0.5 * squares * precision

    @staticmethod
    def gradient(x: Floats, constants: Floats, out: Floats) -> None:
        precision = math.exp(max(-LARGEST_EXPONENT, min(-x[0], LARGEST_EXPONENT)))
        out[0] = -x[0] / 9.0 - 0.5 * (len(x) - 1)
        for i in range(1, len(x)):
            out[i] = -x[i] * precision
            out[0] -= 0.5 * x[i] * out[i]

    def marginal(self, index: int) -> Marginal:
        return _mixed_over_v() if index else NormalMarginal(0.0, 3.0)

    def draw(self, count: int, rng: np.random.Generator) -> Floats:
        x = rng.standard_normal((count, self.dim))
        x[:, 0] *= 3
        x[:, 1:] *= np.exp(x[:, :1] / 2)
        return x
