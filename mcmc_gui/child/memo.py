"""Remembers each part of a frame, and works out the slow ones without holding up the rest."""

import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

# Work that ends this soon is in the frame that asked for it, so no blank is seen.
BRIEF_SECONDS = 0.004
# About one for each part, so that none waits behind a slower one.
THREADS = 10


@dataclass
class Slot:
    subject: Any = None
    version: Any = None
    value: Any = None
    count: int = 0
    done: float = 0.0
    pending: tuple[Any, Any, Future[Any]] | None = None


class Memo:
    def __init__(self) -> None:
        self.is_behind = False  # some part that was asked for is not up to date
        self.trouble = ""
        self._slots: dict[Any, Slot] = {}
        self._pool = ThreadPoolExecutor(THREADS)

    def now(self, name: Any, version: Any, work: Callable[[], Any]) -> Any:
        slot = self._slots.setdefault(name, Slot())
        if slot.version != (version,):
            slot.value, slot.version = work(), (version,)
            slot.count += 1
        return slot.value

    def count(self, name: Any) -> int:
        """How often `now` has worked this part out."""
        return self._slots[name].count if name in self._slots else 0

    def later(
        self,
        name: Any,
        subject: Any,
        version: Any,
        work: Callable[[], Any],
        gap: float = 0,
        patience: float = BRIEF_SECONDS,
    ) -> Any:
        """The latest value for this subject, though of an earlier version, or else None.

        Work on a new version waits until `gap` seconds after the last was done.
        """
        slot = self._slots.setdefault(name, Slot())
        self._collect(slot, 0)
        is_due = slot.subject != subject or time.monotonic() >= slot.done + gap
        if (slot.subject, slot.version) != (subject, version) and is_due and not slot.pending:
            slot.pending = subject, version, self._pool.submit(work)
            self._collect(slot, 0 if slot.subject == subject else patience)
        self.is_behind |= (slot.subject, slot.version) != (subject, version)
        return slot.value if slot.subject == subject else None

    def forget(self) -> None:
        """Let go of runs that are gone."""
        self._slots.clear()
        self.trouble = ""

    def _collect(self, slot: Slot, patience: float) -> None:
        if slot.pending is None:
            return
        subject, version, future = slot.pending
        try:
            error = future.exception(patience)
        except TimeoutError:
            return
        self.trouble = f"A plot could not be worked out: {error!r}" if error else self.trouble
        slot.subject, slot.version, slot.pending = subject, version, None
        slot.value = None if error else future.result()
        slot.done = time.monotonic()
