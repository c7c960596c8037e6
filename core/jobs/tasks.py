"""One task on a target, and all that came of it."""

import contextlib
import pickle
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any
from weakref import WeakSet

from core.errors import DensityError, InputError
from core.jobs.parcel import Load, unpacked
from core.kernels.density import Density
from core.targets.guard import Guard
from core.targets.quiet import collected_warnings


@dataclass
class Outcome:
    result: Any
    warnings: dict[str, str]
    arithmetic_error: str | None
    seconds: float


def perform(
    load: Load,
    derived: list[str],
    function: Callable[..., Any],
    task: tuple[Any, ...],
    guards: WeakSet[Guard] | None = None,
) -> Outcome:
    """`function(density, *task)`. Its guard joins `guards`, by which it can be abandoned."""
    density = Density(load.target, derived, load.proposal)
    if guards is not None:
        guards.add(density.guard)
    home = contextlib.nullcontext() if density.is_native else load.target.at_home()
    with home, collected_warnings() as warnings:
        began = time.perf_counter()
        result = function(density, *task)
        seconds = time.perf_counter() - began
    return Outcome(result, warnings, density.guard.arithmetic_error, seconds)


def perform_afar(token: str, parcel: Any, order: bytes) -> bytes:
    """As bytes both ways, since joblib and Dask would make arrays read-only.

    The user's error is returned, so that a worker does not log it as well.
    """
    try:
        return pickle.dumps(perform(unpacked(token, parcel), *pickle.loads(order)))
    except (DensityError, InputError) as error:
        return pickle.dumps(error)
