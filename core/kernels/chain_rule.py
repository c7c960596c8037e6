"""The gradient of the log target, from that of the log density: `constrain_one` in reverse."""

import math

import numpy as np

from core.arrays import Floats
from core.compiling import compiled_loop, inlined, outlined
from core.kernels.constraints import (
    LOG_ABOVE,
    LOG_BELOW,
    LOGIT,
    SAME,
    Constraints,
    bounded,
    sum_shape,
)
from core.kernels.integer_tables import apply_tables, gradient_through_tables


@inlined
def _floor(constraints: Constraints, i: int, value: Floats) -> float:
    previous = constraints.rules.previous[i]
    return max(constraints.lower[i], value[previous] if previous >= 0 else -math.inf)


@inlined
def _through_simplex(
    constraints: Constraints, number: int, parts: Floats, gradient: Floats
) -> None:
    """Of log π(g / S) + log p(S) − (K − 1)·log S, by the parts g."""
    simplex, total, along, shape, count = constraints.rules.simplex, 0.0, 0.0, 0.0, 0
    for i in range(len(simplex)):
        if simplex[i] == number:
            total, along = total + parts[i], along + gradient[i] * parts[i]
            shape, count = shape + sum_shape(constraints.kinds[i]), count + 1
    for i in range(len(simplex)):
        if simplex[i] == number:
            gradient[i] = (gradient[i] - along / total + shape - count) / total - shape


@outlined
def pull_back(constraints: Constraints, position: Floats, gradient: Floats, work: Floats) -> None:
    """In place, and with the log Jacobian's own gradient. An integer's becomes 0.

    `work` has two rows of d numbers or more.
    """
    rules, inner, value = constraints.rules, work[0], work[1]
    for i in range(len(position)):
        inner[i] = position[i]
    if len(constraints.tables.firsts):
        apply_tables(constraints.tables, rules.integers, position, inner)
    for i in rules.sequence:
        kind, low = constraints.kinds[i], _floor(constraints, i, value)
        value[i] = inner[i]
        if kind != SAME and not rules.is_integer[i]:
            value[i] = bounded(kind, inner[i], low, constraints.upper[i])[0]
    for number in range(1, rules.simplex_count + 1):
        _through_simplex(constraints, number, value, gradient)
    for place in range(len(position) - 1, -1, -1):
        i = rules.sequence[place]
        kind, y, by_floor = constraints.kinds[i], inner[i], gradient[i]
        low, high = _floor(constraints, i, value), constraints.upper[i]
        if rules.is_integer[i]:
            gradient[i] = 0.0
            continue
        if kind == LOG_ABOVE:
            gradient[i] = gradient[i] * math.exp(y) + 1
        elif kind == LOG_BELOW:
            gradient[i] = gradient[i] * math.exp(-y) - 1
        elif kind == LOGIT:
            by_floor = (gradient[i] * (high - value[i]) - 1) / (high - low)
            gradient[i] = gradient[i] * math.exp(bounded(kind, y, low, high)[1]) - math.tanh(y / 2)
        if kind != SAME and low > constraints.lower[i]:
            gradient[rules.previous[i]] += by_floor
    if len(constraints.tables.firsts):
        gradient_through_tables(constraints.tables, rules.integers, position, inner, gradient)


@compiled_loop
def _pull_back_rows(
    constraints: Constraints, positions: Floats, gradients: Floats, work: Floats
) -> None:
    for row in range(len(positions)):
        pull_back(constraints, positions[row], gradients[row], work)


def pulled_back(constraints: Constraints, positions: Floats, gradients: Floats) -> Floats:
    positions, gradients = np.array(positions, order="C"), np.array(gradients, order="C")
    _pull_back_rows(constraints, positions, gradients, np.zeros((2, positions.shape[1])))
    return gradients
