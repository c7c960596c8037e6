"""Rank-normalised split R-hat, and bulk and tail ESS (Vehtari et al. 2021)."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from core.arrays import Bools, Floats, Ints
from core.diagnostics.autocorrelation import halves_iact
from core.diagnostics.draws import by_parameter, never_moved, split

# The paper's recommendations. With fewer effective draws, R-hat and ESS are themselves unreliable.
MAX_RHAT = 1.01
MIN_ESS_PER_CHAIN = 100
TAILS = (0.05, 0.95)


@dataclass(frozen=True)
class Convergence:
    """Arrays over parameters. NaN marks too few draws, or a constant or non-finite parameter."""

    ess_bulk: Floats
    ess_tail: Floats
    rhat: Floats
    chains: int

    @property
    def min_ess(self) -> int:
        return MIN_ESS_PER_CHAIN * self.chains

    @property
    def passed(self) -> Bools:
        numbers = self.ess_bulk, self.ess_tail, self.rhat
        return ~np.logical_or.reduce(np.isnan(numbers) | failed_checks(*numbers, self.chains))

    @property
    def good(self) -> bool:
        return bool(self.passed.all())

    @property
    def length_factors(self) -> Floats:
        """How many times as long a run would pass, since R-hat − 1 and 1/ESS fall as 1/length."""
        ess = np.minimum(self.ess_bulk, self.ess_tail)
        return np.fmax(self.min_ess / ess, (self.rhat - 1) / (MAX_RHAT - 1))


def failed_checks(
    ess_bulk: Floats | float, ess_tail: Floats | float, rhat: Floats | float, chains: int
) -> Bools:
    """Whether each of the three misses its threshold, along the first axis. NaN does not."""
    min_ess = MIN_ESS_PER_CHAIN * chains
    return np.array([ess_bulk < min_ess, ess_tail < min_ess, rhat >= MAX_RHAT])


def convergence(draws: Floats, is_discrete: bool = False) -> Convergence:
    """Diagnose (chain, draw, parameter) draws. One chain is judged by its two halves.

    `is_discrete` says that only integers were sampled, so that a sound chain may stay put.
    """
    found = by_parameter(lambda series: diagnose(series)[0], draws, 3)
    return convergence_of(found, draws, is_discrete)


def convergence_of(found: Floats, draws: Floats, is_discrete: bool) -> Convergence:
    """From what `diagnose` found for each parameter of these draws."""
    bulk, tail, rhat = found
    if not is_discrete and never_moved(draws).all(axis=1).any():
        # A chain that never moved has no autocorrelation, and would count as independent draws.
        bulk[:] = tail[:] = np.nan
    return Convergence(bulk, tail, rhat, chains=len(draws))


def diagnose(series: Floats) -> tuple[list[Floats], Floats]:
    """Bulk ESS, tail ESS and R-hat, and each parameter's draws in order, which they need anyway."""
    halves = split(series)
    values = halves.reshape(len(halves), -1)
    count = values.shape[1]
    ordered, order = sorted_rows(values)
    scores = normal_scores(ordered, order).reshape(halves.shape)

    # Distances from the median fall and then rise, so sorting them is a single merge.
    median = ordered[:, count // 2 - 1 : count // 2 + 1].mean(axis=1, keepdims=True)
    distances = np.abs(ordered - median)
    folded = normal_scores(*merged_rows(distances, order)).reshape(halves.shape)
    rhat = np.fmax(_rhat(scores), _rhat(folded))

    varies = ordered[:, 0] < ordered[:, -1]
    if halves.size < series.size:
        # The middle draws, which no half has, join a run that is already in order.
        ordered = np.sort(np.hstack([ordered, series[:, :, halves.shape[2]]]), kind="stable")
    low, high = (halves_iact(halves <= cut[:, None, None]) for cut in quantiles(ordered, TAILS))
    # With few distinct values every draw may lie on one side of a cut, which is then exact.
    tail_iact = np.maximum(np.nan_to_num(low, nan=1), np.nan_to_num(high, nan=1))
    results = count / halves_iact(scores), count / tail_iact, rhat
    return [np.where(varies, result, np.nan) for result in results], ordered


def _rhat(scores: np.ndarray) -> Floats:
    """√(var⁺/W), where var⁺ adds the variance between chains to W, that within them."""
    length = scores.shape[2]
    within = scores.var(axis=2, ddof=1).mean(axis=1, dtype=float)
    between = scores.mean(axis=2).var(axis=1, ddof=1, dtype=float)
    return np.sqrt((length - 1) / length + between / within)


def quantiles(ordered: Floats, probabilities: Sequence[float]) -> Floats:
    """Linearly interpolated quantiles of sorted rows, as (probability, row)."""
    places = np.multiply(probabilities, ordered.shape[1] - 1)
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
    """Sort rows that consist of a few monotone runs, and carry `places` along."""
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
    # A run of ties begins and ends where "equals the value before" changes.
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
