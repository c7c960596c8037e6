"""Rank-normalised split R-hat, and bulk and tail ESS (Vehtari et al. 2021)."""

from dataclasses import dataclass

import numpy as np

from core.arrays import Bools, Floats
from core.diagnostics.autocorrelation import halves_iact
from core.diagnostics.ranks import merged_rows, normal_scores, quantiles, sorted_rows
from core.diagnostics.series import by_parameter, motionless, split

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
    def least_ess(self) -> int:
        return MIN_ESS_PER_CHAIN * self.chains

    @property
    def passed(self) -> Bools:
        enough = np.minimum(self.ess_bulk, self.ess_tail) >= self.least_ess
        return enough & (self.rhat < MAX_RHAT)

    @property
    def good(self) -> bool:
        return bool(self.passed.all())


def convergence(draws: Floats) -> Convergence:
    """Diagnose (chain, draw, parameter) draws. One chain is judged by its two halves."""
    bulk, tail, rhat = by_parameter(_diagnose, draws, 3)
    if motionless(draws).all(axis=1).any():
        # A chain that never moved has no autocorrelation, and would count as independent draws.
        bulk[:] = tail[:] = np.nan
    return Convergence(bulk, tail, rhat, chains=len(draws))


def _diagnose(series: Floats) -> list[Floats]:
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
        ordered = np.sort(series.reshape(len(series), -1))
    low, high = (halves_iact(halves <= cut[:, None, None]) for cut in quantiles(ordered, TAILS))
    # With few distinct values every draw may lie on one side of a cut, which is then exact.
    tail_iact = np.maximum(np.nan_to_num(low, nan=1), np.nan_to_num(high, nan=1))
    results = count / halves_iact(scores), count / tail_iact, rhat
    return [np.where(varies, result, np.nan) for result in results]


def _rhat(scores: np.ndarray) -> Floats:
    """√(var⁺/W), where var⁺ adds the variance between chains to W, that within them."""
    length = scores.shape[2]
    within = scores.var(axis=2, ddof=1).mean(axis=1, dtype=float)
    between = scores.mean(axis=2).var(axis=1, ddof=1, dtype=float)
    return np.sqrt((length - 1) / length + between / within)
