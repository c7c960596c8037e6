"""Names for the axes of a model's arrays, and labels along them: xarray's dims and coords."""

import datetime
from collections.abc import Iterable
from dataclasses import dataclass, field
from numbers import Integral, Real
from typing import Any

import numpy as np

from core.targets.elements import Shape

# In the form of the CF conventions, which xarray reads back as dates.
TIME_UNITS = "microseconds since 1970-01-01"


@dataclass(frozen=True)
class Axes:
    dims: dict[str, list[str | None]] = field(default_factory=dict)  # by array
    coords: dict[str, dict[str, Any]] = field(default_factory=dict)  # by dimension
    derived_shapes: dict[str, Shape] = field(default_factory=dict)  # if known before any call


def coordinate(labels: Iterable[Any]) -> dict[str, Any]:
    """As plain data: integers, floats, times as integers with their units, or else text."""
    labels = list(labels)

    def are_all(*kinds: type) -> bool:
        return all(isinstance(label, kinds) for label in labels)

    if are_all(datetime.date, np.datetime64):
        times = [np.datetime64(_in_utc(label), "us") for label in labels]
        return {"values": np.array(times).astype(np.int64).tolist(), "units": TIME_UNITS}
    kind: type = str
    if not (are_all(bool) or are_all(np.timedelta64)):
        kind = int if are_all(Integral) else float if are_all(Real) else str
    return {"values": [kind(label) for label in labels], "units": None}


def _in_utc(time: Any) -> Any:
    is_zoned = getattr(time, "tzinfo", None) is not None
    return time.astimezone(datetime.UTC).replace(tzinfo=None) if is_zoned else time
