"""Autocorrelation (ACF), its integrated time (IACT), the ESS of a mean, and the ESJD.

Draws are (chain, draw, parameter). What cannot be estimated is NaN.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from core.arrays import Floats
from core.diagnostics.draws import by_parameter, rescaled, split, standard_deviation

# The ACF usually decays within this fraction of the chain, and fewer lags need a shorter FFT.
FIRST_LAGS = 1 / 16
# In a long chain it usually decays far sooner, so this many lags are tried before that.
FEW_LAGS = 512
# A long chain is transformed in stretches, which fit the processor's cache. They overlap by the
# lags, so each must be several times as long as those.
MIN_STRETCH, LAGS_A_STRETCH = 4096, 12


def acf(draws: Floats, max_lag: int) -> Floats:
    """Autocorrelation at lags 0 to `max_lag`, as (lag, parameter); NaN beyond the chains' length.

    It includes the variance between chains, so it stays above zero if they disagree.
    """
    lags = min(max_lag + 1, draws.shape[1])

    def pooled(series: Floats) -> Floats:
        within, between = _covariances(rescaled(series)[0], lags)
        return ((within + between) / (within[:, :1] + between)).T

    known = by_parameter(pooled, draws, lags, min_draws=2)
    return np.pad(known, [(0, max_lag + 1 - lags), (0, 0)], constant_values=np.nan)


def iact(draws: Floats) -> Floats:
    """The integrated autocorrelation time 1 + 2Σρ of each parameter, in draws."""
    return by_parameter(lambda series: [series_iact(series)], draws, 1)[0]


def mean_ess(draws: Floats) -> Floats:
    """The number of independent draws that would estimate each mean as well."""
    chains, length, _ = draws.shape
    return chains * (length - length % 2) / iact(draws)


def thinned_iact(draws: Floats, block_means: Floats, thin: int) -> Floats:
    """IACT in steps, given every `thin`-th step and the mean of each block of `thin` steps.

    The blocks have the same grand mean as the steps, so its variance can be written both ways:
    τ·Var(x) = thin·τ_blocks·Var(block mean).
    """
    if thin == 1:
        return iact(draws)
    (spread,) = by_parameter(lambda series: [standard_deviation(series)], draws, 1)
    block_spread, block_iact = by_parameter(
        lambda series: [standard_deviation(series), series_iact(series)], block_means, 2
    )
    return thin * block_iact * (block_spread / np.where(spread > 0, spread, np.nan)) ** 2


def esjd(draws: Floats) -> float:
    """The mean squared distance from one draw to the next, summed over parameters."""
    chains, length, _ = draws.shape
    if chains == 0 or length < 2:
        return np.nan
    with np.errstate(all="ignore"):
        total = sum(np.square(np.diff(chain, axis=0)).sum() for chain in draws)
    return float(total / (chains * (length - 1)))


def series_iact(series: Floats) -> Floats:
    return halves_iact(split(rescaled(series)[0]))


def halves_iact(halves: np.ndarray) -> Floats:
    """IACT of split series whose values are of order one (Vehtari et al. 2021, section 3.2)."""
    _, chains, length = halves.shape
    usual = min(int(FIRST_LAGS * length) + 64, length)
    for lags in sorted({FEW_LAGS if usual > 2 * FEW_LAGS else usual, usual, length}):
        within, between = _covariances(halves, lags)
        variance = within[:, :1]
        rho = 1 - (variance * length / (length - 1) - within) / (variance + between)
        time, ended = _geyer_sum(rho)
        if ended or lags == length:
            break
    # An alternating chain sums to zero or less. This floor caps its ESS at N·log₁₀N.
    return np.maximum(time, 1 / np.log10(chains * length))


def _covariances(series: np.ndarray, lags: int) -> tuple[Floats, Floats]:
    """The chains' mean autocovariance (parameter, lag), and the variance of their means."""
    dim, chains, length = series.shape
    count = max(length // max(MIN_STRETCH, LAGS_A_STRETCH * lags), 1)
    step = -(-length // count)
    means = series.mean(axis=2, keepdims=True, dtype=float)
    # Single precision halves the time, and its error is far below the Monte Carlo error.
    centred = np.zeros((dim, chains, count * step + lags), dtype=np.float32)
    np.subtract(series, means, out=centred[:, :, :length], casting="same_kind")
    if count == 1:
        sums = _lagged_products(centred[:, :, None, :length], lags)
    else:
        # Each stretch runs on into the next, so the pairs within that overlap are counted twice.
        stretches = sliding_window_view(centred, step + lags, axis=2)[:, :, ::step]
        sums = _lagged_products(stretches, lags) - _lagged_products(stretches[..., 1:, :lags], lags)
    between = means.var(axis=1, ddof=1) if chains > 1 else np.zeros((dim, 1))
    return sums / (chains * length), between


def _lagged_products(stretches: np.ndarray, lags: int) -> Floats:
    """Σ x[t]·x[t + lag] within each of (parameter, chain, stretch, t), as (parameter, lag)."""
    from scipy import fft

    size = fft.next_fast_len(stretches.shape[3] + lags, real=True)
    parts = fft.rfft(stretches, size).view(np.float32)
    squares = np.einsum("pcsf,pcsf->pf", parts, parts)
    return fft.irfft(squares[:, ::2] + squares[:, 1::2], size)[:, :lags].astype(float)


def _geyer_sum(rho: Floats) -> tuple[Floats, bool]:
    """1 + 2Σρ over Geyer's initial monotone sequence, and whether all ended within these lags."""
    count = (rho.shape[1] - 1) // 2
    even = rho[:, : 2 * count : 2].copy()
    even[:, 0] = 1
    pairs = even + rho[:, 1 : 2 * count : 2]
    over = ~(pairs > 0)
    ended = bool(over.any(axis=1).all())
    over[:, -1] = True
    end = over.argmax(axis=1)
    monotone = np.minimum.accumulate(pairs, axis=1)
    total = monotone.sum(axis=1, where=np.arange(count) < end[:, None])
    # Half of the pair at the end lowers the estimate's variance for antithetic chains.
    last = np.arange(len(rho)), end
    rest = np.where(pairs[last] >= 0, even[last], np.maximum(even[last], 0))
    return np.where(np.isnan(pairs[:, 0]), np.nan, 2 * total - 1 + rest), ended
