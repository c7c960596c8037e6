"""Mass far beyond the stand-in's tails, such as a plateau where a parameter stops mattering.

A thousandth of the mass can hold most of a variance, and no sample of the stand-in goes there.
"""

from dataclasses import dataclass

import numpy as np

from core.arrays import Floats
from core.surrogate.coordinates import Coordinates
from core.surrogate.evaluations import Evaluations
from core.surrogate.population import Population

# A probe is so many standard deviations out, where a normal has fallen by 25.
FAR = 7.0
# It begins from the highest of this share of the heated draws, which are the farthest that way.
END_SHARE = 0.01


@dataclass(frozen=True)
class Extent:
    """Of each parameter of the stand-in, with angles unwrapped."""

    means: Floats
    sds: Floats
    kurtosis: float  # the largest
    lowest: Floats  # of the heated draws
    highest: Floats


def extent_of(values: Floats, weights: Floats) -> Extent:
    offsets = values - weights @ values
    sds = np.sqrt(weights @ offsets**2) + 1e-300
    kurtosis = float(np.nan_to_num(weights @ (offsets / sds) ** 4).max())
    return Extent(weights @ values, sds, kurtosis, values.min(axis=0), values.max(axis=0))


def far_probes(population: Population, coordinates: Coordinates, extent: Extent) -> Floats:
    """A position for each end of each parameter that has room: one at that end, with that parameter
    alone moved far out, or half way to its bound if that is farther.
    """
    positions, kept = population.positions, coordinates.is_kept
    own, probes = extent_of(positions, population.weights), [positions[:0]]
    bounds = {-1: coordinates.constraints.lower, 1: coordinates.constraints.upper}
    for axis, column in enumerate(np.flatnonzero(kept)):
        for sign in (-1, 1):
            room = abs(bounds[sign][column] - extent.means[column])
            if room < FAR * extent.sds[column] or coordinates.constraints.periods[column]:
                continue
            ends = np.argsort(-sign * positions[:, axis])[: 1 + int(END_SHARE * len(positions))]
            end = ends[population.prediction.log_densities[ends].argmax()]
            point, probe = population.points[[end]], positions[end].copy()
            probe[axis] = own.means[axis] + sign * FAR * own.sds[axis]
            if room < np.inf and not coordinates.constraints.rules.is_ordered[column]:
                point[0, column] = extent.means[column] + sign * room / 2
                half_way = coordinates.positions(point)[0, axis]
                probe[axis] = sign * max(sign * probe[axis], sign * half_way)
            probes.append(probe[None])
    return np.vstack(probes)


def far_errors(seen: Evaluations, values: Floats, extent: Extent) -> Floats:
    """For each evaluated point beyond all the heated draws, the error in an sd if the density is so
    high from there to the centre: ½·∫z²·π/π̂(centre) dz/√2π. `values` are the unwrapped points.

    It takes the log density, since the integral is over the user's coordinate. It holds only for a
    probe: a point that was chosen for its height may lie in the narrow neck of a funnel.
    """
    log_densities = seen.log_targets - seen.log_jacobians
    heights = np.exp(np.minimum(log_densities - log_densities[seen.best], 0))
    is_beyond = (values < extent.lowest) | (values > extent.highest)
    z = np.max(is_beyond * np.abs(values - extent.means) / extent.sds, axis=1)
    return np.nan_to_num(heights * z**3 / (6 * np.sqrt(2 * np.pi)))
