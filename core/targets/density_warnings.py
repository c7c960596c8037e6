"""Collects the warnings that a density gives, apart for each thread."""

import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

_warnings_by_thread: dict[int, dict[str, str]] = {}
_warnings_lock = threading.Lock()
_original_showwarning: list[Any] = [None]


def _route_warning(message: Any, category: type, filename: str, line: int, *rest: Any) -> None:
    collection = _warnings_by_thread.get(threading.get_ident())
    if collection is None:
        _original_showwarning[0](message, category, filename, line, *rest)
    else:
        collection.setdefault(f"{category.__name__} at {Path(filename).name}:{line}", str(message))


@contextmanager
def collected_warnings() -> Iterator[dict[str, str]]:
    """Yields the first message of each kind, by where it arose. NumPy's own are switched off."""
    with _warnings_lock:
        outer = _warnings_by_thread.get(thread := threading.get_ident())  # a density may sample too
        collection = _warnings_by_thread[thread] = {}
        if warnings.showwarning is not _route_warning:
            _original_showwarning[0], warnings.showwarning = warnings.showwarning, _route_warning  # type: ignore[assignment]
    try:
        with np.errstate(all="ignore"):
            yield collection
    finally:
        with _warnings_lock:
            del _warnings_by_thread[thread]
            if outer is not None:
                _warnings_by_thread[thread] = outer
            if not _warnings_by_thread and warnings.showwarning is _route_warning:
                warnings.showwarning = _original_showwarning[0]
