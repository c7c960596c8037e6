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


def _intervals(what: str, given: Any, places: Ints) -> Floats:
    """From (low, high), whose ends may be arrays, or from a pair for each element."""
    readings = [_ends(given, places.shape)]
    if (
        places.ndim == 1
        and isinstance(given, list | tuple | np.ndarray)
        and len(given) == len(places)
    ):
        pairs = [_ends(pair, ()) for pair in given]
        readings.append(None if any(pair is None for pair in pairs) else np.array(pairs))
    if not (found := [each for each in readings if each is not None]):
        more = f" of numbers or of arrays of shape {places.shape}" * bool(places.shape)
        raise InputError(f"{what} must be a pair (low, high){more}, not {given!r:.80}")
    if not (found := [each for each in found if np.all(each[..., 0] < each[..., 1])]):
        raise InputError(f"{what} must have low below high, not {given!r:.80}")
    if not np.array_equal(found[0], found[-1]):
        raise InputError(
            f"{what}, {given!r:.80}, may be the lows and the highs, or a pair for each element: "
            "give each element by its name"
        )
    return found[0]


def _ends(pair: Any, shape: tuple[int, ...]) -> Floats | None:
    try:
        low, high = pair
        ends = [-math.inf if low is None else low, math.inf if high is None else high]
        arrays = [np.asarray(end, dtype=float) for end in ends]
        fitted = [np.broadcast_to(each, shape) if shape else each.item() for each in arrays]
    except (TypeError, ValueError):
        return None
    return None if np.isnan(fitted).any() and shape else np.stack(fitted, axis=-1)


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
