"""The order of the coordinates in a triangular map, and which of them are the axes of funnels."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from core.arrays import Bools, Floats, Ints
from core.constants import Tuning
from core.kernels.constraints import LOG_ABOVE
from core.proposal.component import Component
from core.proposal.factors import square, whitened, widths_of
from core.search.ask_tell import Evaluator, Search


class CoordinateFlags(NamedTuple):
    is_positive: Bools  # as scale parameters are
    # Conditionally normal. Such a coordinate fits exactly at the end of a map, and is no funnel.
    is_quadratic: Bools


NO_FLAGS = CoordinateFlags(np.empty(0, dtype=bool), np.empty(0, dtype=bool))


def coordinate_flags(
    evaluator: Evaluator, position: Floats, axes: Floats
) -> Search[CoordinateFlags]:
    """By third and fourth differences along each coordinate, in 4d + 1 evaluations."""
    dim = len(position)
    widths = 1 / np.linalg.norm(whitened(np.eye(dim), axes), axis=1)
    steps = np.array([-2.0, -1, 1, 2])  # in standard deviations, with the other coordinates held
    moved = position + (steps[:, None, None] * np.diag(widths)).reshape(-1, dim)
    log_targets = yield from evaluator.log_targets(np.vstack([position, moved]))
    far_low, low, high, far_high = log_targets[1:].reshape(len(steps), dim) - log_targets[0]
    third, fourth = far_high - far_low - 2 * (high - low), far_high + far_low - 4 * (high + low)
    is_quadratic = np.hypot(third, fourth) < Tuning.ROUNDING * np.abs(high + low)
    return CoordinateFlags(evaluator.constraints.kinds == LOG_ABOVE, is_quadratic)


def causal_order(
    offsets: Floats, weights: Floats, factor: Floats, flags: CoordinateFlags, funnels: Ints
) -> Ints:
    """A greedy order in which a coordinate comes after those that predict its mean and sd.

    `offsets` are weighted draws less their mean, and `factor` is of their covariance.
    """
    noise = 4 / weights.sum()
    weights = weights / weights.sum()

    def standard(columns: Floats) -> Floats:
        columns = columns - weights @ columns
        return columns / np.sqrt(weights @ columns**2 + 1e-300)

    standardised = standard(offsets)
    # What the others' linear prediction leaves of each coordinate: its row of Σ⁻¹·offset.
    inverse = whitened(np.diag(widths_of(factor)), square(factor))
    residuals = standard(whitened(offsets, factor) @ inverse.T)
    quadratics = standard(standardised**2 - standardised * (weights @ standardised**3))
    log_sizes = standard(np.log(np.abs(residuals) + 0.03))
    # [j, i]: about the nats gained by predicting i's mean and sd from j.
    gains = -0.5 * np.log(1.001 - ((quadratics.T * weights) @ residuals) ** 2)
    gains += 1.5 * ((standardised.T * weights) @ log_sizes) ** 2
    margins = np.maximum(np.nan_to_num(gains - gains.T) - noise, 0)

    # A funnel's axis goes first, and a conditionally normal coordinate last.
    priorities = 100 * (np.abs(funnels) - flags.is_quadratic)

    # Place next the coordinate that the remaining ones predict least.
    order, left = [], np.ones(len(gains), dtype=bool)
    costs = margins.sum(axis=0) - 0.3 * margins.sum(axis=1) - priorities
    while left.any():
        order.append(int(np.where(left, costs, np.inf).argmin()))
        left[order[-1]] = False
        costs += 0.3 * margins[:, order[-1]] - margins[order[-1]]
    return np.array(order, dtype=np.int64)


def funnel_directions(positions: Floats, log_targets: Floats, weights: Floats) -> Ints:
    """For each coordinate: −1 if a funnel narrows toward low values, 1 toward high, or 0.

    The density rises as a funnel narrows, so this is a stepwise regression of the log target on the
    standardised coordinates. The weights sum to the effective number of draws.
    """
    size, weights = weights.sum(), weights / weights.sum()
    offsets, centred = positions - weights @ positions, log_targets - weights @ log_targets
    standardised = offsets / np.sqrt(weights @ offsets**2 + 1e-300)
    funnels = np.zeros(positions.shape[1], dtype=np.int64)
    # One at a time, so that a coordinate which is only correlated with a funnel's is not flagged.
    for _ in range(len(funnels)):
        slopes = (weights * centred) @ standardised
        steepest = int(np.abs(slopes).argmax())
        slope = slopes[steepest]
        noise = np.sqrt(max(weights @ centred**2 - slope**2, 0) / size)
        if not abs(slope) > max(Tuning.MIN_FUNNEL_SLOPE, 5 * noise) or funnels[steepest]:
            break
        funnels[steepest] = np.sign(slope)
        centred = centred - slope * standardised[:, steepest]
    return funnels


def with_funnels(component: Component, funnels: Ints, is_positive: Bools) -> Component:
    """Prepare a new map for funnels, in which the other coordinates' means tend to constants.

    So they are not whitened against the funnel's coordinate, and both of its hinges decay toward
    the narrow end: for a scale τ as τ², like the conditional means of a normal hierarchy.
    """
    funnels, hinges = funnels[component.order], component.hinges.copy()
    for index in np.flatnonzero(funnels):
        is_scale = is_positive[component.order[index]] and funnels[index] < 0
        rate = min(2 / component.whitening[index, index], 2.5) if is_scale else 2.0
        hinges[index] = [(-funnels[index] * rate, intercept) for intercept in (-2, 1)]
    whitening = np.where((funnels != 0) & ~np.eye(len(funnels), dtype=bool), 0, component.whitening)
    return replace(component, funnels=funnels, hinges=hinges, whitening=whitening)
