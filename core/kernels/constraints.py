"""The coordinates that chains move in, and the way from them to the user's own.

There are as many of each, so two kinds of parameter have a spare degree of freedom. An integer is a
real number, rounded. A simplex is K positive numbers over their sum S, which is given a density.
"""

import math
from typing import NamedTuple

import numpy as np

from core.arrays import Bools, Floats, Ints
from core.compiling import compiled_loop, inlined, outlined
from core.kernels.integer_tables import IntegerTables, apply_tables, no_tables, undo_tables
from core.targets.parameters import Parameters

SAME, LOG_ABOVE, LOG_BELOW, LOGIT = range(4)
# S is gamma with mean 1, and this shape for each element. A walk wants it narrow, since S scales
# its steps. Under logs it must be broad, or a sparse simplex is a thin and sharply bent shell. A
# stored chain's log target has this in it, so a change needs a migration.
SUM_SHAPE, SUM_SHAPE_UNDER_LOGS = 4.0, 0.5


class Rules(NamedTuple):
    """What a target asks of its parameters besides their ranges."""

    sequence: Ints  # all coordinates, each after the one that it must exceed
    previous: Ints  # that one, or −1
    integers: Ints
    is_integer: Bools
    simplex: Ints  # the number of each coordinate's simplex, from 1, or 0
    simplex_count: int
    least: Floats  # the user's bounds, which hold after rounding or dividing
    most: Floats

    @property
    def is_ordered(self) -> Bools:
        return (self.previous >= 0) | np.isin(np.arange(len(self.previous)), self.previous)

    @property
    def follows(self) -> Bools:
        """Which coordinates, with their bounds removed, are measured from the previous one."""
        return (self.previous >= 0) & ~self.is_integer


class Constraints(NamedTuple):
    kinds: Ints
    lower: Floats
    upper: Floats
    origins: Floats  # an angle is wrapped into [origin, origin + period)
    periods: Floats  # 0 for all but angles
    is_plain: bool  # no bound, angle or rule, so a point is its own value
    rules: Rules
    tables: IntegerTables  # if there are any, they apply first


def _rules(parameters: Parameters) -> Rules:
    dim = len(parameters.slots)
    previous, simplex = np.full(dim, -1, dtype=np.int64), np.zeros(dim, dtype=np.int64)
    for group in parameters.orderings:
        previous[group[1:]] = group[:-1]
    for number, group in enumerate(parameters.simplexes, 1):
        simplex[group] = number
    return Rules(
        sequence=np.concatenate(
            [np.flatnonzero(previous < 0), *(group[1:] for group in parameters.orderings)]
        ),
        previous=previous,
        integers=np.flatnonzero(parameters.integer),
        is_integer=parameters.integer,
        simplex=simplex,
        simplex_count=len(parameters.simplexes),
        least=parameters.lower,
        most=parameters.upper,
    )


def keep_bounds(parameters: Parameters) -> Constraints:
    """The user's coordinates, in which a point out of bounds or out of order is rejected."""
    angles, rules = parameters.periodic, _rules(parameters)
    lower = np.where(rules.simplex, 0, parameters.lower - rules.is_integer / 2)
    upper = np.where(rules.simplex, np.inf, parameters.upper + rules.is_integer / 2)
    has_rules = bool(parameters.orderings or len(rules.integers))
    return Constraints(
        kinds=np.full(len(angles), SAME, dtype=np.int64),
        lower=np.where(angles, -np.inf, lower),
        upper=np.where(angles, np.inf, upper),
        origins=np.where(angles, lower, 0.0),
        periods=np.where(angles, upper - lower, 0.0),
        is_plain=bool(np.all(np.isinf(lower) & np.isinf(upper))) and not has_rules,
        rules=rules,
        tables=no_tables(),
    )


def remove_bounds(parameters: Parameters, centre: Floats | None = None) -> Constraints:
    """Bounds removed by log and logit. Each angle is cut open opposite `centre`, if given.

    An ordered parameter has the one before it for a lower bound.
    """
    constraints = keep_bounds(parameters)
    lower, upper = constraints.lower, constraints.upper
    if centre is not None:
        lower = np.where(parameters.periodic, centre - constraints.periods / 2, lower)
        upper = np.where(parameters.periodic, centre + constraints.periods / 2, upper)
    has_floor = np.isfinite(lower) | constraints.rules.follows
    kinds = LOG_ABOVE * has_floor + LOG_BELOW * np.isfinite(upper)
    return constraints._replace(kinds=kinds.astype(np.int64), lower=lower, upper=upper)


@inlined
def bounded(kind: int, y: float, low: float, high: float) -> tuple[float, float]:
    """x, and log dx/dy."""
    if kind == LOG_ABOVE:
        return low + math.exp(y), y
    if kind == LOG_BELOW:
        return high - math.exp(-y), -y
    odds = math.exp(-abs(y))
    log_slope = math.log(high - low) - abs(y) - 2 * math.log1p(odds)
    # Measured from the middle or from the nearer bound, whichever keeps more digits.
    if abs(y) < 1:
        return 0.5 * (low + high) + 0.5 * (high - low) * math.tanh(0.5 * y), log_slope
    gap = (high - low) * odds / (1 + odds)
    return (low + gap if y < 0 else high - gap), log_slope


