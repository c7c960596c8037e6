"""The user's `start`, in any of its forms, as rows of free parameters."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from core.arrays import Floats
from core.errors import InputError, one_of
from core.targets.parameters import Parameters


@dataclass(frozen=True)
class Start:
    points: Floats  # (point, free parameter)
    # An earlier run's `best` and `flat` carry derived numbers, whose names only a call reveals.
    spare_names: list[str] = field(default_factory=list)
    spare_columns: int = 0

    def check_spares(self, free: list[str], derived: list[str]) -> None:
        for name in self.spare_names:
            one_of("parameter in start:", name, free + derived)
        if self.spare_columns not in (0, len(derived)):
            raise _wrong_length(len(free) + self.spare_columns, free)


def checked_start(given: Any, parameters: Parameters) -> Start:
    free = parameters.free
    if isinstance(given, Mapping):
        if missing := [name for name in free if name not in given]:
            raise InputError(f"start gives no value for {', '.join(missing[:5])}")
        spare = [name for name in given if name not in parameters.names]
        start = Start(_numbers([[_scalar(name, given[name]) for name in free]]), spare)
    else:
        start = _from_rows(_numbers(given), parameters)
    points = start.points
    inside = (points >= parameters.lower) & (points <= parameters.upper)
    for row, column in np.argwhere(~(inside & np.isfinite(points))):
        low, high = parameters.lower[column], parameters.upper[column]
        if parameters.periodic[column] and np.isfinite(points[row, column]):
            points[row, column] = low + (points[row, column] - low) % (high - low)
            continue
        raise InputError(
            f"start puts {free[column]} = {points[row, column]:g} outside its bounds "
            f"({low:g}, {high:g})"
        )
    return start


def _scalar(name: str, value: Any) -> Any:
    values = np.array(value, dtype=object)
    if values.size != 1:
        raise InputError(
            f"start gives {values.size} values for {name}, but a parameter is one number. "
            f"For an array parameter, name each element, as in '{name}[0]', '{name}[1]'. "
            "For several starts, give an (n, d) array with a row for each"
        )
    return values.item()


def _numbers(given: Any) -> Floats:
    try:
        numbers = np.array(given, dtype=float)
    except (TypeError, ValueError):
        raise InputError(f"start must hold numbers, not {given!r:.80}") from None
    if numbers.ndim > 2 or numbers.size == 0:
        raise InputError(f"start must be one point or (n, d) points, not of shape {numbers.shape}")
    return numbers


def _from_rows(numbers: Floats, parameters: Parameters) -> Start:
    rows, dim = np.atleast_2d(numbers), len(parameters.slots)
    width = rows.shape[1]
    if width == len(parameters.names):
        constants = np.delete(rows - parameters.template, parameters.slots, axis=1)
        if numbers.ndim < 2 or not constants.any():
            return Start(rows[:, parameters.slots])
    if width == dim or (width > dim and numbers.ndim == 2):
        return Start(rows[:, :dim], spare_columns=width - dim)
    raise _wrong_length(width, parameters.free)


def _wrong_length(length: int, free: list[str]) -> InputError:
    listed = ", ".join(free[:10]) + (", ..." if len(free) > 10 else "")
    return InputError(f"start has {length} values a point, but needs {len(free)}: {listed}")
