"""Where a run stands between two chunks of work. A state that has been reported never changes."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import numpy as np

from core.arrays import Floats, Words
from core.jobs.config import Config
from core.jobs.learning import Learning
from core.kernels.advance import joined
from core.kernels.state import (
    COLD_ACCEPTED,
    EVALUATIONS,
    FOLLOWED,
    INVALID,
    SQUARED_JUMP,
    AdaptationTrace,
    ChainState,
    Output,
    Request,
    RoundStatistics,
    Schedule,
    empty_trace,
    most_calls,
)
from core.methods.tuner import Divergences, Phase, Round, RoundResult, Tuner
from core.parallel.check_points import CheckPoints, check_points, kept_points
from core.parallel.tasks import Outcome
from core.results.record import RunRecord
from core.results.trace import RECENT_PROPOSALS, DrawStore, RunTrace, mark_steps

# NaN at a smaller share of the points than this may be passing failures, and shows no cut.
RARE_FAILURES = 0.03


class Finished(NamedTuple):
    """The record of a resumed run that had ended by itself."""

    record: RunRecord
    plan_is_unchanged: bool


@dataclass(kw_only=True)
class RunState:
    """A run that has no chains yet, since it is searching for their start."""

    config: Config
    trace: RunTrace
    # Evaluated proposals, as rows of a point and its log density: see `check_points`.
    finite_points: Floats
    refused_points: Floats
    seconds: float = 0.0
    attempts: int = 0  # evaluations, and proposals out of bounds
    notes: list[str] = field(default_factory=list)  # on what has happened to the run

    derived: list[str] = field(default_factory=list)  # a name for each number
    derived_shapes: dict[str, list[int]] = field(default_factory=dict)  # of the arrays among them
    is_noisy: bool = False  # the density gave two values at one point
    density_warnings: dict[str, str] = field(default_factory=dict)
    arithmetic_error: str | None = None
    invalid_value: Floats | None = None

    # The search's answers so far, with a digest of each one's point.
    search_digests: Words = field(default_factory=lambda: np.empty(0, np.uint64))
    search_values: Floats = field(default_factory=lambda: np.empty(0))
    search_evaluations: int = 0
    search_invalid: int = 0
    restart_from: Floats | None = None  # takes the place of the user's start
    guide: Floats | None = None  # rows of a stand-in's draw and log density, to fit q to at first
    learning: Learning | None = None  # of the surrogate

    # Of the rounds that are over.
    warmup_totals: Floats = field(default_factory=lambda: np.zeros(4))
    sampling_totals: Floats = field(default_factory=lambda: np.zeros(4))
    next_check: int = 0  # in steps after warm-up
    expected_steps: float | None = None
    is_delivered: bool = False  # the kept draws are the user's, and never become warm-up
    min_capacity: int = 0  # a new goal must not make the store thin them

    # These are not stored.
    min_calls: int = 1  # that the next chunk needs
    has_converged: bool = False
    has_shown_draws: bool = False  # before an interruption
    finished: Finished | None = None  # until it evaluates another point

    @classmethod
    def new(cls, config: Config) -> Self:
        plan, dim = config.plan, config.target.dim
        trace, none = RunTrace.empty(plan.chains, dim, dim + 1, plan.thin), np.empty((0, dim + 1))
        learning = None if config.method.is_exact else Learning.new(config)
        return cls(
            config=config, trace=trace, finite_points=none, refused_points=none, learning=learning
        )

    def without_draws(self, config: Config) -> "RunState":
        """For the surrogate, since the draws of two stand-ins are never pooled."""
        kept = "learning", "seconds", "notes", "density_warnings", "arithmetic_error"
        return replace(RunState.new(config), **{name: getattr(self, name) for name in kept})

    @property
    def users_config(self) -> Config:
        return self.learning.config if self.learning else self.config

    @property
    def phase(self) -> Phase:
        return Phase.SEARCH

    @property
    def names(self) -> list[str]:
        return self.config.target.names

    @property
    def round_totals(self) -> Floats:
        return np.zeros_like(self.warmup_totals)

    @property
    def totals(self) -> Floats:
        """Over all chains and steps."""
        return self.warmup_totals + self.sampling_totals + self.round_totals

    @property
    def kept_totals(self) -> Floats:
        """Over all chains, and the steps after warm-up."""
        is_sampling = self.phase is Phase.SAMPLING
        return self.sampling_totals + self.round_totals if is_sampling else self.sampling_totals

    @property
    def evaluations(self) -> int:
        """Of the user's density. Calls of a stand-in do not count."""
        return self.evaluations_before_steps + int(self.totals[EVALUATIONS]) * (not self.learning)

    @property
    def evaluations_before_steps(self) -> int:
        return self.learning.evaluated.calls if self.learning else self.search_evaluations

    @property
    def rates(self) -> tuple[float, float]:
        """The acceptance rate and the ESJD over every step after warm-up."""
        means = self.kept_totals / (self.trace.kept.steps * self.config.plan.chains or np.nan)
        return float(means[COLD_ACCEPTED]), float(means[SQUARED_JUMP])

    def note_evaluations(self, outcomes: list[Outcome], rows: Floats) -> None:
        """`rows` are points with their log densities."""
        self.finished = None
        for outcome in outcomes:
            self.density_warnings = outcome.warnings | self.density_warnings
            self.arithmetic_error = self.arithmetic_error or outcome.arithmetic_error
        kept = kept_points(self.finite_points, self.refused_points, rows)
        self.finite_points, self.refused_points = kept

    def check_points(self) -> CheckPoints:
        if self.learning:
            return self.learning.check_points()
        refused = self.refused_points
        if self.totals[INVALID] + self.search_invalid < RARE_FAILURES * self.evaluations:
            refused = refused[~np.isnan(refused[:, -1])]
        draws = self.trace.best_store().values
        return check_points(draws, self.finite_points, refused, self.derived, self.is_noisy)


