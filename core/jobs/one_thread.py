"""Our own linear algebra runs on one thread, since the number of threads changes its last bits."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

# The limit belongs to the whole process: the first job in sets it, and the last one out lifts it.
_counting = threading.Lock()
_inside = 0
_before: list[int] = []


@cache
def _blas() -> Any:
    return ThreadpoolController().select(user_api="blas")


def _set_threads(counts: list[int]) -> None:
    for library, count in zip(_blas().lib_controllers, counts, strict=True):
        library.set_num_threads(count)
    # From 3.8, threadpoolctl ignores other threads until the last to set a limit ends a `with`.
    with _blas().limit(limits=None):
        pass


@contextmanager
def one_thread() -> Iterator[None]:
    """Tuning also meets overflows far from the draws, and deals with them itself."""
    global _inside
    with _counting:
        if not _inside:
            _before[:] = [library.num_threads for library in _blas().lib_controllers]
            _set_threads([1] * len(_before))
        _inside += 1
    try:
        with np.errstate(all="ignore"):
            yield
    finally:
        with _counting:
            _inside -= 1
            if not _inside:
                _set_threads(_before)
