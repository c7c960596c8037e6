"""Probes for mass beyond a stand-in's tails, as on a plateau where a parameter stops mattering.

A thousandth of the mass can hold most of a variance, and no sample of the stand-in goes there.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np

from core.arrays import Floats
from core.surrogate.ends import standard_scores
from core.surrogate.population import Population
from core.surrogate.stand_in import StandIn

# With no bound that way, a probe is so many standard deviations out. A normal falls by 25 there.
FAR = 7.0
# It begins from the highest of this share of the heated draws, which are the farthest that way.
END_SHARE = 0.01
# An end within so many standard deviations of its bound has nothing beyond it.
LEAST_ROOM = 0.2


@dataclass(frozen=True)
class Probes:
    """Above its floor, one shows an error in an sd of exp(its log density + its log scale)."""

    points: Floats
    log_scales: Floats
    floors: Floats  # no more than the stand-in has there

    def largest_error(self, log_densities: Floats) -> float:
        """The last of these are theirs."""
        own = log_densities[len(log_densities) - len(self.points) :]
        logs = (own + self.log_scales)[own > self.floors]
        return float(np.exp(logs.max(initial=-np.inf).clip(max=30)))


def probes_of(stand_in: StandIn, population: Population) -> Probes:
    """From a draw at each end of each parameter, that parameter alone is moved further out.

    Were the marginal as high from there to the probe as the probe suggests, an sd would change by
    ½·∫z²·p(z) dz.
    """
    found = [*_probes(stand_in, population)]
    points = np.reshape([point for point, *_ in found], (-1, population.points.shape[1]))
    log_scales, is_reached = (np.array([each[at] for each in found], dtype=float) for at in (1, 2))
    return Probes(points, log_scales, np.where(is_reached, stand_in(points) + 1, -np.inf))


def _probes(stand_in: StandIn, population: Population) -> Iterator[tuple[Floats, float, bool]]:
    """Each point with its log scale, and whether the heated draws go so far."""
    coordinates, weights = stand_in.coordinates, population.weights
    constraints, log_densities = coordinates.constraints, population.prediction.log_densities
    for (axis, column), sign in product(enumerate(np.flatnonzero(coordinates.is_kept)), (-1, 1)):
        along, values = population.positions[:, axis], population.points[:, column]
        ends = np.argsort(-sign * values)[: 2 + int(END_SHARE * len(values))]
        end = ends[log_densities[ends].argmax()]
        point, position = population.points[[end]], population.positions[[end]]
        bound = (constraints.lower if sign < 0 else constraints.upper)[column]
        if np.isfinite(bound) and not constraints.rules.is_ordered[column]:
            point[0, column] = (values[end] + bound) / 2
            position = coordinates.positions(point)
        else:
            mean = weights @ along
            position[0, axis] = mean + sign * FAR * np.sqrt(weights @ (along - mean) ** 2)
        (point,), (log_jacobian,) = coordinates.points(position)

        z = sign * standard_scores(np.append(values, point[column]), np.append(weights, 0))
        at_ends, here, there, mass = z[ends], z[ends].min(), z[-1], weights[ends].sum()
        if constraints.periods[column] or log_jacobian == -np.inf or there - here < LEAST_ROOM / 2:
            continue
        marginal = mass**2 / (weights[ends] @ (at_ends - here) + 1e-300)
        log_scale = np.log(marginal * (there**3 - here**3) / 6 + 1e-300) - log_densities[end]
        yield point, float(log_scale), bool(there < at_ends.max())