@dataclass(kw_only=True)
class Running(RunState):
    """A run with chains, in a round of warm-up or of sampling."""

    tuner: Tuner
    chains: ChainState
    statistics: RoundStatistics
    round: Round
    steps_in_round: int = 0
    round_traces: list[AdaptationTrace] = field(default_factory=list)

    @property
    def phase(self) -> Phase:
        return self.tuner.phase

    @property
    def names(self) -> list[str]:
        return self.config.target.names + self.derived

    @property
    def round_totals(self) -> Floats:
        return self.statistics.totals.sum(axis=0)

    @property
    def calls_per_step(self) -> int:
        """As a rule. Trajectories differ in length."""
        return self.config.plan.chains * self.tuner.calls_per_step

    @property
    def most_calls_per_step(self) -> int:
        return self.config.plan.chains * most_calls(self.tuner.kernel)

    @property
    def store(self) -> DrawStore:
        return self.trace.kept if self.tuner.is_sampling else self.trace.warmup

    @property
    def capacity(self) -> int:
        usual = self.config.plan.capacity(self.store.values.shape[2], not self.tuner.is_sampling)
        return max(usual, self.min_capacity * self.tuner.is_sampling)

    def round_result(self) -> RoundResult:
        trace = joined([empty_trace(self.chains, 0), *self.round_traces], axis=1)
        draws, steps = self.trace.kept.values[:, :, : self.tuner.dim], self.trace.divergences[:, 1]
        divergences = Divergences(
            in_round=int(np.sum(steps >= self.trace.steps - self.steps_in_round)),
            kept=int(np.sum(steps >= self.trace.warmup.steps)),
            kept_steps=self.trace.kept.steps * self.config.plan.chains,
        )
        return RoundResult(trace, self.round.stride, self.statistics, draws, divergences)

    def request(self, steps: int) -> Request:
        """What the compiled loop is to record of the next steps."""
        trace, store, stride = self.trace, self.store, self.round.stride
        first, last = np.searchsorted(mark_steps(), [trace.steps, trace.steps + steps], "right")
        return Request(
            first_step=trace.steps,
            steps=steps,
            draw=Schedule(store.thin, store.steps % store.thin),
            trace=Schedule(stride, self.steps_in_round % stride),
            marks=mark_steps()[first:last],
            recent=trace.recent_steps,
            proposed=min(RECENT_PROPOSALS, trace.recent_steps),
        )

    def record_output(self, output: Output, steps: int) -> None:
        trace, is_kept = self.trace, self.tuner.is_sampling
        store = self.store.extended(output.draws, output.block_means, steps, self.capacity)
        recent = output.recent
        if older := trace.recent_steps - recent.shape[1]:
            recent = np.concatenate([trace.recent[:, -older:], recent], axis=1)
        replicas = output.replicas[0]
        if replicas.shape[1] == trace.replicas.shape[1]:
            replicas = np.concatenate([trace.replicas, replicas])[-RECENT_PROPOSALS:]
        proposed = output.proposed[0, :, : trace.proposed.shape[1]]
        marks = output.marks.sum(axis=0)
        marks[:, EVALUATIONS] *= not self.learning
        marks[:, FOLLOWED] = np.exp(np.log(output.marks[:, :, FOLLOWED]).mean(axis=0))
        steps_in_chunk, chains = np.nonzero(output.divergent.T)
        divergences = np.column_stack([chains, trace.steps + steps_in_chunk])
        self.trace = RunTrace(
            warmup=trace.warmup if is_kept else store,
            kept=store if is_kept else trace.kept,
            recent=recent,
            proposed=np.concatenate([trace.proposed, proposed])[-RECENT_PROPOSALS:],
            replicas=replicas,
            marks=np.concatenate([trace.marks, marks]),
            divergences=np.concatenate([trace.divergences, divergences]),
        )
