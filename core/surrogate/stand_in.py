"""The stand-in for a log density: a Gaussian process about a quadratic, cut off by any walls."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from core.arrays import Floats, Ints
from core.surrogate.algebra import squared_norms, whitening_of
from core.surrogate.basis import Basis, best_basis
from core.surrogate.coordinates import Coordinates
from core.surrogate.evaluations import Evaluations, usual_depth
from core.surrogate.gaussian_process import GaussianProcess, Inputs, fitted
from core.surrogate.walls import Walls, fitted_walls
from core.targets.parameters import Parameters

# In usual depths. Beyond the knee a depth counts by its log, and beyond the cliff as a wall.
KNEE, CLIFF = 4.0, 250.0
# A climb's point is learned from within so many, and within their distance from a normal's centre.
NEAR = 5.0
# The stand-in falls by PENALTY·(sd − TRUSTED_SD)² where the process knows less than that. Far from
# the points its mean may do anything, and this keeps mass from there until the audit has looked.
TRUSTED_SD, PENALTY = 0.4, 12.0


@dataclass(frozen=True)
class Fit:
    """All that defines a stand-in, as plain data."""

    cut: Floats  # the centre of its coordinates
    basis: Basis
    rows: Ints  # the evaluations that it learned from
    positions: Floats
    y: Floats
    level: float  # the log density at y = 0
    noises: Floats
    hyperparameters: Floats
    walls: Walls | None = None


class Prediction(NamedTuple):
    mean: Floats  # of the log density, by the process
    sd: Floats
    log_open: Floats  # the log chance that no wall cuts the point off

    @property
    def excess_sd(self) -> Floats:
        return np.maximum(self.sd - TRUSTED_SD, 0)

    @property
    def penalty(self) -> Floats:
        return PENALTY * self.excess_sd**2

    @property
    def log_densities(self) -> Floats:
        return self.mean + self.log_open - self.penalty


class StandIn:
    def __init__(self, parameters: Parameters, fit: Fit) -> None:
        self.fit, self.coordinates = fit, Coordinates(parameters, fit.cut)
        self._process = self.process_for(fit.y, fit.hyperparameters)

    def __call__(self, points: Floats) -> Floats:
        """The log density of each row, which the other rows have no effect on."""
        inputs = self.inputs(points)
        found = self.predicted(inputs, points)
        if (is_doubted := found.sd > TRUSTED_SD / 2).any():
            found.sd[is_doubted] = self._process.sd(inputs.where(is_doubted), is_rowwise=True)
        return np.nan_to_num(found.log_densities, nan=-np.inf, posinf=-np.inf, neginf=-np.inf)

    def inputs(self, points: Floats) -> Inputs:
        return self.fit.basis.inputs(self.coordinates, self.coordinates.positions(points))

    def predicted(
        self, inputs: Inputs, points: Floats, floor: Floats | float = -np.inf
    ) -> Prediction:
        """The sd costs the most, and is left at 0 where the log density is below `floor` anyway."""
        mean, (sd, log_open) = (
            self._process.mean(inputs) + self.fit.level,
            np.zeros((2, len(points))),
        )
        if self.fit.walls:
            log_open = self.fit.walls.log_open(self.coordinates.flattened(points))
        if (is_high := mean + log_open > floor).any():
            sd[is_high] = self._process.sd(inputs.where(is_high))
        return Prediction(mean, sd, log_open)

    def process_for(self, y: Floats, hyperparameters: Floats) -> GaussianProcess:
        """For any values at the points that it learned from."""
        inputs = self.fit.basis.inputs(self.coordinates, self.fit.positions)
        return GaussianProcess(inputs, y, self.fit.noises, hyperparameters)


def fitted_stand_in(
    parameters: Parameters,
    seen: Evaluations,
    cloud: Floats,
    audited: Ints,
    earlier: Fit | None,
    is_close: bool,
) -> StandIn:
    """It learns from the points of its audits, and from any others that are near the mass.

    `cloud` holds positions that show the shape of the mass. If the earlier one `is_close` to
    passing, its basis and hyperparameters stay: new ones would bring new faults in the tails.
    """
    usual, coordinates = usual_depth(seen.dim), seen.coordinates
    knee, is_open = KNEE * usual, seen.depths < CLIFF * usual
    is_audited = np.isin(np.arange(len(seen.depths)), audited)
    squares = squared_norms((seen.positions - seen.centre) @ whitening_of(cloud - seen.centre))
    is_near = np.maximum(seen.depths, squares / 2) < NEAR * usual
    rows = np.flatnonzero(is_open & (is_audited | is_near))

    positions, depths = seen.positions[rows], seen.depths[rows]
    softened = np.minimum(depths, knee) + knee * np.log(np.maximum(depths / knee, 1))
    y = seen.log_jacobians[seen.best] - seen.log_jacobians[rows] - softened
    # The density's own noise, and two kinds that free the process from following deep points.
    ratios, beyond = softened / knee, np.maximum(softened - knee, 0)
    noises = np.array([np.full(len(y), 0.01), 0.03 * ratios**2, 0.3 * beyond])
    basis, hyperparameters = (earlier.basis, earlier.hyperparameters) if earlier else (None, None)
    if basis is None or hyperparameters is None or not is_close:
        basis = best_basis(seen, cloud, rows, y, basis)
        hyperparameters = fitted(basis.inputs(coordinates, positions), y, noises, hyperparameters)
    level = seen.top - float(seen.log_jacobians[seen.best])
    fit = Fit(seen.cut, basis, rows, positions, y, level, noises, hyperparameters)
    stand_in = StandIn(parameters, fit)

    # A point shows a wall only where the process would leave some mass.
    refused = np.flatnonzero(~is_open)
    expected = stand_in(seen.points[refused]) + seen.log_jacobians[refused]
    has_failed = is_audited[refused] & (seen.depths[refused] == np.inf)
    if len(refused := refused[(expected > seen.top - knee) | has_failed]):
        tried = np.append(rows[depths < NEAR * usual], refused)
        points = coordinates.flattened(seen.points[tried])
        shape = coordinates.flattened(coordinates.points(cloud)[0])
        stand_in.fit = replace(fit, walls=fitted_walls(points, is_open[tried], shape))
    return stand_in
