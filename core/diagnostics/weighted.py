"""Weighted samples: their estimates, their effective size, and equally weighted draws from them.

Draws are (chain, draw, parameter), and weights are (chain, draw) with a sum of 1.
"""

from collections.abc import Collection, Sequence

import numpy as np

from core.arrays import Floats, Ints
from core.diagnostics.autocorrelation import iact
from core.diagnostics.convergence import MIN_ESS_PER_CHAIN
from core.diagnostics.table import QUANTILES, Row
from core.diagnostics.text import count, listed

# Independent draws seldom show an IACT above this, so a smaller one is taken for noise.
MIN_IACT = 1.5
# Resampling this many draws reproduces the weights as closely as a plot can show.
# Samples with very many parameters get fewer.
PLOT_DRAWS, MAX_PLOT_VALUES = 40_000, 20_000_000

WEIGHTED = "These are weighted samples, so they have no R-hat. Their ESS is (Σw)²/Σw²"


def kish_ess(weights: Floats) -> float:
    return float(weights.sum() ** 2 / np.square(weights).sum())


def weighted_quantiles(x: Floats, w: Floats, levels: Sequence[float]) -> Floats:
    order = x.argsort()
    return np.interp(levels, w[order].cumsum() - w[order] / 2, x[order])


def weighted_rows(
    draws: Floats, names: Sequence[str], weights: Floats, is_markov: bool
) -> list[Row]:
    """The ESS is Kish's, divided for a Markov chain by the IACT of w·(x − mean)."""
    counted, kish = weights > 0, kish_ess(weights)
    w, rows = weights[counted], []
    for name, series in zip(names, np.moveaxis(draws, 2, 0), strict=True):
        x = series[counted]
        mean = sd = ess = np.nan
        cuts = [np.nan] * len(QUANTILES)
        if np.isfinite(x).all():
            mean, unit = np.clip(w @ x, x.min(), x.max()), np.ptp(x) or 1.0
            if kish > 1:  # Bessel's correction, with Kish's ESS for n
                sd = unit * np.sqrt(w @ np.square((x - mean) / unit) * kish / (kish - 1))
            cuts = weighted_quantiles(x, w, QUANTILES).tolist()
            terms = weights * np.where(counted, series - mean, 0)
            time = iact(terms[..., None])[0] if is_markov else 1
            ess = np.nan if sd == 0 else kish / (time if time > MIN_IACT else 1)
        numbers = [mean, sd, sd / np.sqrt(ess), *cuts, ess, np.nan, np.nan, np.nan]
        rows.append(Row(name, *map(float, numbers)))
    return rows


def judge_weighted(
    rows: Sequence[Row], weights: Floats, is_markov: bool, constant_ok: Collection[str]
) -> tuple[list[str], list[str]]:
    """Reasons for distrust, and notes."""
    needed, kish = MIN_ESS_PER_CHAIN * len(weights), kish_ess(weights)
    ending = ", over the IACT of the chains." if is_markov else ", which takes them as independent."
    reasons: list[str] = []
    notes = [WEIGHTED + ending]
    constant = [row.name for row in rows if row.sd == 0]
    non_finite = [row.name for row in rows if np.isnan(row.mean)]
    if unjudged := constant + non_finite:
        sentence = f"Constant or not always finite, and so not judged: {listed(unjudged)}."
        is_excused = len(unjudged) < len(rows) and set(unjudged) <= set(constant_ok)
        (notes if is_excused else reasons).append(sentence)
    if kish < needed:
        reasons.append(
            f"The weights leave an ESS of {count(kish)}, and it should reach {needed:,}. "
            "Draw more samples, or draw them from nearer the posterior."
        )
    elif slow := sorted((r for r in rows if r.ess_bulk < needed), key=lambda r: r.ess_bulk):
        reasons.append(
            f"The chains mix slowly or disagree in {listed(row.name for row in slow)} (ESS "
            f"{count(slow[0].ess_bulk)}, and it should reach {needed:,}). Leave out a burn-in, "
            "or run for longer."
        )
    return reasons, notes


def resampled_rows(weights: Floats, size: int) -> Ints:
    """Systematic resampling of the flattened draws: each comes size·w times, to within one.

    Their order is kept, so what repeats counts as autocorrelation and not as further draws.
    """
    total = weights.cumsum()
    return np.searchsorted(total, (np.arange(size) + 0.5) / size * total[-1])


def resampled(draws: Floats, weights: Floats) -> Floats:
    """One chain of equally weighted draws, for plots."""
    dim = draws.shape[2]
    size = min(PLOT_DRAWS, MAX_PLOT_VALUES // dim)
    return draws.reshape(-1, dim)[None, resampled_rows(weights, size)]
