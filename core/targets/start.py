"""The user's start: one point or many, by name or as rows."""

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
    extra_names: list[str] = field(default_factory=list)
    spare_columns: int = 0

    def check_extra_names(self, free: list[str], derived: list[str]) -> None:
        for name in self.extra_names:
            one_of("parameter in start:", name, free + derived)
        if self.spare_columns not in (0, len(derived)):
            raise _wrong_length(len(free) + self.spare_columns, free)


def checked_start(given: Any, parameters: Parameters) -> Start:
    free, is_named = parameters.free, isinstance(given, Mapping)
    start = _from_names(given, parameters) if is_named else _from_rows(_numbers(given), parameters)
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
    if violation := parameters.violation(points):
        raise InputError(f"start puts {violation}")
    for group in parameters.simplexes:
        for column in group[np.any(points[:, group] == 0, axis=0)]:
            raise InputError(f"start puts {free[column]} = 0, but a simplex is positive")
        points[:, group] /= points[:, group].sum(axis=1, keepdims=True)
    return start


def _from_names(given: Mapping[Any, Any], parameters: Parameters) -> Start:
    layout = parameters.layout
    spare = [name for name in given if name not in layout.places]
    point, is_given = parameters.template.copy(), np.zeros(len(layout.columns), dtype=bool)
    known = {name: value for name, value in given.items() if name in layout.places}
    for name, places, value in layout.entries("start", known):
        values = np.array(value, dtype=object)
        if values.size != 1 and values.shape != places.shape:
            raise InputError(_wrong_shape(name, values, places.shape))
        point[places] = _numbers(values.ravel()).reshape(places.shape if values.size > 1 else ())
        is_given[places] = True
    if missing := [layout.columns[slot] for slot in parameters.slots if not is_given[slot]]:
        raise InputError(f"start gives no value for {', '.join(missing[:5])}")
    return Start(point[None, parameters.slots], spare)


def _wrong_shape(name: str, values: np.ndarray, shape: tuple[int, ...]) -> str:
    if shape:
        return f"start gives {name} the shape {values.shape}, but it has the shape {shape}"
    return (
        f"start gives {values.size} values for {name}, but it is one number. For an array "
        f"parameter, give shapes = {{'{name}': {values.size}}}. For several starts, give an "
        "(n, d) array with a row for each"
    )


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
