"""A noisy log density, such as a particle filter's: its noise, and the steps that suit it."""

from statistics import NormalDist

import numpy as np

from core.arrays import Floats
from core.constants import Tuning
from core.search.ask_tell import Search


def noise_sd(points: Floats) -> Search[float]:
    """By repeated calls at the first few chains' points. The median ignores one that is far out."""
    points = points[:4]
    repeats = (yield np.repeat(points, Tuning.REPEATS, axis=0)).reshape(len(points), Tuning.REPEATS)
    sds = [row[row > -np.inf].std(ddof=1) for row in repeats if np.sum(row > -np.inf) > 1]
    return float(np.median(sds or [0]))


def under_noise(rates: Floats, noise_sd: float) -> Floats:
    """The acceptance rates that the same steps have if the log density has normal noise.

    A rate of 2Φ(−ℓ/2) becomes 2Φ(−½√(ℓ² + 2σ²)) (Sherlock et al. 2015). No step can have 0.234
    once σ passes 1.7, so chasing it would shrink the steps without end. At σ = 4 the rate is
    0.002, and no lower one can be measured.
    """
    normal, found = NormalDist(), rates.copy()
    for index in np.flatnonzero(rates * noise_sd):
        length = -2 * normal.inv_cdf(rates[index] / 2)
        found[index] = 2 * normal.cdf(-np.hypot(length, np.sqrt(2) * min(noise_sd, 4)) / 2)
    return found
