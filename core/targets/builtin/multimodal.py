"""Targets with separate modes, which a random walk rarely crosses between."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from core.arrays import Floats
from core.errors import number_between
from core.targets.builtin.family import Family
from core.targets.builtin.marginals import LOG_ROOT_TWO_PI, Marginal, NormalMarginal, NormalMixture

# Out there a float still resolves a mode of width 1 to seven digits.
MAX_SPACING = 1e9
# A running product is folded into its log before it can underflow.
SMALLEST_PRODUCT = 1e-300


def _spacing(default: float) -> Any:
    described = {"help": "Distance between neighbouring modes, each of width 1", "type": float}
    return field(default=default, metadata=described)


@dataclass(frozen=True)
class ThreeModes(Family):
    """A family built from unit normals at −m, 0 and m, where m is the spacing."""

    spacing: float

    several_modes = True
    failure_mode = "the target has several modes and the chains did not cross between them freely"

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "spacing", number_between("spacing", self.spacing, 0, MAX_SPACING))

    def _modes(self, *weights: float) -> NormalMixture:
        return NormalMixture(weights, (-self.spacing, 0.0, self.spacing), (1.0, 1.0, 1.0))


@dataclass(frozen=True)
class Carpet(ThreeModes):
    """Each coordinate is 0.5 N(−m, 1) + 0.3 N(0, 1) + 0.2 N(m, 1)."""

    spacing: float = _spacing(5.0)

    name = "carpet"
    about = "The rough carpet: three unequal modes in every coordinate, 3ᵈ in all"

    def constants(self) -> Floats:
        return np.array([-self.dim * LOG_ROOT_TWO_PI, self.spacing])

    @staticmethod
    def log_density(x: Floats, constants: Floats) -> float:
        m = constants[1]
        total = constants[0]
        # The nearest mode is factored out, which leaves 0.2 to 1 however far away x is.
        product = 1.0
        for i in range(len(x)):
            r = abs(x[i])
            near, far = (0.5, 0.2) if x[i] < 0.0 else (0.2, 0.5)
            if r > m / 2:
                total -= 0.5 * (r - m) * (r - m)
                product *= near + 0.3 * math.exp(m * (m / 2 - r)) + far * math.exp(-2 * m * r)
            else:
                total -= 0.5 * r * r
                product *= 0.3 + near * math.exp(m * (r - m / 2)) + far * math.exp(-m * (r + m / 2))
            if product < SMALLEST_PRODUCT:
                total += math.log(product)
                product = 1.0
        return total + math.log(product)

    @staticmethod
    def gradient(x: Floats, constants: Floats, out: Floats) -> None:
        m = constants[1]
        for i in range(len(x)):
            # The log shares of the outer modes against the middle one's, less the largest.
            low, high = m * (-x[i] - m / 2), m * (x[i] - m / 2)
            top = max(low, high, 0.0)
            left, right = 0.5 * math.exp(low - top), 0.2 * math.exp(high - top)
            out[i] = m * (right - left) / (left + 0.3 * math.exp(-top) + right) - x[i]

    def marginal(self, index: int) -> NormalMixture:
        return self._modes(0.5, 0.3, 0.2)

    def draw(self, count: int, rng: np.random.Generator) -> Floats:
        return self.marginal(0).draw((count, self.dim), rng)


@dataclass(frozen=True)
class SeparatedModes(ThreeModes):
    """Equal parts of N(−m·e₁, I), N(0, I) and N(m·e₁, I)."""

    spacing: float = _spacing(15.0)

    name = "mixture"
    about = "Three equal, well separated normals along the first coordinate"

    def constants(self) -> Floats:
        return np.array([-self.dim * LOG_ROOT_TWO_PI - math.log(3), self.spacing])

    @staticmethod
    def log_density(x: Floats, constants: Floats) -> float:
        m, r = constants[1], abs(x[0])
        nearest = min(r, abs(r - m))
        # The other two modes, as multiples of the nearest, so that nothing underflows far out.
        others = math.exp(-m * abs(r - m / 2)) + math.exp(-m * max(2 * r, r + m / 2))
        squares = nearest * nearest
        for i in range(1, len(x)):
            squares += x[i] * x[i]
        return constants[0] - 0.5 * squares + math.log1p(others)

    @staticmethod
    def gradient(x: Floats, constants: Floats, out: Floats) -> None:
        m = constants[1]
        low, high = m * (-x[0] - m / 2), m * (x[0] - m / 2)
        top = max(low, high, 0.0)
        left, right = math.exp(low - top), math.exp(high - top)
        out[0] = m * (right - left) / (left + math.exp(-top) + right) - x[0]
        for i in range(1, len(x)):
            out[i] = -x[i]

    def marginal(self, index: int) -> Marginal:
        return NormalMarginal() if index else self._modes(1 / 3, 1 / 3, 1 / 3)

    def draw(self, count: int, rng: np.random.Generator) -> Floats:
        x = rng.standard_normal((count, self.dim))
        x[:, 0] += self.spacing * rng.integers(-1, 2, count)
        return x
