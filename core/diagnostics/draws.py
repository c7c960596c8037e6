"""Arrays of draws made ready for the diagnostics: validated, unwrapped, and laid out as series."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from numpy.typing import ArrayLike

from core.arrays import Bools, Floats
from core.errors import InputError

EXPECTED = "draws must be an array of real numbers with the shape (chain, draw, parameter)"


def checked_draws(draws: ArrayLike, names: Sequence[str] | None) -> tuple[Floats, list[str]]:
    try:
        array = np.asarray(draws)
    except ValueError:
        raise InputError(f"{EXPECTED}: cut the chains to one length") from None
    if array.dtype.kind not in "biuf":
        raise InputError(f"{EXPECTED}, not {type(draws).__name__} holding {array.dtype}")
    if array.ndim != 3 or array.shape[2] == 0:
        hints = {
            1: ": for one chain of one parameter pass draws[None, :, None]",
            2: ": pass draws[None] for one chain, or draws[:, :, None] for one parameter",
        }
        raise InputError(f"{EXPECTED}, not {array.shape}{hints.get(array.ndim, '')}")
    return array.astype(float, copy=False), _column_names(names, array.shape[2])


def checked_weights(weights: ArrayLike, shape: tuple[int, ...]) -> Floats:
    """As (chain, draw), with a sum of 1. They may come flat."""
    array = np.asarray(weights)
    if array.dtype.kind not in "biuf" or array.shape not in (shape, (shape[0] * shape[1],)):
        raise InputError(
            f"weights must be a real number for each draw, in the shape {shape}, "
            f"not {array.dtype} in the shape {array.shape}"
        )
    if len(faulty := array[~(np.isfinite(array) & (array >= 0))]):
        raise InputError(
            f"weights must be finite and not negative, and one is {faulty[0]:g}: "
            "if they are logarithms, give exp(w - max(w))"
        )
    if not array.any():
        raise InputError("every weight is zero")
    scaled = array.reshape(shape).astype(float) / array.max()
    return scaled / scaled.sum()


def _column_names(names: Sequence[str] | None, dim: int) -> list[str]:
    """Unlike a target, a table of draws may have any number of columns."""
    if names is None:
        return [f"x{index + 1}" for index in range(dim)]
    if isinstance(names, str | set) or not isinstance(names, Iterable):
        raise InputError(f"names must be a list such as ['mu', 'tau'], not {names!r}")
    given = [str(name) for name in names]
    if len(given) != dim:
        raise InputError(f"there are {len(given)} names for draws of {dim} parameters")
    name, times = Counter(given).most_common(1)[0]
    if times > 1:
        raise InputError(f"the name {name!r} is given {times} times: names must differ")
    return given


Periods = Mapping[str, tuple[float, float]]


def unwrapped(
    draws: Floats, names: Sequence[str], periods: Periods | None, weights: Floats | None = None
) -> Floats:
    """Move each angle by whole periods to within half a period of its circular mean."""
    if not periods or draws.size == 0:
        return draws
    draws = draws.copy()
    for name, (low, high) in periods.items():
        angles, period = draws[..., names.index(name)], high - low
        with np.errstate(invalid="ignore"):
            direction = np.average(np.exp(2j * np.pi * (angles - low) / period), weights=weights)
            centre = low + period * (np.angle(direction) / (2 * np.pi) % 1)
            angles -= period * np.round((angles - centre) / period)
    return draws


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
    min_draws: int = MIN_DRAWS,
) -> Floats:
    """Apply a function from series to `count` rows of statistics, as (count, parameter).

    The result is NaN where there are too few draws, or a draw is not finite.
    """
    chains, length, dim = draws.shape
    results = np.full((count, dim), np.nan)
    if chains == 0 or length < min_draws:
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
    workers = 1 if draws.size < THREADED_VALUES else min(MAX_THREADS, _usable_cores())
    if workers == 1:
        for first in groups:
            fill(first)
    else:
        with ThreadPoolExecutor(workers) as threads:
            list(threads.map(fill, groups))
    return results


def _usable_cores() -> int:
    """A batch job may be given only a few of its machine's."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _as_series(draws: Floats) -> Floats:
    """Transposes a block at a time, which is several times faster than all at once."""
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


# Floats this large are whole, or nearly so, for want of digits.
MAX_WHOLE = 1e12


def is_whole(values: ArrayLike) -> bool:
    array = np.asarray(values)
    # The first few settle it for nearly every continuous parameter.
    parts = array.flat[:16], array
    return all(np.all((part == np.rint(part)) & (np.abs(part) < MAX_WHOLE)) for part in parts)


def never_moved(draws: Floats) -> Bools:
    """Whether each (chain, parameter) holds one value throughout."""
    # A thinned pre-check shows that nearly every chain moved, which saves a pass over all draws.
    thinned = draws[:, :: draws.shape[1] // 16 + 1]
    still = np.all(thinned == draws[:, :1], axis=1)
    for chain in np.flatnonzero(still.any(axis=1)):
        suspects = draws[chain][:, still[chain]]
        still[chain, still[chain].copy()] = np.all(suspects == suspects[:1], axis=0)
    return still
