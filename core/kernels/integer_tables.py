"""Coordinates in which a target with integers is nearly normal.

An integer is k = F⁻¹(Φ(v)), where F is a table of its distribution. So v is standard normal if the
table is right, and the Jacobian is φ(v) / P(k). The other coordinates follow the integers:

    y = centre + Σⱼ shiftⱼ(kⱼ) + exp(Σⱼ log_scaleⱼ(kⱼ))·(I + Σⱼ shearⱼ(kⱼ))·(v − centre)

as in automatic reversible jump (Green 2003). A shift was measured where the other integers left its
coordinate as wide as at the centre, so it shrinks if they narrow that to less than half. Pairs
of values whose effects do not add have a further term of each kind.

Any table gives right draws; a good one, quick ones.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from core.arrays import Bools, Floats, Ints
from core.compiling import compiled_loop, inlined, outlined

LOG_ROOT_2PI = 0.5 * math.log(2 * math.pi)
# Each of n pair terms counts n to the minus this. Effects level off, and their full sum overshoots.
PAIR_DAMPING = 0.25


class IntegerTables(NamedTuple):
    """Row r is a cell of equally likely values, from values[r] to just below values[r + 1].

    The n-th integer has the rows from firsts[n] up to firsts[n + 1], whose last only ends a cell.
    """

    firsts: Ints
    values: Floats
    thresholds: Floats  # the v at which each cell begins
    shifts: Floats  # (row, continuous coordinate), interpolated within a cell
    log_scales: Floats
    log_spreads: Floats  # the change in each marginal standard deviation
    shears: Floats  # (row, ·): the part below the diagonal, row by row, or nothing
    # The effects' last rows, one for each of these, apply if two integers have just these values.
    pair_columns: Ints  # (pair, 2)
    pair_values: Floats
    centre: Floats  # of the continuous coordinates
    continuous: Ints


def no_tables() -> IntegerTables:
    none, empty = np.empty(0, dtype=np.int64), np.empty(0)
    pairs = none.reshape(0, 2), empty.reshape(0, 2)
    return IntegerTables._make([none, empty, empty, *np.empty((4, 0, 0)), *pairs, empty, none])


def stored_tables(fields: dict[str, Any] | None, is_integer: Bools) -> IntegerTables:
    """Compiled code checks no index, so tables from a file must be seen to fit the target."""
    if fields is None:
        return no_tables()
    tables, dim = IntegerTables(**fields), int(np.sum(~is_integer))
    if not (
        np.array_equal(tables.continuous, np.flatnonzero(~is_integer))
        and len(tables.firsts) == is_integer.sum() + 1
        and tables.firsts[[0, -1]].tolist() == [0, len(tables.values)]
        and np.all(np.diff(tables.firsts) > 1)
        and len(tables.shifts) == len(tables.values) + len(tables.pair_values)
        and np.isin(tables.pair_columns, np.flatnonzero(is_integer)).all()
        and tables.shears.shape[1] in (0, dim * (dim - 1) // 2)
    ):
        raise ValueError("its tables of integers are not those of its parameters")
    return tables


@inlined
def _row(edges: Floats, tables: IntegerTables, n: int, x: float) -> int:
    """The cell of the n-th integer whose edges hold x, or the nearest."""
    low, high = tables.firsts[n], tables.firsts[n + 1] - 1
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if edges[middle] <= x else (low, middle)
    return low


@inlined
def _normal_mass(low: float, high: float) -> float:
    """Φ(high) − Φ(low), from the tail that keeps its digits."""
    if high < -low:
        low, high = -high, -low
    return 0.5 * (math.erfc(low * 0.5**0.5) - math.erfc(high * 0.5**0.5))


@inlined
def _normal_quantile(p: float) -> float:
    """For p up to ½, by Newton's method on log Φ, which is concave."""
    v = -math.sqrt(-2 * math.log(p))
    for _ in range(8):
        below = _normal_mass(-math.inf, v)
        v -= math.log(below / p) * below * math.exp(0.5 * v * v + LOG_ROOT_2PI)
    return v


@outlined
def integer_at(tables: IntegerTables, n: int, v: float) -> tuple[float, float]:
    """k, and log φ(v) / P(k), which is −inf outside the table."""
    row = _row(tables.thresholds, tables, n, v)
    low, high = tables.thresholds[row], tables.thresholds[row + 1]
    if not low <= v < high:
        return tables.values[row], -math.inf
    count, mass = tables.values[row + 1] - tables.values[row], _normal_mass(low, high)
    steps = min(np.floor(count * _normal_mass(low, v) / mass), count - 1) if count > 1 else 0.0
    return tables.values[row] + steps, math.log(count / mass) - 0.5 * v * v - LOG_ROOT_2PI


@outlined
def position_of(tables: IntegerTables, n: int, k: float, share: float) -> float:
    """The v that has this share of k's probability below it. NaN outside the table."""
    row = _row(tables.values, tables, n, k)
    share = (k - tables.values[row] + share) / (tables.values[row + 1] - tables.values[row])
    if not 0 < share < 1:
        return math.nan
    low, high = tables.thresholds[row], tables.thresholds[row + 1]
    mass = _normal_mass(low, high)
    below = _normal_mass(-math.inf, low) + share * mass
    if below < 0.5:
        return _normal_quantile(below)
    return -_normal_quantile(_normal_mass(high, math.inf) + (1 - share) * mass)


