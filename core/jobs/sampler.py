"""One run as a sequence of small pieces of work: search, then rounds, with tuning between."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from core.arrays import Floats
from core.diagnostics.angles import unwrapped
from core.jobs import stopping
from core.jobs.course import Course
from core.jobs.crew import Crew
from core.jobs.one_thread import one_thread
from core.jobs.opening import Opening
from core.jobs.setup import Setup
from core.jobs.tracking import request_for, tracked
from core.jobs.workers import Outcome
from core.kernels.advance import Piece, joined
from core.kernels.output import Beat, Trail
from core.kernels.space import periods_by_name
from core.kernels.state import EVALUATIONS, no_tallies
from core.methods.tuner import Round, Seen, Tuner
from core.results.store import DrawStore
from core.results.tracks import Tracks

# Work is done in two parts: the slow part changes nothing, and returns the part that does.
Commit = Callable[[], None]


class Sampler:
    def __init__(
        self,
        setup: Setup,
        course: Course | None = None,
        tuner: Tuner | None = None,
        tracks: Tracks | None = None,
    ) -> None:
        plan, dim = setup.plan, setup.target.dim
        self.setup, self.course, self.tuner = setup, course or Course(), tuner
        self.tracks = tracks or Tracks.empty(plan.chains, dim, dim + 1, plan.thin)
        self.cap = stopping.evaluation_cap(plan, setup.target, setup.method)
        self.has_converged = False
        self._opening: Opening | None = None

    @property
    def is_sampling(self) -> bool:
        return self.tuner is not None and self.tuner.settled

    @property
    def calls_per_step(self) -> int:
        return self.setup.plan.chains * (len(self.tuner.kernel.betas) if self.tuner else 1)

    @property
    def totals(self) -> Floats:
        """Over all chains and steps."""
        course = self.course
        latest = course.tallies.totals.sum(axis=0) if course.tallies else 0
        return course.warmup_totals + course.kept_totals + latest

    @property
    def evaluations(self) -> int:
        return self.course.search_evaluations + int(self.totals[EVALUATIONS])

    def ending(self) -> str | None:
        """Why the run is over, if it is."""
        plan = self.setup.plan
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
        if self.tuner is None:
            return self._search(crew)
        course, steps = self.course, self._next_steps(crew, most_steps)
        assert course.chains
        assert course.tallies
        if steps == 0:
            return self._after_piece
        trail = Beat(course.round.stride, course.steps_in_round % course.round.stride)
        request = request_for(self.tracks, self._store, steps, trail)
        piece, outcomes = crew.advance(
            course.derived, self.tuner.kernel, request, course.chains, course.tallies
        )
        return lambda: self._take(piece, steps, outcomes)

    def seen(self) -> Seen:
        chains, tallies = self.course.chains, self.course.tallies
        assert chains
        assert tallies
        count, rungs, dim = chains.points.shape
        nothing = Trail(*(np.empty((count, 0, *shape)) for shape in ((rungs, dim), (dim,), (4,))))
        trail = joined([nothing, *self.course.trails], axis=1)
        return Seen(trail, self.course.round.stride, tallies, self.tracks.kept.values[:, :, :dim])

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
            self._note(outcomes)
            counted = opening.count(values, levels)
            with one_thread():
                if not opening.is_found:
                    return opening.answer(counted)
                self.tuner, self.course.chains = opening.place(values, counted, derived)
            plan, width = self.setup.plan, self.course.chains.values.shape[-1]
            self.tracks = Tracks.empty(plan.chains, self.setup.target.dim, width, plan.thin)
            self._opening = None
            self.course.tallies = no_tallies(plan.chains, len(self.tuner.kernel.betas))
            return self._begin_round()

        return commit

    @property
    def _store(self) -> DrawStore:
        return self.tracks.kept if self.is_sampling else self.tracks.warmup

    @property
    def _capacity(self) -> int:
        return self.setup.plan.capacity(self._store.values.shape[2], not self.is_sampling)

    def _next_steps(self, crew: Crew, most_steps: float) -> int:
        """Up to the next thing that must happen at its exact step."""
        course, store, plan = self.course, self._store, self.setup.plan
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
            limits.append(max(self._capacity * store.thin - store.steps, until_even))
            if self.is_sampling and plan.ess:
                limits.append(course.next_look - store.steps)
        return max(0, int(min(limits)))

    def _note(self, outcomes: list[Outcome]) -> None:
        for outcome in outcomes:
            self.course.warnings = outcome.warnings | self.course.warnings
            self.course.arithmetic_error = self.course.arithmetic_error or outcome.arithmetic_error

    def _take(self, piece: Piece, steps: int, outcomes: list[Outcome]) -> None:
        course = self.course
        self._note(outcomes)
        course.chains, course.tallies = piece.chains, piece.tallies
        course.attempts += steps * self.calls_per_step
        course.steps_in_round += steps
        if piece.trail.notes.size:
            course.trails.append(piece.trail)
        self.tracks = tracked(self.tracks, piece.output, steps, self.is_sampling, self._capacity)
        self._after_piece()

    def _after_piece(self) -> None:
        store, plan, course = self._store, self.setup.plan, self.course
        is_full = store.count >= self._capacity and store.steps % (2 * store.thin) == 0
        if is_full and self.is_sampling:
            self.tracks = replace(self.tracks, kept=store.coarser(2))
        elif is_full:
            self.tracks = replace(self.tracks, warmup=store.coarser(2))
        with one_thread():
            if course.steps_in_round == course.round.steps:
                self._end_round()
            is_due = self.is_sampling and self.tracks.kept.steps >= course.next_look
            if is_due and plan.ess and not plan.draws:
                self._look(plan.ess)

    def _warmup_left(self) -> float:
        plan = self.setup.plan
        if plan.warmup is not None:
            return plan.warmup - self.tracks.steps
        if plan.spends_budget and plan.max_evaluations:
            return max(0, (plan.max_evaluations // 2 - self.course.attempts) // self.calls_per_step)
        return np.inf

    def _begin_round(self) -> None:
        tuner, course = self.tuner, self.course
        assert tuner
        if not tuner.settled and self._warmup_left() == 0:
            self._settle()
        if tuner.settled:
            course.round = tuner.sampling_round(self.tracks.kept.steps)
        else:
            steps, stride = tuner.warmup_round(self._warmup_left())
            course.round = Round(int(min(steps, self._warmup_left())), stride)
        course.steps_in_round, course.trails = 0, []
        course.tallies = no_tallies(self.setup.plan.chains, len(tuner.kernel.betas))

    def _end_round(self) -> None:
        tuner, course, plan, seen = self.tuner, self.course, self.setup.plan, self.seen()
        assert tuner
        assert course.chains
        totals = seen.tallies.totals.sum(axis=0)
        if tuner.settled:
            course.kept_totals = course.kept_totals + totals
            tuner.review(seen, plan.warmup is None and not plan.draws and self._warmup_left() > 0)
            if not tuner.settled:
                self._unsettle()
        else:
            course.warmup_totals = course.warmup_totals + totals
            tuner.warmup_steps = self.tracks.steps
            course.chains = tuner.learn(course.chains, seen, self._warmup_left())
            # A warm-up of the user's length goes on, however ready the method is.
            tuner.settled &= plan.warmup is None or self._warmup_left() == 0
            if tuner.settled:
                self._settle()
        self._begin_round()

    def _settle(self) -> None:
        tuner, course = self.tuner, self.course
        assert tuner
        assert course.chains
        chains, tuner.settled = tuner.freeze(course.chains, self.seen()), True
        course.chains = chains._replace(block_sums=np.zeros_like(chains.block_sums))
        course.next_look = stopping.first_look(self.setup.plan)

    def _unsettle(self) -> None:
        """The draws so far turn out to have been warm-up."""
        course, tracks, plan = self.course, self.tracks, self.setup.plan
        assert course.chains
        warmup = tracks.warmup.followed_by(tracks.kept, self._capacity)
        kept = DrawStore.empty(plan.chains, warmup.values.shape[2], plan.thin)
        self.tracks = replace(tracks, warmup=warmup, kept=kept)
        block_sums = course.chains.values[:, 0] * (warmup.steps % warmup.thin)
        course.chains = course.chains._replace(block_sums=block_sums)
        course.warmup_totals = course.warmup_totals + course.kept_totals
        course.kept_totals, course.expected_steps = np.zeros_like(course.kept_totals), None

    def _look(self, ess: float) -> None:
        tuner, course, kept = self.tuner, self.course, self.tracks.kept
        assert tuner
        assert course.chains
        periods = periods_by_name(tuner.kernel.space, tuner.names)
        draws = unwrapped(kept.values[:, :, :-1], tuner.names, periods)
        missing = stopping.shortfall(draws, tuner.dim, ess)
        if missing <= 1 and tuner.assess(course.chains, self.seen()).wants_more:
            missing = 1.3
        self.has_converged = missing <= 1
        if not self.has_converged:
            course.next_look = stopping.next_look(kept.steps, missing)
            course.expected_steps = kept.steps * missing if missing < np.inf else None
