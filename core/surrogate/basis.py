"""What the stand-in's Gaussian process sees of a position: whitened inputs, and features."""

from dataclasses import dataclass

import numpy as np

from core.arrays import Floats, Ints
from core.surrogate.algebra import rowwise, whitening_of
from core.surrogate.coordinates import Coordinates
from core.surrogate.evaluations import Evaluations, usual_depth
from core.surrogate.gaussian_process import Inputs, quadratic_features

# A scale is smoothest in its log, and a peak on a bound in the user's coordinate. See `warped`.
OFFSETS = (0.0, 0.15, 1.0, 30.0)
# Of a spline in each coordinate, in standard deviations.
KNOTS = np.linspace(-4, 4, 7)
MAX_COMPARED, RIDGE = 500, 1e-3


@dataclass(frozen=True)
class Basis:
    peak: Floats
    offsets: Floats
    centre: Floats  # of the warped positions
    whitening: Floats
    log_centre: Floats  # of the log distances to the bounds
    log_widths: Floats

    def inputs(self, coordinates: Coordinates, positions: Floats) -> Inputs:
        warped = coordinates.warped(positions, self.peak, self.offsets)
        z = rowwise(warped - self.centre, self.whitening)
        round_peak, quadratic = quadratic_features(z)
        logs = (coordinates.log_distances(positions) - self.log_centre) / self.log_widths
        splines = np.sqrt(2 + (z[:, :, None] - KNOTS) ** 2).reshape(len(z), z.shape[1] * len(KNOTS))
        return Inputs(z, [3 * round_peak, 0.3 * quadratic, logs, 0.1 * splines])


def best_basis(
    seen: Evaluations, cloud: Floats, rows: Ints, y: Floats, earlier: Basis | None
) -> Basis:
    """With the offsets at which a quadratic fits `y` best, and so leaves least to the process."""
    coordinates, bounded, dim = seen.coordinates, seen.coordinates.is_bounded, seen.dim
    highest, logs = np.argsort(seen.depths[rows])[:MAX_COMPARED], coordinates.log_distances(cloud)
    positions = seen.positions[rows[highest]]
    weights = 1 / (1 + (seen.depths[rows[highest]] / usual_depth(dim)) ** 2)

    def basis(offsets: Floats) -> Basis:
        warped = coordinates.warped(cloud, seen.centre, offsets)
        centre, widths = warped.mean(axis=0), logs.std(axis=0) + 1e-300
        whitening = whitening_of(warped - centre)
        return Basis(seen.centre, offsets, centre, whitening, logs.mean(axis=0), widths)

    def misfit(offsets: Floats) -> float:
        features = basis(offsets).inputs(coordinates, positions).features[:-1]
        design, target = np.hstack(features) * weights[:, None], y[highest] * weights
        gram = design.T @ design + RIDGE * np.eye(design.shape[1])
        solution = np.linalg.solve(gram, design.T @ target)
        return np.sum((target - design @ solution) ** 2) + RIDGE * solution @ solution

    offsets = earlier.offsets if earlier else np.zeros(dim)
    if bounded.any() and len(highest) > (dim + 1) * (dim + 2) / 2 + 2 * bounded.sum() + 3:
        offsets = min([offsets, *(bounded * each for each in OFFSETS)], key=misfit)
        for index in np.flatnonzero(bounded):
            changed = (np.where(np.arange(dim) == index, each, offsets) for each in OFFSETS)
            offsets = min(changed, key=misfit)
    return basis(offsets)
