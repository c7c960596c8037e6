"""Draws rearranged as series: (parameter, chain, draw), so that each chain is contiguous."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from core.arrays import Bools, Floats

# Half a chain must hold two pairs of lags before its autocorrelation can be summed.
MIN_DRAWS = 10
# A block of this many values, and its temporaries, stay in the processor's cache.
BLOCK_VALUES = 50_000
# Parameters that share a cache line are gathered in one pass over the draws.
GATHERED = 8
# NumPy frees the GIL, so large arrays are shared among a few threads, until memory is the limit.
THREADED_VALUES, MAX_THREADS = 2_000_000, 4


def by_parameter(
    statistics: Callable[[Floats], Sequence[Floats] | Floats],
    draws: Floats,
    count: int,
    least_draws: int = MIN_DRAWS,
) -> Floats:
    """Apply a function from series to `count` rows of statistics, as (count, parameter).

    The result is NaN where there are too few draws, or a draw is not finite.
    """
    chains, length, dim = draws.shape
    results = np.full((count, dim), np.nan)
    if chains == 0 or length < least_draws:
        return results
    width = BLOCK_VALUES // (chains * length) + 1
    gathered = max(width, GATHERED)

    def fill(first: int) -> None:
        series = _as_series(draws[:, :, first : first + gathered])
        finite = np.flatnonzero(np.isfinite(series).all(axis=(1, 2)))
        with np.errstate(all="ignore"):
            for start in range(0, len(finite), width):
                block = finite[start : start + width]
                results[:, first + block] = statistics(series[block])

    groups = range(0, dim, gathered)
    if draws.size < THREADED_VALUES:
        for first in groups:
            fill(first)
    else:
        with ThreadPoolExecutor(min(MAX_THREADS, os.cpu_count() or 1)) as threads:
            list(threads.map(fill, groups))
    return results


def _as_series(draws: Floats) -> Floats:
    """Transposes a stretch at a time, which is several times faster than all at once."""
    chains, length, dim = draws.shape
    series = np.empty((dim, chains, length))
    stretch = BLOCK_VALUES // (chains * GATHERED) + 1
    for first in range(0, length, stretch):
        part = slice(first, first + stretch)
        series[:, :, part] = draws[:, part].transpose(2, 0, 1)
    return series


def split(series: Floats) -> Floats:
    """Each chain as two, so that drift shows as disagreement. An odd middle draw is dropped."""
    dim, chains, length = series.shape
    half = length // 2
    if length % 2:
        series = np.delete(series, half, axis=2)
    return series.reshape(dim, 2 * chains, half)


def rescaled(series: Floats) -> tuple[Floats, Floats]:
    """The series moved into [0, 1], where squares neither overflow nor vanish, and the unit."""
    low = series.min(axis=(1, 2), keepdims=True)
    span = series.max(axis=(1, 2), keepdims=True) - low
    moved = series - low
    moved /= np.where(span > 0, span, 1)
    return moved, span[:, 0, 0]


def standard_deviation(series: Floats) -> Floats:
    """Over all chains together."""
    moved, unit = rescaled(series)
    moved = moved.reshape(len(moved), -1)
    moved -= moved.mean(axis=1, keepdims=True)
    return unit * np.sqrt(np.square(moved, out=moved).sum(axis=1) / (moved.shape[1] - 1))


def motionless(draws: Floats) -> Bools:
    """Whether each (chain, parameter) holds one value throughout."""
    # A few draws clear nearly every chain, which spares a pass over all of them.
    glance = draws[:, :: draws.shape[1] // 16 + 1]
    still = np.all(glance == draws[:, :1], axis=1)
    for chain in np.flatnonzero(still.any(axis=1)):
        suspects = draws[chain][:, still[chain]]
        still[chain, still[chain].copy()] = np.all(suspects == suspects[:1], axis=0)
    return still
