"""The default method: find the modes, fit a proposal q to the target, and mix the best moves."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from core.arrays import Floats
from core.checks.modes import search_warnings
from core.checks.tails import TailCheck, improper_warnings, tail_checks, tail_warnings
from core.fitting.defensive import ridge_coordinates
from core.fitting.em import assembled, laplace_components, refitted
from core.fitting.marginals import tabulated
from core.fitting.objective import training_set
from core.fitting.ordering import NO_FLAGS, CoordinateFlags
from core.kernels.loop import joined
from core.kernels.moves import INDEPENDENT, MARGINAL, MOVE_NAMES, MOVES, REFERENCE, TPCN, WALK
from core.kernels.state import (
    AdaptationTrace,
    ChainState,
    Kernel,
    RoundStatistics,
    walk_kernel,
)
from core.methods.settings import Auto
from core.methods.tuner import (
    Diagnosis,
    InitArguments,
    Learned,
    Phase,
    Round,
    RoundResult,
    Tuner,
    search_for_modes,
)
from core.proposal.component import Component, components_of
from core.proposal.factors import covariance_of
from core.search.ask_tell import Search
from core.search.bfgs import Laplace
from core.search.merging import MAX_MODES
from core.tuning import scale
from core.tuning.covariance import matching_scale, stretches
from core.tuning.move_weights import (
    PERFECT,
    implied_iact,
    measured_iact,
    min_ess,
    move_scores,
    probabilities_from,
)

# Of q, in sampling and in warm-up, for the components that reach past the draws.
DEFENSIVE_SHARE, WARMUP_DEFENSIVE_SHARE = 0.12, 0.35
# The share of each marginal's table that does not come from the draws.
DEFENSIVE_WEIGHT = 0.2
# A fit with residuals this small needs no further round to prove it.
NEAR_PERFECT = 0.26
# Above this dimension a fit takes longer than the few evaluations that it would save a good one.
COSTLY_DIM = 150
# So many steps for each effective draw may mean that coordinates have modes of their own.
SUSPICIOUS_IACT = 20


@dataclass
class MoveMixture:
    """What the moves are made from, and how well each of them did in the last round."""

    peaks: list[Laplace]
    components: list[Component]
    flags: CoordinateFlags
    scores: Floats  # of each move
    uses_tables: bool

    @classmethod
    def first(cls, peaks: list[Laplace], flags: CoordinateFlags) -> "MoveMixture":
        scores = np.zeros(len(MOVES))
        scores[[WALK, INDEPENDENT, TPCN]] = 0.3, 1, 0.6
        return cls(peaks, laplace_components(peaks), flags, scores, uses_tables=len(peaks) > 1)

    @property
    def is_multimodal_or_narrow(self) -> bool:
        """With several modes, a funnel or a thin ridge, there is more to find than speed shows."""
        is_narrow = any(c.funnels.any() or len(ridge_coordinates(c)) for c in self.components)
        return len(self.peaks) > 1 or is_narrow

    @property
    def is_near_perfect(self) -> bool:
        is_promising = not self.is_multimodal_or_narrow and self.scores.max() > 0.4 * PERFECT
        return bool(is_promising and self.components[0].residual_sd < NEAR_PERFECT)

    @property
    def _is_separable(self) -> bool:
        """Whether the tables do so much better than the mixture that fitting it is a waste."""
        dim = len(self.components[0].order)
        to_beat = max(5 * self.scores[[INDEPENDENT, TPCN]].max(), 0.3 / dim)
        return bool(len(self.peaks) > MAX_MODES and self.scores[MARGINAL] > to_beat)

    def learned(self, kernel: Kernel, traces: list[AdaptationTrace]) -> Kernel:
        """Refit to the latest rounds. The first, and all but the last three, are not draws."""
        first_trusted = max(len(traces) - 3, min(1, len(traces) - 1))
        positions = joined(traces[first_trusted:], axis=1).positions
        draws = positions.reshape(-1, positions.shape[-1])
        is_done = draws.shape[1] > COSTLY_DIM and self.scores[INDEPENDENT] > 0.6 * PERFECT
        if not (self._is_separable or is_done):
            training = training_set(traces, first_trusted)
            is_slow = len(traces) > 2 and bool(self.scores.max() < 0.4 * PERFECT)
            self.components = refitted(self.components, training, draws, self.flags, is_slow)
        if self.is_near_perfect:
            self.scores[INDEPENDENT] = max(self.scores.max(), 0.9 * PERFECT)
        is_suspect = len(traces) > 2 and self.expected_iact() > SUSPICIOUS_IACT
        self.uses_tables = len(self.peaks) > 1 or is_suspect
        if self.uses_tables:
            kernel = kernel._replace(marginals=tabulated(self.peaks, draws, DEFENSIVE_WEIGHT))
        heaviest = max(self.components, key=lambda component: component.weight)
        return kernel._replace(factors=heaviest.factor[None].copy())

    def expected_iact(self) -> float:
        """The steps for each effective draw that the scores promise after warm-up."""
        return implied_iact(self.scores, self._probabilities(in_warmup=False))

    def kernel_with_moves(self, kernel: Kernel, in_warmup: bool) -> Kernel:
        share = WARMUP_DEFENSIVE_SHARE if in_warmup else DEFENSIVE_SHARE
        mixture = assembled(self.components, self.peaks, share)
        return kernel._replace(probabilities=self._probabilities(in_warmup)[None], mixture=mixture)

    def _probabilities(self, in_warmup: bool) -> Floats:
        floors = np.array(
            [m.min_warmup_probability if in_warmup else m.min_probability for m in MOVES]
        )
        if self.uses_tables:
            floors[[MARGINAL, REFERENCE]] = (0.12 if len(self.peaks) > 1 else 0.03), 0.02
        if self._is_separable:
            floors[[INDEPENDENT, TPCN]] = 0
        return probabilities_from(self.scores, floors)


# Each round adds this share to the warm-up so far.
GROWTH = 0.6
KEPT_ROUNDS = 5
# The warm-up goes on until it has cost this share of what a perfect proposal would still save.
# The saving is reckoned for the usual ESS, so that when to stop has no say in what is learned.
WARMUP_COST_RATIO, USUAL_ESS = 0.6, 1000
# The least warm-up for each of the first 30 dimensions: of a multimodal or funnel-like target, and
# while the weights π/q vary widely in a tail, since each round takes q a little further down it.
HARD_TARGET_CALLS, HIGH_VARIANCE_CALLS = 150, 1200
MAX_WARMUP_CALLS, MAX_CALLS_PER_DIM = 200_000, 10_000
# How often sampling may turn out to have been warm-up: for a high IACT, and for a tail.
MAX_RESTARTS, MAX_RESTARTS_FOR_TAILS = 4, 2


@dataclass(kw_only=True)
class AutoTuner(Tuner):
    moves: MoveMixture
    has_searched: bool
    traces: list[AdaptationTrace] = field(default_factory=list)  # of the latest rounds
    kept_rounds: int = 0  # how many of those are from sampling
    kept_steps: int = 0
    expected_iact: float = np.inf  # evaluations for each effective draw, as expected after warm-up
    restarts_left: int = MAX_RESTARTS

    @classmethod
    def init(cls, method: Auto, arguments: InitArguments) -> Search[tuple[Self, Floats]]:
        found, positions, flags = yield from search_for_modes(arguments, method.search)
        constraints, peaks = found.constraints, found.modes
        moves = MoveMixture.first(peaks, flags)
        kernel = walk_kernel(constraints, moves.components[0].factor)
        tuner = cls(
            kernel=kernel._replace(marginals=tabulated(peaks, None, 1)),
            names=arguments.target.names,
            chain_count=arguments.chains,
            moves=moves,
            has_searched=bool(method.search),
        )
        tuner._use_warmup_kernel()
        return tuner, positions

    @classmethod
    def frozen(cls, method: Auto, learned: Learned, **fields: Any) -> Self:
        components, scores = components_of(fields["kernel"].mixture), np.zeros(len(MOVES))
        return cls(
            moves=MoveMixture(learned.peaks, components, NO_FLAGS, scores, uses_tables=False),
            has_searched=bool(method.search),
            traces=learned.traces,
            kept_rounds=len(learned.traces),
            restarts_left=0,
            **fields,
        )

    def learned(self) -> Learned:
        return Learned(self.moves.peaks, self._kept_traces if self.is_sampling else [], [])

    def init_state(self, chains: ChainState) -> ChainState:
        chains.scales[:] = [move.first_scale for move in MOVES]
        return scale.with_walk_scale(chains, scale.optimal_scale(self.dim))

    def warmup_round(self, left: float) -> Round:
        first = max(10, (200 + 10 * self.dim) // self.chain_count)
        return self._round(max(first, int(GROWTH * self.warmup_steps)))

    def update(self, chains: ChainState, result: RoundResult, left: float) -> ChainState:
        self.improper = improper_warnings(self.kernel.constraints, chains.positions, self.names)
        if self.improper or result.trace.info.shape[1] < 4:
            self.phase = Phase.SAMPLING if self.improper else Phase.WARMUP
            return chains
        moves, old = self.moves, self.kernel.factors[0]
        self.traces = [*self.traces[1 - KEPT_ROUNDS :], result.trace]
        moves.scores = move_scores(result.trace)
        # Jumps promise too much where chains stick now and then.
        promised = implied_iact(moves.scores, self.kernel.probabilities[0])
        excess = max(1, measured_iact(result.trace, result.stride) / promised)
        has_weight_variance = any(
            each.has_weight_variance for each in tail_checks(result.trace, moves.components)
        )
        self.kernel = moves.learned(self.kernel, self.traces)
        self.expected_iact = moves.expected_iact() * (1 if moves.is_near_perfect else excess)

        least = max(
            HARD_TARGET_CALLS * moves.is_multimodal_or_narrow,
            HIGH_VARIANCE_CALLS * has_weight_variance,
        )
        least *= min(self.dim, 30)
        worthwhile = max(least, WARMUP_COST_RATIO * USUAL_ESS * (self.expected_iact - 1))
        most = MAX_WARMUP_CALLS + MAX_CALLS_PER_DIM * self.dim
        if self.warmup_steps * self.chain_count > min(worthwhile, most):
            self.phase = Phase.SAMPLING
        self._use_warmup_kernel()
        chains = scale.restarted(chains, self.kernel, result.statistics, max_count=10)
        change = matching_scale(stretches(old, self.kernel.factors[0]))
        return scale.with_walk_scale(chains, chains.scales[:, :, WALK] * change)

    def _use_warmup_kernel(self) -> None:
        rates = np.array([move.target_rate for move in MOVES])
        kernel = self.moves.kernel_with_moves(self.kernel, in_warmup=True)
        self.kernel = kernel._replace(target_rates=rates)

    def finalize(self, chains: ChainState, result: RoundResult) -> ChainState:
        self.kernel = scale.frozen(self.moves.kernel_with_moves(self.kernel, in_warmup=False))
        self.kept_rounds = self.kept_steps = 0
        return scale.pooled(chains)

    def sampling_round(self, steps_so_far: int) -> Round:
        return self._round(max(steps_so_far // 2, self.warmup_steps // 2, 100))

    def monitor(self, result: RoundResult, may_restart: bool) -> None:
        """Go back to warm-up if the frozen kernel has met something that it cannot cope with."""
        self.traces = [*self.traces[1 - KEPT_ROUNDS :], result.trace]
        self.kept_rounds = min(self.kept_rounds + 1, KEPT_ROUNDS)
        self.kept_steps += result.trace.info.shape[1] * result.stride
        if not (may_restart and self.restarts_left):
            self.restarts_left = 0
            return
        kept, ess = self.kept_steps * self.chain_count, min_ess(result.draws)
        if not ess < 3 * USUAL_ESS:  # so many draws are not given up again
            self.restarts_left = 0
        cost = USUAL_ESS * kept / max(ess, 1)
        is_slow = cost > 2 * USUAL_ESS * self.expected_iact
        is_early = self.warmup_steps * self.chain_count + kept < cost - kept
        checks = self._tail_checks() if self._may_restart_for_tails else []
        has_weight_variance = any(each.has_weight_variance for each in checks)
        if (is_slow and is_early) or has_weight_variance:
            self.phase, self.restarts_left = Phase.WARMUP, max(0, self.restarts_left - 1)
            self.warmup_steps += self.kept_steps
            self.kernel = self.moves.learned(self.kernel, self.traces)
            self._use_warmup_kernel()

    @property
    def _may_restart_for_tails(self) -> bool:
        return self.restarts_left > MAX_RESTARTS - MAX_RESTARTS_FOR_TAILS

    @property
    def _kept_traces(self) -> list[AdaptationTrace]:
        return self.traces[len(self.traces) - self.kept_rounds :]

    def _tail_checks(self, *latest: AdaptationTrace) -> list[TailCheck]:
        return tail_checks(joined([*self._kept_traces, *latest], axis=1), self.moves.components)

    def findings(self, chains: ChainState, statistics: RoundStatistics) -> dict[str, Any]:
        shares, rates = self.kernel.probabilities[0], scale.acceptance_rates(statistics)[0]
        moves = {
            MOVE_NAMES[move]: {"share": float(shares[move]), "acceptance_rate": float(rates[move])}
            for move in np.flatnonzero(shares)
        }
        return {"covariance": covariance_of(self.kernel.factors[0]), "moves": moves}

    def diagnose(self, result: RoundResult) -> Diagnosis:
        peaks = self.moves.peaks
        diagnosis = self._diagnose_modes(peaks, result.draws)
        if self.is_sampling:
            ends = self._tail_checks(result.trace)
            diagnosis.warnings += (cut_short := tail_warnings(ends, result.draws, self.names))
            is_beyond_help = (
                any(each.has_extreme_variance for each in ends) and not self._may_restart_for_tails
            )
            diagnosis.wants_more = bool(cut_short) and not is_beyond_help
            diagnosis.warnings += search_warnings(
                peaks, self.traces[-1] if self.kept_rounds else result.trace
            )
        if not self.has_searched:
            diagnosis.notes.append("No search was made for other modes, as search=False asked.")
        return diagnosis
