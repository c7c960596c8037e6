"""A run under the user's control: it can be watched, paused, paced, stopped and checkpointed."""

import math
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from core.compiling import cache_folder
from core.errors import number_between, whole_number
from core.jobs.advice import long_run_advice
from core.jobs.driver import Driver
from core.jobs.launch import Launch
from core.jobs.records import findings, record_of
from core.jobs.sampler import run_sampler
from core.jobs.snapshots import LiveView, Progress, progress_of
from core.jobs.state import Running, RunState
from core.jobs.surrogate import run_surrogate
from core.parallel.scheduler import compiled_file
from core.results.record import Plain, RunRecord, index_of
from core.results.snapshot import Snapshot, Status
from core.targets.guard import Abandoned

# A paced job takes its steps in this many bursts a second, which is more than a screen shows.
BURSTS = 40


class Throttle:
    """What the user's pause, step, pace and stop allow a job to do next."""

    def __init__(self, pace: float | None = None, paused: bool = False) -> None:
        self.is_paused, self.is_stopped = paused, False
        self._changed = threading.Condition()
        self._is_resting = False
        self._granted = 0  # steps that may be taken although paused
        self._pace: float | None = None
        self._due = 0.0  # the time until which the steps so far have paid
        self.pace(pace)

    def pause(self, steps: int = 0) -> None:
        with self._changed:
            self.is_paused = True
            if steps:
                self._granted += whole_number("the number of steps", steps)
                self._is_resting = False
            self._changed.notify_all()

    def resume(self) -> None:
        with self._changed:
            self.is_paused, self._granted, self._is_resting = False, 0, False
            self._changed.notify_all()

    def pace(self, steps_per_second: float | None) -> None:
        if steps_per_second is not None and steps_per_second != math.inf:
            steps_per_second = number_between("steps_per_second", steps_per_second)
        with self._changed:
            self._pace, self._due = None if steps_per_second == math.inf else steps_per_second, 0
            self._changed.notify_all()

    def stop(self) -> None:
        with self._changed:
            self.is_stopped = True
            self._changed.notify_all()

    def wait_for_rest(self, timeout: float | None) -> None:
        with self._changed:
            self._changed.wait_for(
                lambda: self._is_resting or self.is_stopped or not self.is_paused, timeout
            )

    def allowance(self, patience: float | None = None) -> float | None:
        """Block until some steps may be taken, and say how many: 0 once stopped.

        None if a pause outlasts `patience` seconds.
        """
        with self._changed:
            while not self.is_stopped:
                early = self._due - time.monotonic()
                if self.is_paused and self._granted:
                    return self._granted
                if self.is_paused:
                    self._is_resting = True
                    self._changed.notify_all()
                    if not self._changed.wait(patience):
                        return None
                elif self._pace is None:
                    return math.inf
                elif early > 0:
                    self._changed.wait(early)
                else:
                    self._due = max(self._due, time.monotonic() - 2 / BURSTS)
                    return max(1, int(self._pace * (1 / BURSTS + min(-early, 2 / BURSTS))))
            return 0

    def spend(self, steps: int, allowed: float) -> None:
        """Count the steps that were taken under an allowance."""
        with self._changed:
            if self._granted and allowed <= self._granted and self.is_paused:
                self._granted -= steps
            elif self._pace:
                self._due += steps / self._pace


# After Stop, the chunk in hand has this long to finish before it is given up.
GRACE_SECONDS = 0.35
PAUSE_SECONDS = 1.0
# A pause this long brings the checkpoint up to date, since it may last for hours.
IDLE_SAVE_SECONDS = 0.5
# Past `max_time` a chunk has this long to finish, and three times as long as the one before it.
OVERTIME_SECONDS = 2.0
# The first steps also load the compiled loop or, once on a machine, compile it.
LOADING_SECONDS, COMPILING_SECONDS = 5.0, 300.0


