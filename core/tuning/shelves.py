"""Finds shelves: low, long tails in one coordinate, which hold mass that no peak hints at."""

import numpy as np

from core.tuning.climb import Peak
from core.tuning.covariance import covariance_of, widths_of
from core.tuning.probe import Probe, Search

DISTANCES = 6.0 * 3.0 ** np.arange(7)  # in standard deviations
# A tail is followed while the log density has fallen by less than this.
DEEPEST = 12.0
# A shelf counts if it seems to hold this much mass, next to the peak's.
LEAST_MASS = 0.03
MOST_SHELVES = 3


def shelves(probe: Probe, peak: Peak) -> Search[list[Peak]]:
    """Each as a copy of the peak that is as low and as long. Costs 2d evaluations if none is."""
    widths = widths_of(peak.axes)
    # One standard deviation in each coordinate, with the others following as they do at the peak.
    steps = covariance_of(peak.axes / widths) * widths
    steps = np.concatenate([steps, -steps])
    masses, lengths = np.zeros((2, len(steps)))
    alive = np.arange(len(steps))
    for distance in DISTANCES:
        drops = peak.level - (yield from probe.levels(peak.centre + distance * steps[alive]))
        alive, drops = alive[drops < DEEPEST], np.maximum(drops[drops < DEEPEST], 0)
        mass = distance * np.exp(-drops) / 2.5 * (distance > DISTANCES[0])
        lengths[alive[mass > masses[alive]]] = distance
        masses[alive] = np.maximum(masses[alive], mass)
    found, dim = [], len(widths)
    for index in np.argsort(-masses.reshape(2, dim).max(axis=0))[:MOST_SHELVES]:
        side = index + dim * (masses[index + dim] > masses[index])
        if masses[side] > LEAST_MASS:
            along = peak.axes[:, index] / widths[index]
            axes = peak.axes + (lengths[side] - 1) * np.outer(along, steps[index])
            level = peak.level + np.log(min(masses[side], 1) / lengths[side])
            found.append(Peak(peak.centre, level, axes, is_top=False))
    return found
