"""Runs a sampler under the user's control, in the caller's thread or in one of its own."""

import threading
import time
from dataclasses import replace

from core.compiling import cache_folder
from core.errors import whole_number
from core.jobs.checkpoint import Saver
from core.jobs.control import Interrupts, Throttle
from core.jobs.records import findings, record_of
from core.jobs.sampler import Sampler
from core.jobs.snapshots import Moment, Watcher, moment_of
from core.parallel.scheduler import Scheduler
from core.results.record import Plain, RunRecord, index_of
from core.results.snapshot import Snapshot, Status
from core.targets.guard import Abandoned

# After Stop, the piece of work in hand has this long to finish before it is given up.
GRACE_SECONDS = 0.35
PAUSE_SECONDS = 1.0
# A pause this long brings the checkpoint up to date, since it may last for hours.
IDLE_SAVE_SECONDS = 0.5
# Past `max_time` a piece has this long to finish, and three times as long as the one before it.
OVERTIME_SECONDS = 2.0
# The first steps also load the compiled loop or, once on a machine, compile it.
LOADING_SECONDS, COMPILING_SECONDS = 5.0, 120.0
# C and Fortran put large arrays on the stack. Pages that are never used cost nothing.
STACK_BYTES = 2**26

_starting = threading.Lock()


