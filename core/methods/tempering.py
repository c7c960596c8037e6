"""Parallel tempering along π^β·ρ^(1−β), which learns its ladder and its reference ρ.

ρ is fitted to the cold rung (Surjanovic et al. 2022): the closer it is to π, the fewer rungs lie
between them. Some of ρ stays broad, so that the hottest rung still goes where no draw has been.
"""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from core.arrays import Floats
from core.checks.evidence import ladder_findings, ladder_notes, ladder_warnings
from core.checks.modes import search_warnings
from core.checks.tails import improper_warnings, tail_checks, tail_warnings
from core.fitting.em import assembled, laplace_components, refitted
from core.fitting.marginals import prior_quantiles, tabulated
from core.fitting.objective import training_set
from core.fitting.ordering import NO_FLAGS, CoordinateFlags
from core.kernels.loop import joined
from core.kernels.moves import MARGINAL, MOVES, REFERENCE, WALK
from core.kernels.state import (
    LOG_REFERENCE,
    LOG_TARGET,
    ROUND_TRIPS,
    AdaptationTrace,
    ChainState,
    Kernel,
    RoundStatistics,
    walk_kernel,
    with_rungs,
)
from core.methods.settings import Tempering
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
from core.proposal.component import Component
from core.proposal.factors import covariance_of, simplest, stacked
from core.search.ask_tell import Search
from core.search.bfgs import Laplace
from core.shapes import TARGET_RATE
from core.tuning import ladder
from core.tuning.covariance import learned_factor, matching_scale, stretches
from core.tuning.scale import (
    acceptance_rates,
    frozen,
    optimal_scale,
    pooled,
    restarted,
    with_walk_scale,
)

# A draw from the marginals has about this many coordinates far from where the draws have been.
BROAD_COORDINATES = 1.5
# The fitted proposal's share. It follows correlations and bends, which marginals cannot.
FITTED_SHARE = 0.5
DEFENSIVE_SHARE = 0.25
# Unless log π/q scatters by this much, as it does among thousands of modes.
MAX_RESIDUAL_SD = 2.5
# The broad share begins as the whole, and falls by this factor with each round.
FADING = 0.6


@dataclass
class ReferenceFit:
    peaks: list[Laplace]
    components: list[Component]
    flags: CoordinateFlags
    priors: Floats  # their quantiles, as points
    rounds: int = 0

    def first(self, kernel: Kernel) -> Kernel:
        return kernel._replace(marginals=tabulated(self.peaks, None, 1.0, self.priors))

    def learned(self, kernel: Kernel, cold: AdaptationTrace) -> Kernel:
        self.rounds += 1
        draws = cold.positions.reshape(-1, cold.positions.shape[-1])
        dim, broad = draws.shape[1], FADING**self.rounds
        defensive_weight = max(min(0.5, BROAD_COORDINATES / dim), broad)
        kernel = kernel._replace(
            marginals=tabulated(self.peaks, draws, defensive_weight, self.priors)
        )
        self.components = refitted(self.components, training_set([cold], 0), draws, self.flags)
        if min(component.residual_sd for component in self.components) > MAX_RESIDUAL_SD:
            return kernel._replace(reference_weight=0.0)
        mixture = assembled(self.components, self.peaks, DEFENSIVE_SHARE)
        return kernel._replace(mixture=mixture, reference_weight=FITTED_SHARE * (1 - broad))


FIRST_RUNGS = 6
MIN_ROUNDS = 4
# Round trips in one round that show the ladder and the reference to be good enough to freeze.
TRIPS_TO_SETTLE, TRIPS_PER_DIM = 250, 10
MAX_WARMUP_CALLS = 1_500_000
TRACES_KEPT = 8
EVIDENCE_ERROR = 0.04  # a run that stops by itself goes on until the error is this small


