"""Compiled densities as C functions, which the loop calls with no Python in between."""

import math
import threading
from functools import cache
from typing import Any
from weakref import WeakKeyDictionary

import joblib
import numba
from numba.core.errors import NumbaError
from numba.extending import is_jitted

from core.arrays import Floats
from core.compiling import OPTIONS, compiled_loop, own_cache
from core.kernels.callbacks import SIGNATURE, call
from core.targets.target import Target

_wrapped: WeakKeyDictionary[Target, Any] = WeakKeyDictionary()
_frozen_args: WeakKeyDictionary[Target, str] = WeakKeyDictionary()
_wrapping = threading.Lock()


def native_function(target: Target) -> Any:
    """A numba `cfunc` for the target, or None if it needs Python."""
    if target.family:
        return _builtin(target.function)
    if not is_jitted(target.function) or target.priors or target.named or target.kwargs:
        return None
    with _wrapping:
        if target not in _wrapped:
            _wrapped[target] = _wrap(target)
        return _wrapped[target]


def refresh(target: Target) -> None:
    """Before a run. Compiled code holds a copy of `args`, which the user may have changed."""
    if is_jitted(target.function) and not target.family:
        try:
            digest = joblib.hash(target.args)
        except Exception:  # what cannot be pickled cannot be frozen either
            return
        with _wrapping:
            if _frozen_args.get(target) != digest:
                _wrapped.pop(target, None)
                _frozen_args[target] = digest


def give_up_on(target: Target) -> None:
    """Call this target through Python from now on, since its compiled code raises errors."""
    _wrapped[target] = None


@cache
def _builtin(function: Any) -> Any:
    with own_cache():
        return numba.cfunc(SIGNATURE, cache=True, _nrt=False, **OPTIONS)(function)


def _wrap(target: Target) -> Any:
    function, args = target.function, target.args
    template, slots = target.parameters.template, target.parameters.slots

    @numba.njit
    def with_arguments(point: Floats) -> float:
        full = template.copy()
        for i in range(len(slots)):
            full[slots[i]] = point[i]
        return float(function(full, *args))

    # A function of its own, since numba cannot unpack arguments inside `try`.
    def guarded(point: Floats, constants: Floats) -> float:
        try:
            return with_arguments(point)
        except Exception:
            return math.inf

    try:
        return numba.cfunc(SIGNATURE)(guarded)
    except (NumbaError, NotImplementedError):  # derived numbers, or arguments numba cannot freeze
        return None


@compiled_loop
def evaluate_natively(address: int, values: Floats, constants: Floats, levels: Floats) -> None:
    for row in range(len(values)):
        levels[row] = call(address, values[row], constants)
