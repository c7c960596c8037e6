"""Keeps the run store level with files that another process is writing."""

from __future__ import annotations

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import core
from mcmc_gui.worker.frame_cache import WAIT_SECONDS, FrameCache
from mcmc_gui.worker.requests import Selection
from mcmc_gui.worker.run_store import RunStore, StoredRun

# How often the files are looked at.
POLL_SECONDS = 0.25


@dataclass
class PacedTask:
    """A background computation that rests `rest` times as long as it worked, before an update."""

    name: str
    rest: float = 1.0
    min_interval: float = 0.0
    timeout: float = WAIT_SECONDS
    _seconds: float = 0.0

    def latest(self, cache: FrameCache, key: Any, version: Any, compute: Callable[[], Any]) -> Any:
        """As `FrameCache.get_async`. A new key waits for no rest."""

        def timed() -> Any:
            began = time.monotonic()
            result = compute()
            self._seconds = time.monotonic() - began
            return result

        interval = max(self.min_interval, self.rest * self._seconds)
        return cache.get_async(self.name, key, version, timed, interval, self.timeout)


def publish(
    store: RunStore, sources: Mapping[str, core.Run | core.Chains], has_grown: bool
) -> None:
    """Replace the followed runs. One that has only grown stays on screen while it is redrawn."""
    old = {k: e for k, e in store.entries.items() if e.is_followed and not e.is_pinned}
    new = {}
    for label, source in sources.items():
        entry = old.get(label)
        is_same = entry is not None and entry.source is source
        if entry and (is_same or (has_grown and getattr(entry.source, "names", 0) == source.names)):
            entry.source, entry.revision = source, entry.revision + (not is_same)
        else:
            entry = StoredRun(source, is_followed=True)
        if isinstance(source, core.Run):
            entry.segments = core.Leg.before(source)
        new[label] = entry
    store.drop(old.keys() ^ new.keys())
    store.entries = new | {k: entry for k, entry in store.entries.items() if k not in new}


class SessionFollower:
    """Shows each new checkpoint of an open session, whenever a run is writing it."""

    def __init__(self, path: Path) -> None:
        self._file, self._task = core.SessionFile(path), PacedTask("session")
        self._polled_at = 0.0
        self._wanted = self._stamp = self._file.stamp()  # of the checkpoint to show, and that shown
        self._is_written = bool(self._file.is_being_written())
        self.session = self._file.load() if self._is_written else core.load(path)

    def parts(self, cache: FrameCache, selection: Selection, label: str) -> dict[str, Any]:
        """Fields of a Frame."""
        return {"is_watching": True, "is_written_elsewhere": self._is_following}

    def check_not_written(self) -> None:
        if self._is_following or self._file.is_being_written():
            raise core.InputError(
                f"another process is writing {self._file.path.name}: wait until its run has ended"
            )

    @property
    def _is_following(self) -> bool:
        return self._is_written or self._wanted != self._stamp

    def update(self, store: RunStore, cache: FrameCache) -> None:
        self._take_checkpoint(store, cache)
        for entry in store.entries.values():
            entry.is_written_elsewhere = entry.is_followed and self._is_following

    def _take_checkpoint(self, store: RunStore, cache: FrameCache) -> None:
        if time.monotonic() >= self._polled_at + POLL_SECONDS:
            self._polled_at, was_written = time.monotonic(), self._is_written
            self._is_written = bool(self._file.is_being_written())
            if self._is_written or was_written:  # a run writes its last checkpoint, then lets go
                self._wanted = self._file.stamp()
        if self._wanted == self._stamp:
            return
        if loaded := self._task.latest(
            cache, self, self._wanted, partial(self._load, self._wanted)
        ):
            self._stamp, session = loaded
            if session and session is not self.session:
                self.session = session
                publish(store, session.runs, has_grown=True)

    def _load(self, stamp: object) -> tuple[object, core.Session | None]:
        try:
            return stamp, self._file.load()
        except core.FileError:  # if it was deleted, the next checkpoint writes it again
            return stamp, None
