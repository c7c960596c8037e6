"""Plots of the draws as a whole: marginals, credible regions, ranks, correlations and the table."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations, compress

import numpy as np
from contourpy import contour_generator

from core.arrays import Floats
from core.diagnostics.convergence import failed_checks
from core.diagnostics.summary import Summary, summary_of
from core.diagnostics.table import HEADINGS, Row
from core.plotdata.density import Surface, credible_surface, histogram, limits_of, smoothing_ess
from core.plotdata.types import (
    CREDIBLE_LEVELS,
    ChainView,
    CornerView,
    Correlations,
    DrawsView,
    Limits,
    Regions,
    TableRow,
    divergence_curve,
    divergent_draws,
)
from core.results.record import Plain
from core.targets.builtin import MAX_DIM, Family

RANK_BINS = 20
TRACE_POINTS = 1000
# As many as there are colours that can be told apart.
MAX_CHAINS = 6
CORRELATION_DRAWS = 2000


def corner_view(view: DrawsView, columns: Sequence[int]) -> CornerView:
    pairs = combinations(range(len(columns)), 2)
    return CornerView(
        names=[view.names[column] for column in columns],
        histograms=[histogram(series_of(view, column)) for column in columns],
        pairs={(i, j): credible_regions(view, columns[i], columns[j]) for i, j in pairs},
        divergences=view.draws[divergent_draws(view.diverging)][:, list(columns)],
    )


def chain_view(view: DrawsView, index: int) -> ChainView:
    stride = view.stride(TRACE_POINTS)
    traces = view.draws[:MAX_CHAINS, ::stride, index].copy()
    steps = (1.0 + stride * np.arange(traces.shape[1])) * view.thin
    ranks = _rank_histograms(series_of(view, index))[:MAX_CHAINS]
    marked = divergence_curve(view, index)
    return ChainView(view.names[index], len(view.draws), steps, traces, ranks, marked)


def correlations(view: DrawsView, findings: Plain) -> Correlations:
    """Those of the covariance that the method learned or, if it learned none, of the draws.

    Only the first MAX_DIM parameters are shown.
    """
    learned = findings.get("covariance", findings.get("proposal", {}).get("covariance"))
    with np.errstate(all="ignore"):
        if learned is None:
            some = view.draws[:, :: view.stride(CORRELATION_DRAWS), :MAX_DIM]
            flat = some.reshape(-1, some.shape[2])
            centred = flat - flat.mean(axis=0)
            covariance = centred.T @ centred
        else:
            covariance = learned
        widths = np.sqrt(np.diag(covariance))
        matrix = covariance / np.outer(widths, widths)
    return Correlations(view.names[: len(matrix)], matrix, learned is not None)


def _rank_histograms(series: Floats) -> Floats:
    """Each chain's histogram of the pooled ranks: a rank plot (Vehtari et al. 2021, 4.5)."""
    # Shuffling first breaks ties at random, which would otherwise favour the early chains.
    shuffled = np.random.default_rng(0).permutation(series.size)
    bins = np.empty(series.size, dtype=int)
    in_order = shuffled[series.ravel()[shuffled].argsort(kind="stable")]
    bins[in_order] = np.arange(series.size) * RANK_BINS // series.size
    counts = [np.bincount(chain, minlength=RANK_BINS) for chain in bins.reshape(series.shape)]
    return np.array(counts) * RANK_BINS / series.shape[1]


# A screen shows no gain from more draws than this.
MAX_DRAWS = 40_000
# Exact draws are made in batches of about this many numbers, and there are this many batches.
BATCH_NUMBERS, BATCHES = 500_000, 10
GRID = 160


