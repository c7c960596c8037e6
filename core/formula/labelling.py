"""Of the values that give one curve, the most readable: positive, in order, and with small phases.

A symmetry is a change of the nonlinear parameters that the linear ones can make up for. Each is
guessed from the formula, and tested on a curve near the best.
"""

import math
import re
from dataclasses import dataclass, field
from itertools import combinations

import numpy as np

from core.arrays import Bools, Floats, Ints
from core.formula.expression import degree, differentiate
from core.formula.least_squares import RIDGE, Problem, solved

TEST_ROWS = 200
# Curves that differ by less than this share of their range are the same.
SAME = 1e-7
LOW, HIGH = re.compile(r"(?i)^lo(w|wer)?$|bot|min"), re.compile(r"(?i)^hi(gh)?$|upper|top|max")


@dataclass
class Labelling:
    """Only parameters marked `is_plain`, of which the user said nothing, are changed."""

    problem: Problem
    is_plain: Bools
    flips: list[Ints] = field(default_factory=list)  # each makes its first member positive
    negative: list[int] = field(default_factory=list)  # but for these
    phases: dict[int, int | None] = field(default_factory=dict)  # with the sign that π turns
    blocks: list[Ints] = field(default_factory=list)  # (term, parameter); the first is the key

    @classmethod
    def near(cls, problem: Problem, theta: Floats, sds: Floats, is_plain: Bools) -> "Labelling":
        rng = np.random.default_rng(0)
        found = cls(problem.on_rows(rng.permutation(len(problem.y))[:TEST_ROWS]), is_plain)
        nonlinear = np.flatnonzero(is_plain & ~problem.is_linear).tolist()
        found.phases = {at: None for at in nonlinear if found.period(theta, at)[0]}
        for at in found.phases:
            image = theta + np.eye(len(theta))[at] * found.period(theta, at)[0] / 2
            if (moved := found._image(theta, image)) is not None:
                turned = np.flatnonzero(problem.is_linear & (moved * theta < 0))
                found.phases[at] = int(turned[0]) if len(turned) == 1 else None
        found._find_flips(theta, sorted(nonlinear, key=found.phases.__contains__))
        found._find_blocks(theta, sds, nonlinear)
        return found

    def _image(self, theta: Floats, changed: Floats) -> Floats | None:
        """`changed`, with linear parameters that give the curve of `theta`, if there are any."""
        problem, linear = self.problem, np.flatnonzero(self.problem.is_linear)
        curve, changed = problem.curves(theta[None])[0], changed.copy()
        if len(linear):
            offset, basis = problem.curves(np.where(problem.is_linear, 0, changed)[None], linear)
            changed[linear] = solved(basis, curve - offset, RIDGE)[0]
        gap = np.abs(problem.curves(changed[None])[0] - curve).max()
        is_kept = np.isclose(changed, theta, rtol=1e-5, atol=0) | self.is_plain
        return changed if gap <= SAME * np.ptp(curve) and is_kept.all() else None

    def period(self, theta: Floats, at: int) -> tuple[float, float]:
        """Of a phase or an epoch, or else 0; and the value that it should be nearest to."""
        problem, name = self.problem, self.problem.names[at]
        for angle in problem.model.right.angles():
            if angle.columns and degree(angle, [name]) == 1:
                slope = differentiate(angle, problem.values(theta[None]), [name])[1][name]
                period = 2 * math.pi / np.abs(slope).max()
                if np.size(slope) == 1 and math.isfinite(period):
                    shifted = theta + np.eye(len(theta))[at] * period
                    before, after = problem.curves(np.array([theta, shifted]))[0]
                    x = problem.columns[angle.columns[0]]
                    is_epoch = degree(angle, angle.parameters) > 1 and self._is_offset(at)
                    if np.abs(after - before).max() <= SAME * np.ptp(before):
                        return period, float(np.clip(0, x.min(), x.max())) * is_epoch
        return 0.0, 0.0

    def has_fixed_period(self, theta: Floats, at: int) -> bool:
        """A phase has. The period of an epoch is itself fitted."""
        return math.isclose(self.period(theta, at)[0], self.period(theta * 1.001, at)[0])

    def _is_offset(self, at: int) -> bool:
        """Whether it is subtracted from a column, and so has that column's units."""
        name = self.problem.names[at]
        return any(
            {(child.kind, child.name == name) for child in node.children}
            == {("column", False), ("parameter", True)}
            for node in self.problem.model.right.walk()
            if node.kind == "sum" and -1 in node.signs
        )

    def _flipped(self, theta: Floats, members: Ints) -> Floats | None:
        changed = theta.copy()
        changed[members] *= -1
        return self._image(theta, changed)

    def _find_flips(self, theta: Floats, nonlinear: list[int]) -> None:
        # A frequency changes its sign together with the rest of every angle that it is in.
        names, angles = self.problem.names, self.problem.model.right.angles()
        together = [
            tuple(
                at
                for at in nonlinear
                if any({names[at], names[first]} <= {*each.parameters} for each in angles)
            )
            for first in nonlinear
        ]
        small = [*combinations(nonlinear, 1), *combinations(nonlinear, 2)]
        for members in filter(None, [*small, *together]):
            is_new = not any(flip[0] in members for flip in self.flips)
            is_sign = is_new and members[0] not in self.phases and np.all(theta[[*members]])
            if is_sign and (image := self._flipped(theta, np.array(members))) is not None:
                self.flips.append(np.array(members))
                if self._is_misnamed(max(theta, image, key=lambda each: each[members[0]])):
                    is_cure = not self._is_misnamed(min(theta, image, key=lambda e: e[members[0]]))
                    self.negative += [members[0]] * is_cure

    def _is_misnamed(self, theta: Floats) -> bool:
        """The sign of a sigmoid's slope swaps its two levels, whose names may say which is up."""
        pairs = [*zip(self.problem.names, theta, strict=True)]
        lows, highs = ([v for name, v in pairs if kind.search(name)] for kind in (LOW, HIGH))
        return len(lows) == len(highs) == 1 and bool(lows[0] > highs[0])

    def _find_blocks(self, theta: Floats, sds: Floats, nonlinear: list[int]) -> None:
        places = {self.problem.names[at]: at for at in nonlinear}
        parts = (node.parameters for node in self.problem.model.right.walk())
        parts_left = [*dict.fromkeys(tuple(places[n] for n in p if n in places) for p in parts)]
        taken: set[int] = set()
        for first in filter(None, parts_left):
            terms = [first]
            for other in parts_left:
                is_apart = not {*other} & taken.union(*terms) and not taken & {*first}
                if len(other) == len(first) and is_apart:
                    changed = theta.copy()
                    changed[[*first, *other]] = theta[[*other, *first]]
                    terms += [other] * (self._image(theta, changed) is not None)
            if len(terms) > 1:
                block = np.array(terms)
                taken.update(block.ravel().tolist())
                # The terms are ordered by the parameter that tells them apart best.
                sizes = np.where(
                    np.isin(block, [f[0] for f in self.flips]), np.abs(theta[block]), theta[block]
                )
                gaps = np.diff(np.sort(sizes, axis=0), axis=0).min(axis=0) / sds[block].max(axis=0)
                key = np.where(np.isin(block[0], [*self.phases]), -1, gaps).argmax()
                self.blocks.append(np.roll(block, -key, axis=1))

    @property
    def positive(self) -> list[int]:
        signs = [at for at in self.phases.values() if at is not None]
        return [*(int(flip[0]) for flip in self.flips if flip[0] not in self.negative), *signs]

    def readable(self, theta: Floats) -> Floats:
        def moved(changed: Floats | None) -> Floats:
            return theta if changed is None else changed

        for flip in self.flips:
            if (theta[flip[0]] < 0) != (flip[0] in self.negative):
                theta = moved(self._flipped(theta, flip))
        for block in self.blocks:
            changed = theta.copy()
            changed[block] = theta[block[np.argsort(theta[block[:, 0]])]]
            theta = moved(self._image(theta, changed) if np.any(changed != theta) else None)
        for at, sign in self.phases.items():
            (period, home), unit = self.period(theta, at), np.eye(len(theta))[at]
            if period and sign is not None and theta[sign] < 0:
                theta = moved(self._image(theta, theta + unit * period / 2))
            if period:
                theta = theta - unit * period * np.round((theta[at] - home) / period)
        return theta