@inlined
def unbounded(kind: int, x: float, low: float, high: float) -> float:
    """The inverse of `bounded`."""
    above = math.log(x - low) if kind & LOG_ABOVE else 0.0
    below = math.log(high - x) if kind & LOG_BELOW else 0.0
    return x if kind == SAME else above - below


@inlined
def sum_shape(kind: int) -> float:
    return SUM_SHAPE if kind == SAME else SUM_SHAPE_UNDER_LOGS


@outlined
def _normalise(constraints: Constraints, number: int, value: Floats) -> float:
    """w = g / S. Returns log p(S) − (K − 1)·log S, or −inf out of bounds."""
    rules, total, count, shape, inside = constraints.rules, 0.0, 0, 0.0, True
    for i in range(len(rules.simplex)):
        if rules.simplex[i] == number:
            total, count = total + value[i], count + 1
            shape += sum_shape(constraints.kinds[i])
    for i in range(len(rules.simplex)):
        if rules.simplex[i] == number:
            value[i] /= total
            inside &= value[i] > 0 and rules.least[i] <= value[i] <= rules.most[i]
    if not inside:
        return -math.inf
    return (
        shape * (math.log(shape) - total) - math.lgamma(shape) + (shape - count) * math.log(total)
    )


@outlined
def constrain_one(constraints: Constraints, position: Floats, value: Floats) -> float:
    """Write the user's coordinates. Returns the log Jacobian, or -inf out of bounds."""
    rules, has_tables = constraints.rules, len(constraints.tables.firsts) > 0
    log_jacobian, inside = 0.0, True
    if has_tables:
        log_jacobian = apply_tables(constraints.tables, rules.integers, position, value)
    for i in rules.sequence:
        x, low, high = (
            value[i] if has_tables else position[i],
            constraints.lower[i],
            constraints.upper[i],
        )
        floor = value[rules.previous[i]] if rules.previous[i] >= 0 else -math.inf
        if constraints.kinds[i] != SAME:
            low = low if rules.is_integer[i] else max(low, floor)
            x, log_slope = bounded(constraints.kinds[i], x, low, high)
            log_jacobian += log_slope
            inside &= low < x < high
        else:
            inside &= low <= x <= high and abs(x) < math.inf
        if rules.is_integer[i]:
            x = min(np.floor(x + 0.5), rules.most[i])
        inside &= x > floor
        if (
            constraints.periods[i] > 0
            and not 0 <= x - constraints.origins[i] < constraints.periods[i]
        ):
            x = constraints.origins[i] + (x - constraints.origins[i]) % constraints.periods[i]
            if constraints.kinds[i] == SAME:
                position[i] = x
        value[i] = x
    for number in range(1, rules.simplex_count + 1):
        log_jacobian += _normalise(constraints, number, value)
    return log_jacobian if inside else -math.inf


@compiled_loop
def _constrain(
    constraints: Constraints, positions: Floats, values: Floats, log_jacobians: Floats
) -> None:
    for row in range(len(positions)):
        log_jacobians[row] = constrain_one(constraints, positions[row], values[row])


def constrain(constraints: Constraints, positions: Floats) -> tuple[Floats, Floats]:
    """The user's coordinates of each row, and its log Jacobian."""
    values, log_jacobians = np.empty(positions.shape), np.empty(len(positions))
    _constrain(constraints, np.array(positions, dtype=float, order="C"), values, log_jacobians)
    return values, log_jacobians


def unconstrain(constraints: Constraints, values: Floats) -> Floats:
    """The inverse of `constrain`, with S = 1 and an integer amid its cell.

    A value on a bound that was removed gives ±inf.
    """
    rules = constraints.rules
    with np.errstate(all="ignore"):
        is_cut = (constraints.periods > 0) & (constraints.kinds == LOGIT)
        values = np.where(
            is_cut, constraints.lower + (values - constraints.lower) % constraints.periods, values
        )
        lower = constraints.lower
        if rules.follows.any():
            lower = np.where(rules.follows, np.maximum(lower, values[..., rules.previous]), lower)
        above, below = np.log(values - lower), -np.log(constraints.upper - values)
        positions = np.choose(constraints.kinds, [values, above, below, above + below])
        if len(constraints.tables.firsts):
            return undo_tables(constraints.tables, rules.integers, positions)
        return positions


def periods_by_name(constraints: Constraints, names: list[str]) -> dict[str, tuple[float, float]]:
    ranges = zip(names, constraints.origins, constraints.periods, strict=True)
    return {name: (origin, origin + period) for name, origin, period in ranges if period > 0}
