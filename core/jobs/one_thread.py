"""Our own linear algebra runs on one thread, since the number of threads changes its last bits."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

# The limit belongs to the whole process.
_limiting = threading.RLock()


@cache
def _controller() -> Any:
    return ThreadpoolController()


@contextmanager
def one_thread() -> Iterator[None]:
    """Tuning also meets overflows far from the draws, and deals with them itself."""
    with _limiting, _controller().limit(limits=1, user_api="blas"), np.errstate(all="ignore"):
        yield
