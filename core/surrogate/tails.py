"""Probes for mass beyond a stand-in's tails, as on a plateau where a parameter stops mattering.

A thousandth of the mass can hold most of a variance, and no sample of the stand-in goes there.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np

from core.arrays import Bools, Floats
from core.surrogate.ends import standard_scores
from core.surrogate.population import Population
from core.surrogate.stand_in import StandIn

# With no bound that way, a probe is so many standard deviations out. A normal falls by 25 there.
FAR = 7.0
# It begins from the highest of this share of the heated draws, which are the farthest that way.
END_SHARE = 0.01
# A probe within so many standard deviations of its end would show nothing.
LEAST_ROOM = 0.1
# Where the stand-in did not foresee a probe, the ridge that the probe left may be this much higher.
# That holds within so many standard deviations of the end: further out, a true tail is as low.
OFF_RIDGE, NEAR = 12.0, 2.0


@dataclass(frozen=True)
class Probes:
    points: Floats
    predicted: Floats  # their log densities
    ends: Floats  # those of the draws that they began from
    errors: Floats  # in an sd, were the marginal as high as at that end all the way to the probe
    is_reached: Bools  # by the heated draws
    is_near: Bools  # to its end

    def largest_error(self, log_densities: Floats) -> float:
        """The last of these are theirs."""
        own = log_densities[len(log_densities) - len(self.points) :]
        surprises = np.nan_to_num(own - self.predicted).clip(0, OFF_RIDGE)
        ratios = own - self.ends
        ratios = np.maximum(ratios, np.minimum(ratios + surprises * self.is_near, 0))
        counts = np.isfinite(own) & (~self.is_reached | (surprises > 1))
        return float(np.max(self.errors * np.exp(ratios.clip(max=30)), initial=0, where=counts))


def probes_of(stand_in: StandIn, population: Population) -> Probes:
    """From a draw at each end of each parameter, that parameter alone is moved further out.

    Mass from there to the probe would change an sd by ½·∫z²·p(z) dz.
    """
    found = [*_probes(stand_in, population)]
    points = np.reshape([point for point, _ in found], (-1, population.points.shape[1]))
    ends, errors, is_reached, gaps = np.reshape([facts for _, facts in found], (-1, 4)).T
    return Probes(points, stand_in(points), ends, errors, is_reached > 0, gaps < NEAR)


def _probes(stand_in: StandIn, population: Population) -> Iterator[tuple[Floats, list[float]]]:
    """Each point, with its `ends`, `errors` and `is_reached`, and its sds from that end."""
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
        if constraints.periods[column] or log_jacobian == -np.inf or there - here < LEAST_ROOM:
            continue
        marginal = mass**2 / (weights[ends] @ (at_ends - here) + 1e-300)
        error = marginal * (there**3 - here**3) / 6
        yield point, [log_densities[end], error, there < at_ends.max(), there - here]
