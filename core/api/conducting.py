"""Sees a study through: progress, updates and Ctrl-C, in the caller's own thread."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Protocol, TypeVar

from core.api.progress import shown
from core.errors import InputError
from core.jobs.control import Interrupts
from core.results.snapshot import Status
from core.studies.runner import StudyRunner, Work
from core.targets.guard import Abandoned

Result = TypeVar("Result")

# Making an update may take this share of the time.
UPDATE_SHARE = 0.25


class Study(Protocol):
    runner: StudyRunner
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
    followed, workers, next_update = _Followed(study), study.runner.scheduler.workers, 0.0
    with shown(followed, label, progress), Interrupts(workers.refuse_calls) as interrupts:
        try:
            with suppress(KeyboardInterrupt, Abandoned), interrupts.allowed():
                for _ in study.work():
                    if on_update is None or (began := time.monotonic()) < next_update:
                        continue
                    so_far = result()
                    next_update = began + (time.monotonic() - began) / UPDATE_SHARE
                    if (answer := on_update(so_far)) is not None and not answer:
                        return so_far
        finally:
            workers.close()
            followed.finished.set()
    final = result()
    if on_update and not interrupts.was_received:
        on_update(final)
    return final


class _Followed:
    def __init__(self, study: Study) -> None:
        self.finished = threading.Event()
        self.join = self.finished.wait
        self._study, self._began = study, time.monotonic()

    def status(self) -> Status:
        study, seconds = self._study, time.monotonic() - self._began
        return Status(study.phase, False, 0, 0, study.runner.evaluations, seconds, study.fraction)
