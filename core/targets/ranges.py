"""The range of each parameter, from its bounds, its period and its prior's support."""

import math
from typing import Any

import numpy as np

from core.arrays import Bools, Floats, Ints
from core.errors import InputError
from core.targets.elements import Layout
from core.targets.priors import Prior

# Ends within this fraction of a period are taken as equal, so that 3.14 may stand for π.
PERIOD_SLACK = 0.01


def checked_ranges(
    layout: Layout, priors: list[Prior], bounds: Any, periodic: Any
) -> tuple[Floats, Bools]:
    """(low, high) for each column, and which of them are periods."""
    names = layout.columns
    supports, given = np.tile([-math.inf, math.inf], (2, len(names), 1))
    for prior in priors:
        supports[prior.columns] = prior.support
    is_bounded, is_periodic, has_prior = np.zeros((3, len(names)), dtype=bool)
    has_prior[[column for prior in priors for column in prior.columns]] = True
    for name, places, pair in layout.entries("bounds", _by_name(bounds, layout)):
        given[places], is_bounded[places] = _intervals(f"the bounds of {name}", pair, places), True
    ranges = np.column_stack([np.maximum(given, supports)[:, 0], np.minimum(given, supports)[:, 1]])
    for column in np.flatnonzero(ranges[:, 0] >= ranges[:, 1]):
        pair = tuple(given[column].tolist())
        raise InputError(f"the bounds of {names[column]}, {pair}, lie outside its prior's range")
    for name, places, pair in layout.entries("periodic", periodic):
        ranges[places], is_periodic[places] = (
            _intervals(f"the period of {name}", pair, places),
            True,
        )
        if np.isinf(ranges[places]).any():
            raise InputError(f"the period of {name} needs two finite ends, not {pair}")
    for column in np.flatnonzero(is_periodic & is_bounded & np.any(given != ranges, axis=1)):
        raise InputError(f"{names[column]} has bounds and a different period: give one of them")
    for column in np.flatnonzero(is_periodic & has_prior):
        _check_prior_on_period(names[column], supports[column], *ranges[column])
    return ranges, is_periodic


def _by_name(bounds: Any, layout: Layout) -> Any:
    """emcee's and SciPy's list of pairs has one for each parameter, or for each element."""
    if not isinstance(bounds, list | tuple | np.ndarray):
        return bounds
    for names in (list(layout.shapes), layout.columns):
        if len(bounds) == len(names):
            pairs = zip(names, bounds, strict=True)
            return {name: pair for name, pair in pairs if pair is not None}
    raise InputError(
        f"bounds has {len(bounds)} pairs, but needs one for each of {len(layout.shapes)} "
        "parameters, or to be a dict by name"
    )


def _intervals(what: str, pair: Any, places: Ints) -> Floats:
    """Each end is a number, None, or an array that fits the parameter's shape."""
    try:
        low, high = pair
        ends = [-math.inf if low is None else low, math.inf if high is None else high]
        if not places.shape:
            ends = [np.asarray(end, dtype=float).item() for end in ends]
        found = np.stack([np.broadcast_to(np.asarray(e, float), places.shape) for e in ends], -1)
    except (TypeError, ValueError):
        shape = f" of numbers, or of arrays of shape {places.shape}" * bool(places.shape)
        raise InputError(f"{what} must be a pair (low, high){shape}, not {pair!r:.80}") from None
    if not np.all(found[..., 0] < found[..., 1]):
        raise InputError(f"{what} must have low below high, not {pair!r:.80}")
    return found


def _check_prior_on_period(name: str, support: Any, low: float, high: float) -> None:
    """A prior is cut at the ends of a period. Refuse one that was plainly meant to wrap round."""
    first, last = support
    slack = PERIOD_SLACK * (high - low)
    sticks_out = first < low - slack or last > high + slack
    leaves_gap = first > low + slack or last < high - slack
    if first >= high or last <= low or (sticks_out and leaves_gap and math.isfinite(last - first)):
        raise InputError(
            f"the prior of {name} covers ({first:g}, {last:g}), which runs past its period "
            f"({low:g}, {high:g}), and priors do not wrap: shift the period so that it holds "
            "the prior"
        )