def series_of(view: DrawsView, index: int) -> Floats:
    """One parameter as (chain, draw), thinned to what a plot needs."""
    return view.draws[:, :: view.stride(max(1, MAX_DRAWS // len(view.draws))), index]


def credible_regions(view: DrawsView, across: int, up: int) -> Regions:
    x, y = series_of(view, across), series_of(view, up)
    limits = limits_of(x), limits_of(y)
    ess = min(smoothing_ess(x), smoothing_ess(y))
    surface = credible_surface(x.ravel(), y.ravel(), limits, ess)
    return Regions(limits, _outlines(surface), is_exact=False)


def exact_regions(family: Family, across: int, up: int) -> Regions:
    """Of the density if it has just these two coordinates, and otherwise of their marginal."""
    rng, count = np.random.default_rng(0), min(MAX_DRAWS, BATCH_NUMBERS // family.dim)
    x, y = np.concatenate([family.draw(count, rng)[:, [across, up]] for _ in range(BATCHES)]).T
    limits = limits_of(x), limits_of(y)
    if family.dim == 2:
        return Regions(limits, _outlines(_density_surface(family, across, up, limits)), True)
    surface = credible_surface(x, y, limits, len(x))
    return Regions(limits, _outlines(surface), is_exact=True)


def _density_surface(
    family: Family, across: int, up: int, limits: tuple[Limits, Limits]
) -> Surface:
    constants = family.constants()

    def log_densities(points: Floats) -> Floats:
        return np.array([family.log_density(point, constants) for point in points])

    at_draws = log_densities(family.draw(MAX_DRAWS // 4, np.random.default_rng(0)))
    levels = np.quantile(at_draws, 1 - np.array(CREDIBLE_LEVELS[::-1])) - at_draws.max()
    x, y = (np.linspace(*ends, GRID) for ends in limits)
    grid = np.dstack(np.meshgrid(x, y)).reshape(-1, 2)[:, [across, up]]
    height = np.exp(log_densities(grid) - at_draws.max()).reshape(GRID, GRID)
    if levels[0] == levels[-1]:  # a flat density, whose only contour is its edge
        return Surface(x, y, height, [0.5])
    return Surface(x, y, height, list(np.exp(levels)))


def _outlines(surface: Surface | None) -> list[list[Floats]]:
    if surface is None:
        return []
    # A border of zeros closes the lines that would run off the edge.
    x, y = (np.pad(axis, 1, mode="edge") for axis in (surface.x, surface.y))
    tracer = contour_generator(x, y, np.pad(surface.height, 1), line_type="Separate")
    return [[np.asarray(line) for line in tracer.lines(level)] for level in surface.levels[::-1]]


# The field of a Row under each of its headings.
FIELDS = ("mean", "sd", "q05", "median", "q95", "mcse", "ess_bulk", "ess_tail", "rhat", "iact")
# Few enough to summarise every second while the run goes on.
INTERIM_VALUES, MIN_DRAWS = 400_000, 256


def table_rows(summary: Summary, chains: int) -> list[TableRow]:
    """Worst first: by how many checks fail, then by ESS. Constants come last.

    So do the columns for model checking, unless they fail.
    """
    rows = [table_row(row, chains) for row in summary]

    def severity(row: TableRow) -> tuple[int, bool, float]:
        ess = row.numbers["ESS bulk"]
        is_pointwise = row.name in summary.columns.pointwise
        return -len(row.failing), is_pointwise, math.inf if math.isnan(ess) else ess

    return sorted(rows, key=severity)


def interim_draws(view: DrawsView) -> Floats:
    chains, _, width = view.draws.shape
    return view.draws[:, :: view.stride(max(MIN_DRAWS, INTERIM_VALUES // (chains * width)))]


def interim_rows(view: DrawsView) -> list[TableRow]:
    """For a run in progress: from thinned draws, in the parameters' own order."""
    summary, chains = summary_of(interim_draws(view), view.names), len(view.draws)
    # Thinning hides a short IACT.
    return [table_row(replace(row, iact=math.nan), chains) for row in summary]


def table_row(row: Row, chains: int) -> TableRow:
    _, *cells = row.cells()
    failed = failed_checks(row.ess_bulk, row.ess_tail, row.rhat, chains)
    return TableRow(
        name=row.name,
        cells=dict(zip(HEADINGS[1:], cells, strict=True)),
        numbers={h: getattr(row, f) for h, f in zip(HEADINGS[1:], FIELDS, strict=True)},
        failing=frozenset(compress(("ESS bulk", "ESS tail", "R-hat"), failed)),
    )
