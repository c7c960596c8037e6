"""The kinds of field that the schema is written in, and the check of a value against them."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from core.errors import whole_number

MAX_COUNT = 2**62


@dataclass(frozen=True)
class Array:
    """Axes of one name have one length throughout a record. An axis called `_` has any."""

    axes: str
    kind: str = "f"


@dataclass(frozen=True)
class Count:
    least: int = 0


@dataclass(frozen=True)
class OrNone:
    schema: Any


@dataclass(frozen=True)
class ByName:
    """A dict with any keys."""

    schema: Any


def each(keys: str, schema: Any) -> dict[str, Any]:
    return dict.fromkeys(keys.split(), schema)


def check_fields(value: Any, schema: Any, name: str, lengths: dict[str, int]) -> None:
    match schema, value:
        case OrNone(), None:
            pass
        case OrNone(), _:
            check_fields(value, schema.schema, name, lengths)
        case Count(), _:
            whole_number(name, value, schema.least, MAX_COUNT)
        case Array(), np.ndarray() if _has_axes(value, schema, lengths):
            pass
        case ByName(), dict():
            check_fields(value, dict.fromkeys(value, schema.schema), name, lengths)
        case dict(), dict() if schema.keys() <= value.keys():
            for key, inner in schema.items():
                check_fields(value[key], inner, f"{name}.{key}", lengths)
        case [inner], list():
            for item in value:
                check_fields(item, inner, name, lengths)
        case type(), _ if isinstance(value, int | float if schema is float else schema):
            pass
        case _:
            raise ValueError(f"{name} is not as the format says")


def _has_axes(array: np.ndarray, schema: Array, lengths: dict[str, int]) -> bool:
    axes = schema.axes.split()
    return (array.dtype.kind, array.ndim) == (schema.kind, len(axes)) and all(
        axis == "_" or lengths.setdefault(axis, length) == length
        for axis, length in zip(axes, array.shape, strict=True)
    )
