"""A formula with its data: the curve and the likelihood."""

import math
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from core.arrays import Floats
from core.errors import InputError, one_of
from core.formula.expression import Node, Values, evaluate
from core.formula.families import DOF, NOISE, NOISE_FAMILIES
from core.formula.parser import left_side, parse_data, parse_formula


def columns_used(
    formula: str, error: str | None, columns: Collection[str], declared: Collection[str]
) -> list[str]:
    sides = [*parse_formula(formula, columns, declared)]
    sides += [] if error is None else [parse_data(error, columns)]
    return [*dict.fromkeys(name for side in sides for name in side.columns)]


class Model:
    """Called with a point of all its `names`, it gives the log likelihood with every constant."""

    def __init__(
        self,
        formula: str,
        family: str,
        error: str | None,
        columns: Mapping[str, Floats],
        rows: Floats,
    ) -> None:
        """`rows` are the numbers by which the user knows them."""
        self.formula, self.family_name, self.error = formula, family, error
        self.columns, self.rows = dict(columns), rows
        self.family = NOISE_FAMILIES[one_of("family", family, NOISE_FAMILIES)]
        self.left, self.right = parse_formula(formula, columns, declared=None)
        self.y = self._data(self.left, "the left side")
        self.errors = None if error is None else self._data(parse_data(error, columns), "the error")
        has_noise = self.family.has_scale and error is None
        self.names = [*self.right.parameters, *[NOISE] * has_noise, *self.family.own_parameters]
        self._check()
        self._constant = float(np.sum(np.broadcast_to(self.family.constant(self.y), self.y.shape)))

    def _data(self, node: Node, what: str) -> Floats:
        with np.errstate(all="ignore"):
            values = np.array(np.broadcast_to(evaluate(node, self.columns), self.rows.shape))
        self._require(np.isfinite(values), values, what, "a finite number")
        return values

    def _require(self, is_fine: Any, values: Floats, what: str, expected: str) -> None:
        for row in np.flatnonzero(~is_fine)[:1]:
            raise InputError(
                f"{what} is {values[row]:g} in row {self.rows[row]:,.0f}, and must be {expected}: "
                "mend that row, or leave it out"
            )

    def _check(self) -> None:
        if not self.right.parameters:
            raise InputError(
                "the formula has no parameter to fit: write out each coefficient, as in "
                "y ~ a + b * x, with names that are not columns"
            )
        if self.names.count(DOF) > 1:
            raise InputError(f"{DOF} is the name of Student's degrees of freedom: rename yours")
        if not self.family.has_scale:
            if self.errors is not None:
                raise InputError("Poisson counts have their own scatter: give no error")
            is_count = (self.y >= 0) & (self.y % 1 == 0)
            self._require(is_count, self.y, "the left side", "a whole count for family 'poisson'")
        if self.errors is not None:
            self._require(self.errors > 0, self.errors, "the error", "above zero")
        for node in self.right.walk():
            for child in node.children if node.parameters else ():
                with np.errstate(all="ignore"):
                    part = 0.0 if child.parameters else evaluate(child, self.columns)
                part = np.broadcast_to(part, self.rows.shape)
                self._require(~np.isnan(part), part, "a part of the right side", "a number")

    @property
    def response(self) -> str:
        """The left side's column, or that side as it was written."""
        return self.left.name or left_side(self.formula)

    def by_name(self, points: Floats) -> dict[str, Floats]:
        """Rows of all the parameters, as columns that broadcast against the data."""
        return dict(zip(self.names, points.T[:, :, None], strict=True))

    def curve(self, values: Values, columns: Values | None = None) -> Any:
        return evaluate(self.right, {**(self.columns if columns is None else columns), **values})

    def scatter(self, values: Values) -> tuple[Any, Any]:
        """The family's scale and degrees of freedom."""
        return values.get(NOISE, 1.0) if self.errors is None else self.errors, values.get(DOF)

    def log_likelihoods(self, values: Values) -> Floats:
        """Of each row of the data."""
        kernel = self.family.log_kernel(self.y, self.curve(values), *self.scatter(values))
        return kernel + self.family.constant(self.y)

    def __call__(self, x: Floats) -> float:
        values = dict(zip(self.names, x, strict=True))
        with np.errstate(all="ignore"):
            kernel = self.family.log_kernel(self.y, self.curve(values), *self.scatter(values))
            total = float(kernel.sum()) + self._constant
        # Where the curve is not a number the parameters are impossible, and that is no fault.
        return total if total < math.inf else -math.inf

    def __reduce__(self) -> tuple[Any, ...]:
        return Model, (self.formula, self.family_name, self.error, self.columns, self.rows)
