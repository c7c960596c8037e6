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
_limit: Any = None


@cache
def _controller() -> Any:
    return ThreadpoolController()


def _let_any_thread_set_limits() -> None:
    """From 3.8, threadpoolctl ignores other threads until the last to set a limit ends a `with`."""
    with _controller().limit(limits=None):
        pass


@contextmanager
def one_thread() -> Iterator[None]:
    """Tuning also meets overflows far from the draws, and deals with them itself."""
    global _inside, _limit
    with _counting:
        if not _inside:
            _limit = _controller().limit(limits=1, user_api="blas")
            _let_any_thread_set_limits()
        _inside += 1
    try:
        with np.errstate(all="ignore"):
            yield
    finally:
        with _counting:
            _inside -= 1
            if not _inside:
                _limit.restore_original_limits()
                _let_any_thread_set_limits()
