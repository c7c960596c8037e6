"""Random guesses at a formula's parameters, on scales that the data and the formula imply.

It is dimensional analysis, from the root of the tree down: the curve is of the size of the data,
the terms of a sum are of a size, and a function's argument changes by about 1 over the table. So
in exp(-((x - m) / s)^2), m is some row's x, and s a share of the range of x.
"""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from core.arrays import Bools, Floats
from core.formula.expression import PERIODIC_FUNCTIONS, Node, evaluate
from core.formula.least_squares import SCORES, Problem

# Rows, besides each column's ends, over which the range of a part of the formula is measured.
RANGE_ROWS = 12
# Most parameters are positive as people write them.
POSITIVE_SHARE = 0.8


class Wish(NamedTuple):
    """What a part of the formula should be, for each guess."""

    value: Floats
    is_range: Bools  # `value` is its range over the table, and not its value in some row
    is_signed: Bools  # the sign of `value` counts
    level: Any = 0.0  # of a sum in some row, which a constant term can see to


class Guesser:
    """`cycles` are likely counts of periods over each column. `attention` weighs the rows."""

    def __init__(
        self,
        problem: Problem,
        cycles: Mapping[str, Floats],
        attention: Floats,
        rng: np.random.Generator,
    ) -> None:
        self.problem, self.cycles, self.rng = problem, cycles, rng
        self.attention = np.cumsum(attention / attention.sum())
        ends = [find(each) for each in problem.columns.values() for find in (np.argmin, np.argmax)]
        rows = np.append(ends, rng.integers(len(problem.y), size=RANGE_ROWS))
        self.across = {name: column[rows, None] for name, column in problem.columns.items()}

    def guesses(self, count: int, held: Mapping[str, Any]) -> Floats:
        problem = self.problem
        self.count, self.known = count, {**problem.fixed, **held}
        self._draw(problem.model.right, self._wish(problem.y[self._rows()]))
        return np.column_stack([np.broadcast_to(self.known[name], count) for name in problem.names])

    def _rows(self) -> Any:
        return np.searchsorted(self.attention[:-1], self.rng.random(self.count))

    def _chance(self, share: float) -> Bools:
        return self.rng.random(self.count) < share

    def _between(self, low: float, high: float) -> Floats:
        return np.exp(self.rng.uniform(math.log(low), math.log(high), self.count))

    def _wish(self, value: Any, is_range: Any = False, level: Any = 0.0) -> Wish:
        never = np.zeros(self.count, dtype=bool)
        return Wish(value + np.zeros(self.count), is_range | never, never, level)

    def _in_a_row(self, node: Node) -> Floats:
        rows = self._rows()
        columns = {name: self.problem.columns[name][rows] for name in node.columns}
        return evaluate(node, columns | self.known) + np.zeros(self.count)

    def _range(self, node: Node) -> Floats:
        if not node.columns:
            return np.zeros(self.count)
        values = evaluate(node, self.across | self.known)
        values = np.where(np.isfinite(values), values, np.nan)
        return np.fmax.reduce(values) - np.fmin.reduce(values) + np.zeros(self.count)

    def _size(self, node: Node, wish: Wish) -> Floats:
        spread = self._range(node)
        return np.where(wish.is_range & (spread > 0), spread, self._in_a_row(node))

    def _is_open(self, node: Node) -> bool:
        return any(name not in self.known for name in node.parameters)

    def _can_scale(self, node: Node) -> bool:
        """Whether its open parameters can make it any size."""
        if node.kind in ("sum", "product"):
            return (all if node.kind == "sum" else any)(map(self._can_scale, node.children))
        if node.kind in ("pow", "sqrt", "abs"):
            return self._can_scale(node.children[0])
        return node.kind == "parameter" and self._is_open(node)

    def _draw(self, node: Node, wish: Wish | None = None) -> None:
        if not self._is_open(node):
            return
        wish = wish or self._wish(self._between(0.1, 10))
        if node.kind == "parameter":
            self._set(node.name, wish)
        elif node.kind in ("sum", "min", "max", "atan2"):
            self._draw_terms(node, wish)
        elif node.kind == "product":
            self._draw_factors(node, wish)
        elif node.kind == "pow":
            self._draw_power(node.children[0], node.children[1], wish)
        elif node.kind in ("sqrt", "abs"):
            value = wish.value ** (2 if node.kind == "sqrt" else 1)
            self._draw(node.children[0], self._wish(value, wish.is_range))
        elif node.kind in PERIODIC_FUNCTIONS and node.columns:
            cycles = self.rng.choice(self.cycles[node.columns[0]], self.count)
            self._draw(node.children[0], self._wish(2 * math.pi * cycles, True))
        else:
            level = np.log(np.abs(wish.value)) * self._chance(0.7) if node.kind == "exp" else 0.0
            self._draw(node.children[0], self._pure_number(node.children[0])._replace(level=level))

    def _pure_number(self, node: Node) -> Wish:
        """Of order 1 in some row, or with a feature between the table's width and one row's."""
        is_range = self._chance(0.6 if node.columns else 0)
        is_squared = any(part.kind == "pow" and part.columns for part in node.walk())
        sharpness = self._between(0.3, max(len(self.problem.y) / 2, 30))
        sharpness **= 1 + is_squared * self._chance(0.8)
        return self._wish(np.where(is_range, sharpness, self._between(0.2, 5)), is_range)

    def _set(self, name: str, wish: Wish) -> None:
        problem, at = self.problem, self.problem.names.index(name)
        size = np.where(np.isfinite(wish.value) & (wish.value != 0), np.abs(wish.value), 1.0)
        is_positive = np.where(wish.is_signed, wish.value > 0, self._chance(POSITIVE_SHARE))
        value, low, high = np.where(is_positive, size, -size), problem.lower[at], problem.upper[at]
        value = np.where((value < low) | (value > high), -value, value)
        is_outside, shares = (value < low) | (value > high), self.rng.random(self.count)
        if at in problem.quantiles:
            inside = np.interp(self.rng.normal(size=self.count), SCORES, problem.quantiles[at])
            is_outside |= self._chance(0.5)
        elif math.isfinite(high - low):
            inside = low + (high - low) * shares
            is_outside |= self._chance(0.3)
        else:
            end, side = (low, 1) if math.isfinite(low) else (high, -1)
            inside = end + side * np.maximum(size, abs(end)) * self._between(1e-3, 10)
        self.known[name] = np.where(is_outside, inside, value)

    def _draw_terms(self, node: Node, wish: Wish) -> None:
        signs = node.signs or (1, -1)
        terms = sorted(zip(node.children, signs, strict=True), key=lambda t: not t[0].columns)
        for term, sign in terms:
            known = [pair for pair in terms if not self._is_open(pair[0])]
            if not self._is_open(term):
                continue
            if not known:
                self._draw(term, wish._replace(value=sign * wish.value))
                continue
            rest = Node("sum", tuple(each for each, _ in known), tuple(sign for _, sign in known))
            in_a_row = self._in_a_row(rest)
            powers = np.where(self._chance(0.6), 0.5, 2) * self.rng.normal(size=self.count)
            like_the_rest = in_a_row * 10**powers
            if term.columns:
                as_wished = self._chance(0.4)
                value = np.where(as_wished, wish.value, like_the_rest)
                self._draw(term, self._wish(value, as_wished & wish.is_range))
                continue
            # A constant term puts the sum's zero at some row, or beside the table.
            shift = self._range(rest) * self.rng.normal(size=self.count) * self._chance(0.25)
            is_placed = self._chance(0.7 if rest.columns else 0.1)
            value = np.where(is_placed, sign * (wish.level - in_a_row + shift), like_the_rest)
            if term.kind == "pow" and not any(map(self._is_open, term.children[1:])):
                is_placed &= value > 0  # a square cannot cancel the rest: it is a width
                value = np.where(is_placed, value, like_the_rest * self._between(1e-3, 1))
            self._draw(term, self._wish(value)._replace(is_signed=is_placed))

    def _draw_factors(self, node: Node, wish: Wish) -> None:
        """All but one take their own sizes, and that one makes up what is wished."""
        while len(unknown := [each for each in node.children if self._is_open(each)]) > 1:
            self._draw(min(unknown, key=lambda each: (self._can_scale(each), not each.columns)))
        for factor in unknown:
            at = node.children.index(factor)
            others = node.children[:at] + node.children[at + 1 :]
            rest = Node("product", others, node.signs[:at] + node.signs[at + 1 :])
            size = self._size(rest, wish)
            value, level = (wish.value / size) ** node.signs[at], wish.level / size
            self._draw(factor, wish._replace(value=value, level=level))

    def _draw_power(self, base: Node, exponent: Node, wish: Wish) -> None:
        if not exponent.columns:
            self._draw(exponent, self._wish(self._between(0.25, 5)))
            value = np.abs(wish.value) ** (1 / self._in_a_row(exponent))
            self._draw(base, self._wish(value, wish.is_range))
        elif self._is_open(exponent):  # bᵘ = exp(u·log b)
            self._draw(base)
            pure, rate = self._pure_number(exponent), np.log(np.abs(self._in_a_row(base)))
            self._draw(exponent, pure._replace(value=pure.value / rate))
        else:
            pure = self._pure_number(exponent)
            rate = np.where(self._chance(0.5), 1, -1) * pure.value / self._size(exponent, pure)
            value, always = np.exp(rate), self._chance(1)
            self._draw(base, self._wish(value, level=value)._replace(is_signed=always))
