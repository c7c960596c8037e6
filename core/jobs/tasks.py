"""One task on a target, and all that came of it."""

import contextlib
import pickle
import sys
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any
from weakref import WeakSet

from numba.extending import is_jitted

from core.arrays import Floats
from core.errors import DensityError, InputError
from core.jobs.density_check import DensityCheck
from core.jobs.parcel import Load, unpacked
from core.kernels.density import Density
from core.kernels.native import is_thread_safe
from core.targets.guard import Guard
from core.targets.quiet import collected_warnings
from core.targets.target import Target

# Compiled code that calls C or has its own threads may share them with any other such code.
_unsafe_code = threading.RLock()
_passed = threading.local()  # in a worker: the tokens of the targets that it was checked on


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
    with _turn(load.target), home, collected_warnings() as warnings:
        began = time.perf_counter()
        result = function(density, *task)
        seconds = time.perf_counter() - began
    return Outcome(result, warnings, density.guard.arithmetic_error, seconds)


def _turn(target: Target) -> contextlib.AbstractContextManager[Any]:
    is_unsafe = is_jitted(target.function) and not target.family and not is_thread_safe(target)
    return _unsafe_code if is_unsafe else contextlib.nullcontext()


def perform_afar(token: str, parcel: Any, order: bytes) -> bytes:
    """As bytes both ways, since joblib and Dask would make arrays read-only.

    Before its first task with a reference, the worker shows that it computes that density. How it
    differs is returned, and so is the user's error, so that a worker does not log it as well.
    """
    reference, share, *task = pickle.loads(order)
    try:
        load, passed = unpacked(token, parcel), vars(_passed)
        if reference and token not in passed:

            def evaluate(points: Floats) -> Any:
                return perform(load, [], Density.evaluate, (points,)).result

            check = DensityCheck(evaluate, load.target.parameters, reference, share, True)
            if difference := check.difference():
                return pickle.dumps(difference)
            passed[token] = True
        return pickle.dumps(perform(load, *task))
    except (DensityError, InputError) as error:
        return pickle.dumps(error)
    finally:
        sys.stdout.flush()  # a worker may be killed at any time
