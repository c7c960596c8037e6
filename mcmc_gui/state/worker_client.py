"""Sends requests to the worker process, holds its latest frame, and restarts it if it dies."""

import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from mcmc_gui.state.autosave import AutosaveFolder
from mcmc_gui.worker.following import POLL_SECONDS
from mcmc_gui.worker.handler import RequestHandler
from mcmc_gui.worker.process import WorkerDied, WorkerProcess
from mcmc_gui.worker.replies import ErrorReply, Frame
from mcmc_gui.worker.requests import Selection

# With the wait for the timer's next tick, this makes about 35 frames a second.
FRAME_SECONDS = 0.024
# A worker that owes a reply for this long is blocked by the model, so Stop replaces it.
UNRESPONSIVE_SECONDS = 3.0
RECOVERING = "Recovering the runs…"
RESTORED = "The runs are shown as they were at their last checkpoint."
Request = Callable[[RequestHandler], Any]


class WorkerClient:
    """No method blocks. Replies arrive through `poll`, which a timer should call."""

    def __init__(self) -> None:
        self.autosave = AutosaveFolder.new()
        self.frame, self.selection = Frame(), Selection()
        self.task = ""  # status text of the slow request in progress, if any
        self.is_writing = False
        self.error_message = ""
        self.notice = ""  # status text about the last finished task
        self.model: Path | None = None  # the file that was last run
        self._worker: WorkerProcess | None = None
        self._requested_at = 0.0
        self._is_stale = False

    @property
    def is_idle(self) -> bool:
        return self._worker is None or self._worker.idle

    @property
    def is_up_to_date(self) -> bool:
        """Whether the frame shows the effect of all that was asked, and will not change."""
        is_waiting = self._worker is not None and (self._is_stale or not self.is_idle)
        return self.frame.is_up_to_date and not (is_waiting or self.task)

    @property
    def is_unresponsive(self) -> bool:
        return self._worker is not None and self._worker.seconds_waiting > UNRESPONSIVE_SECONDS

    def poll(self) -> None:
        if self._worker is None:
            return
        try:
            self._worker.collect()
        except WorkerDied as cause:
            self._on_worker_death(f"({cause}){self.autosave.crash_location(self.model)}")
        if self.frame.is_hung and not self.task:
            self.restart(self.error_message)
        needs_frame = self._is_stale or not self.frame.is_up_to_date
        interval = FRAME_SECONDS if needs_frame else POLL_SECONDS
        is_due = self.is_idle and time.monotonic() >= self._requested_at + interval
        if is_due and (needs_frame or self.frame.is_watching):
            self._request_frame()

    def select(self, **changes: Any) -> None:
        """Change fields of the selection, and request a new frame at the next `poll`."""
        self.selection, self._is_stale = replace(self.selection, **changes), True

    def send(
        self,
        request: Request,
        on_success: Callable[[Any], None] = lambda reply: None,
        on_error: Callable[[ErrorReply], None] | None = None,
    ) -> None:
        self._worker, self._is_stale = self._worker or WorkerProcess(self.autosave.folder), True
        self._worker.send(request, on_success, on_error or self._report)

    def run_task(
        self,
        task: str,
        request: Request,
        on_success: Callable[[Any], None] = lambda reply: None,
        on_error: Callable[[ErrorReply], None] | None = None,
    ) -> None:
        """Send a slow request, and show `task` as the status until a frame reflects its result."""

        def finish(callback: Callable[[], None]) -> None:
            self.task, self.is_writing = "", False
            callback()

        def done(reply: Any) -> None:
            self._request_frame(partial(finish, partial(on_success, reply)))

        def failed(error: ErrorReply) -> None:
            if error.is_hung:
                self.restart("", partial(self.run_task, task, request, on_success, on_error))
            else:
                finish(partial(on_error or self._report, error))

        self.task, self.error_message, self.notice = task, "", ""
        self.send(request, done, failed)

    def restart(self, error_message: str, on_success: Callable[[], None] = lambda: None) -> None:
        """Kill the worker, and have a new one recover the runs from their checkpoints."""
        self.kill()
        if self.autosave.files:
            self.run_task(RECOVERING, RequestHandler.recover, lambda _: on_success())
        else:
            on_success()
        self.error_message = error_message

    def kill(self) -> None:
        if self._worker is not None:
            self._worker.kill()
        self._worker, self.frame, self._is_stale = None, Frame(), False
        self.task, self.is_writing = "", False

    def close(self, keep: bool = False) -> None:
        """`keep` leaves the checkpoints for a later window. Only the first call counts."""
        self.kill()
        if self.autosave.is_locked:
            self.autosave.release() if keep else self.autosave.destroy()

    def _request_frame(self, on_success: Callable[[], None] = lambda: None) -> None:
        def on_frame(changes: dict[str, Any]) -> None:
            if changes:
                self.frame = replace(self.frame, **changes)
            if changes.get("error_text"):
                self.error_message = self.frame.error_text
            on_success()

        def on_frame_error(error: ErrorReply) -> None:
            self.kill()  # asking again would fail again
            self._report(error)

        request = partial(RequestHandler.frame_changes, selection=self.selection)
        self.send(request, on_frame, on_frame_error)
        self._requested_at, self._is_stale = time.monotonic(), False

    def _on_worker_death(self, cause: str) -> None:
        message = f"The sampling process died {cause}."
        # If recovering is what killed it, that would kill the next one too.
        if self.autosave.files and self.task != RECOVERING:
            self.restart(f"{message} {RESTORED}")
        else:
            self.kill()
            self.error_message = f"{message} Run starts a new one."

    def _report(self, error: ErrorReply) -> None:
        self.error_message = error.message
