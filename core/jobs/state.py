"""How far a run has come: all that it needs, besides its tracks and tuner, to go on."""

from dataclasses import dataclass, field

import numpy as np

from core.arrays import Floats, Words
from core.jobs import stopping
from core.jobs.config import Setup
from core.kernels.loop import joined
from core.kernels.state import (
    EVALUATIONS,
    FOLLOWED,
    INVALID,
    AdaptationTrace,
    ChainState,
    Output,
    Request,
    RoundStatistics,
    Schedule,
)
from core.methods.tuner import Round, RoundResult, Tuner
from core.parallel.check_points import CheckPoints, check_points
from core.results.trace import RECENT_PROPOSALS, DrawStore, RunTrace, mark_steps


@dataclass
class Course:
    seconds: float = 0.0
    attempts: int = 0  # evaluations, and proposals out of bounds
    density_warnings: dict[str, str] = field(default_factory=dict)
    arithmetic_error: str | None = None
    derived: list[str] = field(default_factory=list)
    is_noisy: bool = False  # the density gave two values at one point

    notes: list[str] = field(default_factory=list)  # on what has happened to the run

    # The search's answers so far, with a digest of each one's point.
    search_digests: Words = field(default_factory=lambda: np.empty(0, np.uint64))
    search_values: Floats = field(default_factory=lambda: np.empty(0))
    restart_from: Floats | None = None  # takes the place of the user's start
    search_evaluations: int = 0
    search_invalid: int = 0
    invalid_value: Floats | None = None
    # Evaluated proposals, as rows of a point and its log density: see `check_points`.
    finite_points: Floats = field(default_factory=lambda: np.empty((0, 0)))
    refused_points: Floats = field(default_factory=lambda: np.empty((0, 0)))

    chains: ChainState | None = None
    round: Round = field(default_factory=lambda: Round(0))
    steps_in_round: int = 0
    statistics: RoundStatistics | None = None
    traces: list[AdaptationTrace] = field(default_factory=list)
    # Totals of the rounds that are over.
    warmup_totals: Floats = field(default_factory=lambda: np.zeros(5))
    kept_totals: Floats = field(default_factory=lambda: np.zeros(5))

    is_delivered: bool = False  # the kept draws are the user's, and never become warm-up
    min_capacity: int = 0  # a new goal must not make the store thin them
    next_check: int = 0  # in steps after warm-up
    expected_steps: float | None = None


# NaN at a smaller share of the points than this may be passing failures, and shows no cut.
RARE_FAILURES = 0.03


class Standing:
    def __init__(
        self,
        setup: Setup,
        course: Course | None = None,
        tuner: Tuner | None = None,
        tracks: RunTrace | None = None,
    ) -> None:
        plan, dim = setup.plan, setup.target.dim
        self.setup, self.course, self.tuner = setup, course or Course(), tuner
        self.tracks = tracks or RunTrace.empty(plan.chains, dim, dim + 1, plan.thin)
        self.cap = stopping.evaluation_cap(plan, setup.target, setup.method)
        self.has_converged = False
        self.has_shown_draws = False  # before it was interrupted
        if not self.course.finite_points.shape[1]:
            self.course.finite_points = self.course.refused_points = np.empty((0, dim + 1))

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
        latest = course.statistics.totals.sum(axis=0) if course.statistics else 0
        return course.warmup_totals + course.kept_totals + latest

    @property
    def evaluations(self) -> int:
        return self.course.search_evaluations + int(self.totals[EVALUATIONS])

    @property
    def store(self) -> DrawStore:
        return self.tracks.kept if self.is_sampling else self.tracks.warmup

    @property
    def capacity(self) -> int:
        usual = self.setup.plan.capacity(self.store.values.shape[2], not self.is_sampling)
        return max(usual, self.course.min_capacity * self.is_sampling)

    def check_points(self) -> CheckPoints:
        course, refused = self.course, self.course.refused_points
        if self.totals[INVALID] + course.search_invalid < RARE_FAILURES * self.evaluations:
            refused = refused[~np.isnan(refused[:, -1])]
        draws = self.tracks.best_store().values
        if course.chains and not draws.size:
            draws = course.chains.values[:, :1]
        return check_points(draws, course.finite_points, refused, course.derived, course.is_noisy)

    def seen(self) -> RoundResult:
        chains, statistics = self.course.chains, self.course.statistics
        assert chains
        assert statistics
        count, rungs, dim = chains.positions.shape
        nothing = AdaptationTrace(
            *(np.empty((count, 0, *shape)) for shape in ((rungs, dim), (dim,), (4,)))
        )
        trace = joined([nothing, *self.course.traces], axis=1)
        return RoundResult(
            trace, self.course.round.stride, statistics, self.tracks.kept.values[:, :, :dim]
        )


def request_for(tracks: RunTrace, store: DrawStore, steps: int, trace: Schedule) -> Request:
    first, last = np.searchsorted(mark_steps(), [tracks.steps, tracks.steps + steps], "right")
    return Request(
        first_step=tracks.steps,
        steps=steps,
        draw=Schedule(store.thin, store.steps % store.thin),
        trace=trace,
        marks=mark_steps()[first:last],
        recent=tracks.recent_steps,
        proposed=min(RECENT_PROPOSALS, tracks.recent_steps),
    )


def tracked(tracks: RunTrace, output: Output, steps: int, is_kept: bool, most: int) -> RunTrace:
    store = tracks.kept if is_kept else tracks.warmup
    store = store.extended(output.draws, output.block_means, steps, most)
    recent = output.recent
    if older := tracks.recent_steps - recent.shape[1]:
        recent = np.concatenate([tracks.recent[:, -older:], recent], axis=1)
    replicas = output.replicas[0]
    if replicas.shape[1] == tracks.replicas.shape[1]:
        replicas = np.concatenate([tracks.replicas, replicas])[-RECENT_PROPOSALS:]
    proposed = output.proposed[0, :, : tracks.proposed.shape[1]]
    marks = output.marks.sum(axis=0)
    marks[:, FOLLOWED] = np.exp(np.log(output.marks[:, :, FOLLOWED]).mean(axis=0))
    return RunTrace(
        warmup=tracks.warmup if is_kept else store,
        kept=store if is_kept else tracks.kept,
        recent=recent,
        proposed=np.concatenate([tracks.proposed, proposed])[-RECENT_PROPOSALS:],
        replicas=replicas,
        marks=np.concatenate([tracks.marks, marks]),
    )
