"""How this package compiles with numba, and where the compiled code is kept."""

import atexit
import hashlib
import os
import shutil
import tempfile
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypeVar

import numba
import platformdirs

from core.errors import InputError

VARIABLE = "MCMC_TUNER_CACHE"
# All that ends up in the machine code, constants included. numba watches a function's own file.
SOURCES = (
    "compiling.py",
    "shapes.py",
    "rng.py",
    "vectors.py",
    "proposal/*.py",
    "kernels/**/*.py",
    "targets/builtin/*.py",
)
LIBRARIES = ("llvmlite", "numba", "numpy", "scipy")


@cache
def cache_folder() -> Path:
    """Always writable, or numba would turn to a folder of its own that may hold stale code."""
    home = Path(os.environ.get(VARIABLE) or platformdirs.user_cache_path("mcmc-tuner"))
    folder = home.absolute() / fingerprint(Path(__file__).parent)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        warnings.warn(
            f"cannot keep compiled code in {home} ({error.strerror}), so each start compiles it "
            f"again: set {VARIABLE} to a folder that you can write",
            stacklevel=1,
        )
        return _temporary_home() / folder.name
    return folder


def fingerprint(package: Path) -> str:
    digest = hashlib.sha256(" ".join(map(version, LIBRARIES)).encode())
    for pattern in SOURCES:
        for source in sorted(package.glob(pattern)):
            digest.update(source.read_bytes())
    return digest.hexdigest()[:16]


def _temporary_home() -> Path:
    """A new one, since numba unpickles what it finds and others can write to a known name."""
    home = tempfile.mkdtemp(prefix="mcmc-tuner-")
    atexit.register(shutil.rmtree, home, ignore_errors=True)
    os.environ[VARIABLE] = home  # so that workers share it
    return Path(home)


Function = TypeVar("Function", bound=Callable[..., Any])

# No fastmath. A function has a copy in each caller, and which one runs depends on what was compiled
# or loaded first. If copies could round apart, the first run ever would have other draws.
OPTIONS: dict[str, Any] = {"error_model": "numpy"}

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
