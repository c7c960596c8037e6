"""Credible regions of two parameters, from draws or from a built-in target itself."""

import numpy as np
from contourpy import contour_generator

from core.arrays import Floats
from core.diagnostics.autocorrelation import mean_ess
from core.figures.contours import Surface, credible_surface
from core.figures.corner import MIN_ESS
from core.figures.limits import bulk, spanning
from core.targets.builtin import Family
from core.views.glimpse import Glimpse
from core.views.pictures import CREDIBLE_SHARES, Limits, Regions

# A screen shows no gain from more draws than this.
MAX_DRAWS = 40_000
# Exact draws are made in batches of about this many numbers, and there are this many batches.
BATCH_NUMBERS, BATCHES = 500_000, 10
GRID = 160


def series_of(seen: Glimpse, index: int) -> Floats:
    """One parameter as (chain, draw), thinned to what a picture needs."""
    return seen.draws[:, :: seen.stride(max(1, MAX_DRAWS // len(seen.draws))), index]


def limits_of(values: Floats) -> Limits:
    return spanning([bulk(values.ravel())])


def drawn_regions(seen: Glimpse, across: int, up: int) -> Regions:
    x, y = series_of(seen, across), series_of(seen, up)
    limits = limits_of(x), limits_of(y)
    ess = float(np.fmax(mean_ess(np.dstack([x, y])).min(), MIN_ESS))
    surface = credible_surface(x.ravel(), y.ravel(), limits, ess, CREDIBLE_SHARES)
    return Regions(limits, _outlines(surface), is_exact=False)


def exact_regions(family: Family, across: int, up: int) -> Regions:
    """Of the density if it has just these two coordinates, and otherwise of their marginal."""
    rng, count = np.random.default_rng(0), min(MAX_DRAWS, BATCH_NUMBERS // family.dim)
    x, y = np.concatenate([family.draw(count, rng)[:, [across, up]] for _ in range(BATCHES)]).T
    limits = limits_of(x), limits_of(y)
    if family.dim == 2:
        return Regions(limits, _outlines(_density_surface(family, across, up, limits)), True)
    surface = credible_surface(x, y, limits, len(x), CREDIBLE_SHARES)
    return Regions(limits, _outlines(surface), is_exact=True)


def _density_surface(
    family: Family, across: int, up: int, limits: tuple[Limits, Limits]
) -> Surface:
    constants = family.constants()

    def log_densities(points: Floats) -> Floats:
        return np.array([family.log_density(point, constants) for point in points])

    at_draws = log_densities(family.draw(MAX_DRAWS // 4, np.random.default_rng(0)))
    levels = np.quantile(at_draws, 1 - np.array(CREDIBLE_SHARES[::-1])) - at_draws.max()
    x, y = (np.linspace(*ends, GRID) for ends in limits)
    grid = np.dstack(np.meshgrid(x, y)).reshape(-1, 2)[:, [across, up]]
    height = np.exp(log_densities(grid) - at_draws.max()).reshape(GRID, GRID)
    if levels[0] == levels[-1]:  # a flat density, whose only contour is its edge
        return Surface(x, y, height, [0.5])
    return Surface(x, y, height, list(np.exp(levels)))


def _outlines(surface: Surface | None) -> list[list[Floats]]:
    if surface is None:
        return []
    # A rim of zeros closes the lines that would run off the edge.
    x, y = (np.pad(axis, 1, mode="edge") for axis in (surface.x, surface.y))
    tracer = contour_generator(x, y, np.pad(surface.height, 1), line_type="Separate")
    return [[np.asarray(line) for line in tracer.lines(level)] for level in surface.levels[::-1]]
