"""The order of a map's coordinates: each goes after those that bend it or set its spread."""

import numpy as np

from core.arrays import Floats, Ints
from core.tuning.covariance import square, whitened, widths_of
from core.tuning.traits import Traits

# Where the draws show no bends, spreads go first (they are positive), and then parameters that
# many others lean on, such as a hierarchy's mean. Both keep the map sparse.
SPREAD_HEAD_START = 0.15
HUB_HEAD_START = 0.3


def causal_order(
    offsets: Floats, weights: Floats, factor: Floats, traits: Traits, necks: Ints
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
    depth = np.exp(np.clip(places @ necks, -3, 3)) * weights
    leanings = _partial_correlations(places, depth / depth.sum()) ** 2
    head_starts = (
        100 * (np.abs(necks) - traits.is_quadratic) + SPREAD_HEAD_START * traits.is_positive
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
