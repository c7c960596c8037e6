"""The order of a map's coordinates: each goes after those that bend it or set its spread."""

import numpy as np

from core.arrays import Bools, Floats, Ints
from core.tuning.covariance import square, whitened, widths_of

# Spreads are positive, and of two parameters that the draws cannot rank, the spread goes first.
HEAD_START = 0.15


def causal_order(offsets: Floats, weights: Floats, factor: Floats, is_positive: Bools) -> Ints:
    """`offsets` are weighted draws less their mean, and `factor` is of their covariance."""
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
    margins = np.nan_to_num(gains - gains.T) + HEAD_START / len(gains) * np.subtract.outer(
        is_positive * 1.0, is_positive * 1.0
    )
    # Place next the coordinate that the rest have least to say about.
    order, left = [], np.ones(len(gains), dtype=bool)
    debts = np.maximum(margins, 0).sum(axis=0) - 0.3 * np.maximum(margins, 0).sum(axis=1)
    while left.any():
        order.append(int(np.where(left, debts, np.inf).argmin()))
        left[order[-1]] = False
        debts += 0.3 * np.maximum(margins[:, order[-1]], 0) - np.maximum(margins[order[-1]], 0)
    return np.array(order, dtype=np.int64)
