"""Modes among the integers: each with its lines, from which the chains' tables are made."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import logsumexp, ndtri

from core.arrays import Floats
from core.constants import Tuning
from core.kernels.integer_tables import IntegerTables
from core.proposal.factors import widths_of
from core.search.profiles import Line, Profile, has_hessian
from core.targets.parameters import Parameters

# Past the last value that was tried, each cell is this much wider and takes one unit of v. The
# tails of q reach far in v, and a density may take time or memory in proportion to an integer.
TAIL_GROWTH, TAIL_CELLS = 1.3, 30


@dataclass(frozen=True, eq=False)
class IntegerMode:
    """A profile that no heavier one accounts for, and the line through it along each integer."""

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

    @cached_property
    def _effects_at_knots(self) -> list[Floats]:
        """For each knot, what turns the top's normal into its own.

        Without Hessians there are no shears, and only the widths are compared.
        """
        top, dim = self.top, len(self.top.log_widths)
        whitener = np.linalg.inv(_cholesky(top.mode.axes))

        def effects(knot: Profile) -> Floats:
            if not has_hessian(top.mode):
                return np.concatenate([knot.mode.centre, knot.log_widths, knot.log_widths])
            linear = _cholesky(knot.mode.axes) @ whitener
            shears = (linear / linear.diagonal()[:, None])[np.tril_indices(dim, -1)]
            logs = np.log([linear.diagonal(), widths_of(knot.mode.axes)])
            return np.concatenate([knot.mode.centre, *logs, shears])

        return [np.array([*map(effects, line.knots)]) for line in self.lines]

    def effects(self, n: int, values: Floats) -> list[Floats]:
        """The shifts, log scales, log spreads and shears of these values of the n-th integer."""
        places, dim = np.append(values, self.top.integers[n]), len(self.top.log_widths)
        rows = self.lines[n].between_knots(self._effects_at_knots[n], places)
        return np.split(rows[:-1] - rows[-1], [dim, 2 * dim, 3 * dim], axis=1)

    def affine(self, integers: Floats) -> tuple[Floats, Floats]:
        """b and A of y = b + A·(v − centre), as the tables of this mode have them."""
        changed = np.flatnonzero(integers != self.top.integers)
        each = [self.effects(n, integers[n, None]) for n in [*changed] or [0]]
        shifts, log_scales, log_spreads, shears = map(np.vstack, zip(*each, strict=True))
        shifts *= np.minimum(1, 2 * np.exp(log_spreads.sum(axis=0) - log_spreads))
        linear = np.eye(shifts.shape[1])
        linear[np.tril_indices(len(linear), -1)] = shears.sum(axis=0) if shears.size else 0
        scales = np.exp(log_scales.sum(axis=0))
        return self.top.mode.centre + shifts.sum(axis=0), scales[:, None] * linear

    def predicted(self, integers: Floats, guide: "IntegerMode") -> tuple[Profile, float]:
        """The profile and its log mass at other integers, if their effects add.

        The continuous parameters follow the guide's lines, as they will in the chains.
        """
        top, log_mass = self.top, self.top.log_mass
        for n in np.flatnonzero(integers != top.integers):
            log_mass += np.diff(
                self.lines[n].log_masses_at(np.array([top.integers[n], integers[n]]))
            )[0]
        (here, before), (there, after) = guide.affine(top.integers), guide.affine(integers)
        change = after @ np.linalg.inv(before)
        centre, axes = there + change @ (top.mode.centre - here), top.mode.axes @ change.T
        return Profile.of(integers, replace(top.mode, centre=centre, axes=axes)), log_mass


def _cholesky(axes: Floats) -> Floats:
    upper = np.linalg.qr(axes).R
    return upper.T * np.sign(upper.diagonal())


def _edges(lines: list[Line]) -> Floats:
    """Cells that begin at each value tried. The last value is a cell by itself."""
    values = np.concatenate([line.values for line in lines])
    return np.append(np.unique(values), values.max() + 1)


def tables_for(modes: list[IntegerMode], parameters: Parameters) -> IntegerTables:
    """Each integer's table mixes the modes' lines. The other coordinates follow the first's."""
    best, columns = modes[0], np.flatnonzero(parameters.integer)
    log_masses = np.array([mode.log_mass for mode in modes])
    weights = np.exp(log_masses - logsumexp(log_masses)) + Tuning.LIGHT
    rows = []
    for n, column in enumerate(columns):
        edges = _edges([mode.lines[n] for mode in modes])
        cells = np.array([mode.cell_masses(n, edges) for mode in modes])
        masses = weights @ np.exp(cells - logsumexp(cells, axis=1, keepdims=True)) / weights.sum()
        ends = parameters.lower[column], parameters.upper[column] + 1
        edges, thresholds = _covering(edges, masses, ends, Tuning.MATTERS / (2 + len(columns)))
        rows.append([edges, thresholds, *best.effects(n, edges)])
    return IntegerTables(
        np.cumsum([0, *(len(row[0]) for row in rows)]),
        *(np.ascontiguousarray(np.concatenate(parts)) for parts in zip(*rows, strict=True)),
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
