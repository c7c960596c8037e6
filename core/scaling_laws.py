"""Optimal scaling: how each kind of proposal does on N(0, I) as the dimension d grows.

With σ = ℓ·d^−exponent the acceptance rate tends to a(ℓ) = 2Φ(−ℓ^(1/(2·exponent)) / divisor), and
the ESJD of an evaluation to h(ℓ)·d^growth, where h(ℓ) = height·ℓ^power·a(ℓ).
"""

import math
from dataclasses import dataclass
from fractions import Fraction
from statistics import NormalDist

from core.shapes import INTEGRATION_TIME, TARGET_RATE


@dataclass(frozen=True)
class ScalingLaw:
    name: str
    rate: float  # of acceptance, where h is highest
    length: float  # the ℓ there
    exponent: Fraction
    divisor: float
    good_rates: tuple[float, float]  # between these, h is within a tenth of its best
    poor_rates: tuple[float, float]  # outside these, it is under about half
    formula: str  # of the best σ
    power: int = 2
    height: float = 1.0
    uses_gradient: bool = False
    is_trajectory: bool = False  # a step takes several evaluations

    def scale(self, dim: int) -> float:
        """The best σ."""
        # A square root is rounded alike everywhere, and so are a walk's draws.
        return self.length / math.sqrt(dim) ** float(2 * self.exponent)

    def acceptance_rate(self, length: float) -> float:
        return 2 * NormalDist().cdf(-(length ** float(1 / (2 * self.exponent))) / self.divisor)

    def length_at(self, rate: float) -> float:
        """The ℓ that has this acceptance rate."""
        return (-self.divisor * NormalDist().inv_cdf(rate / 2)) ** float(2 * self.exponent)

    def speed(self, length: float) -> float:
        """h(ℓ)."""
        return self.height * length**self.power * self.acceptance_rate(length)

    @property
    def growth(self) -> Fraction:
        return 1 - self.power * self.exponent

    def steps_to_cross(self, dim: int) -> int:
        """The order of the steps that a chain takes to forget where it was."""
        return 1 if self.is_trajectory else round(dim ** float(2 * self.exponent))


# Roberts, Gelman and Gilks 1997.
WALK_LAW = ScalingLaw(
    "walk",
    rate=TARGET_RATE,
    length=2.38,
    exponent=Fraction(1, 2),
    divisor=2,
    good_rates=(0.15, 0.35),
    poor_rates=(0.03, 0.65),
    formula="2.38/√d",
)
# Roberts and Rosenthal 1998.
LANGEVIN_LAW = ScalingLaw(
    "langevin",
    rate=0.574,
    length=1.65,
    exponent=Fraction(1, 6),
    divisor=8,
    good_rates=(0.40, 0.74),
    poor_rates=(0.15, 0.92),
    formula="1.65/d^(1/6)",
    uses_gradient=True,
)
# Beskos et al. 2013. A quarter turn jumps 2d when it is accepted, for INTEGRATION_TIME/σ calls.
HAMILTONIAN_LAW = ScalingLaw(
    "hamiltonian",
    rate=0.651,
    length=1.90,
    exponent=Fraction(1, 4),
    divisor=8,
    good_rates=(0.47, 0.81),
    poor_rates=(0.19, 0.96),
    formula="1.90/d^(1/4)",
    power=1,
    height=2 / INTEGRATION_TIME,
    uses_gradient=True,
    is_trajectory=True,
)


def scaling_law(proposal: object = "normal") -> ScalingLaw:
    """Every proposal that takes no gradient counts as a random walk."""
    return next((law for law in (LANGEVIN_LAW, HAMILTONIAN_LAW) if law.name == proposal), WALK_LAW)
