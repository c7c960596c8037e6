"""Collects the warnings of a user's code in one thread, so that each kind is told once.

`warnings.catch_warnings` would swallow those of every thread.
"""

import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

_collections: dict[int, dict[str, str]] = {}
_changing = threading.Lock()
_displaced: list[Any] = [None]


def _route(message: Any, category: type, filename: str, line: int, *rest: Any) -> None:
    collection = _collections.get(threading.get_ident())
    if collection is None:
        _displaced[0](message, category, filename, line, *rest)
    else:
        collection.setdefault(f"{category.__name__} at {Path(filename).name}:{line}", str(message))


@contextmanager
def collected_warnings() -> Iterator[dict[str, str]]:
    """Yields the first message of each kind, by where it arose. NumPy's own are switched off."""
    with _changing:
        outer = _collections.get(thread := threading.get_ident())  # a density may sample too
        collection = _collections[thread] = {}
        if warnings.showwarning is not _route:
            _displaced[0], warnings.showwarning = warnings.showwarning, _route  # type: ignore[assignment]
    try:
        with np.errstate(all="ignore"):
            yield collection
    finally:
        with _changing:
            del _collections[thread]
            if outer is not None:
                _collections[thread] = outer
            if not _collections and warnings.showwarning is _route:
                warnings.showwarning = _displaced[0]
