"""What each coordinate is like by itself, which hints at its place in a map."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from core.arrays import Bools, Floats, Ints
from core.kernels.constraints import LOG_ABOVE
from core.proposal.component import Component
from core.proposal.factors import square, whitened, widths_of
from core.search.ask_tell import Evaluator, Search

STEPS = np.array([-2.0, -1, 1, 2])  # in standard deviations, with the other coordinates held
# Third and fourth differences below this are rounding.
ROUNDING = 1e-5


class CoordinateFlags(NamedTuple):
    is_positive: Bools  # as spreads are
    # Normal, given all the others. Such a coordinate is exact at the end of a map, and is no neck.
    is_quadratic: Bools


NO_FLAGS = CoordinateFlags(np.empty(0, dtype=bool), np.empty(0, dtype=bool))


def coordinate_flags(
    evaluator: Evaluator, position: Floats, axes: Floats
) -> Search[CoordinateFlags]:
    """Costs 4d + 1 evaluations."""
    dim = len(position)
    widths = 1 / np.linalg.norm(whitened(np.eye(dim), axes), axis=1)
    moved = position + (STEPS[:, None, None] * np.diag(widths)).reshape(-1, dim)
    log_targets = yield from evaluator.log_targets(np.vstack([position, moved]))
    far_low, low, high, far_high = log_targets[1:].reshape(len(STEPS), dim) - log_targets[0]
    third, fourth = far_high - far_low - 2 * (high - low), far_high + far_low - 4 * (high + low)
    is_quadratic = np.hypot(third, fourth) < ROUNDING * np.abs(high + low)
    return CoordinateFlags(evaluator.constraints.kinds == LOG_ABOVE, is_quadratic)


# Where the draws show no bends, spreads go first (they are positive), and then parameters that
# many others lean on, such as a hierarchy's mean. Both keep the map sparse.
SPREAD_HEAD_START = 0.15
HUB_HEAD_START = 0.3


def causal_order(
    offsets: Floats, weights: Floats, factor: Floats, flags: CoordinateFlags, funnels: Ints
) -> Ints:
    """`offsets` are weighted draws less their mean, and `factor` is of their covariance."""
    noise = 4 / weights.sum()
    weights = weights / weights.sum()

    def standard(columns: Floats) -> Floats:
        columns = columns - weights @ columns
        return columns / np.sqrt(weights @ columns**2 + 1e-300)

    places = standard(offsets)
    # What the others' linear prediction leaves of each coordinate: its row of Σ⁻¹·offset.
    inverse = whitened(np.diag(widths_of(factor)), square(factor))
    residuals = standard(whitened(offsets, factor) @ inverse.T)
    bends = standard(places**2 - places * (weights @ places**3))
    sizes = standard(np.log(np.abs(residuals) + 0.03))
    # [j, i]: about the nats gained by predicting i's mean and spread from j.
    gains = -0.5 * np.log(1.001 - ((bends.T * weights) @ residuals) ** 2)
    gains += 1.5 * ((places.T * weights) @ sizes) ** 2
    margins = np.maximum(np.nan_to_num(gains - gains.T) - noise, 0)

    # Partial correlations, among the narrowest draws if there is a neck.
    depth = np.exp(np.clip(places @ funnels, -3, 3)) * weights
    leanings = _partial_correlations(places, depth / depth.sum()) ** 2
    head_starts = (
        100 * (np.abs(funnels) - flags.is_quadratic) + SPREAD_HEAD_START * flags.is_positive
    )
    head_starts += HUB_HEAD_START * (leanings.sum(axis=0) - leanings.max(axis=0))

    # Place next the coordinate that the rest have least to say about.
    order, left = [], np.ones(len(gains), dtype=bool)
    debts = margins.sum(axis=0) - 0.3 * margins.sum(axis=1) - head_starts
    while left.any():
        order.append(int(np.where(left, debts, np.inf).argmin()))
        left[order[-1]] = False
        debts += 0.3 * margins[:, order[-1]] - margins[order[-1]]
    return np.array(order, dtype=np.int64)


def _partial_correlations(places: Floats, weights: Floats) -> Floats:
    places = places - weights @ places
    covariance = (places.T * weights) @ places
    precision = np.linalg.inv(covariance + np.diag(0.01 * covariance.diagonal() + 1e-12))
    sizes = np.sqrt(precision.diagonal())
    return precision / np.outer(sizes, sizes) - np.eye(len(sizes))


# Nats of log density for each standard deviation of the coordinate. Skew alone gives under 1.
STEEP = 1.2


def funnel_directions(positions: Floats, log_targets: Floats, weights: Floats) -> Ints:
    """For each coordinate: −1 if there is a neck toward low values, 1 toward high, or 0.

    The weights sum to the effective number of draws.
    """
    size, weights = weights.sum(), weights / weights.sum()
    offsets, rises = positions - weights @ positions, log_targets - weights @ log_targets
    places = offsets / np.sqrt(weights @ offsets**2 + 1e-300)
    funnels = np.zeros(positions.shape[1], dtype=np.int64)
    # One at a time, so that a coordinate which only follows a neck is not taken for one.
    for _ in range(len(funnels)):
        slopes = (weights * rises) @ places
        steepest = int(np.abs(slopes).argmax())
        slope = slopes[steepest]
        noise = np.sqrt(max(weights @ rises**2 - slope**2, 0) / size)
        if not abs(slope) > max(STEEP, 5 * noise) or funnels[steepest]:
            break
        funnels[steepest] = np.sign(slope)
        rises = rises - slope * places[:, steepest]
    return funnels


def with_funnels(component: Component, funnels: Ints, is_positive: Bools) -> Component:
    """Prepare a new map for necks, down which the other coordinates' means must level off.

    So they are not whitened against it, and both of its hinges fade into it. For a spread τ they
    fade as τ², as the means of a normal hierarchy do.
    """
    funnels, hinges = funnels[component.order], component.hinges.copy()
    for index in np.flatnonzero(funnels):
        is_spread = is_positive[component.order[index]] and funnels[index] < 0
        rate = min(2 / component.whitening[index, index], 2.5) if is_spread else 2.0
        hinges[index] = [(-funnels[index] * rate, intercept) for intercept in (-2, 1)]
    whitening = np.where((funnels != 0) & ~np.eye(len(funnels), dtype=bool), 0, component.whitening)
    return replace(component, funnels=funnels, hinges=hinges, whitening=whitening)
