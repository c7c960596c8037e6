"""One run as a sequence of small pieces of work: search, then rounds, with tuning between."""

import copy
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from core.arrays import Floats
from core.jobs.check_points import kept_points
from core.jobs.crew import Crew
from core.jobs.one_thread import one_thread
from core.jobs.opening import Opening
from core.jobs.rounds import after_piece, begin_round
from core.jobs.standing import Standing
from core.jobs.tasks import Outcome
from core.jobs.tracking import request_for, tracked
from core.kernels.advance import Piece
from core.kernels.output import Beat
from core.kernels.state import no_tallies
from core.results.record import RunRecord
from core.results.tracks import Tracks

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
        if self.tuner and self.tuner.hopeless and not plan.draws:
            return "hopeless"
        is_searching = self.tuner is None and not (self._opening and self._opening.is_found)
        if self.course.attempts + (1 if is_searching else self.calls_per_step) > self.cap:
            return "max_evaluations"
        return "max_time" if self.course.seconds >= (plan.max_time or np.inf) else None

    def work(self, crew: Crew, most_steps: float) -> Commit:
        crew.check_workers(self.check_points)
        if self.tuner is None:
            return self._search(crew)
        course, steps = self.course, self._next_steps(crew, most_steps)
        assert course.chains
        assert course.tallies
        if steps == 0:
            return self._drafted(after_piece, course.steps_in_round == course.round.steps)
        trail = Beat(course.round.stride, course.steps_in_round % course.round.stride)
        request = request_for(self.tracks, self.store, steps, trail)
        piece, outcomes = crew.advance(
            course.derived, self.tuner.kernel, request, course.chains, course.tallies
        )
        ends_round = course.steps_in_round + steps == course.round.steps
        return self._drafted(lambda draft: draft._take(piece, steps, outcomes), ends_round)

    def first_points(self) -> Floats:
        """What a new run's search asks for first."""
        with one_thread():
            return Opening(self.setup, self.course).wanted

    def _drafted(self, change: Callable[["Sampler"], None], ends_round: bool) -> Commit:
        """Make the change on a copy, since tuning can take seconds and Stop must not wait."""
        draft = copy.copy(self)
        draft.course = replace(self.course, trails=list(self.course.trails))
        if ends_round:
            draft.tuner = copy.deepcopy(self.tuner)
        change(draft)
        return lambda: vars(self).update(vars(draft))

    def _search(self, crew: Crew) -> Commit:
        if self._opening is None:
            with one_thread():
                self._opening = Opening(self.setup, self.course)
            return lambda: None
        opening = self._opening
        most = int(min(crew.affordable(), self.cap - self.course.attempts))
        values = opening.wanted[: None if opening.is_found else most]
        levels, derived, outcomes = crew.evaluate(values)

        def commit() -> None:
            self._note(outcomes, np.column_stack([values, levels]))
            counted = opening.count(values, levels)
            with one_thread():
                if not opening.is_found:
                    return opening.answer(values, counted)
                self.tuner, self.course.chains = opening.place(values, counted, derived)
            plan, width = self.setup.plan, self.course.chains.values.shape[-1]
            self.tracks = Tracks.empty(plan.chains, self.setup.target.dim, width, plan.thin)
            self._opening = None
            self.course.tallies = no_tallies(plan.chains, len(self.tuner.kernel.betas))
            return begin_round(self)

        return commit

    def _next_steps(self, crew: Crew, most_steps: float) -> int:
        """Up to the next thing that must happen at its exact step."""
        course, store, plan = self.course, self.store, self.setup.plan
        limits = [
            most_steps,
            crew.affordable(self.calls_per_step),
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

    def _take(self, piece: Piece, steps: int, outcomes: list[Outcome]) -> None:
        course = self.course
        self._note(outcomes, piece.evaluated())
        course.chains, course.tallies = piece.chains, piece.tallies
        course.attempts += steps * self.calls_per_step
        course.steps_in_round += steps
        if piece.trail.notes.size:
            course.trails.append(piece.trail)
        self.tracks = tracked(self.tracks, piece.output, steps, self.is_sampling, self.capacity)
        after_piece(self)