class Runner:
    def __init__(
        self,
        sampler: Sampler,
        scheduler: Scheduler,
        saver: Saver | None = None,
        pace: float | None = None,
        paused: bool = False,
    ) -> None:
        self._sampler, self._scheduler, self._saver = sampler, scheduler, saver
        self._watcher = Watcher(sampler.setup.method.name, sampler.setup.target.family)
        self._moment = moment_of(sampler)
        self._findings: Plain = {}
        self._changing = threading.Lock()
        self._finished = threading.Event()
        self._record: RunRecord | None = None
        self._error: BaseException | None = None
        self._throttle = Throttle()
        self._throttle.pace(pace)
        if paused:
            self._throttle.pause()
        self._interrupts = Interrupts(
            scheduler.workers.refuse_calls, bool(sampler.setup.plan.max_time)
        )
        self._deadline = float("inf")  # of the piece in hand

    def run_in_background(self) -> None:
        with _starting:
            usual = threading.stack_size(STACK_BYTES)
            try:
                threading.Thread(target=self.run, name="mcmc-tuner job", daemon=True).start()
            finally:
                threading.stack_size(usual)

    def run(self) -> None:
        """To its end, in this thread."""
        with self._interrupts:
            watchdog = threading.Thread(target=self._watch_the_clock, daemon=True)
            if self._sampler.setup.plan.max_time:
                watchdog.start()
            try:
                ending = self._work()
            except (Abandoned, KeyboardInterrupt):
                ending = "stopped"
            except BaseException as error:
                is_stopped = self._throttle.is_stopped or self._interrupts.was_received
                ending = "stopped" if is_stopped else "failed"
                if ending == "failed":
                    self._error = error
            self._deadline = float("inf")
            self._scheduler.workers.close()
            self._finish(ending)
            if watchdog.is_alive():
                watchdog.join()

    def _watch_the_clock(self) -> None:
        """Give up a piece that runs far past `max_time`, since the density may never return."""
        while not self._finished.wait(0.1):
            if time.monotonic() > self._deadline:
                self._throttle.stop()
                self._finish("max_time")
                self._interrupts.send()

    @property
    def done(self) -> bool:
        return self._finished.is_set()

    @property
    def moment(self) -> Moment:
        self._scheduler.last_watched = time.monotonic()
        return self._moment

    def status(self) -> Status:
        if self.done:
            return replace(self._moment.status, phase="finished", fraction=1.0)
        return replace(self._moment.status, paused=self._throttle.is_paused)

    def snapshot(self, parameter: int | str = 0) -> Snapshot:
        """The run as it is now, with the curves of one parameter."""
        status, moment = self.status(), self._moment
        index = index_of(parameter, moment.names)
        return self._watcher.snapshot(moment, status, index, self._latest_findings)

    def pause(self, wait: bool = True) -> None:
        self._throttle.pause()
        self._throttle.wait_for_rest(PAUSE_SECONDS if wait else 0)

    def resume(self) -> None:
        self._throttle.resume()

    def step(self, n: int = 1, wait: bool = True) -> None:
        """Take `n` more steps in each chain, and pause."""
        self.pause(wait)
        self._throttle.pause(whole_number("the number of steps", n))
        self._throttle.wait_for_rest(None if wait else 0)

    def pace(self, steps_per_second: float | None) -> None:
        """Slow the chains down to be watched. None is full speed."""
        self._throttle.pace(steps_per_second)

    def stop(self) -> None:
        """End the run within half a second, and keep its draws."""
        if not self._throttle.is_stopped:
            self._throttle.stop()
            timer = threading.Timer(GRACE_SECONDS, self._finish, ["stopped"])
            timer.daemon = True
            timer.start()

    def join(self, timeout: float | None = None) -> bool:
        """Wait for the end, and say whether it has come."""
        deadline = time.monotonic() + (float("inf") if timeout is None else timeout)
        # In short waits, since a long one hides Ctrl-C on Windows.
        while not self._finished.wait(max(0, min(0.1, deadline - time.monotonic()))):
            if time.monotonic() >= deadline:
                return False
        return True

    def _latest_findings(self) -> Plain:
        if self._changing.acquire(blocking=False):
            try:
                self._findings = findings(self._sampler)
            finally:
                self._changing.release()
        return self._findings

    def _work(self) -> str:
        sampler, is_unsaved, last_seconds = self._sampler, False, 0.0
        while not (ending := sampler.ending()):
            allowed = self._throttle.allowance(IDLE_SAVE_SECONDS if is_unsaved else None)
            if allowed is None:
                with self._changing:
                    is_unsaved = self._checkpoint(at_once=True)
                continue
            if allowed == 0:
                return "stopped"
            began, steps = time.perf_counter(), sampler.tracks.steps
            had_advanced = self._scheduler.has_advanced
            self._deadline = time.monotonic() + self._time_left() + 3 * last_seconds
            with self._interrupts.allowed():
                commit = sampler.work(self._scheduler, allowed)
            self._deadline = float("inf")
            if self._scheduler.has_advanced != had_advanced:
                began = time.perf_counter()
            with self._changing:
                if self.done:
                    return "stopped"
                commit()
                last_seconds = time.perf_counter() - began
                sampler.course.seconds += 0 if sampler.finished else last_seconds
                self._moment = moment_of(sampler)
                is_unsaved = self._checkpoint()
            self._throttle.spend(sampler.tracks.steps - steps, allowed)
        return ending

    def _time_left(self) -> float:
        sampler = self._sampler
        left = (sampler.setup.plan.max_time or float("inf")) - sampler.course.seconds
        if sampler.tuner and not self._scheduler.has_advanced and sampler.setup.plan.max_time:
            left += LOADING_SECONDS if any(cache_folder().glob("*/loop.*")) else COMPILING_SECONDS
        return left + OVERTIME_SECONDS

    def _checkpoint(self, at_once: bool = False) -> bool:
        """Write the file if that is due, and say whether it still lags behind the run."""
        if self._saver is None or self.done or self._sampler.finished:
            return False
        if is_due := at_once or self._saver.is_due():
            self._saver.save(lambda: record_of(self._sampler, "running", []))
        return not is_due

    def _finish(self, ending: str) -> None:
        with self._changing:
            if self.done:
                return
            try:
                self._scheduler.workers.abandon()
                sampler, finished = self._sampler, self._sampler.finished
                if ending == "max_time":
                    spent = max(sampler.course.seconds, sampler.setup.plan.max_time or 0)
                    sampler.course.seconds = spent
                if finished and finished.plan_is_unchanged:
                    record = self._record = finished.record
                else:
                    record = self._record = record_of(sampler, ending, self._scheduler.advice())
                self._findings = record.findings
                # A finished run's file is left as it is, unless there was more to do.
                if self._saver and (self._saver.is_new or not finished):
                    self._saver.save(lambda: record)
            except BaseException as error:
                self._error = self._error or error
            finally:
                if self._saver:
                    self._saver.close()
                self._throttle.stop()
                self._finished.set()
