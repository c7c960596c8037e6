"""One run as a sequence of small pieces of work: search, then rounds, with tuning between."""

import copy
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from core.arrays import Floats
from core.diagnostics.draws import unwrapped
from core.jobs import stopping
from core.jobs.one_thread import one_thread
from core.jobs.search import Opening
from core.jobs.state import Standing, request_for, tracked
from core.kernels.constraints import periods_by_name
from core.kernels.loop import Chunk
from core.kernels.state import Schedule, empty_statistics
from core.methods.tuner import Round
from core.parallel.check_points import kept_points
from core.parallel.scheduler import Scheduler
from core.parallel.tasks import Outcome
from core.results.record import RunRecord
from core.results.trace import DrawStore, RunTrace

# Work is done in two parts: the slow part changes nothing, and returns the part that does.
Commit = Callable[[], None]


class Finished(NamedTuple):
    """The record of a resumed run that had ended by itself."""

    record: RunRecord
    plan_is_unchanged: bool


class Sampler(Standing):
    _opening: Opening | None = None
    finished: Finished | None = None  # until it takes another step

    def ending(self) -> str | None:
        """Why the run is over, if it is."""
        plan = self.setup.plan
        if self.finished and self.finished.plan_is_unchanged:
            return self.finished.record.ending
        if self.has_converged:
            return "converged"
        if plan.draws and self.tracks.kept.count >= plan.draws:
            return "draws"
        if self.tuner and self.tuner.improper and not plan.draws:
            return "hopeless"
        is_searching = self.tuner is None and not (self._opening and self._opening.is_found)
        if self.course.attempts + (1 if is_searching else self.calls_per_step) > self.cap:
            return "max_evaluations"
        return "max_time" if self.course.seconds >= (plan.max_time or np.inf) else None

    def work(self, scheduler: Scheduler, most_steps: float) -> Commit:
        scheduler.check_workers(self.check_points)
        if self.tuner is None:
            return self._search(scheduler)
        course, steps = self.course, self._next_steps(scheduler, most_steps)
        assert course.chains
        assert course.statistics
        if steps == 0:
            return self._drafted(after_piece, course.steps_in_round == course.round.steps)
        trace = Schedule(course.round.stride, course.steps_in_round % course.round.stride)
        request = request_for(self.tracks, self.store, steps, trace)
        chunk, outcomes = scheduler.advance(
            course.derived, self.tuner.kernel, request, course.chains, course.statistics
        )
        ends_round = course.steps_in_round + steps == course.round.steps
        return self._drafted(lambda draft: draft._take(chunk, steps, outcomes), ends_round)

    def first_points(self) -> Floats:
        """What a new run's search asks for first."""
        with one_thread():
            return Opening(self.setup, self.course).wanted

    def _drafted(self, change: Callable[["Sampler"], None], ends_round: bool) -> Commit:
        """Make the change on a copy, since tuning can take seconds and Stop must not wait."""
        draft = copy.copy(self)
        draft.course = replace(self.course, traces=list(self.course.traces))
        if ends_round:
            draft.tuner = copy.deepcopy(self.tuner)
        change(draft)
        return lambda: vars(self).update(vars(draft))

    def _search(self, scheduler: Scheduler) -> Commit:
        if self._opening is None:
            with one_thread():
                self._opening = Opening(self.setup, self.course)
            return lambda: None
        opening = self._opening
        most = int(min(scheduler.affordable(), self.cap - self.course.attempts))
        values = opening.wanted[: None if opening.is_found else most]
        levels, derived, outcomes = scheduler.evaluate(values)

        def commit() -> None:
            self._note(outcomes, np.column_stack([values, levels]))
            counted = opening.count(values, levels)
            with one_thread():
                if not opening.is_found:
                    return opening.answer(values, counted)
                self.tuner, self.course.chains = opening.place(values, counted, derived)
            plan, width = self.setup.plan, self.course.chains.values.shape[-1]
            self.tracks = RunTrace.empty(plan.chains, self.setup.target.dim, width, plan.thin)
            self._opening = None
            self.course.statistics = empty_statistics(plan.chains, len(self.tuner.kernel.betas))
            return begin_round(self)

        return commit

    def _next_steps(self, scheduler: Scheduler, most_steps: float) -> int:
        """Up to the next thing that must happen at its exact step."""
        course, store, plan = self.course, self.store, self.setup.plan
        limits = [
            most_steps,
            scheduler.affordable(self.calls_per_step),
            course.round.steps - course.steps_in_round,
            np.floor((self.cap - course.attempts) / self.calls_per_step),
        ]
        if self.is_sampling and plan.draws:
            limits.append(plan.draws * store.thin - store.steps)
        else:
            until_even = -store.steps % (2 * store.thin)
            limits.append(max(self.capacity * store.thin - store.steps, until_even))
            if self.is_sampling and plan.ess:
                limits.append(course.next_check - store.steps)
        return max(0, int(min(limits)))

    def _note(self, outcomes: list[Outcome], evaluated: Floats) -> None:
        course, self.finished = self.course, None
        for outcome in outcomes:
            course.density_warnings = outcome.warnings | course.density_warnings
            course.arithmetic_error = course.arithmetic_error or outcome.arithmetic_error
        course.finite_points, course.refused_points = kept_points(
            course.finite_points, course.refused_points, evaluated
        )

    def _take(self, chunk: Chunk, steps: int, outcomes: list[Outcome]) -> None:
        course = self.course
        self._note(outcomes, chunk.evaluated())
        course.chains, course.statistics = chunk.chains, chunk.statistics
        course.attempts += steps * self.calls_per_step
        course.steps_in_round += steps
        if chunk.trace.notes.size:
            course.traces.append(chunk.trace)
        self.tracks = tracked(self.tracks, chunk.output, steps, self.is_sampling, self.capacity)
        after_piece(self)


