"""Tells apart densities that share a name, without calling them."""

import hashlib
from contextlib import suppress
from functools import partial
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from core.targets.target import Target

# Deep enough for a wrapper around a model around its data, and it ends any cycle.
DEPTH = 6
# Only the first this many items of a list or dict are hashed.
MAX_ITEMS = 1000

# Computed once, so that a target which counts its calls or fills a cache keeps its fingerprint.
_known: WeakKeyDictionary[Target, str] = WeakKeyDictionary()


def fingerprint(target: Target) -> str:
    """A digest of the density's code, and of the data that it can be seen to use."""
    if target.program:
        return _digest(target.program.contents(), DEPTH)
    if target not in _known:
        priors = {
            name: (prior.dist.name, prior.args, prior.kwds) if hasattr(prior, "kwds") else prior
            for name, prior in sorted(target.priors.items(), key=lambda pair: str(pair[0]))
        }
        fixed = np.delete(target.parameters.template, target.parameters.slots)
        parts = target.function, target.args, target.kwargs, priors, fixed
        _known[target] = _digest(parts, DEPTH)
    return _known[target]


def _digest(thing: Any, depth: int) -> str:
    if isinstance(thing, np.ndarray) and not thing.dtype.hasobject:
        content = np.asarray(thing).tobytes()
    elif isinstance(thing, int | float | complex | str | bytes | np.generic):
        content = ascii(thing).encode()
    else:
        parts = _parts(thing)[:MAX_ITEMS] if depth else []
        content = " ".join(_digest(part, depth - 1) for part in parts).encode()
    return hashlib.sha256(content).hexdigest()[:16]


def _parts(thing: Any) -> list[Any]:
    if isinstance(thing, tuple | list):
        return list(thing)
    if isinstance(thing, dict):
        return list(thing.items())
    if isinstance(thing, CodeType):
        return [thing.co_code, *thing.co_names, *thing.co_consts]
    if isinstance(thing, partial):
        return [thing.func, thing.args, thing.keywords]
    if isinstance(thing, MethodType):
        return [thing.__func__, thing.__self__]
    if isinstance(thing, FunctionType):
        return [
            thing.__code__,
            thing.__defaults__,
            thing.__kwdefaults__,
            *_referenced_values(thing),
        ]
    if isinstance(thing, type | ModuleType):
        return [thing.__name__]
    with suppress(Exception):  # another library's object may raise any error
        if hasattr(thing, "py_func"):  # under numba.njit
            return [thing.py_func]
        if hasattr(thing, "__array__"):
            return [np.asarray(thing)]
        return [type(thing).__name__, *vars(thing).values()]
    return []


def _referenced_values(function: FunctionType) -> list[Any]:
    """The values of the globals that it names, and of its free variables."""
    found = [function.__globals__.get(name) for name in function.__code__.co_names]
    for cell in function.__closure__ or ():
        with suppress(ValueError):  # a cell that is still empty
            found.append(cell.cell_contents)
    return found
