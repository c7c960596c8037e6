"""Sees a study through: progress, updates in the caller's own thread, and Ctrl-C."""

import contextlib
import queue
import threading
import time
from collections.abc import Callable
from typing import Any, Generic, Protocol, TypeVar

from core.api.progress import follow
from core.errors import InputError
from core.results.snapshot import Status
from core.studies.bench import Bench, Work

Result = TypeVar("Result")

# Updates come at least this often, so that a caller can stop a study whose density is slow.
HEARTBEAT_SECONDS = 0.2
# Making an update may take this share of the time.
UPDATE_SHARE = 0.25


class Study(Protocol):
    bench: Bench
    phase: str

    @property
    def fraction(self) -> float: ...
    def work(self) -> Work[None]: ...


def conduct(
    study: Study,
    result: Callable[[], Result],
    label: str,
    progress: bool | None,
    on_update: Callable[[Result], Any] | None,
) -> Result:
    """The result at the end, at Ctrl-C, or when `on_update` returns False."""
    if on_update is not None and not callable(on_update):
        raise InputError(f"on_update must be a function, not {on_update!r:.60}")
    conductor = _Conductor(study, result, on_update)
    try:
        with contextlib.suppress(KeyboardInterrupt):
            follow(conductor, label, progress)
    finally:
        conductor.dismiss()
    return conductor.final or result()


class _Conductor(Generic[Result]):
    """The work has a thread of its own, since a callback from compiled code can lose a Ctrl-C."""

    def __init__(
        self, study: Study, result: Callable[[], Result], on_update: Callable[[Result], Any] | None
    ) -> None:
        self.final: Result | None = None
        self._study, self._result, self._on_update = study, result, on_update
        self._began = self._next_update = time.monotonic()
        self._is_wanted = True
        self._may_go_on = threading.Semaphore(0)
        # After each piece: whether it was the last, or its error.
        self._news: queue.SimpleQueue[bool | BaseException] = queue.SimpleQueue()
        threading.Thread(target=self._work, name="mcmc-tuner study", daemon=True).start()

    def status(self) -> Status:
        study, seconds = self._study, time.monotonic() - self._began
        return Status(study.phase, False, 0, 0, study.bench.evaluations, seconds, study.fraction)

    def join(self, timeout: float | None = None) -> bool:
        deadline = time.monotonic() + (float("inf") if timeout is None else timeout)
        while self.final is None and (left := deadline - time.monotonic()) > 0:
            try:
                news = self._news.get(timeout=min(left, HEARTBEAT_SECONDS))
            except queue.Empty:
                self._update(is_over=False)
                continue
            if isinstance(news, BaseException):
                raise news
            self._update(is_over=news)
            if self.final is None:
                self._may_go_on.release()
        return self.final is not None

    def dismiss(self) -> None:
        self._is_wanted = False
        self._study.bench.crew.workers.abandon()
        self._may_go_on.release()

    def _update(self, is_over: bool) -> None:
        began = time.monotonic()
        if not is_over and (self._on_update is None or began < self._next_update):
            return
        result = self._result()
        self._next_update = began + (time.monotonic() - began) / UPDATE_SHARE
        answer = self._on_update(result) if self._on_update else None
        if is_over or (answer is not None and not answer):
            self.final = result

    def _work(self) -> None:
        last: bool | BaseException = True
        try:
            for _ in self._study.work():
                self._news.put(False)
                self._may_go_on.acquire()
                if not self._is_wanted:
                    break
        except BaseException as error:
            last = error
        self._study.bench.crew.workers.close()
        self._news.put(last)
