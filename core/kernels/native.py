"""Compiled densities as C functions, which the loop calls with no Python in between."""

import math
import re
import threading
from functools import cache
from typing import Any
from weakref import WeakKeyDictionary

import joblib
import numba
from numba.core.errors import NumbaError
from numba.extending import is_jitted

from core.arrays import Floats
from core.compiling import OPTIONS, check_jit, compiled_loop, own_cache
from core.kernels.moves.move import GRADIENT_SIGNATURE, SIGNATURE, call, call_void
from core.targets.autodiff import forget_compiled
from core.targets.target import Target

# The external functions that plain `njit` code calls, all of which are re-entrant: LLVM's and
# numba's run-time support (with BLAS, LAPACK and a generator for each thread), the C library's
# mathematics, and Python's API, by which numba prints and raises. Left out are numba's thread
# pool (`parallel=True`) and calls of Python objects (`objmode`).
_REENTRANT = re.compile(
    r"llvm\..+|__svml_.+|__\w+[dst][cfi][23]|NRT_.+|numba_(?!parallel_for).+|_?Py(?!Object_Call).+"
    r"|mem(cpy|move|set|cmp)|bcmp|printf"
    r"|_?(a?(sin|cos|tan)h?|atan2|sincos|exp(2|10|m1)?|log(2|10|1p|b)?|pow|sqrt|cbrt|hypot|erfc?"
    r"|[lt]gamma|ceil|floor|trunc|l{0,2}(round|rint)|nearbyint|fabs|fmod|fmin|fmax|fma|remainder"
    r"|copysign|ldexp|frexp|modf|nextafter)f?"
)

_wrapped: WeakKeyDictionary[Target, Any] = WeakKeyDictionary()
_is_reentrant: WeakKeyDictionary[Any, bool] = WeakKeyDictionary()  # by cfunc
_frozen_args: WeakKeyDictionary[Target, str] = WeakKeyDictionary()
_wrapping = threading.Lock()


def native_function(target: Target) -> Any:
    """A numba `cfunc` for the target, or None if it needs Python."""
    check_jit()
    if target.family:
        return _builtin(target.function, SIGNATURE)
    if not is_jitted(target.function) or target.needs_python:
        return None
    with _wrapping:
        if target not in _wrapped:
            _wrapped[target] = _wrap(target)
        return _wrapped[target]


def gradient_address(target: Target) -> int:
    """Of a built-in's. Any other target with a gradient is called through Python."""
    assert target.family
    return _builtin(target.family.gradient, GRADIENT_SIGNATURE).address


def is_thread_safe(target: Target) -> bool:
    """Whether the target is compiled, and known to be safe to call from several threads at once.

    Call `refresh` first, or the code that is compiled here may be thrown away.
    """
    if target.family:
        return True
    if (function := native_function(target)) is None:
        return False
    if function not in _is_reentrant:
        _is_reentrant[function] = _calls_only_reentrant_code(function.inspect_llvm())
    return _is_reentrant[function]


def _calls_only_reentrant_code(llvm_ir: str) -> bool:
    """Judge a cfunc by its LLVM module, into which numba links all callees, cached ones too."""
    bodies = dict(re.findall(r'^define [^@]*@"?([^"(]+)(.*?)^}', llvm_ir, re.MULTILINE | re.DOTALL))
    for name, body in bodies.items():
        if name.startswith("cfunc."):  # numba's entry point, which only reports exceptions
            continue
        for instruction in re.findall(r"^ +(?:\S+ = )?(?:\w*tail )?call .*", body, re.MULTILINE):
            callee = re.search(r'@"?([^"(\s]+)"?\(', instruction)
            # A call with no name goes through a pointer, as those of ctypes and cffi do.
            if callee is None or not (callee[1] in bodies or _REENTRANT.fullmatch(callee[1])):
                return False
    return True


def refresh(target: Target) -> None:
    """Before a run. Compiled code holds a copy of `args`, which the user may have changed."""
    check_jit()
    forget_compiled(target)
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
def _builtin(function: Any, signature: Any) -> Any:
    """It is called by its address and has only one copy, so its sums may be reordered."""
    options = OPTIONS | {"fastmath": {"reassoc", "contract", "nsz"}, "_nrt": False}
    with own_cache():
        return numba.cfunc(signature, cache=True, **options)(function)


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
def evaluate_natively(
    address: int, values: Floats, constants: Floats, log_densities: Floats
) -> None:
    for row in range(len(values)):
        log_densities[row] = call(address, values[row], constants)


@compiled_loop
def differentiate_natively(address: int, values: Floats, constants: Floats, out: Floats) -> None:
    for row in range(len(values)):
        call_void(address, values[row], constants, out[row])