RETURNED = (
    "The proposal turned out to need more tuning, so the steps before the interruption count as "
    "warm-up, as they would in an unbroken run."
)


def after_piece(run: Standing) -> None:
    store, plan, course = run.store, run.setup.plan, run.course
    is_full = store.count >= run.capacity and store.steps % (2 * store.thin) == 0
    if is_full and run.is_sampling:
        run.tracks = replace(run.tracks, kept=store.coarser(2))
    elif is_full:
        run.tracks = replace(run.tracks, warmup=store.coarser(2))
    with one_thread():
        if course.steps_in_round == course.round.steps:
            _end_round(run)
        is_due = run.is_sampling and run.tracks.kept.steps >= course.next_check
        if is_due and plan.ess and not plan.draws:
            _look(run, plan.ess)


def _warmup_left(run: Standing) -> float:
    plan = run.setup.plan
    if plan.warmup is not None:
        return plan.warmup - run.tracks.steps
    if plan.spends_budget and plan.max_evaluations:
        return max(0, (plan.max_evaluations // 2 - run.course.attempts) // run.calls_per_step)
    return np.inf


def begin_round(run: Standing) -> None:
    tuner, course = run.tuner, run.course
    assert tuner
    if not tuner.settled and _warmup_left(run) == 0:
        _settle(run)
    if tuner.settled:
        course.round = tuner.sampling_round(run.tracks.kept.steps)
    else:
        steps, stride = tuner.warmup_round(_warmup_left(run))
        course.round = Round(int(min(steps, _warmup_left(run))), stride)
    course.steps_in_round, course.traces = 0, []
    course.statistics = empty_statistics(run.setup.plan.chains, len(tuner.kernel.betas))


def _end_round(run: Standing) -> None:
    tuner, course, plan, seen = run.tuner, run.course, run.setup.plan, run.seen()
    assert tuner
    assert course.chains
    totals = seen.statistics.totals.sum(axis=0)
    if tuner.settled:
        course.kept_totals = course.kept_totals + totals
        is_fixed = plan.warmup is not None or plan.draws or course.is_delivered
        tuner.monitor(seen, may_return=not is_fixed and _warmup_left(run) > 0)
        if not tuner.settled:
            _unsettle(run)
    else:
        course.warmup_totals = course.warmup_totals + totals
        tuner.warmup_steps = run.tracks.steps
        course.chains = tuner.update(course.chains, seen, _warmup_left(run))
        # A warm-up of the user's length goes on, however ready the method is.
        tuner.settled &= plan.warmup is None or _warmup_left(run) == 0
        if tuner.settled:
            _settle(run)
    begin_round(run)


def _settle(run: Standing) -> None:
    tuner, course = run.tuner, run.course
    assert tuner
    assert course.chains
    chains, tuner.settled = tuner.finalize(course.chains, run.seen()), True
    course.chains = chains._replace(block_sums=np.zeros_like(chains.block_sums))
    course.next_check = stopping.first_check(run.setup.plan)


def _unsettle(run: Standing) -> None:
    """The draws so far turn out to have been warm-up."""
    course, tracks, plan = run.course, run.tracks, run.setup.plan
    assert course.chains
    warmup = tracks.warmup.followed_by(tracks.kept, run.capacity)
    kept = DrawStore.empty(plan.chains, warmup.values.shape[2], plan.thin)
    run.tracks = replace(tracks, warmup=warmup, kept=kept)
    if run.has_shown_draws:
        course.notes, run.has_shown_draws = [*course.notes, RETURNED], False
    block_sums = course.chains.values[:, 0] * (warmup.steps % warmup.thin)
    course.chains = course.chains._replace(block_sums=block_sums)
    course.warmup_totals = course.warmup_totals + course.kept_totals
    course.kept_totals, course.expected_steps = np.zeros_like(course.kept_totals), None


def _look(run: Standing, ess: float) -> None:
    tuner, course, kept = run.tuner, run.course, run.tracks.kept
    assert tuner
    periods = periods_by_name(tuner.kernel.constraints, tuner.names)
    draws = unwrapped(kept.values[:, :, :-1], tuner.names, periods)
    missing = stopping.shortfall(draws, tuner.dim, ess)
    if missing <= 1 and tuner.diagnose(run.seen()).wants_more:
        missing = 1.3
    run.has_converged = missing <= 1
    if not run.has_converged:
        course.next_check = stopping.next_check(kept.steps, missing)
        course.expected_steps = kept.steps * missing if missing < np.inf else None
