"""Modes among the integers: each with its lines, from which the chains' tables are made."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import logsumexp, ndtri

from core.arrays import Floats
from core.constants import Tuning
from core.kernels.integer_tables import IntegerTables
from core.search.profiles import Line, Profile
from core.targets.parameters import Parameters

# Past the last value that was tried, each cell is this much wider and takes one unit of v. The
# tails of q reach far in v, and a density may take time or memory in proportion to an integer.
TAIL_GROWTH, TAIL_CELLS = 1.3, 30


@dataclass(frozen=True)
class IntegerMode:
    """A profile that no change of one integer improves, and the line along each of them."""

    top: Profile
    lines: list[Line]

    def cell_masses(self, n: int, edges: Floats) -> Floats:
        """The log mass of each cell along the n-th line, less that of the top."""
        heights = self.lines[n].log_masses_at((edges[:-1] + edges[1:] - 1) / 2)
        return heights + np.log(np.diff(edges)) - self.lines[n].log_masses_at(self.top.integers[n])

    @cached_property
    def log_mass(self) -> float:
        """As if the integers were independent."""
        sums = (logsumexp(self.cell_masses(n, _edges([line]))) for n, line in enumerate(self.lines))
        return self.top.log_mass + sum(sums)

    def predicted(self, integers: Floats) -> tuple[Profile, float]:
        """The profile and its log mass at other integers, if their effects add."""
        top = self.top
        centre, log_widths, log_mass = top.mode.centre, top.log_widths, top.log_mass
        for n in np.flatnonzero(integers != top.integers):
            ends = np.array([top.integers[n], integers[n]])
            centres, widths, _ = self.lines[n].interpolated(ends)
            centre, log_widths = (
                centre + centres[1] - centres[0],
                log_widths + widths[1] - widths[0],
            )
            log_mass += np.diff(self.lines[n].log_masses_at(ends))[0]
        guess = top.moved(centre, log_widths)
        return Profile(integers, guess.mode, log_widths), log_mass


def _edges(lines: list[Line]) -> Floats:
    """Cells that begin at each value tried. The last value is a cell by itself."""
    values = np.concatenate([line.values for line in lines])
    return np.append(np.unique(values), values.max() + 1)


def tables_for(modes: list[IntegerMode], parameters: Parameters) -> IntegerTables:
    """Each integer's table mixes the modes' lines. The other coordinates follow the first's."""
    best, columns = modes[0], np.flatnonzero(parameters.integer)
    log_masses = np.array([mode.log_mass for mode in modes])
    weights = np.exp(log_masses - logsumexp(log_masses)) + Tuning.MATTERS
    rows = []
    for n, column in enumerate(columns):
        edges = _edges([mode.lines[n] for mode in modes])
        cells = np.array([mode.cell_masses(n, edges) for mode in modes])
        masses = weights @ np.exp(cells - logsumexp(cells, axis=1, keepdims=True)) / weights.sum()
        ends = parameters.lower[column], parameters.upper[column] + 1
        edges, thresholds = _covering(edges, masses, ends, Tuning.MATTERS / (2 + len(columns)))
        effects = best.lines[n].interpolated(np.append(edges, best.top.integers[n]))[:2]
        rows.append([edges, thresholds, *(each[:-1] - each[-1] for each in effects)])
    values, thresholds, shifts, log_scales = map(np.concatenate, zip(*rows, strict=True))
    return IntegerTables(
        firsts=np.cumsum([0, *(len(row[0]) for row in rows)]),
        values=values,
        thresholds=thresholds,
        shifts=np.ascontiguousarray(shifts),
        log_scales=np.ascontiguousarray(log_scales),
        centre=best.top.mode.centre.copy(),
        continuous=np.flatnonzero(~parameters.integer),
    )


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
