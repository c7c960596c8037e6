"""Weighted draws from a stand-in, well beyond its tails, to choose an audit's points from.

An ensemble of walkers samples the stand-in at a high temperature. One is made for each batch, so
many walkers step at once and nothing is tuned but one length.
"""

from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.spatial.distance import cdist
from scipy.special import logsumexp, softmax

from core.arrays import Floats
from core.surrogate.algebra import whitening_of
from core.surrogate.evaluations import usual_depth
from core.surrogate.stand_in import Prediction, StandIn

# Each cycle makes every kind of move once. The draws are from the latter half.
WALKERS, CYCLES = 600, 16
# The temperature is 1 + HEAT/√d, at which about a fifth of a normal's draws are effective.
HEAT = 4.0
# It is 1 again below so many usual depths, since a heated heavy tail has no end.
DEEPEST = 2.0
DOF = 5
MAX_CLUSTERS = 20


class Population(NamedTuple):
    points: Floats
    positions: Floats
    prediction: Prediction
    weights: Floats  # as draws from the stand-in itself


class Heated:
    """The log target of the walkers, which is a function of the stand-in's depth."""

    def __init__(self, stand_in: StandIn, top: float) -> None:
        self._stand_in, self._top, dim = stand_in, top, stand_in.coordinates.dim
        self._temperature = 1 + HEAT / dim**0.5
        self._lift = DEEPEST * usual_depth(dim) * (1 - 1 / self._temperature)

    def __call__(self, positions: Floats, floors: Floats) -> Floats:
        """A value below its floor may be too high, though still below it."""
        stand_in, inside = self._stand_in, self._stand_in.coordinates
        points, log_jacobians = inside.points(positions)
        lowest = self._top - np.minimum(-floors * self._temperature, self._lift - floors)
        inputs = stand_in.fit.basis.inputs(inside, positions)
        found = stand_in.predicted(inputs, points, lowest - log_jacobians)
        return self.of(found.log_densities + log_jacobians)

    def of(self, log_targets: Floats) -> Floats:
        depths = np.where(np.isfinite(log_targets), self._top - log_targets, np.inf)
        return -np.maximum(depths / self._temperature, depths - self._lift)


def population_of(stand_in: StandIn, starts: Floats, top: float, rng: Generator) -> Population:
    heated, positions = Heated(stand_in, top), starts[rng.choice(len(starts), WALKERS)]
    log_targets, kept, log_length = heated(positions, np.full(WALKERS, -np.inf)), [], 0.0
    has_moved = np.zeros(WALKERS, dtype=bool)
    for cycle in range(CYCLES):
        halves = np.split(rng.permutation(WALKERS), 2)
        # Each half moves by the other. A walker's own say in its proposal would drain the tails.
        for move, (own, other) in product(MOVES, (halves, halves[::-1])):
            candidates, log_ratios = move(positions[own], positions[other], np.exp(log_length), rng)
            floors = log_targets[own] - log_ratios - rng.exponential(size=len(own))
            found = heated(candidates, floors)
            moved = own[is_accepted := found > floors]
            positions[moved], log_targets[moved] = candidates[is_accepted], found[is_accepted]
            has_moved[moved] = True
            log_length += (is_accepted.mean() - 0.3) * (move is _difference)
        if cycle in (1, 3):  # drop the walkers that are stuck far below the rest
            lowness = np.minimum(log_targets - np.median(log_targets) + starts.shape[1], 0)
            picks = rng.choice(WALKERS, WALKERS, p=softmax(lowness))
            positions, log_targets, has_moved = (
                a[picks] for a in (positions, log_targets, has_moved)
            )
        # The starts are evaluated points, which an audit must not have.
        kept += [positions[has_moved]] * (cycle >= CYCLES // 2)

    positions, counts = np.unique(np.concatenate(kept), axis=0, return_counts=True)
    points, log_jacobians = stand_in.coordinates.points(positions)
    prediction = stand_in.predicted(stand_in.inputs(points), points)
    log_targets = prediction.log_densities + log_jacobians
    weights = softmax(log_targets - heated.of(log_targets) + np.log(counts))
    return Population(points, positions, prediction, weights)


# Each move takes positions, as many others and a length. It gives candidates and log ratios.
Proposed = tuple[Floats, Floats]


def _difference(positions: Floats, others: Floats, length: float, rng: Generator) -> Proposed:
    """Differential evolution (ter Braak 2006)."""
    count, dim = positions.shape
    lengths = length * 1.4 / dim**0.5 * rng.lognormal(0, 0.5, (count, 1))
    return positions + lengths * (others - others[rng.permutation(count)]), np.zeros(count)


def _radial(positions: Floats, others: Floats, _: float, rng: Generator) -> Proposed:
    """Toward or away from the centre, which crosses a heavy tail in a few steps."""
    (count, dim), centre = positions.shape, np.median(others, axis=0)
    logs = rng.normal(0, 1.5 / dim**0.5, count)
    return centre + np.exp(logs)[:, None] * (positions - centre), dim * logs


def _independent(positions: Floats, others: Floats, _: float, rng: Generator) -> Proposed:
    return _from_mixture(positions, others[None], rng)


def _clustered(positions: Floats, others: Floats, _: float, rng: Generator) -> Proposed:
    """With a component for each of many neighbourhoods, which follow a thin and bent ridge."""
    (count, dim), z = others.shape, others @ whitening_of(others - others.mean(axis=0))
    size = max(count // MAX_CLUSTERS, 6 * dim)
    distances = cdist(z[rng.choice(count, 2 * count // size)], z)
    return _from_mixture(positions, others[distances.argsort(axis=1)[:, :size]], rng)


def _from_mixture(positions: Floats, clusters: Floats, rng: Generator) -> Proposed:
    """Of a Student-t with the mean and shape of each cluster, which are (cluster, member, axis)."""
    (count, dim), centres = positions.shape, clusters.mean(axis=1)
    whitenings = np.array([whitening_of(each) for each in clusters - centres[:, None]])
    z = rng.standard_normal((count, dim)) * np.sqrt(DOF / rng.chisquare(DOF, (count, 1)))
    picks = rng.integers(len(clusters), size=count)
    candidates = centres[picks] + (z[:, None] @ np.linalg.inv(whitenings)[picks])[:, 0]

    def log_q(rows: Floats) -> Floats:
        squares = np.sum(((rows - centres[:, None]) @ whitenings) ** 2, axis=2)
        log_determinants = np.linalg.slogdet(whitenings)[1][:, None]
        return logsumexp(log_determinants - (DOF + dim) / 2 * np.log1p(squares / DOF), axis=0)

    return candidates, log_q(positions) - log_q(candidates)


MOVES = _difference, _radial, _independent, _clustered
