"""The coordinates that chains move in, and the way from them to the user's own."""

import math
from typing import NamedTuple

import numpy as np

from core.arrays import Floats, Ints
from core.compiling import compiled_loop, inlined, outlined
from core.targets.parameters import Parameters

SAME, LOG_ABOVE, LOG_BELOW, LOGIT = range(4)


class Constraints(NamedTuple):
    kinds: Ints
    lower: Floats
    upper: Floats
    origins: Floats  # an angle is wrapped into [origin, origin + period)
    periods: Floats  # 0 for all but angles
    is_plain: bool  # no bound and no angle, so a point is its own value


def keep_bounds(parameters: Parameters) -> Constraints:
    """The user's coordinates, in which a point out of bounds is rejected."""
    angles = parameters.periodic
    return Constraints(
        kinds=np.full(len(angles), SAME, dtype=np.int64),
        lower=np.where(angles, -np.inf, parameters.lower),
        upper=np.where(angles, np.inf, parameters.upper),
        origins=np.where(angles, parameters.lower, 0.0),
        periods=np.where(angles, parameters.upper - parameters.lower, 0.0),
        is_plain=bool(np.all(np.isinf(parameters.lower) & np.isinf(parameters.upper))),
    )


def remove_bounds(parameters: Parameters, centre: Floats | None = None) -> Constraints:
    """Bounds removed by log and logit. Each angle is cut open opposite `centre`, if given."""
    constraints = keep_bounds(parameters)
    lower, upper = constraints.lower, constraints.upper
    if centre is not None:
        lower = np.where(parameters.periodic, centre - constraints.periods / 2, lower)
        upper = np.where(parameters.periodic, centre + constraints.periods / 2, upper)
    kinds = LOG_ABOVE * np.isfinite(lower) + LOG_BELOW * np.isfinite(upper)
    return constraints._replace(kinds=kinds.astype(np.int64), lower=lower, upper=upper)


@inlined
def _bounded(kind: int, y: float, low: float, high: float) -> tuple[float, float]:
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


@outlined
def constrain_one(constraints: Constraints, position: Floats, value: Floats) -> float:
    """Write the user's coordinates. Returns the log Jacobian, or -inf out of bounds."""
    log_jacobian, inside = 0.0, True
    for i in range(len(position)):
        x, low, high = position[i], constraints.lower[i], constraints.upper[i]
        if constraints.kinds[i] != SAME:
            x, log_slope = _bounded(constraints.kinds[i], x, low, high)
            log_jacobian += log_slope
            inside &= low < x < high
        else:
            inside &= low <= x <= high and abs(x) < math.inf
        if (
            constraints.periods[i] > 0
            and not 0 <= x - constraints.origins[i] < constraints.periods[i]
        ):
            x = constraints.origins[i] + (x - constraints.origins[i]) % constraints.periods[i]
            if constraints.kinds[i] == SAME:
                position[i] = x
        value[i] = x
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
    """The inverse of `constrain`. A value on a bound that was removed gives ±inf."""
    with np.errstate(all="ignore"):
        is_cut = (constraints.periods > 0) & (constraints.kinds == LOGIT)
        values = np.where(
            is_cut, constraints.lower + (values - constraints.lower) % constraints.periods, values
        )
        above, below = np.log(values - constraints.lower), -np.log(constraints.upper - values)
        return np.choose(constraints.kinds, [values, above, below, above + below])


def periods_by_name(constraints: Constraints, names: list[str]) -> dict[str, tuple[float, float]]:
    ranges = zip(names, constraints.origins, constraints.periods, strict=True)
    return {name: (origin, origin + period) for name, origin, period in ranges if period > 0}
