"""Draws compared with a built-in's exact marginals. No method or stopping rule may use this."""

import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from core.arrays import Floats
from core.diagnostics.autocorrelation import mean_ess
from core.diagnostics.convergence import convergence
from core.diagnostics.text import listed, printable
from core.targets.builtin.family import Family
from core.targets.builtin.marginals import Marginal

# The fraction of draws below a quantile has a finite variance however heavy the tails are.
QUANTILES = np.array([0.02, 0.1, 0.25, 0.5, 0.75, 0.9, 0.98])
# The false alarm probability over all coordinates and quantiles, if the ESS were exact.
FALSE_ALARMS = 1e-4
# An estimated ESS is too high just when a chain has missed a long excursion, so it is discounted.
ESS_DISCOUNT = 3
# A smaller ESS cannot be estimated, and the verdict is not ok in any case.
MIN_ESS = 50
# Rare crossings between modes make the ESS that small, so then a fraction this far off is reported.
GROSS_MISS = 0.25
# More draws a chain than this cost time, and find only misses too small to matter.
MAX_DRAWS = 10_000
# The distance is taken at this many order statistics, so it is short by at most 1/2,000.
MAX_POINTS = 2000


def misses_exact(
    draws: Floats, names: Sequence[str], family: Family, most_ess: float = math.inf
) -> list[str]:
    """A sentence if the draws miss the marginals by more than their own ESS can explain.

    By Chernoff's bound, n independent draws put a fraction s below the p-quantile with
    probability at most exp(−n·KL(s ‖ p)).
    """
    from scipy.special import rel_entr

    if draws.size == 0:
        return []
    draws = draws[:, :: math.ceil(draws.shape[1] / MAX_DRAWS), : family.dim]
    cuts = np.array([_cuts(family.marginal(index)) for index in range(family.dim)]).T
    fractions = np.array([(draws <= cut).mean(axis=(0, 1)) for cut in cuts])
    probabilities = QUANTILES[:, None]
    divergence = rel_entr(fractions, probabilities) + rel_entr(1 - fractions, 1 - probabilities)
    limit = ESS_DISCOUNT * math.log(2 * fractions.size / FALSE_ALARMS)

    # Only those that would fail even as independent draws need an ESS.
    suspects = np.flatnonzero(divergence.max(axis=0) * draws[..., 0].size > limit)
    columns = draws[:, :, suspects]
    found = convergence(columns)
    overall = np.minimum(found.ess_bulk, found.ess_tail)
    ess = np.array([np.fmin(overall, mean_ess(1.0 * (columns <= cut[suspects]))) for cut in cuts])
    exponent = np.where(overall >= MIN_ESS, ess.clip(max=most_ess) * divergence[:, suspects], 0)
    if family.several_modes:
        gaps = np.abs(fractions - probabilities)[:, suspects]
        exponent = np.where(overall < MIN_ESS, limit * gaps / GROSS_MISS, exponent)
    worst = exponent.max(axis=0)
    missed = [index for index in np.argsort(-worst) if worst[index] > limit]
    if not missed:
        return []
    at = exponent[:, missed[0]].argmax(), suspects[missed[0]]
    return [
        f"The draws miss the exact distribution of {listed(names[i] for i in suspects[missed])}: "
        f"{fractions[at]:.1%} have {printable(names[at[1]])} below {round(cuts[at], 9):z.3g}, "
        f"where {QUANTILES[at[0]]:.0%} should. The likely cause is that {family.failure_mode}. "
        "Try another method, or a much longer run."
    ]


def distance_from_exact(draws: Floats, family: Family) -> float:
    """The largest Kolmogorov distance sup|Fₙ − F| over the coordinates. NaN with no draws."""
    count = draws.shape[0] * draws.shape[1]
    if count == 0:
        return math.nan
    ranks = np.linspace(0, count - 1, min(count, MAX_POINTS)).round().astype(int)
    gaps = []
    for index in range(family.dim):
        exact = family.cdf(index, np.sort(draws[:, :, index], axis=None)[ranks])
        gaps.append(np.maximum(exact - ranks / count, (ranks + 1) / count - exact).max())
    return float(np.max(gaps))


@lru_cache(maxsize=64)
def _cuts(marginal: Marginal) -> Floats:
    return marginal.quantile(QUANTILES)
