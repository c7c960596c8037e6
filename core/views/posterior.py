"""The draws as a whole: a corner plot, the chains side by side, and the correlations."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from core.arrays import Floats
from core.results.record import Plain
from core.results.snapshot import Curve
from core.views.glimpse import Glimpse
from core.views.pictures import ChainView, Corner, Correlations
from core.views.regions import drawn_regions, limits_of, series_of

BINS, RANK_BINS = 32, 20
TRACE_POINTS = 1000
# As many as there are colours that can be told apart.
MAX_CHAINS = 6
CORRELATION_DRAWS = 2000


def corner_view(seen: Glimpse, columns: Sequence[int]) -> Corner:
    pairs = combinations(range(len(columns)), 2)
    return Corner(
        names=[seen.names[column] for column in columns],
        histograms=[_histogram(series_of(seen, column)) for column in columns],
        pairs={(i, j): drawn_regions(seen, columns[i], columns[j]) for i, j in pairs},
    )


def chain_view(seen: Glimpse, index: int) -> ChainView:
    stride = seen.stride(TRACE_POINTS)
    traces = seen.draws[:MAX_CHAINS, ::stride, index].copy()
    steps = (1.0 + stride * np.arange(traces.shape[1])) * seen.thin
    ranks = _rank_histograms(series_of(seen, index))[:MAX_CHAINS]
    return ChainView(seen.names[index], len(seen.draws), steps, traces, ranks)


def correlations(seen: Glimpse, findings: Plain) -> Correlations:
    """Those of the covariance that the method learned or, if it learned none, of the draws."""
    learned = findings.get("covariance", findings.get("proposal", {}).get("covariance"))
    with np.errstate(all="ignore"):
        if learned is None:
            flat = seen.draws[:, :: seen.stride(CORRELATION_DRAWS)].reshape(-1, len(seen.names))
            centred = flat - flat.mean(axis=0)
            covariance = centred.T @ centred
        else:
            covariance = learned
        widths = np.sqrt(np.diag(covariance))
        matrix = covariance / np.outer(widths, widths)
    return Correlations(seen.names[: len(matrix)], matrix, learned is not None)


def _histogram(values: Floats) -> Curve:
    counts, edges = np.histogram(values[np.isfinite(values)], BINS, limits_of(values))
    return Curve(edges, counts / values.size / np.diff(edges))


def _rank_histograms(series: Floats) -> Floats:
    """Each chain's share of each stretch of the pooled ranks (Vehtari et al. 2021, section 4.5)."""
    # Shuffling first breaks ties at random, which would otherwise favour the early chains.
    shuffled = np.random.default_rng(0).permutation(series.size)
    bins = np.empty(series.size, dtype=int)
    in_order = shuffled[series.ravel()[shuffled].argsort(kind="stable")]
    bins[in_order] = np.arange(series.size) * RANK_BINS // series.size
    counts = [np.bincount(chain, minlength=RANK_BINS) for chain in bins.reshape(series.shape)]
    return np.array(counts) * RANK_BINS / series.shape[1]
