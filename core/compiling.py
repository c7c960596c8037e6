"""How this package compiles with numba."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import numba

from core.cache_folder import cache_folder
from core.errors import InputError

Function = TypeVar("Function", bound=Callable[..., Any])

# Sums may be reordered so that they vectorise. Full fastmath would also drop tests for NaN.
OPTIONS: dict[str, Any] = {"fastmath": {"reassoc", "contract", "nsz"}, "error_model": "numpy"}

_STEP = {"_nrt": False, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}

_configuring = threading.RLock()


def check_jit() -> None:
    """The kernels call through function pointers, which numba cannot run as plain Python."""
    if numba.config.DISABLE_JIT:
        raise InputError(
            "NUMBA_DISABLE_JIT is set, but sampling needs numba's compiler: unset it. "
            "To debug a compiled density as Python, take its njit decorator off"
        )


@contextmanager
def own_cache() -> Iterator[None]:
    """Cache what is decorated inside in our folder, and leave the user's functions in theirs."""
    with _configuring:
        theirs, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(cache_folder())
        try:
            yield
        finally:
            numba.config.CACHE_DIR = theirs


def compiled(function: Function) -> Function:
    """Compile a function that Python calls. It releases the GIL and is cached on disk."""
    with own_cache():
        return numba.njit(cache=True, nogil=True, **OPTIONS)(function)


def compiled_loop(function: Function) -> Function:
    """Like `compiled`, for code that allocates nothing and so need not count references."""
    with own_cache():
        return numba.njit(cache=True, nogil=True, _nrt=False, **OPTIONS)(function)


def inlined(function: Function) -> Function:
    """Compile a small step of a `compiled_loop`, which Python never calls."""
    return numba.njit(forceinline=True, **_STEP, **OPTIONS)(function)


def outlined(function: Function) -> Function:
    """Like `inlined`, for a step so large that copies of it would slow the compiler."""
    return numba.njit(**_STEP, **OPTIONS)(function)
