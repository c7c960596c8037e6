"""A jump of one integer, or of two, by any distance. The other coordinates stay as they are."""

import math

import numpy as np

from core.arrays import Floats, Words
from core.compiling import inlined, outlined
from core.kernels.constraints import SAME, Constraints, bounded, unbounded
from core.kernels.integer_tables import integer_at, position_of
from core.kernels.moves.move import Move, MoveInputs
from core.rng import uniform

# Where a range has no end. Other moves take the longer steps.
LONGEST_JUMP = 100.0
# Two that jump equally far can keep a sum or a difference, as when one flag takes another's place.
PAIR_SHARE = 0.25


@inlined
def _count(constraints: Constraints, n: int) -> float:
    rules = constraints.rules
    return rules.most[rules.integers[n]] - rules.least[rules.integers[n]] + 1


@inlined
def _value_at(constraints: Constraints, n: int, y: float) -> tuple[float, float]:
    """The n-th integer at its coordinate y, and the log density of y among those that give it."""
    i = constraints.rules.integers[n]
    if len(constraints.tables.firsts):
        return integer_at(constraints.tables, n, y)
    log_slope = 0.0
    if constraints.kinds[i] != SAME:
        y, log_slope = bounded(constraints.kinds[i], y, constraints.lower[i], constraints.upper[i])
    return np.floor(y + 0.5), log_slope


@outlined
def _jump(generator: Words, constraints: Constraints, n: int, size: float, y: Floats) -> float:
    """Up or down, and round the range if that is finite. Returns the log Hastings term."""
    i, count = constraints.rules.integers[n], _count(constraints, n)
    k, log_before = _value_at(constraints, n, y[i])
    k += math.copysign(size, uniform(generator) - 0.5)
    if count < math.inf:
        k = constraints.rules.least[i] + (k - constraints.rules.least[i]) % count
    if len(constraints.tables.firsts):
        y[i] = position_of(constraints.tables, n, k, uniform(generator))
    else:
        x = k + uniform(generator) - 0.5
        y[i] = unbounded(constraints.kinds[i], x, constraints.lower[i], constraints.upper[i])
    return log_before - _value_at(constraints, n, y[i])[1]


@outlined
def _propose(generator: Words, inputs: MoveInputs, x: Floats, y: Floats) -> float:
    """The distance is log-uniform, from 1 to half the range."""
    constraints = inputs.constraints
    for i in range(len(x)):
        y[i] = x[i]
    total = len(constraints.rules.integers)
    if total == 0:
        return -math.inf
    n = int(uniform(generator) * total)
    count = _count(constraints, n)
    size = np.floor((count // 2 + 1 if count < math.inf else LONGEST_JUMP) ** uniform(generator))
    log_hastings = _jump(generator, constraints, n, size, y)
    if total > 1 and uniform(generator) < PAIR_SHARE:
        other = (n + 1 + int(uniform(generator) * (total - 1))) % total
        log_hastings += _jump(generator, constraints, other, size, y)
    return log_hastings if abs(log_hastings) < math.inf else -math.inf


MOVE = Move("integer", _propose)
