"""A mode among the integers, and what its lines predict at other values."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import logsumexp

from core.arrays import Floats
from core.constants import Tuning
from core.proposal.factors import widths_of
from core.search.integers.lines import Line, Profile, has_hessian
from core.search.merging import distance


@dataclass(frozen=True, eq=False)
class IntegerMode:
    """A profile that no heavier one accounts for, and the line through it along each integer."""

    top: Profile
    lines: list[Line]

    def cell_masses(self, n: int, edges: Floats) -> Floats:
        """The log mass of each cell along the n-th line, less that of the top."""
        heights = self.lines[n].log_masses_at((edges[:-1] + edges[1:] - 1) / 2)
        return heights + np.log(np.diff(edges)) - self.lines[n].log_masses_at(self.top.integers[n])

    def drop_along(self, n: int) -> float:
        """From the top to the best other value: huge at a wall, and infinite with no other."""
        line = self.lines[n]
        others = line.values[line.values != self.top.integers[n]]
        return self.top.log_mass - line.log_masses_at(others).max(initial=-np.inf)

    @cached_property
    def log_mass(self) -> float:
        """As if the integers were independent."""
        sums = (
            logsumexp(self.cell_masses(n, edges_of([line]))) for n, line in enumerate(self.lines)
        )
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

    def apart_from(self, best: "IntegerMode") -> "IntegerMode":
        """Without the values that are the best's, or to which the best's tables do not lead."""

        def reaches(mode: IntegerMode, knot: Profile) -> bool:
            guess, log_mass = mode.predicted(knot.integers, best)
            dim, slack = len(knot.log_widths), Tuning.WINDOW * Tuning.DIP
            is_near = not dim or distance(guess.mode.centre, knot.mode) < slack + dim**0.5
            return is_near and knot.log_mass < log_mass + slack

        def own(line: Line) -> Line:
            kept = [[reaches(self, knot) and not reaches(best, knot)] for knot in line.knots]
            is_kept = line.between_knots(np.array(kept), line.values)[:, 0] >= 0.5
            is_kept |= line.values == self.top.integers[line.n]
            return replace(line, log_masses=np.where(is_kept, line.log_masses, -np.inf))

        return IntegerMode(self.top, [*map(own, self.lines)])


def _cholesky(axes: Floats) -> Floats:
    upper = np.linalg.qr(axes).R
    return upper.T * np.sign(upper.diagonal())


def edges_of(lines: list[Line]) -> Floats:
    """Cells that begin at each value tried. The last value is a cell by itself."""
    values = np.concatenate([line.values for line in lines])
    return np.append(np.unique(values), values.max() + 1)


def is_same(one: Profile, other: Profile) -> bool:
    is_near = len(one.log_widths) == 0 or distance(one.mode.centre, other.mode) < 2
    return is_near and np.array_equal(one.integers, other.integers)
