"""Density estimates from draws: axis limits, histograms and two-dimensional credible regions."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from core.arrays import Floats
from core.diagnostics.autocorrelation import mean_ess
from core.diagnostics.draws import is_whole
from core.plotdata.integers import as_bars, has_bars, whole_edges, whole_limits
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
    central = central_range(values.ravel())
    if central.size and is_whole(values):
        return whole_limits((central[0], central[1]))
    return spanning([central])


def smoothing_ess(series: Floats) -> float:
    """The sample size that sets bandwidths and bins, for one parameter as (chain, draw)."""
    return float(np.fmax(mean_ess(series[..., None])[0], MIN_ESS))


def histogram(series: Floats, limits: Limits | None = None) -> Curve:
    """Bin edges and densities of (chain, draw) values, in 2.5·ESS^(1/3) equal bins.

    The best number of bins grows as n^(1/3), and for correlated draws n is the ESS.
    Whole numbers lie in the middle of their bins.
    """
    bins = int(np.clip(2.5 * smoothing_ess(series) ** (1 / 3), MIN_BINS, MAX_BINS))
    limits = limits or limits_of(series)
    edges = whole_edges(limits, bins) if is_whole(series) else np.linspace(*limits, bins + 1)
    counts, _ = np.histogram(series, edges)
    return Curve(edges, counts / (series.size * np.diff(edges)))


CELLS = 128
# The shortest interval with this fraction of the draws measures one mode, where the standard
# deviation would measure the gaps between modes. For a normal it is 0.507 deviations long.
CORE_FRACTION, CORE_LENGTH = 0.2, 0.507
# In grid cells. A narrower kernel would leave the grid visible.
MIN_BANDWIDTH = 0.8
# Draws with fewer effective neighbours than this are spread by a wider kernel.
FEW_DRAWS, WIDENING = 4, 2.5
# A value of an integer with fewer effective draws takes its bandwidth from all values together.
MIN_BAR_ESS = 30


def smooth_density(series: Floats) -> Curve | None:
    """A binned kernel estimate of (chain, draw) values, with Silverman's bandwidth for their ESS.

    None for whole numbers and constants, which have no density.
    """
    from scipy.ndimage import gaussian_filter1d

    finite = series[np.isfinite(series)]
    if len(finite) < 2 or is_whole(finite) or finite.min() == finite.max():
        return None
    counts, edges = np.histogram(finite, np.linspace(*limits_of(finite), CELLS + 1))
    cell = edges[1] - edges[0]
    width = 1.06 * _mode_width((finite - edges[0]) / cell) * smoothing_ess(series) ** (-1 / 5)
    # Reflection at the ends keeps the mass, and keeps a density high up to a hard bound.
    smoothed = gaussian_filter1d(
        counts / (series.size * cell), np.clip(width, MIN_BANDWIDTH, CELLS)
    )
    return Curve(edges[:-1] + cell / 2, smoothed)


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
    both_vary = np.any(x != x[:1]) and np.any(y != y[:1])
    if both_vary and (has_bars(x, limits[0]) or has_bars(y, limits[1])):
        return _barred_surface(x, y, limits, ess)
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

    across, up = np.linspace(lows, highs, 2 * CELLS + 1)[1::2].T
    levels = _levels(height[row, column], len(x))
    return Surface(across, up, height, levels) if levels else None


def _levels(at_draws: Floats, total: int) -> list[float]:
    """From the heights at the draws in view. A contour that would need the others is left out."""
    falling = np.sort(at_draws)[::-1]
    ranks = [int(mass * total) for mass in CREDIBLE_LEVELS]
    return sorted({falling[rank] for rank in ranks if rank < len(falling)})


def _barred_surface(
    x: Floats, y: Floats, limits: tuple[Limits, Limits], ess: float
) -> Surface | None:
    """For an integer on one axis or both. Each of its values is smoothed by itself."""
    from scipy.ndimage import gaussian_filter1d

    is_barred, centres, places = [], [], []
    for values, ends in zip((x, y), limits, strict=True):
        is_barred.append(has_bars(values, ends))
        edges = whole_edges(ends, CELLS) if is_barred[-1] else np.linspace(*ends, CELLS + 1)
        centres.append((edges[1:] + edges[:-1]) / 2)
        places.append(np.digitize(values, edges) - 1)
    (across, up), (column, row) = centres, places
    in_view = (column >= 0) & (column < len(across)) & (row >= 0) & (row < len(up))
    column, row, height = column[in_view], row[in_view], np.zeros((len(up), len(across)))
    np.add.at(height, (row, column), 1)
    if len(row) > 1 and not all(is_barred):
        cells, owners = (row, column) if is_barred[0] else (column, row)
        for index, counts in enumerate(height.T if is_barred[0] else height):
            own_ess = ess * counts.sum() / len(x)
            has_own_spread = min(own_ess, counts.sum()) > MIN_BAR_ESS
            spread = _mode_width(cells[owners == index] if has_own_spread else cells)
            width = max(spread * max(own_ess, 1) ** (-1 / 5), MIN_BANDWIDTH)
            counts[:] = gaussian_filter1d(counts, width)
    height /= height.max() or 1
    # A bar is flat, so a contour must pass just below its top to enclose it.
    levels = [level * (1 - 1e-9) for level in _levels(height[row, column], len(x))]
    if is_barred[0]:
        across, height = as_bars(across, height, axis=1)
    if is_barred[1]:
        up, height = as_bars(up, height, axis=0)
    return Surface(across, up, height, levels) if levels else None


def _mode_width(values: np.ndarray) -> float:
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
