"""Caches each part of a frame by version, and computes the slow parts in background threads."""

import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

# A new part is awaited this long, so that a quick one never shows as a blank plot.
WAIT_SECONDS = 0.004
# About one for each part, so that none waits behind a slower one.
THREADS = 10


@dataclass
class CacheEntry:
    key: Any = None
    version: Any = None
    value: Any = None
    count: int = 0
    finished_at: float = 0.0
    pending: tuple[Any, Any, Future[Any]] | None = None


class FrameCache:
    def __init__(self) -> None:
        self.is_stale = False  # some part that was asked for is not up to date
        self.error_text = ""
        self._entries: dict[Any, CacheEntry] = {}
        self._pool = ThreadPoolExecutor(THREADS)

    def get(self, name: Any, version: Any, compute: Callable[[], Any]) -> Any:
        entry = self._entries.setdefault(name, CacheEntry())
        if entry.version != (version,):
            entry.value, entry.version = compute(), (version,)
            entry.count += 1
        return entry.value

    def count(self, name: Any) -> int:
        """How many times `get` has computed this part."""
        return self._entries[name].count if name in self._entries else 0

    def get_async(
        self,
        name: Any,
        key: Any,
        version: Any,
        compute: Callable[[], Any],
        interval: float = 0,
        timeout: float = WAIT_SECONDS,
    ) -> Any:
        """The latest value for `key`, possibly of an older version, or None if there is none yet.

        A newer version is computed in the background, at least `interval` seconds after the last.
        """
        entry = self._entries.setdefault(name, CacheEntry())
        self._collect(entry, 0)
        is_due = entry.key != key or time.monotonic() >= entry.finished_at + interval
        if (entry.key, entry.version) != (key, version) and is_due and not entry.pending:
            entry.pending = key, version, self._pool.submit(compute)
            self._collect(entry, 0 if entry.key == key else timeout)
        self.is_stale |= (entry.key, entry.version) != (key, version)
        return entry.value if entry.key == key else None

    def clear(self) -> None:
        """Drop all entries, so that the runs which they refer to can be freed."""
        self._entries.clear()
        self.error_text = ""

    def _collect(self, entry: CacheEntry, timeout: float) -> None:
        if entry.pending is None:
            return
        key, version, future = entry.pending
        try:
            error = future.exception(timeout)
        except TimeoutError:
            return
        self.error_text = f"A plot could not be computed: {error!r}" if error else self.error_text
        entry.key, entry.version, entry.pending = key, version, None
        entry.value = None if error else future.result()
        entry.finished_at = time.monotonic()
