"""What a figure compares the draws with: true values, or other draws."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from core.arrays import Floats
from core.diagnostics.weighted import resampled
from core.errors import InputError, one_of

EXPECTED = "reference must be true values (a dict or a sequence), an (n, d) array of draws or a run"


@dataclass(frozen=True)
class Reference:
    """Both are by name, and may leave parameters out."""

    values: dict[str, float] = field(default_factory=dict)
    draws: dict[str, Floats] = field(default_factory=dict)

    def refuse(self, kind: str) -> None:
        if self.values or self.draws:
            raise InputError(f"the {kind} plot takes no reference: use 'corner' or 'trace'")


def checked_reference(given: Any, names: Sequence[str]) -> Reference:
    """A sequence or an array covers the first parameters, so derived ones may be left out."""
    if given is None:
        return Reference()
    if isinstance(given, Mapping):
        known = {name: value for name, value in given.items() if value is not None}
        theirs = [one_of("parameter", name, names) for name in known]
        array = _numbers(list(known.values())).T
    elif hasattr(given, "names") and hasattr(given, "flat"):
        theirs, array = list(given.names), _numbers(given.flat)
        if getattr(given, "weights", None) is not None:
            array = resampled(array[None], given.weights)
        if not set(theirs) & set(names):
            raise InputError("the reference has no parameter of the same name as these draws")
    else:
        array = np.atleast_1d(_numbers(given))
        theirs = list(names[: array.shape[-1]])
        if array.shape[-1] > len(names):
            raise InputError(
                f"reference has {array.shape[-1]} values a point, and there are only "
                f"{len(names)} parameters: draws must have the shape (n, d)"
            )
    if array.ndim == 1:
        values = zip(theirs, array.tolist(), strict=True)
        return Reference(values={name: value for name, value in values if np.isfinite(value)})
    if array.size == 0:
        raise InputError("the reference holds no draws")
    return Reference(draws=dict(zip(theirs, array.reshape(-1, len(theirs)).T, strict=True)))


def _numbers(given: Any) -> Floats:
    try:
        return np.asarray(given, dtype=float)
    except (TypeError, ValueError):
        raise InputError(f"{EXPECTED}, not {given!r:.60}") from None