@dataclass(kw_only=True)
class TemperingTuner(Tuner):
    reference: ReferenceFit
    rungs: int | None  # if the user set it
    kept_pairs: list[Floats] = field(default_factory=list)  # tallies, by round of sampling
    kept_trips: float = 0.0
    traces: list[AdaptationTrace] = field(
        default_factory=list
    )  # the cold rung's, in the last of those

    @classmethod
    def init(cls, method: Tempering, arguments: InitArguments) -> Search[tuple[Self, Floats]]:
        found, positions, flags = yield from search_for_modes(arguments, True)
        constraints, peaks = found.constraints, found.modes
        target, count, rungs = arguments.target, arguments.chains, method.rungs or FIRST_RUNGS
        reference = ReferenceFit(
            peaks, laplace_components(peaks), flags, prior_quantiles(target, constraints)
        )
        kernel = reference.first(walk_kernel(constraints, simplest(peaks[0].axes)))
        kernel.target_rates[WALK] = TARGET_RATE
        tuner = cls(
            kernel=kernel._replace(
                betas=ladder.first_ladder(rungs),
                factors=kernel.factors.repeat(rungs, axis=0),
                bridge_offsets=np.zeros(rungs),
            ),
            names=target.names,
            chain_count=count,
            reference=reference,
            rungs=method.rungs,
        )
        tuner._mix_moves(np.ones((rungs, len(MOVES))))
        return tuner, positions

    @classmethod
    def frozen(cls, method: Tempering, learned: Learned, **fields: Any) -> Self:
        return cls(
            reference=ReferenceFit(learned.peaks, [], NO_FLAGS, np.empty(0)),
            rungs=method.rungs,
            kept_pairs=learned.swaps,
            kept_trips=learned.round_trips,
            traces=learned.traces,
            **fields,
        )

    def learned(self) -> Learned:
        return Learned(self.reference.peaks, self.traces, self.kept_pairs, self.kept_trips)

    def init_state(self, chains: ChainState) -> ChainState:
        chains = with_rungs(chains, np.zeros(len(self.kernel.betas), dtype=np.int64))
        return with_walk_scale(chains, optimal_scale(self.dim))

    def warmup_round(self, left: float) -> Round:
        steps = max((200 + 10 * self.dim) // min(self.chain_count, 4), self.warmup_steps // 2)
        if self.phase is Phase.LAST_WARMUP_ROUND:
            steps = max(steps // 2, 3000 // self.chain_count, 100)
        if left < 2 * steps:
            steps = int(left if self.phase is Phase.LAST_WARMUP_ROUND else max(1, left // 2))
        rows = min(2000 + 40 * self.dim, 2e7 / self.dim / len(self.kernel.betas))
        return Round(steps, 1 + int(steps * self.chain_count / rows))

    def update(self, chains: ChainState, result: RoundResult, left: float) -> ChainState:
        self.improper = improper_warnings(
            self.kernel.constraints, chains.positions[:, 0], self.names
        )
        if self.improper or left == 0 or self.phase is Phase.LAST_WARMUP_ROUND:
            self.phase = Phase.SAMPLING
            return chains
        trips = result.statistics.totals[:, ROUND_TRIPS].sum()
        calls = self.warmup_steps * self.chain_count * len(self.kernel.betas)
        is_good = (
            trips >= TRIPS_TO_SETTLE + TRIPS_PER_DIM * self.dim
            and self.reference.rounds >= MIN_ROUNDS
        )
        if is_good or calls > MAX_WARMUP_CALLS or left < self.warmup_steps / 2:
            self.phase = Phase.LAST_WARMUP_ROUND
        chains = restarted(
            chains, self.kernel, result.statistics, max_count=30 + self.warmup_steps / 20
        )
        if result.trace.positions.shape[1] >= 8:
            chains = self._learn_walks(chains, result.trace.positions)
            # The ladder is spaced for the reference that it was measured with.
            if self.phase is Phase.WARMUP:
                self.kernel = self.reference.learned(self.kernel, _cold(result.trace))
        return self._respace(chains, result.statistics)

    def _learn_walks(self, chains: ChainState, positions: Floats) -> ChainState:
        factors, scales = list(self.kernel.factors), chains.scales[:, :, WALK].copy()
        for rung, old in enumerate(factors[:-1]):
            factors[rung] = learned_factor(positions[:, :, rung], simplest(old))
            scales[:, rung] *= matching_scale(stretches(simplest(old), factors[rung]))
        self.kernel = self.kernel._replace(factors=stacked([*factors[:-1], factors[-2]]))
        return with_walk_scale(chains, scales)

    def _respace(self, chains: ChainState, statistics: RoundStatistics) -> ChainState:
        old, rates = self.kernel.betas, ladder.rejection_rates(statistics.pairs)
        betas = ladder.respaced(old, rates, self.rungs or ladder.wanted_rungs(rates))
        # The hottest rung may be where the target is zero, so no other is copied from it.
        sources = np.abs(np.sqrt(betas)[:, None] - np.sqrt(old[:-1])).argmin(axis=1)
        jumps = acceptance_rates(statistics)[sources] * 2
        jumps[:, WALK] = TARGET_RATE * np.median(chains.scales[:, sources, WALK], axis=0) ** 2
        jumps[:, MARGINAL] /= self.dim
        self.kernel = self.kernel._replace(
            betas=betas, factors=self.kernel.factors[sources], bridge_offsets=np.zeros(len(betas))
        )
        self._mix_moves(jumps)
        return with_rungs(chains, sources)

    def _mix_moves(self, jumps: Floats) -> None:
        """The cold rung only walks, and the hottest only draws. The rest favour long jumps."""
        moves = [WALK, MARGINAL, REFERENCE]
        probabilities = np.zeros_like(jumps)
        probabilities[:, moves] = (
            jumps[:, moves] / jumps[:, moves].sum(axis=1, keepdims=True) + 0.15
        )
        probabilities[[0, -1]] = np.eye(len(MOVES))[[WALK, REFERENCE]]
        self.kernel = self.kernel._replace(
            probabilities=probabilities / probabilities.sum(axis=1, keepdims=True)
        )

    def finalize(self, chains: ChainState, result: RoundResult) -> ChainState:
        log_targets = chains.log_targets[..., LOG_TARGET] - chains.log_targets[..., LOG_REFERENCE]
        self.kernel = frozen(self.kernel)._replace(
            bridge_offsets=np.nan_to_num(np.median(log_targets, axis=0), neginf=0)
        )
        return pooled(chains, result.statistics)

    def sampling_round(self, steps_so_far: int) -> Round:
        steps = max(50, steps_so_far // 8)
        return Round(steps, self._round(TRACES_KEPT * steps).stride)

    def monitor(self, result: RoundResult, may_restart: bool) -> None:
        self.traces = [*self.traces[1 - TRACES_KEPT :], _cold(result.trace)]
        self.kept_pairs.append(result.statistics.pairs)
        self.kept_trips += result.statistics.totals[:, ROUND_TRIPS].sum()

    def findings(self, chains: ChainState, statistics: RoundStatistics) -> dict[str, Any]:
        return {"covariance": covariance_of(self.kernel.factors[0])} | self._of_ladder(statistics)

    def _of_ladder(self, statistics: RoundStatistics) -> dict[str, Any]:
        trips = int(self.kept_trips + statistics.totals[:, ROUND_TRIPS].sum())
        rounds = np.array([*self.kept_pairs, statistics.pairs])
        return ladder_findings(self.kernel, rounds, trips, has_evidence=self.is_sampling)

    def diagnose(self, result: RoundResult) -> Diagnosis:
        peaks, found = self.reference.peaks, self._of_ladder(result.statistics)
        diagnosis = self._diagnose_modes(peaks, result.draws)
        if "log_evidence" in found:
            trace = joined([*self.traces, _cold(result.trace)], axis=1)
            ends = tail_checks(trace)
            curable = ladder_warnings(found) + tail_warnings(ends, result.draws, self.names)
            diagnosis.warnings += curable + search_warnings(peaks, trace)
            diagnosis.notes += ladder_notes(found)
            diagnosis.wants_more = bool(curable) or found["log_evidence"]["error"] > EVIDENCE_ERROR
        return diagnosis


def _cold(trace: AdaptationTrace) -> AdaptationTrace:
    return trace._replace(positions=trace.positions[:, :, :1].copy())
