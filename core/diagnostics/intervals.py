"""Posterior intervals: with equal tails, or the shortest (highest posterior density)."""

from typing import Any

import numpy as np

from core.arrays import Floats
from core.diagnostics.columns import Columns
from core.diagnostics.draws import Periods, unwrapped
from core.diagnostics.integers import ROUNDING, masses, whole_quantiles
from core.diagnostics.weighted import weighted_quantiles
from core.errors import InputError, number_between, one_of

KINDS = ("equal", "hpd")


def interval(
    draws: Floats,
    columns: Columns,
    name: str,
    level: float,
    kind: str,
    periods: Periods,
    weights: Floats | None = None,
) -> tuple[Any, Any]:
    """The two ends: numbers for a column, and arrays for an array. NaN if a draw is not finite."""
    columns.elements(name)
    level, kind = number_between("level", level, 0, 1), one_of("kind of interval", kind, KINDS)
    if draws.size == 0:
        raise InputError(f"there are no draws, so {name} has no interval")
    if weights is not None:
        draws, weights = draws[weights > 0], weights[weights > 0]
    ends, tails = np.full((2, len(columns.names)), np.nan), [(1 - level) / 2, (1 + level) / 2]
    for element in columns.members.get(name, [name]):
        column, period = columns.places[element], None
        series = draws[..., column].ravel()
        if not np.isfinite(series).all():
            continue
        if element in periods:
            period = periods[element][1] - periods[element][0]
            own = {element: periods[element]}
            series = unwrapped(series[:, None], [element], own, weights)[:, 0]
        if kind == "hpd":
            ends[:, column] = _shortest(*masses(series, weights), level, period)
        elif columns.is_integer(element, series):
            ends[:, column] = whole_quantiles(series, weights, tails)
        elif weights is None:
            ends[:, column] = np.quantile(series, tails)
        else:
            ends[:, column] = weighted_quantiles(series, weights, tails)
    both = columns.values(ends, name)
    low, high = both if both.ndim > 1 else both.tolist()
    return low, high


def _shortest(
    values: Floats, mass: Floats, level: float, period: float | None
) -> tuple[float, float]:
    """Of the shortest intervals that hold `level`, the one that holds most."""
    count = len(values)
    if period:  # an arc may cross the point at which the circle was cut
        values, mass = np.append(values, values + period), np.tile(mass, 2)
    total = mass.cumsum()
    before = (total - mass)[:count]
    lasts = np.maximum(np.searchsorted(total, before + level - ROUNDING), np.arange(count))
    firsts = np.flatnonzero(lasts < len(values))
    lasts = lasts[firsts]
    best = np.lexsort([before[firsts] - total[lasts], values[lasts] - values[firsts]])[0]
    return values[firsts[best]], values[lasts[best]]
