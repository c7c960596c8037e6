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


def sorted_rows(rows: Floats) -> tuple[Floats, Ints]:
    """The rows in order, and where in the flattened array each value was.

    Sorting is three times faster than argsort, so each value carries its place in its lowest bits.
    """
    mask = (1 << rows.size.bit_length()) - 1
    keys = (rows / 2 - rows[:, :1] / 2).view(np.int64)  # a shared offset would waste the high bits
    keys &= ~mask
    keys |= np.arange(rows.size).reshape(rows.shape)
    keys.view(float).sort(axis=1)
    keys &= mask
    ordered = rows.take(keys)
    if np.any(ordered[:, 1:] < ordered[:, :-1]):  # a few differed only in the bits that were lost
        return merged_rows(ordered, keys)
    return ordered, keys


def merged_rows(rows: Floats, places: Ints) -> tuple[Floats, Ints]:
    """Sort rows that consist of a few monotone stretches, and carry `places` along."""
    order = rows.argsort(axis=1, kind="stable")
    order[1:] += np.arange(1, len(rows))[:, None] * rows.shape[1]
    return rows.take(order), places.take(order)


def normal_scores(ordered: Floats, order: Ints) -> np.ndarray:
    """Φ⁻¹((rank − 3/8)/(n + 1/4)) of sorted rows, put back where `order` took them from.

    Ties, which every rejected proposal makes, share their mean rank.
    """
    rows, count = ordered.shape
    table = _score_table(count)
    in_order = np.tile(table[::2], rows)
    # A stretch of ties begins and ends where being equal to the value before switches.
    repeats = np.zeros(ordered.size + 1, dtype=bool)
    np.equal(ordered[:, 1:], ordered[:, :-1], out=repeats[:-1].reshape(rows, count)[:, 1:])
    first, last = np.flatnonzero(repeats[1:] != repeats[:-1]).reshape(-1, 2).T
    shared = table[first + last - first // count * (2 * count)]
    in_order[repeats[1:] | repeats[:-1]] = np.repeat(shared, last - first + 1)
    scores = np.empty_like(in_order)
    scores[order.ravel()] = in_order
    return scores.reshape(rows, count)


@lru_cache(maxsize=1)
def _score_table(count: int) -> np.ndarray:
    """The scores of ranks 1, 1½, 2, ..., count."""
    from scipy.special import ndtri

    ranks = np.arange(2, 2 * count + 1) / 2
    return ndtri((ranks - 3 / 8) / (count + 1 / 4)).astype(np.float32)
