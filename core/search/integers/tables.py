"""From the modes among the integers to the chains' coordinates, and the modes in those."""

from dataclasses import replace

import numpy as np
from scipy.special import logsumexp, ndtri

from core.arrays import Floats, Ints
from core.constants import Tuning
from core.kernels.constraints import Constraints, keep_bounds
from core.kernels.integer_tables import LOG_ROOT_2PI, IntegerTables, undo_tables
from core.kernels.symmetry import Symmetry
from core.search.ask_tell import Evaluator, Search, together
from core.search.bfgs import Laplace
from core.search.integers.modes import IntegerMode, edges_of
from core.search.result import SearchResult
from core.targets.parameters import Parameters

# Past the last value that was tried, each cell is this much wider and takes one unit of v. The
# tails of q reach far in v, and a density may take time or memory in proportion to an integer.
TAIL_GROWTH, TAIL_CELLS = 1.3, 30


def tabulated(
    modes: list[IntegerMode], found: SearchResult, parameters: Parameters
) -> Search[SearchResult]:
    """`found` is among the continuous parameters, in the coordinates that the modes have."""
    whole, tables = keep_bounds(parameters), tables_for(modes, parameters)
    for key in ("kinds", "lower", "upper"):
        getattr(whole, key)[tables.continuous] = getattr(found.constraints, key)
    constraints = whole._replace(tables=tables)
    peaks = yield from together([_laplace(mode, modes[0], constraints) for mode in modes])
    report = replace(found.report, peaks=max(found.report.peaks, len(modes)))
    symmetry = _among_all(found.symmetry, tables.continuous, constraints)
    return SearchResult(constraints, peaks, symmetry, found.noise_sd, report)


def tables_for(modes: list[IntegerMode], parameters: Parameters) -> IntegerTables:
    """Each integer's table mixes the modes' lines. The other coordinates follow the first's."""
    best, columns = modes[0], np.flatnonzero(parameters.integer)
    log_masses = np.array([mode.log_mass for mode in modes])
    weights = np.exp(log_masses - logsumexp(log_masses)) + Tuning.LIGHT
    rows = []
    for n, column in enumerate(columns):
        edges = edges_of([mode.lines[n] for mode in modes])
        cells = np.array([mode.cell_masses(n, edges) for mode in modes])
        masses = weights @ np.exp(cells - logsumexp(cells, axis=1, keepdims=True)) / weights.sum()
        ends = parameters.lower[column], parameters.upper[column] + 1
        edges, thresholds = _covering(edges, masses, ends, Tuning.MATTERS / (2 + len(columns)))
        rows.append([edges, thresholds, best.effects(n, edges)])
    firsts = np.cumsum([0, *(len(row[0]) for row in rows)])
    values, thresholds, effects = map(np.concatenate, zip(*rows, strict=True))
    kinds = map(np.ascontiguousarray, best.split(np.vstack([effects, best.pair_effects])))
    pairs = np.reshape([pair.integers for pair in best.pairs], (len(best.pairs), len(columns)))
    is_changed = pairs != best.top.integers
    which = columns[np.nonzero(is_changed)[1]].reshape(-1, 2), pairs[is_changed].reshape(-1, 2)
    centre, continuous = best.top.mode.centre.copy(), np.flatnonzero(~parameters.integer)
    return IntegerTables._make([firsts, values, thresholds, *kinds, *which, centre, continuous])


def _covering(
    edges: Floats, masses: Floats, ends: tuple[float, float], defensive_weight: float
) -> tuple[Floats, Floats]:
    """The edges and thresholds of cells that reach the ends, and of which none is empty."""
    growth = TAIL_GROWTH ** np.arange(1, TAIL_CELLS + 1)
    widths = np.unique(np.ceil((edges[-1] - edges[0]) * (growth - 1)))
    tails = []
    for side, edge, end in zip((-1, 1), edges[[0, -1]], ends, strict=True):
        # A finite range is cut short by an ordering, whose other members may make room.
        steps = widths if np.isinf(end) else np.geomspace(1, abs(end - edge) or 1, TAIL_CELLS)
        tails.append(np.setdiff1d((edge + side * steps.round()).clip(*ends), edge))
    below, above = tails
    is_open = np.isinf(ends)
    spare = [1 if open_end else len(tail) for open_end, tail in zip(is_open, tails, strict=True)]
    masses = np.pad(masses, spare)
    masses = (1 - defensive_weight) * masses + defensive_weight / len(masses)
    thresholds = ndtri(np.concatenate([[0], np.cumsum(masses)[:-1], [1]]))
    if is_open[0]:
        thresholds = np.append(thresholds[1] - np.arange(len(below), 0, -1), thresholds[1:])
    if is_open[1]:
        thresholds = np.append(thresholds[:-1], thresholds[-2] + 1 + np.arange(len(above)))
    return np.concatenate([below, edges, above]), thresholds


def _laplace(mode: IntegerMode, best: IntegerMode, constraints: Constraints) -> Search[Laplace]:
    """A normal with the mode's mass, and with the moments in v of its lines."""
    tables, integers, top = constraints.tables, constraints.rules.integers, mode.top
    point = np.empty(len(constraints.kinds))
    point[integers], point[tables.continuous] = top.integers, top.mode.centre
    at_top = undo_tables(tables, integers, point)
    centre, axes = at_top.copy(), np.zeros((len(point), len(point)))
    linear = best.affine(top.integers)[1]
    axes[np.ix_(tables.continuous, tables.continuous)] = top.mode.axes @ np.linalg.inv(linear).T
    grid = np.linspace(-Tuning.WINDOW, Tuning.WINDOW, Tuning.FIRST_WAVE)
    for n, column in enumerate(integers):
        rows = slice(*tables.firsts[n : n + 2])
        cells, thresholds = mode.cell_masses(n, tables.values[rows]), tables.thresholds[rows]
        cell = (np.searchsorted(thresholds, grid, "right") - 1).clip(0, len(cells) - 1)
        normal = np.exp(-0.5 * grid**2)
        weights = np.exp(cells - cells.max())[cell] * normal / np.bincount(cell, normal)[cell]
        centre[column] = np.average(grid, weights=weights + 1e-300)
        variance = np.average((grid - centre[column]) ** 2, weights=weights + 1e-300)
        axes[column, column] = np.sqrt(variance + (grid[1] - grid[0]) ** 2)
    log_target = mode.log_mass - np.linalg.slogdet(axes)[1] - len(integers) * LOG_ROOT_2PI
    if not (yield from Evaluator(constraints).log_target(centre)) > log_target - Tuning.NEGLIGIBLE:
        centre = at_top
    return replace(top.mode, centre=centre, log_target=float(log_target), axes=axes)


def _among_all(symmetry: Symmetry, continuous: Ints, constraints: Constraints) -> Symmetry:
    """A symmetry of the continuous parameters, which leaves the integers as they are."""
    if not len(symmetry.orders):
        return symmetry
    dim, count = len(constraints.kinds), len(symmetry.orders)
    tables = np.tile(np.arange(dim), (count, 1)), np.ones((count, dim)), np.zeros((count, dim))
    rows = np.zeros(dim), np.full(dim, np.inf), constraints.lower.copy(), constraints.upper.copy()
    whole = Symmetry(*tables, *rows, np.zeros(dim))
    part = symmetry._replace(orders=continuous[symmetry.orders])
    for wide, narrow in zip(whole, part, strict=True):
        wide[..., continuous] = narrow
    return whole