class Runner(Driver):
    def __init__(self, launch: Launch, throttle: Throttle) -> None:
        self._state, self._scheduler, self._saver = launch.state, launch.scheduler, launch.saver
        self._config, self._throttle = launch.state.users_config, throttle
        super().__init__(self._scheduler.workers, has_deadlines=bool(self._config.plan.max_time))
        self._view = LiveView(self._config.method.name, self._config.target.family)
        self._progress = progress_of(self._state)
        self._record: RunRecord | None = None
        self._is_unsaved, self._long_run = False, ""
        self._chunk_seconds = self._allowed_steps = 0.0

    @property
    def progress(self) -> Progress:
        self._scheduler.size.last_watched = time.monotonic()
        return self._progress

    def status(self) -> Status:
        if self.done:
            return replace(self._progress.status, phase="finished", fraction=1.0)
        status, is_long = self._progress.status, bool(self._long_run)
        return replace(
            status, paused=self._throttle.is_paused, advice=self._advice, is_long=is_long
        )

    @property
    def _advice(self) -> str:
        return self._long_run or self._scheduler.advice()

    def snapshot(self, parameter: int | str = 0) -> Snapshot:
        """The run as it is now, with the curves of one parameter."""
        status, progress = self.status(), self._progress
        index = index_of(parameter, progress.names)
        return self._view.snapshot(progress, status, index, self._findings)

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
            self._is_stopped = True
            self._throttle.stop()
            timer = threading.Timer(GRACE_SECONDS, self._finish, ["stopped"])
            timer.daemon = True
            timer.start()

    def _findings(self) -> Plain:
        return self._record.findings if self._record else findings(self._state)

    def _work(self) -> str:
        if self._state.learning:
            return run_surrogate(self._state, self._state.learning, self._scheduler, self)
        return run_sampler(self._state, self._scheduler, self)[1]

    @contextmanager
    def turn(self) -> Iterator[float]:
        patience = IDLE_SAVE_SECONDS if self._is_unsaved else None
        while (allowed := self._throttle.allowance(patience)) is None:
            self.checkpoint(at_once=True)
            patience = None
        if allowed == 0:
            raise Abandoned
        began, loaded = time.monotonic(), len(self._scheduler.loaded)
        self._deadline = began + self._seconds_left() + 3 * self._chunk_seconds
        with self._interrupts.allowed():
            yield allowed
        self._deadline, self._allowed_steps = math.inf, allowed
        is_compiling = len(self._scheduler.loaded) != loaded
        self._chunk_seconds = 0 if is_compiling else time.monotonic() - began

    def _seconds_left(self) -> float:
        if not (max_time := self._config.plan.max_time):
            return math.inf
        left = max_time - self._state.seconds + OVERTIME_SECONDS
        needed = isinstance(self._state, Running) and compiled_file(self._state.tuner.kernel)
        if needed and needed not in self._scheduler.loaded:
            is_cached = any(cache_folder().glob(f"*/{needed}.*"))
            left += LOADING_SECONDS if is_cached else COMPILING_SECONDS
        return left

    def report(self, state: RunState) -> None:
        state.seconds += 0 if state.finished else self._chunk_seconds
        with self._finishing:
            if self.done:
                raise Abandoned
            steps = max(0, state.trace.steps - self._state.trace.steps)
            self._state, self._progress = state, progress_of(state)
        self._long_run = self._long_run or long_run_advice(self._config, self._scheduler)
        self._throttle.spend(steps, self._allowed_steps)

    def checkpoint(self, at_once: bool = False) -> None:
        with self._finishing:
            if self._saver is None or self.done or self._state.finished:
                return
            self._is_unsaved = not (at_once or self._saver.is_due())
            if not self._is_unsaved:
                self._saver.save(lambda: record_of(self._state, "running"))

    def _keep_result(self, ending: str) -> None:
        state, finished = self._state, self._state.finished
        try:
            if ending == "max_time":  # the chunk that was given up has spent the rest
                state = replace(state, seconds=max(state.seconds, self._config.plan.max_time or 0))
            if finished and finished.plan_is_unchanged:
                record = self._record = finished.record
            else:
                record = self._record = record_of(state, ending, self._advice)
            # A finished run's file is left as it is, unless there was more to do.
            if self._saver and (self._saver.is_new or not finished):
                self._saver.save(lambda: record)
        finally:
            if self._saver:
                self._saver.close()
            self._throttle.stop()