@inlined
def _place(tables: IntegerTables, n: int, k: float) -> tuple[int, float]:
    """The cell of k, and how far through it k is."""
    row = _row(tables.values, tables, n, k)
    return row, (k - tables.values[row]) / (tables.values[row + 1] - tables.values[row])


@inlined
def _between(effects: Floats, row: int, share: float, column: int) -> float:
    return effects[row, column] * (1 - share) + effects[row + 1, column] * share


@inlined
def _applies(tables: IntegerTables, pair: int, value: Floats) -> bool:
    columns, wanted = tables.pair_columns[pair], tables.pair_values[pair]
    return value[columns[0]] == wanted[0] and value[columns[1]] == wanted[1]


@inlined
def _pair_weight(tables: IntegerTables, value: Floats) -> float:
    count = 0
    for pair in range(len(tables.pair_columns)):
        count += _applies(tables, pair, value)
    return max(count, 1) ** -PAIR_DAMPING


@outlined
def _effect(
    tables: IntegerTables, integers: Ints, value: Floats, position: Floats, c: int
) -> tuple[float, float, float]:
    """The shift, log scale and shear of the c-th continuous coordinate, at the value's integers.

    The shear is applied to the coordinates before it in `position`.
    """
    shift, log_scale, log_spread, shear = 0.0, 0.0, 0.0, 0.0
    for n in range(len(integers)):
        row, share = _place(tables, n, value[integers[n]])
        log_scale += _between(tables.log_scales, row, share, c)
        log_spread += _between(tables.log_spreads, row, share, c)
        for earlier in range(c if tables.shears.shape[1] else 0):
            offset = position[tables.continuous[earlier]] - tables.centre[earlier]
            shear += _between(tables.shears, row, share, c * (c - 1) // 2 + earlier) * offset
    for n in range(len(integers)):
        row, share = _place(tables, n, value[integers[n]])
        log_room = math.log(2.0) + log_spread - _between(tables.log_spreads, row, share, c)
        shift += _between(tables.shifts, row, share, c) * (
            math.exp(log_room) if log_room < 0 else 1
        )
    weight = _pair_weight(tables, value)
    for pair in range(len(tables.pair_columns)):
        if _applies(tables, pair, value):
            row = len(tables.values) + pair
            log_room = math.log(2.0) + log_spread - tables.log_spreads[row, c]
            shift += weight * tables.shifts[row, c] * math.exp(min(log_room, 0.0))
            log_scale += weight * tables.log_scales[row, c]
            for earlier in range(c if tables.shears.shape[1] else 0):
                offset = position[tables.continuous[earlier]] - tables.centre[earlier]
                shear += weight * tables.shears[row, c * (c - 1) // 2 + earlier] * offset
    return shift, log_scale, shear


@outlined
def apply_tables(tables: IntegerTables, integers: Ints, position: Floats, out: Floats) -> float:
    """Write k and y. Returns the log Jacobian."""
    log_jacobian = 0.0
    for n in range(len(integers)):
        out[integers[n]], term = integer_at(tables, n, position[integers[n]])
        log_jacobian += term
    for c, i in enumerate(tables.continuous):
        shift, log_scale, shear = _effect(tables, integers, out, position, c)
        offset = math.exp(log_scale) * (position[i] - tables.centre[c] + shear)
        out[i], log_jacobian = tables.centre[c] + shift + offset, log_jacobian + log_scale
    return log_jacobian


@outlined
def gradient_through_tables(
    tables: IntegerTables, integers: Ints, position: Floats, value: Floats, gradient: Floats
) -> None:
    """Turn a gradient by y into one by v, in place. `value` is what `apply_tables` wrote."""
    weight = _pair_weight(tables, value)
    for c, i in enumerate(tables.continuous):
        gradient[i] *= math.exp(_effect(tables, integers, value, position, c)[1])
        for earlier in range(c if tables.shears.shape[1] else 0):
            column, shear = c * (c - 1) // 2 + earlier, 0.0
            for n in range(len(integers)):
                row, share = _place(tables, n, value[integers[n]])
                shear += _between(tables.shears, row, share, column)
            for pair in range(len(tables.pair_columns)):
                if _applies(tables, pair, value):
                    shear += weight * tables.shears[len(tables.values) + pair, column]
            gradient[tables.continuous[earlier]] += shear * gradient[i]


@compiled_loop
def _undo(tables: IntegerTables, integers: Ints, rows: Floats, found: Floats) -> None:
    for r in range(len(rows)):
        for n in range(len(integers)):
            found[r, integers[n]] = position_of(tables, n, rows[r, integers[n]], 0.5)
        for c, i in enumerate(tables.continuous):
            shift, log_scale, shear = _effect(tables, integers, rows[r], found[r], c)
            offset = math.exp(-log_scale) * (rows[r, i] - tables.centre[c] - shift)
            found[r, i] = tables.centre[c] + offset - shear


def undo_tables(tables: IntegerTables, integers: Ints, rows: Floats) -> Floats:
    """From k and y to v, with each integer amid its probability."""
    flat = np.array(rows, dtype=float, order="C").reshape(-1, rows.shape[-1])
    _undo(tables, integers, flat, found := np.empty_like(flat))
    return found.reshape(rows.shape)
