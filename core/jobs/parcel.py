"""A target packed for other processes, each of which unpacks it once."""

import contextlib
import inspect
import io
import marshal
import os
import pickle
import sys
import threading
from collections import ChainMap
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any, ClassVar, NamedTuple

import cloudpickle

from core.errors import DensityError, InputError
from core.targets.model_file import is_installed, users_path
from core.targets.target import Target

KEPT_TARGETS = 4

_unpacked = threading.local()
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


def packed(load: Load, environment: dict[str, str] | None) -> bytes:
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


def unpacked(token: str, parcel: Any) -> Load:
    """In a worker, whose threads each have a copy of their own."""
    loads = vars(_unpacked)
    if token not in loads:
        folder, import_path, environment, contents = pickle.loads(
            parcel if isinstance(parcel, bytes) else parcel.read_bytes()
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
    functions = [load.target.function, *(vars(load.proposal).values() if load.proposal else ())]
    modules = (inspect.getmodule(getattr(function, "func", function)) for function in functions)
    return {
        module
        for module in modules
        if module and (file := getattr(module, "__file__", None)) and not is_installed(file)
    }
