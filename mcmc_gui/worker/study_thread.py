"""Runs sweeps and replicates in a background thread, and keeps their partial results."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import core
from mcmc_gui.worker.replies import ReplicateMeans, SweepResult
from mcmc_gui.worker.requests import SweepRequest
from mcmc_gui.worker.run_store import IN_THIS_PROCESS

GRACE_SECONDS = 0.4


class StudyThread:
    def __init__(self) -> None:
        self.sweeps: list[SweepResult] = []
        self.replicates: core.Replicates | None = None
        self.activity, self.fraction, self.error_text = "", 0.0, ""
        self.unchecked_targets: list[core.Target] = []  # not yet checked for a hung call
        self._stopped_at: float | None = None
        self._thread: threading.Thread | None = None

    @property
    def _is_abandoned(self) -> bool:
        """Whether the calling thread was given up or replaced, so that its results are ignored."""
        return threading.current_thread() is not self._thread

    @property
    def _is_stopped(self) -> bool:
        return self._stopped_at is not None or self._is_abandoned

    def sweep(self, request: SweepRequest) -> None:
        self.sweeps = []
        self._start("Sweeping the scales", partial(self._sweep, request))

    def replicate(
        self, load: Callable[[], core.Target], method: Any, options: dict[str, Any]
    ) -> None:
        self.replicates = None
        self._start("Running replicates", partial(self._replicate, load, method, options))

    def stop(self) -> None:
        self._stopped_at = self._stopped_at or time.monotonic()

    def abandon_if_hung(self) -> None:
        """Abandon a thread that ignores Stop, as it does when a density call never returns."""
        is_late = self._stopped_at and time.monotonic() > self._stopped_at + GRACE_SECONDS
        if self.activity and is_late:
            self._thread, self.activity = None, ""

    def restore(self, session: core.Session) -> None:
        self.sweeps = [SweepResult(result) for result in session.sweeps.values()]
        self.replicates = next(iter(session.replicates.values()), None)

    def session_with(self, runs: dict[str, core.Run]) -> core.Session:
        """A session of these runs, with the sweeps and replicates so far."""
        results = [each.result for each in self.sweeps if len(each.result.scales)]
        sweeps = {f"sweep {number}": each for number, each in enumerate(results, 1)}
        replicates = self.replicates if self.replicates and self.replicates.count > 1 else None
        return core.Session(runs, sweeps, {"replicates": replicates} if replicates else {})

    def replicate_means(self, name: str) -> ReplicateMeans | None:
        result = self.replicates
        if result is None or result.count < 2:
            return None
        index = result.names.index(name) if name in result.names else 0
        return ReplicateMeans(
            name=result.names[index],
            method=result.method,
            count=result.count,
            histogram=result.histogram(index),
            predicted=result.predicted_density(index),
            independent=result.predicted_density(index, independent=True),
        )

    def _start(self, activity: str, work: Callable[[], None]) -> None:
        def run_and_catch() -> None:
            try:
                work()
            except Exception as error:
                if not self._is_abandoned:
                    self.error_text = str(error) or repr(error)
            finally:
                if not self._is_abandoned:
                    self.activity = ""

        self.activity, self.fraction, self.error_text, self._stopped_at = activity, 0.0, "", None
        self._thread = threading.Thread(target=run_and_catch, daemon=True)
        self._thread.start()

    def _sweep(self, request: SweepRequest) -> None:
        def on_update(earlier: list[SweepResult], so_far: core.Sweep) -> bool:
            if self._is_abandoned:
                return False
            self.sweeps = [*earlier, SweepResult(so_far)]
            self.fraction = (len(earlier) + so_far.fraction) / len(request.targets)
            return not self._is_stopped

        for spec in request.targets:
            target, update = spec.load(), partial(on_update, self.sweeps)
            self.unchecked_targets.append(target)
            starts = [[value] * target.dim for value in request.starts] or None
            options: dict[str, Any] = {"seed": request.seed, "progress": False, "on_update": update}
            result = core.sweep(target, None, request.proposal, request.steps, starts, **options)
            if not update(result):
                return
            adaptive = self._run_adaptive(target, result)
            self.sweeps = [*self.sweeps[:-1], replace(self.sweeps[-1], adaptive=adaptive)]

    def _run_adaptive(self, target: core.Target, result: core.Sweep) -> tuple[float, float] | None:
        """The acceptance rate and ESJD of the same walk when it adapts its own scale."""
        method = core.Adaptive(covariance=False, proposal=result.proposal)
        plan: dict[str, Any] = {"seed": result.seed, "ess": None, "max_evaluations": result.steps}
        job = core.start(target, method, **plan | IN_THIS_PROCESS)
        while not job.join(0.05):
            if self._is_stopped:
                job.stop()
        run = job.wait()
        return None if self._is_stopped else core.point_on_sweep(result, run.record)

    def _replicate(
        self, load: Callable[[], core.Target], method: Any, options: dict[str, Any]
    ) -> None:
        def on_update(so_far: core.Replicates) -> bool:
            if self._is_abandoned:
                return False
            self.replicates, self.fraction = so_far, so_far.fraction
            return not self._is_stopped

        self.unchecked_targets.append(target := load())
        on_update(core.replicate(target, method, progress=False, on_update=on_update, **options))
