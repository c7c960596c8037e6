"""Tempering's learned reference, and the modes that its chains find after the search."""

from dataclasses import dataclass

import numpy as np

from core.arrays import Floats
from core.constants import Tuning
from core.fitting.em import laplace_components, refitted, with_modes
from core.fitting.marginals import tabulated
from core.fitting.objective import training_set
from core.fitting.ordering import CoordinateFlags
from core.kernels.state import CURRENT_LOG_TARGET, AdaptationTrace, Kernel
from core.proposal.component import Component, as_mixture
from core.proposal.factors import square, whitened
from core.search.bfgs import Laplace
from core.tuning.covariance import learned_factor

# A draw from the marginals has about this many coordinates far from where the draws have been.
BROAD_COORDINATES = 1.5
# The fitted proposal's share. It follows correlations and bends, which marginals cannot.
FITTED_SHARE = 0.5
# Unless log π/q scatters by this much, as it does among thousands of modes.
MAX_RESIDUAL_SD = 2.5
# The broad share begins as the whole, and falls by this factor with each round.
FADING = 0.6


@dataclass
class ReferenceFit:
    peaks: list[Laplace]
    components: list[Component]
    flags: CoordinateFlags
    priors: Floats  # their quantiles, as points
    rounds: int = 0

    def first(self, kernel: Kernel) -> Kernel:
        return kernel._replace(marginals=tabulated(self.peaks, None, 1.0, self.priors))

    def learned(self, kernel: Kernel, cold: AdaptationTrace) -> Kernel:
        self.rounds += 1
        draws = cold.positions.reshape(-1, cold.positions.shape[-1])
        dim, broad = draws.shape[1], FADING**self.rounds
        defensive_weight = max(min(0.5, BROAD_COORDINATES / dim), broad)
        kernel = kernel._replace(
            marginals=tabulated(self.peaks, draws, defensive_weight, self.priors)
        )
        self.components = refitted(self.components, training_set([cold], 0), draws, self.flags)
        if min(component.residual_sd for component in self.components) > MAX_RESIDUAL_SD:
            return kernel._replace(reference_weight=0.0)
        mixture = as_mixture(with_modes(self.components, self.peaks))
        return kernel._replace(mixture=mixture, reference_weight=FITTED_SHARE * (1 - broad))

    def add(self, peak: Laplace) -> None:
        """The fit begins again, since one map may have been stretched over both modes."""
        self.peaks = sorted([*self.peaks, peak], key=lambda each: -each.evidence)
        self.components, self.rounds = laplace_components(self.peaks), 1


# A new mode is a cluster of this many distinct draws, with none out to GAP times its radius.
# By chance such a gap has the probability 1.3^−30. One visit could be a stay in a heavy tail.
MIN_CLUSTER, GAP, MIN_VISITS = 30, 1.3, 3
# Nats above every known maximum: more than a climb that stopped early would leave.
ABOVE_ALL = 5.0


def missed_peak(peaks: list[Laplace], cold: AdaptationTrace) -> Laplace | None:
    if len(peaks) >= Tuning.MAX_MODES or cold.info.size == 0:
        return None
    return _cluster(peaks, cold) or _needle(peaks, cold)


def _needle(peaks: list[Laplace], cold: AdaptationTrace) -> Laplace | None:
    """A draw far above every peak, where steps are too long to move. Equal mass sets its width."""
    heights = cold.info[:, :, CURRENT_LOG_TARGET]
    highest, height = max(peaks, key=lambda peak: peak.log_target), float(heights.max())
    if not (highest.is_maximum and height > highest.log_target + ABOVE_ALL):
        return None
    centre = cold.positions[:, :, 0][heights == height][0]
    narrowing = np.exp(max((highest.log_target - height) / len(centre), -20))
    return Laplace(centre, height, highest.axes * narrowing, False)


def _cluster(peaks: list[Laplace], cold: AdaptationTrace) -> Laplace | None:
    """A cluster of draws that holds no known peak, about the draw that those explain least."""
    positions, log_targets = cold.positions[:, :, 0], cold.info[:, :, CURRENT_LOG_TARGET]
    points, firsts = np.unique(positions.reshape(-1, positions.shape[2]), axis=0, return_index=True)
    if len(points) <= MIN_CLUSTER:
        return None
    heights = log_targets.ravel()[firsts]
    explained = np.array(
        [peak.log_target - 0.5 * _distances(points, peak.centre, peak) ** 2 for peak in peaks]
    )
    seed = np.argsort(explained.max(axis=0) - heights)[MIN_CLUSTER // 2]  # past lone outliers
    nearest = peaks[explained[:, seed].argmax()]

    def from_seed(others: Floats) -> Floats:
        return _distances(others, points[seed], nearest)

    radii = np.sort(from_seed(points))[MIN_CLUSTER - 1 :]
    radius = radii[:-1][radii[1:] > GAP * radii[:-1]].min(initial=np.inf)
    reach = np.sqrt(GAP) * radius
    if not reach < from_seed(np.array([peak.centre for peak in peaks])).min():
        return None
    is_inside, own = from_seed(positions) < reach, from_seed(points) < reach
    if np.sum(np.diff(is_inside.astype(int), prepend=0) > 0) < MIN_VISITS:
        return None
    best, axes = heights[own].argmax(), learned_factor(positions[is_inside][None], nearest.axes)
    return Laplace(points[own][best], float(heights[own][best]), square(axes), False)


def _distances(points: Floats, centre: Floats, peak: Laplace) -> Floats:
    """In the peak's standard deviations."""
    return np.linalg.norm(whitened(points - centre, peak.axes), axis=-1)
