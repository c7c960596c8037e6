"""Compiled densities as C functions, which the loop calls with no Python in between."""

import math
import threading
from functools import cache
from typing import Any
from weakref import WeakKeyDictionary

import numba
from numba.core.errors import NumbaError
from numba.extending import is_jitted

from core.arrays import Floats
from core.compiling import OPTIONS, compiled_loop, own_cache
from core.kernels.callbacks import SIGNATURE, call
from core.targets.target import Target

_wrapped: WeakKeyDictionary[Target, Any] = WeakKeyDictionary()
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

    def with_arguments(point: Floats, constants: Floats) -> float:
        full = template.copy()
        for i in range(len(slots)):
            full[slots[i]] = point[i]
        try:
            return float(function(full, *args))
        except Exception:
            return math.inf

    try:
        return numba.cfunc(SIGNATURE)(with_arguments)
    except (NumbaError, NotImplementedError):  # derived numbers, or arguments numba cannot freeze
        return None


@compiled_loop
def evaluate_natively(address: int, values: Floats, constants: Floats, levels: Floats) -> None:
    for row in range(len(values)):
        levels[row] = call(address, values[row], constants)
