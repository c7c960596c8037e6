"""Learns tempering's reference from the cold rung, as in Surjanovic et al. (2022).

The closer ρ is to π, the fewer rungs lie between them. A share of ρ stays broad, so that the
hottest rung still goes where no draw has been.
"""

from dataclasses import dataclass

from core.arrays import Floats
from core.kernels.output import Trail
from core.kernels.state import Kernel
from core.tuning.climb import Peak
from core.tuning.lesson import lesson_from
from core.tuning.part import Part
from core.tuning.proposal import assembled, refitted
from core.tuning.tables import tabulated
from core.tuning.traits import Traits

# A draw from the marginals has about this many coordinates far from where the draws have been.
ADVENTURES = 1.5
# The fitted proposal's share. It follows correlations and bends, which marginals cannot.
FITTED_SHARE = 0.5
SCOUT_SHARE = 0.25
# Unless log π/q scatters by this much, as it does among thousands of modes.
USELESS = 2.5
# The broad share begins as the whole, and falls by this factor with each round.
FADING = 0.6


@dataclass
class Reference:
    peaks: list[Peak]
    parts: list[Part]
    traits: Traits
    priors: Floats  # their quantiles, as points
    rounds: int = 0

    def first(self, kernel: Kernel) -> Kernel:
        return kernel._replace(marginals=tabulated(self.peaks, None, 1.0, self.priors))

    def learned(self, kernel: Kernel, cold: Trail) -> Kernel:
        self.rounds += 1
        draws = cold.points.reshape(-1, cold.points.shape[-1])
        dim, broad = draws.shape[1], FADING**self.rounds
        defence = max(min(0.5, ADVENTURES / dim), broad)
        kernel = kernel._replace(marginals=tabulated(self.peaks, draws, defence, self.priors))
        self.parts = refitted(self.parts, lesson_from([cold], 0), draws, self.traits)
        if min(part.misfit for part in self.parts) > USELESS:
            return kernel._replace(reference_share=0.0)
        mixture = assembled(self.parts, self.peaks, SCOUT_SHARE)
        return kernel._replace(mixture=mixture, reference_share=FITTED_SHARE * (1 - broad))
