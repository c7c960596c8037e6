"""One task on a target, here or in another process, which unpickles the target once."""

import contextlib
import inspect
import io
import marshal
import os
import pickle
import sys
import threading
import time
from collections import ChainMap
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any, ClassVar, NamedTuple
from weakref import WeakSet

import cloudpickle
from numba.extending import is_jitted

from core.arrays import Floats
from core.errors import DensityError, InputError
from core.kernels.density import Density
from core.kernels.native import is_thread_safe
from core.parallel.density_check import DensityCheck
from core.targets.density_warnings import collected_warnings
from core.targets.guard import Guard
from core.targets.model_file import is_installed, users_path
from core.targets.target import Target

KEPT_TARGETS = 4

_unpickled = threading.local()
_packing = threading.Lock()


class Load(NamedTuple):
    target: Target
    proposal: Any  # the user's own, if any


class _Pickler(cloudpickle.Pickler):
    """Keeps the file names in code, which cloudpickle drops and the user's tracebacks need."""

    dispatch_table: ClassVar = ChainMap(
        {CodeType: lambda code: (marshal.loads, (marshal.dumps(code),))},
        cloudpickle.Pickler.dispatch_table,
    )


def pickle_target(load: Load, environment: dict[str, str] | None) -> bytes:
    """With the folder, the import path and the variables, which may be newer than the workers."""
    try:
        try:
            contents = _pickled(load, _users_modules(load))
        except Exception:  # such as a module that holds a lock or a C library
            contents = _pickled(load, set())
    except Exception as error:
        raise InputError(
            f"the density cannot be sent to workers ({error}): put it in a model file, "
            "which each worker loads for itself, or use workers=1"
        ) from None
    return pickle.dumps((users_path("."), sys.path, environment, contents))


def unpickled_target(token: str, pickled: Any) -> Load:
    """In a worker, whose threads each have a copy of their own."""
    loads = vars(_unpickled)
    if token not in loads:
        folder, import_path, environment, contents = pickle.loads(
            pickled if isinstance(pickled, bytes) else pickled.read_bytes()
        )
        sys.path.extend(entry for entry in import_path if entry not in sys.path)
        if environment is not None:
            os.environ.clear()
            os.environ.update(environment)
        try:
            _enter(folder)
            loads[token] = folder, pickle.loads(contents)
        except (ImportError, AttributeError) as error:
            raise DensityError(
                f"a worker cannot load the density ({error}): install what it imports there"
            ) from None
        for old in list(loads)[:-KEPT_TARGETS]:
            del loads[old]
    folder, load = loads[token]
    if not load.target.model_file:
        _enter(folder)
    return load


def _enter(folder: Path) -> None:
    with contextlib.suppress(OSError):  # another machine may lack it
        os.chdir(folder)


def _pickled(load: Load, by_value: set[ModuleType]) -> bytes:
    with _packing, contextlib.ExitStack() as registered:
        for module in by_value:
            if module.__name__ not in cloudpickle.list_registry_pickle_by_value():
                cloudpickle.register_pickle_by_value(module)
                registered.callback(cloudpickle.unregister_pickle_by_value, module)
        _Pickler(file := io.BytesIO()).dump(load)
        return file.getvalue()


def _users_modules(load: Load) -> set[ModuleType]:
    """Sent whole, since a worker's import might fail, or miss an edit or a global set later."""
    functions = [load.target.function, load.target.gradient]
    functions += vars(load.proposal).values() if load.proposal else []
    modules = (inspect.getmodule(getattr(function, "func", function)) for function in functions)
    return {
        module
        for module in modules
        if module and (file := getattr(module, "__file__", None)) and not is_installed(file)
    }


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
    home = contextlib.nullcontext() if density.is_native else load.target.in_model_folder()
    with _turn(load.target), home, collected_warnings() as warnings:
        began = time.perf_counter()
        result = function(density, *task)
        seconds = time.perf_counter() - began
    return Outcome(result, warnings, density.guard.arithmetic_error, seconds)


def _turn(target: Target) -> contextlib.AbstractContextManager[Any]:
    is_unsafe = is_jitted(target.function) and not target.family and not is_thread_safe(target)
    return _unsafe_code if is_unsafe else contextlib.nullcontext()


def perform_remotely(token: str, pickled: Any, order: bytes) -> bytes:
    """As bytes both ways, since joblib and Dask would make arrays read-only.

    Before its first task with a reference, the worker shows that it computes that density. How it
    differs is returned, and so is the user's error, so that a worker does not log it as well.
    """
    reference, share, *task = pickle.loads(order)
    try:
        load, passed = unpickled_target(token, pickled), vars(_passed)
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
