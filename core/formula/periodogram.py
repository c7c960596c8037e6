"""Likely frequencies for a periodic term, in cycles over the range of a column."""

import numpy as np

from core.arrays import Floats

MAX_CYCLES = 2**16
# Frequencies tried within the width of one peak.
OVERSAMPLING = 8
PEAKS = 10


def nyquist_cycles(x: Floats) -> float:
    """Half a cycle between close neighbours. On an even grid any more is an exact alias."""
    gaps = np.diff(np.unique(x))
    return float(np.ptp(x) / (2 * np.quantile(gaps, 0.1))) if len(gaps) else 1.0


def likely_cycles(x: Floats, series: list[Floats]) -> Floats:
    """The highest peaks of each series, their subharmonics, and as many spread over all scales."""
    limit = min(nyquist_cycles(x), MAX_CYCLES)
    peaks = np.concatenate([_peaks(x, values, limit) for values in series])
    spread = np.geomspace(0.1, max(limit, 1), 3 * PEAKS * len(series))
    # sin² and a sum of harmonics have their power at multiples of the frequency.
    return np.concatenate([peaks, peaks, peaks, peaks / 2, peaks[::PEAKS] / 3, spread])


def _peaks(x: Floats, values: Floats, limit: float) -> Floats:
    """Of Schuster's periodogram, by an FFT of the rows put on a grid."""
    from scipy.fft import next_fast_len, rfft

    cells = int(8 * limit) + 1
    places = np.rint((x - x.min()) / (np.ptp(x) or 1) * cells).astype(int)
    length = next_fast_len(OVERSAMPLING * cells, real=True)
    power = np.abs(rfft(np.bincount(places, values - values.mean()), length))
    power = power[: int(limit * length / cells) + 1]
    tops = 1 + np.flatnonzero((power[1:-1] > power[:-2]) & (power[1:-1] >= power[2:]))
    tops = tops[np.argsort(-power[tops])[:PEAKS]]
    return np.append(tops, tops[:1].repeat(PEAKS // 2)) * cells / length
