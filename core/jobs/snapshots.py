"""Snapshots of a run in progress, which never wait for it."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from core.jobs.records import rates
from core.jobs.sampler import Sampler
from core.plotdata import live
from core.results.record import Plain
from core.results.snapshot import Snapshot, Status, efficiency
from core.results.trace import RunTrace
from core.targets.builtin import Family

# A figure that takes time to work out may use this share of it.
SLOW_SHARE = 0.03


@dataclass(frozen=True)
class Moment:
    """The run as it was after a piece of work. Nothing in it changes."""

    status: Status
    names: list[str]
    tracks: RunTrace
    rates: tuple[float, float]
    search_evaluations: int


def moment_of(sampler: Sampler) -> Moment:
    course, tracks = sampler.course, sampler.tracks
    phase = "sampling" if sampler.is_sampling else "warm-up" if sampler.tuner else "searching"
    status = Status(
        phase=phase if sampler.tuner is None or tracks.steps else "compiling",
        paused=False,
        steps=tracks.steps,
        warmup_steps=tracks.warmup.steps,
        evaluations=sampler.evaluations,
        seconds=course.seconds,
        fraction=_fraction(sampler),
    )
    names = sampler.setup.target.names + (course.derived if sampler.tuner else [])
    return Moment(status, names, tracks, rates(sampler), course.search_evaluations)


def _fraction(sampler: Sampler) -> float | None:
    plan, course, tracks = sampler.setup.plan, sampler.course, sampler.tracks
    of_caps = max(course.attempts / sampler.cap, course.seconds / (plan.max_time or np.inf))
    warmup = tracks.warmup.steps if sampler.is_sampling else plan.warmup
    kept = plan.draws * tracks.kept.thin if plan.draws else course.expected_steps
    if plan.spends_budget or warmup is None or kept is None:
        return min(1, of_caps) if plan.spends_budget else None
    return min(1, max(of_caps, tracks.steps / (warmup + kept)))


class Watcher:
    def __init__(self, method: str, family: Family | None) -> None:
        self._method, self._family = method, family
        self._worked_out: dict[Any, tuple[float, Moment, Any]] = {}

    def snapshot(
        self, moment: Moment, status: Status, index: int, findings: Callable[[], Plain]
    ) -> Snapshot:
        def seldom(key: Any, work: Callable[[], Any]) -> Any:
            until, then, result = self._worked_out.get(key, (0, None, None))
            is_at_rest = status.paused or status.phase == "finished"
            if then is not moment and (is_at_rest or time.monotonic() >= until):
                began = time.thread_time()
                result = work()
                until = time.monotonic() + (time.thread_time() - began) / SLOW_SHARE
                self._worked_out[key] = min(until, time.monotonic() + 2), moment, result
            return result

        tracks, store = moment.tracks, moment.tracks.best_store()
        history = tracks.history(moment.search_evaluations)
        free = store.part(0, store.count, slice(tracks.proposed.shape[1]))
        iact = seldom("iact", lambda: free.iact(live.IACT_BLOCKS))
        curve = seldom(index, lambda: live.iact_curve(tracks, index))
        draws = store.steps * len(store.values)
        return Snapshot(
            method=self._method,
            names=moment.names,
            status=status,
            efficiency=efficiency(status, history, moment.rates, iact, draws),
            history=history,
            parameter=live.parameter_view(tracks, index, moment.names[index], self._family, curve),
            proposals=live.proposals(tracks),
            findings=seldom("findings", findings),
        )
