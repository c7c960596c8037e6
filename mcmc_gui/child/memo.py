"""Remembers each part of a frame, and works out the slow ones without holding up the rest."""

import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

# While a run goes on, a slow part takes at most this share of the time.
SLOW_SHARE = 0.1
LEAST_GAP_SECONDS = 0.5
# Work that ends this soon is in the frame that asked for it, so no blank is seen.
BRIEF_SECONDS = 0.004


@dataclass
class Slot:
    subject: Any = None
    version: Any = None
    value: Any = None
    due: float = 0.0
    pending: tuple[Any, Any, float, Future[Any]] | None = None


class Memo:
    def __init__(self) -> None:
        self.is_behind = False  # some part that was asked for is not up to date
        self.trouble = ""
        self._slots: dict[Any, Slot] = {}
        self._pool = ThreadPoolExecutor(2)

    def now(self, name: Any, version: Any, work: Callable[[], Any]) -> Any:
        slot = self._slots.setdefault(name, Slot())
        if slot.version != (version,):
            slot.value, slot.version = work(), (version,)
        return slot.value

    def later(
        self, name: str, subject: Any, version: Any, work: Callable[[], Any], is_final: bool = True
    ) -> Any:
        """The latest value for this subject, though of an earlier version, or else None."""
        slot = self._slots.setdefault(name, Slot())
        self._collect(slot, 0)
        is_due = is_final or slot.subject != subject or time.monotonic() >= slot.due
        if (slot.subject, slot.version) != (subject, version) and is_due and not slot.pending:
            slot.pending = subject, version, time.monotonic(), self._pool.submit(work)
            self._collect(slot, BRIEF_SECONDS)
        self.is_behind |= (slot.subject, slot.version) != (subject, version)
        return slot.value if slot.subject == subject else None

    def forget(self) -> None:
        """Let go of runs that are gone."""
        self._slots.clear()
        self.trouble = ""

    def _collect(self, slot: Slot, patience: float) -> None:
        if slot.pending is None:
            return
        subject, version, began, future = slot.pending
        try:
            error = future.exception(patience)
        except TimeoutError:
            return
        now = time.monotonic()
        self.trouble = f"A plot could not be worked out: {error!r}" if error else self.trouble
        slot.subject, slot.version, slot.pending = subject, version, None
        slot.value = None if error else future.result()
        slot.due = now + max(LEAST_GAP_SECONDS, (now - began) / SLOW_SHARE)
