"""Order statistics of rows of values: quantiles, and ranks turned into normal scores."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from core.arrays import Floats, Ints


def quantiles(ordered: Floats, levels: Sequence[float]) -> Floats:
    """Linearly interpolated quantiles of sorted rows, as (level, row)."""
    places = np.multiply(levels, ordered.shape[1] - 1)
    below, above = ordered[:, np.floor(places).astype(int)], ordered[:, np.ceil(places).astype(int)]
    return (below + (above - below) * (places % 1)).T


def flat_order(rows: Floats, nearly_sorted: bool = False) -> Ints:
    """Indices into the flattened array that sort each row."""
    order = rows.argsort(axis=1, kind="stable" if nearly_sorted else None)
    order += np.arange(0, rows.size, rows.shape[1])[:, None]
    return order


def normal_scores(ordered: Floats, order: Ints) -> np.ndarray:
    """Φ⁻¹((rank − 3/8)/(n + 1/4)) of sorted rows, put back where `order` took them from.

    Ties, which every rejected proposal makes, share their mean rank.
    """
    rows, count = ordered.shape
    differs = np.ones(ordered.size + 1, dtype=bool)
    flat = ordered.ravel()
    np.not_equal(flat[1:], flat[:-1], out=differs[1:-1])
    differs[::count] = True
    table = _score_table(count)
    scores = np.empty(ordered.size, dtype=np.float32)
    if differs.all():
        scores[order] = table[::2]
    else:
        edges = np.flatnonzero(differs)
        doubled_ranks = edges[:-1] + edges[1:] - 1
        if rows > 1:
            doubled_ranks %= 2 * count
        scores[order.ravel()] = np.repeat(table[doubled_ranks], np.diff(edges))
    return scores.reshape(rows, count)


@lru_cache(maxsize=1)
def _score_table(count: int) -> np.ndarray:
    """The scores of ranks 1, 1½, 2, ..., count."""
    from scipy.special import ndtri

    ranks = np.arange(2, 2 * count + 1) / 2
    return ndtri((ranks - 3 / 8) / (count + 1 / 4)).astype(np.float32)
