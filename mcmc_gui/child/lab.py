"""Runs sweeps and replicates in a thread, and keeps what they have found so far."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import core
from mcmc_gui.child.entry import IN_THIS_PROCESS
from mcmc_gui.child.messages import Spread, Swept
from mcmc_gui.child.orders import SweepOrder

GRACE_SECONDS = 0.4


class Lab:
    def __init__(self) -> None:
        self.sweeps: list[Swept] = []
        self.replicates: core.Replicates | None = None
        self.doing, self.fraction, self.trouble = "", 0.0, ""
        self.unchecked: list[core.Target] = []  # any of these may have hung
        self._stopped_at: float | None = None
        self._thread: threading.Thread | None = None

    @property
    def _is_stopped(self) -> bool:
        """To a study's thread, which may have been given up since."""
        return self._stopped_at is not None or threading.current_thread() is not self._thread

    def sweep(self, order: SweepOrder) -> None:
        self.sweeps = []
        self._begin("Sweeping the scales", partial(self._sweep, order))

    def replicate(
        self, load: Callable[[], core.Target], method: Any, words: dict[str, Any]
    ) -> None:
        self.replicates = None
        self._begin("Running replicates", partial(self._replicate, load, method, words))

    def stop(self) -> None:
        self._stopped_at = self._stopped_at or time.monotonic()

    def give_up_if_stuck(self) -> None:
        """A study sees Stop only between calls of the density, and one may never return."""
        if self.doing and self._stopped_at and time.monotonic() > self._stopped_at + GRACE_SECONDS:
            self._thread, self.doing = None, ""

    def take(self, session: core.Session) -> None:
        self.sweeps = [Swept(found) for found in session.sweeps.values()]
        self.replicates = next(iter(session.replicates.values()), None)

    def beside(self, runs: dict[str, core.Run]) -> core.Session:
        """A session of these runs and of whatever has been studied."""
        found = [each.found for each in self.sweeps if len(each.found.scales)]
        sweeps = {f"sweep {number}": each for number, each in enumerate(found, 1)}
        replicates = self.replicates if self.replicates and self.replicates.count > 1 else None
        return core.Session(runs, sweeps, {"replicates": replicates} if replicates else {})

    def spread(self, name: str) -> Spread | None:
        found = self.replicates
        if found is None or found.count < 2:
            return None
        index = found.names.index(name) if name in found.names else 0
        return Spread(
            name=found.names[index],
            method=found.method,
            count=found.count,
            histogram=found.histogram(index),
            predicted=found.predicted_density(index),
            independent=found.predicted_density(index, independent=True),
        )

    def _begin(self, doing: str, work: Callable[[], None]) -> None:
        def guarded() -> None:
            try:
                work()
            except Exception as error:
                if threading.current_thread() is self._thread:
                    self.trouble = str(error) or repr(error)
            finally:
                if threading.current_thread() is self._thread:
                    self.doing = ""

        self.doing, self.fraction, self.trouble, self._stopped_at = doing, 0.0, "", None
        self._thread = threading.Thread(target=guarded, daemon=True)
        self._thread.start()

    def _sweep(self, order: SweepOrder) -> None:
        def note(earlier: list[Swept], so_far: core.Sweep) -> bool:
            if threading.current_thread() is not self._thread:
                return False
            self.sweeps = [*earlier, Swept(so_far)]
            self.fraction = (len(earlier) + so_far.fraction) / len(order.targets)
            return not self._is_stopped

        for recipe in order.targets:
            target, update = recipe.load(), partial(note, self.sweeps)
            self.unchecked.append(target)
            starts = [[value] * target.dim for value in order.starts] or None
            words: dict[str, Any] = {"seed": order.seed, "progress": False, "on_update": update}
            found = core.sweep(target, None, order.proposal, order.steps, starts, **words)
            if not update(found):
                return
            landed = self._landing(target, found)
            self.sweeps = [*self.sweeps[:-1], replace(self.sweeps[-1], landed=landed)]

    def _landing(self, target: core.Target, found: core.Sweep) -> tuple[float, float] | None:
        """Where the same walk ends up when it tunes its own scale."""
        method = core.Adaptive(covariance=False, proposal=found.proposal)
        plan: dict[str, Any] = {"seed": found.seed, "ess": None, "max_evaluations": found.steps}
        job = core.start(target, method, **plan | IN_THIS_PROCESS)
        while not job.join(0.05):
            if self._is_stopped:
                job.stop()
        run = job.wait()
        return None if self._is_stopped else (run.acceptance_rate, run.esjd)

    def _replicate(
        self, load: Callable[[], core.Target], method: Any, words: dict[str, Any]
    ) -> None:
        def note(so_far: core.Replicates) -> bool:
            if threading.current_thread() is not self._thread:
                return False
            self.replicates, self.fraction = so_far, so_far.fraction
            return not self._is_stopped

        self.unchecked.append(target := load())
        note(core.replicate(target, method, progress=False, on_update=note, **words))
