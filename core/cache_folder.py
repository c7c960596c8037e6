"""Where the compiled code is kept between runs."""

import atexit
import hashlib
import os
import shutil
import tempfile
import warnings
from functools import cache
from importlib.metadata import version
from pathlib import Path

import platformdirs

VARIABLE = "MCMC_TUNER_CACHE"
# All that ends up in the machine code, constants included. numba watches a function's own file.
SOURCES = ("compiling.py", "shapes.py", "kernels/*.py", "targets/builtin/*.py")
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
