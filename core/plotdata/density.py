"""Density estimates from draws: axis limits, histograms and two-dimensional credible regions."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from core.arrays import Floats
from core.diagnostics.autocorrelation import mean_ess
from core.plotdata.types import CREDIBLE_LEVELS, Limits
from core.results.snapshot import Curve

# Matplotlib cannot tell apart limits that are closer than this, relative to their size.
RESOLUTION = 1e-12
# Bandwidths and bins follow the ESS down to here. Below it a plot would show only the kernel.
MIN_ESS = 200.0
MIN_BINS, MAX_BINS = 20, 60


def central_range(values: Floats) -> Floats:
    """The range of the draws, cropped so that a heavy tail does not compress the bulk."""
    finite = values[np.isfinite(values)]
    if finite.size == 0:
        return finite
    smallest, low, high, largest = np.quantile(finite, [0, 0.03, 0.97, 1])
    # This reaches 4 standard deviations of a normal, and holds 97% of a Cauchy.
    reach = 0.6 * (high - low) if high > low else np.inf
    return np.array([max(smallest, low - reach), min(largest, high + reach)])


def spanning(parts: Iterable[Floats], margin: float = 0.0) -> Limits:
    """Limits around every finite value, widened by the fraction `margin` of their range."""
    values = np.concatenate([part[np.isfinite(part)] for part in parts])
    low, high = (float(values.min()), float(values.max())) if values.size else (0.0, 0.0)
    size = max(abs(low), abs(high))
    if low == high:
        extra = size / 10 or 1.0
    else:
        extra = max(margin * (high - low), RESOLUTION * size - (high - low))
    return low - extra, high + extra


def limits_of(values: Floats) -> Limits:
    return spanning([central_range(values.ravel())])


def smoothing_ess(series: Floats) -> float:
    """The sample size that sets bandwidths and bins, for one parameter as (chain, draw)."""
    return float(np.fmax(mean_ess(series[..., None])[0], MIN_ESS))


def histogram(series: Floats, limits: Limits | None = None) -> Curve:
    """Bin edges and densities of (chain, draw) values, in 2.5·ESS^(1/3) equal bins.

    The best number of bins grows as n^(1/3), and for correlated draws n is the ESS.
    """
    bins = int(np.clip(2.5 * smoothing_ess(series) ** (1 / 3), MIN_BINS, MAX_BINS))
    counts, edges = np.histogram(series, np.linspace(*limits or limits_of(series), bins + 1))
    return Curve(edges, counts / (series.size * np.diff(edges)))


CELLS = 128
# The shortest interval with this fraction of the draws measures one mode, where the standard
# deviation would measure the gaps between modes. For a normal it is 0.507 deviations long.
CORE_FRACTION, CORE_LENGTH = 0.2, 0.507
# In grid cells. A narrower kernel would leave the grid visible.
MIN_BANDWIDTH = 0.8
# Draws with fewer effective neighbours than this are spread by a wider kernel.
FEW_DRAWS, WIDENING = 4, 2.5


class Surface(NamedTuple):
    x: Floats
    y: Floats
    height: Floats  # (y, x), with a peak of 1
    levels: list[float]  # ascending


def credible_surface(
    x: Floats, y: Floats, limits: tuple[Limits, Limits], ess: float
) -> Surface | None:
    """A binned kernel estimate with Scott's bandwidth, or None if the draws cover no area.

    Levels are set by counting draws, those out of view too, so smoothing does not inflate them.
    """
    lows, highs = np.transpose(limits)
    cells = (np.column_stack([x, y]) - lows) / (highs - lows) * CELLS
    cells = cells[np.all((cells >= 0) & (cells <= CELLS), axis=1)]
    if len(cells) < 3 or np.any(np.ptp(cells, axis=0) == 0):
        return None
    column, row = np.minimum(cells.astype(int), CELLS - 1).T
    counts = np.bincount(row * CELLS + column, minlength=CELLS**2).reshape(CELLS, CELLS)

    widths = np.array([_mode_width(values) for values in cells.T]) * ess ** (-1 / 6)
    kernel = np.corrcoef(cells.T) * np.outer(widths, widths) + MIN_BANDWIDTH**2 * np.eye(2)
    # A draw with few neighbours, as in a heavy tail, would get a contour of its own.
    neighbours = (
        _smoothed(counts, kernel) * 2 * np.pi * np.sqrt(np.linalg.det(kernel)) * ess / len(x)
    )
    sparse = counts * np.exp(-np.maximum(neighbours, 0) / FEW_DRAWS)
    height = _density(counts - sparse, kernel) + _density(sparse, WIDENING**2 * kernel)
    height /= height.max()

    at_draws = np.sort(height[row, column])[::-1]
    # A contour that would need the draws out of view is left out.
    levels = {
        at_draws[rank] for mass in CREDIBLE_LEVELS if (rank := int(mass * len(x))) < len(cells)
    }
    if not levels:
        return None
    across, up = np.linspace(lows, highs, 2 * CELLS + 1)[1::2].T
    return Surface(across, up, height, sorted(levels))


def _mode_width(values: Floats) -> float:
    ordered = np.sort(values)
    count = max(int(CORE_FRACTION * len(values)), 1)
    core = np.min(ordered[count:] - ordered[:-count]) / CORE_LENGTH
    # That estimate is noisy, so it replaces the sd only when it is clearly smaller.
    return float(min(1.3 * core, values.std()))


def _density(counts: Floats, kernel: Floats) -> Floats:
    """Dividing by the kernel's mass in view keeps a density high up to a hard bound."""
    return _smoothed(counts, kernel) / _smoothed(np.ones(counts.shape), kernel)


def _smoothed(image: np.ndarray, covariance: Floats) -> Floats:
    """Convolve with a normal, by its Fourier transform exp(−kᵀΣk/2). Padding stops wrap-around."""
    size = 2 * CELLS
    kx, ky = 2 * np.pi * np.fft.rfftfreq(size), 2 * np.pi * np.fft.fftfreq(size)[:, None]
    form = covariance[0, 0] * kx**2 + 2 * covariance[0, 1] * kx * ky + covariance[1, 1] * ky**2
    spectrum = np.fft.rfft2(image, (size, size)) * np.exp(-form / 2)
    return np.fft.irfft2(spectrum, (size, size))[:CELLS, :CELLS]
