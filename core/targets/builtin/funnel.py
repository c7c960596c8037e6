"""Neal's funnel, the shape of a centred hierarchical model."""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np

from core.arrays import Floats
from core.targets.builtin.family import Family
from core.targets.builtin.marginals import (
    LOG_ROOT_TWO_PI,
    Marginal,
    NormalMarginal,
    NormalMixture,
    normal_pdf,
)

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
    least_dim = 2
    pitfall = "no one step size suits both the funnel's narrow neck and its wide mouth"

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

    def marginal(self, index: int) -> Marginal:
        return _mixed_over_v() if index else NormalMarginal(0.0, 3.0)

    def draw(self, count: int, rng: np.random.Generator) -> Floats:
        x = rng.standard_normal((count, self.dim))
        x[:, 0] *= 3
        x[:, 1:] *= np.exp(x[:, :1] / 2)
        return x
