"""A mode among the integers, and what its lines predict at other values."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import logsumexp

from core.arrays import Floats
from core.constants import Tuning
from core.kernels.integer_tables import PAIR_DAMPING
from core.proposal.factors import widths_of
from core.search.integers.lines import Line, Profile, has_hessian
from core.search.merging import distance


@dataclass(frozen=True, eq=False)
class IntegerMode:
    """A profile that no heavier one accounts for, and the line through it along each integer."""

    top: Profile
    lines: list[Line]
    pairs: tuple[Profile, ...] = ()  # that differ from the top in two integers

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

    def _effects_of(self, profile: Profile) -> Floats:
        """What turns the top's normal into this one. Without Hessians, only widths are compared."""
        mode = profile.mode
        if not has_hessian(self.top.mode):
            return np.concatenate([mode.centre, profile.log_widths, profile.log_widths])
        linear = _cholesky(mode.axes) @ self._whitener
        shears = (linear / linear.diagonal()[:, None])[np.tril_indices(len(linear), -1)]
        return np.concatenate(
            [mode.centre, *np.log([linear.diagonal(), widths_of(mode.axes)]), shears]
        )

    @cached_property
    def _whitener(self) -> Floats:
        return np.linalg.inv(_cholesky(self.top.mode.axes)).astype(float)

    @cached_property
    def _effects_at_knots(self) -> list[Floats]:
        return [np.array([*map(self._effects_of, line.knots)]) for line in self.lines]

    def split(self, effects: Floats) -> list[Floats]:
        """Rows of effects as their shifts, log scales, log spreads and shears."""
        return np.split(effects, len(self.top.log_widths) * np.arange(1, 4), axis=-1)

    def effects(self, n: int, values: Floats) -> Floats:
        """A row for each of these values of the n-th integer."""
        places = np.append(values, self.top.integers[n])
        rows = self.lines[n].between_knots(self._effects_at_knots[n], places)
        return rows[:-1] - rows[-1]

    @cached_property
    def pair_effects(self) -> Floats:
        """What each pair has beyond the sum of its two. Its log spreads are that sum."""
        rows, at_top = [], self._effects_of(self.top)
        for pair in self.pairs:
            summed = self._summed(pair.integers, [])
            rows.append(self._effects_of(pair) - at_top - summed)
            self.split(rows[-1])[2][:] = self.split(summed)[2]
        return np.reshape(rows, (len(rows), len(at_top)))

    def _summed(self, integers: Floats, of_pairs: list[Floats]) -> Floats:
        changed = np.flatnonzero(integers != self.top.integers)
        singles = [self.effects(n, integers[n, None])[0] for n in [*changed] or [0]]
        shifts, log_scales, log_spreads, shears = self.split(np.array([*singles, *of_pairs]))
        log_spread = log_spreads[: len(singles)].sum(axis=0)
        for kind in (shifts, log_scales, shears):
            kind[len(singles) :] *= max(len(of_pairs), 1) ** -PAIR_DAMPING
        shifts *= np.minimum(1, 2 * np.exp(log_spread - log_spreads))
        return np.concatenate(
            [shifts.sum(axis=0), log_scales.sum(axis=0), log_spread, shears.sum(axis=0)]
        )

    def affine(self, integers: Floats) -> tuple[Floats, Floats]:
        """b and A of y = b + A·(v − centre), as the tables of this mode have them."""
        of_pairs = [
            row
            for pair, row in zip(self.pairs, self.pair_effects, strict=True)
            if np.all((pair.integers == integers) | (pair.integers == self.top.integers))
        ]
        shift, log_scales, _, shears = self.split(self._summed(integers, of_pairs))
        linear = np.eye(len(shift))
        linear[np.tril_indices(len(shift), -1)] = shears if len(shears) else 0
        return self.top.mode.centre + shift, np.exp(log_scales)[:, None] * linear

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
