"""Snapshots of a run in progress, which never wait for it."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from core.jobs.state import Running, RunState
from core.methods.tuner import Phase
from core.plotdata import live
from core.results.record import Plain
from core.results.snapshot import Snapshot, Status, efficiency
from core.results.trace import RunTrace
from core.targets.builtin import Family

# A figure that takes time to work out may use this share of it.
SLOW_SHARE = 0.03


@dataclass(frozen=True)
class Progress:
    """The run as it was after a chunk of work. Nothing in it changes."""

    status: Status
    names: list[str]
    trace: RunTrace
    rates: tuple[float, float]
    search_evaluations: int


def progress_of(state: RunState) -> Progress:
    trace, is_running = state.trace, isinstance(state, Running)
    phase = "sampling" if state.phase is Phase.SAMPLING else "warm-up"
    first = "learning" if state.learning else "searching"
    status = Status(
        phase=first if not is_running else phase if trace.steps else "compiling",
        paused=False,
        steps=trace.steps,
        warmup_steps=trace.warmup.steps,
        evaluations=state.evaluations,
        seconds=state.seconds,
        fraction=_fraction(state),
    )
    return Progress(status, state.names, trace, state.rates, state.evaluations_before_steps)


def _fraction(state: RunState) -> float | None:
    plan, trace = state.config.plan, state.trace
    if state.learning and not isinstance(state, Running):
        return None
    of_caps = max(state.attempts / state.config.cap, state.seconds / (plan.max_time or np.inf))
    warmup = trace.warmup.steps if state.phase is Phase.SAMPLING else plan.warmup
    kept = plan.draws * trace.kept.thin if plan.draws else state.expected_steps
    if plan.spends_budget or warmup is None or kept is None:
        return min(1, of_caps) if plan.spends_budget else None
    return min(1, max(of_caps, trace.steps / (warmup + kept)))


class LiveView:
    def __init__(self, method: str, family: Family | None) -> None:
        self._method, self._family = method, family
        self._cache: dict[Any, tuple[float, Progress, Any]] = {}

    def snapshot(
        self, progress: Progress, status: Status, index: int, findings: Callable[[], Plain]
    ) -> Snapshot:
        def cached(key: Any, work: Callable[[], Any]) -> Any:
            until, then, result = self._cache.get(key, (0, None, None))
            is_at_rest = status.paused or status.phase == "finished"
            if then is not progress and (is_at_rest or time.monotonic() >= until):
                began = time.thread_time()
                result = work()
                until = time.monotonic() + (time.thread_time() - began) / SLOW_SHARE
                self._cache[key] = min(until, time.monotonic() + 2), progress, result
            return result

        trace, store = progress.trace, progress.trace.best_store()
        history = trace.history(progress.search_evaluations)
        free = store.part(0, store.count, slice(trace.proposed.shape[1]))
        iact = cached("iact", lambda: free.iact(live.IACT_BLOCKS))
        curve = cached(index, lambda: live.iact_curve(trace, index))
        draws = store.steps * len(store.values)
        return Snapshot(
            method=self._method,
            names=progress.names,
            status=status,
            efficiency=efficiency(status, history, progress.rates, iact, draws),
            history=history,
            parameter=live.parameter_view(trace, index, progress.names[index], self._family, curve),
            proposals=live.proposals(trace),
            findings=cached("findings", findings),
        )
