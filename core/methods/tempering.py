"""Parallel tempering along π^β·ρ^(1−β), on two legs that meet at π (Surjanovic et al. 2022).

One leads to a reference that is fitted to the draws, and weighs the known modes in few rungs. The
other leads to a fixed, broad one, and brings modes that are not known. Without learning, that is
the only leg.
"""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from core.arrays import Floats
from core.checks.evidence import MIN_TRIPS, ladder_findings, ladder_notes, ladder_warnings
from core.checks.modes import search_warnings
from core.checks.tails import improper_warnings
from core.fitting.em import laplace_components
from core.fitting.marginals import fixed_reference, prior_quantiles
from core.fitting.ordering import NO_FLAGS
from core.fitting.reference import ReferenceFit, missed_peak
from core.kernels.advance import joined
from core.kernels.constraints import remove_bounds
from core.kernels.moves import MARGINAL, MOVES, REFERENCE, WALK
from core.kernels.state import (
    LOG_REFERENCE,
    LOG_TARGET,
    ROUND_TRIPS,
    AdaptationTrace,
    ChainState,
    RoundStatistics,
    walk_kernel,
    with_integer_jumps,
    with_rungs,
)
from core.kernels.symmetry import in_one_labelling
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
from core.proposal.factors import covariance_of, simplest, stacked
from core.search.ask_tell import Search
from core.search.initial_points import finite_starts, off_the_bounds
from core.search.noise import under_noise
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

FIRST_RUNGS = 4
MIN_ROUNDS = 4
# Round trips in one round that show the ladder and the learned reference to be good enough.
TRIPS_TO_SETTLE, TRIPS_PER_DIM = 250, 10
MAX_WARMUP_CALLS = 1_500_000
# With walks a round trip takes about 8·Λ²·d evaluations, and finds less the higher d is. So the
# second leg is left out if Λ·max(d, 3) is above this.
MAX_BARRIER_TIMES_DIM = 30
# Warm-up waits for FIRST_TRIPS on it, and gives it up after MAX_TRIP_COST·(trips + FIRST_TRIPS)
# evaluations: the first trips take longest, since no replica is yet on its way.
FIRST_TRIPS, MAX_TRIP_COST = 15, 3000
TRACES_KEPT = 8
# A run that stops by itself goes on until the evidence's error is this small. Walks alone would
# take millions of evaluations to reach the first.
EVIDENCE_ERROR, TEXTBOOK_EVIDENCE_ERROR = 0.04, 0.1


@dataclass(kw_only=True)
class TemperingTuner(Tuner):
    reference: ReferenceFit | None  # None if nothing is learned
    rungs: int | None  # of the first leg, if the user set it
    fixed_trips: float = 0.0  # on the second leg, warm-up included
    kept_pairs: list[Floats] = field(default_factory=list)  # statistics, by round of sampling
    traces: list[AdaptationTrace] = field(default_factory=list)  # of rung 0, in the last of those

    @classmethod
    def init(cls, method: Tempering, arguments: InitArguments) -> Search[tuple[Self, Floats]]:
        target, start, count, rng, _ = arguments
        if method.learn:
            found, positions, flags = yield from search_for_modes(arguments, True)
            constraints, peaks = found.constraints, found.modes
            priors = prior_quantiles(target, constraints)
            reference = ReferenceFit(peaks, laplace_components(peaks), flags, priors)
            kernel = reference.first(walk_kernel(constraints, simplest(peaks[0].axes)))
            kernel = kernel._replace(
                symmetry=found.symmetry, fixed_reference=fixed_reference(target, constraints)
            )
        else:
            limits = target.parameters
            middles = np.where(limits.periodic, limits.lower, 0) / 2
            middles += np.where(limits.periodic, limits.upper, 0) / 2
            constraints, reference = remove_bounds(limits, middles), None
            values = yield from finite_starts(target, start, count, rng)
            positions, tables = (
                off_the_bounds(constraints, values),
                fixed_reference(target, constraints),
            )
            kernel = walk_kernel(constraints, tables.widths[None])._replace(marginals=tables)
        tuner = cls(
            kernel=kernel,
            names=target.names,
            chain_count=count,
            search=found.report if method.learn else None,
            reference=reference,
            rungs=method.rungs,
        )
        betas = ladder.first_ladder(method.rungs or FIRST_RUNGS)
        factors = [kernel.factors[0]] * len(betas)
        second: Floats = np.empty(0)
        max_barrier = MAX_BARRIER_TIMES_DIM / max(tuner.dim, 3)
        if reference and (path := tuner._path()).barrier <= max_barrier:
            second = path.betas()[1:]
        tuner._set_rungs(betas, second, factors, np.ones((len(betas) + len(second), len(MOVES))))
        return tuner, positions

    @classmethod
    def frozen(cls, method: Tempering, learned: Learned, **fields: Any) -> Self:
        reference = ReferenceFit(learned.peaks, [], NO_FLAGS, np.empty(0)) if method.learn else None
        fields |= {"kept_pairs": learned.swaps, "traces": learned.traces}
        return cls(reference=reference, rungs=method.rungs, **fields)

    def learned(self) -> Learned:
        return Learned(self.reference.peaks if self.reference else [], self.traces, self.kept_pairs)

    def init_state(self, chains: ChainState) -> ChainState:
        chains = with_rungs(chains, np.zeros(len(self.kernel.betas), dtype=np.int64))
        return with_walk_scale(chains, optimal_scale(self.dim))

    def warmup_round(self, left: float) -> Round:
        steps = max((200 + 10 * self.dim) // min(self.chain_count, 4), self.warmup_steps // 2)
        if self.phase is Phase.LAST_WARMUP_ROUND:
            steps = max(steps // 2, 1000 // self.chain_count, 100)
        if left < 2 * steps:
            steps = int(left if self.phase is Phase.LAST_WARMUP_ROUND else max(1, left // 2))
        rows = min(2000 + 40 * self.dim, 2e7 / self.dim / len(self.kernel.betas))
        return Round(steps, 1 + int(steps * self.chain_count / rows))

    def update(self, chains: ChainState, result: RoundResult, left: float) -> ChainState:
        self.improper = improper_warnings(self.kernel.constraints, chains, self.names)
        cold, statistics = _cold(result.trace), result.statistics
        if self.improper or left == 0:
            self.phase = Phase.SAMPLING
            return chains
        if self._adds_peak(cold):
            self.phase = Phase.WARMUP
        elif self.phase is Phase.LAST_WARMUP_ROUND:
            self.phase = Phase.SAMPLING
            return chains
        is_late = self._warmup_calls > MAX_WARMUP_CALLS or left < self.warmup_steps / 2
        if self._is_tuned(statistics) or is_late:
            self.phase = Phase.LAST_WARMUP_ROUND
        chains = restarted(chains, self.kernel, statistics, max_count=30 + self.warmup_steps / 20)
        if result.trace.positions.shape[1] >= 8:
            chains = self._learn_walks(chains, result.trace.positions)
            # The ladder is spaced for the reference that it was measured with.
            if self.reference and self.phase is Phase.WARMUP:
                self.kernel = self.reference.learned(self.kernel, cold)
        return self._respace(chains, statistics)

    @property
    def _warmup_calls(self) -> int:
        return self.warmup_steps * self.chain_count * len(self.kernel.betas)

    def _is_tuned(self, statistics: RoundStatistics) -> bool:
        trips = statistics.pairs[:, :, ROUND_TRIPS].sum(axis=0)
        if self.reference is None:
            return bool(trips[0] >= MIN_TRIPS / 2)
        self.fixed_trips += trips[1:].sum()
        return bool(
            trips[0] >= TRIPS_TO_SETTLE + TRIPS_PER_DIM * self.dim
            and self.reference.rounds >= MIN_ROUNDS
            and (self.fixed_trips >= FIRST_TRIPS or not self.kernel.fixed_rungs)
        )

    def _adds_peak(self, cold: AdaptationTrace) -> bool:
        if not (self.reference and self.kernel.fixed_rungs):
            return False
        if peak := missed_peak(self.reference.peaks, cold):
            self.reference.add(peak)
        return peak is not None

    def _path(self) -> ladder.NormalPath:
        """From the heaviest mode. Far from its centre the fixed reference is as wide as that."""
        assert self.reference
        peak, tables = self.reference.peaks[0], self.kernel.fixed_reference
        return ladder.NormalPath(peak.axes, np.hypot(tables.widths, peak.centre - tables.centres))

    def _learn_walks(self, chains: ChainState, positions: Floats) -> ChainState:
        factors, scales = list(self.kernel.factors), chains.scales[:, :, WALK].copy()
        for rung in ladder.legs(self.kernel)[0][:-1]:
            old = simplest(factors[rung])
            factors[rung] = learned_factor(positions[:, :, rung], old)
            scales[:, rung] *= matching_scale(stretches(old, factors[rung]))
        self.kernel = self.kernel._replace(factors=stacked([*map(simplest, factors)]))
        return with_walk_scale(chains, scales)

    def _respace(self, chains: ChainState, statistics: RoundStatistics) -> ChainState:
        first, *fixed = ladder.legs(self.kernel)
        betas, sources = ladder.respaced_leg(self.kernel, statistics.pairs, first, self.rungs)
        factors, second = list(self.kernel.factors[sources]), betas[:0]
        if fixed and self._warmup_calls < MAX_TRIP_COST * (self.fixed_trips + FIRST_TRIPS):
            second, more = ladder.respaced_leg(self.kernel, statistics.pairs, fixed[0])
            second, sources = second[1:], np.append(sources, more[1:])
        jumps = acceptance_rates(statistics)[sources] * 2
        jumps[:, WALK] = TARGET_RATE * np.median(chains.scales[:, sources, WALK], axis=0) ** 2
        jumps[:, MARGINAL] /= self.dim
        self._set_rungs(betas, second, factors, jumps)
        return with_rungs(chains, sources)

    def _set_rungs(
        self, first: Floats, second: Floats, factors: list[Floats], jumps: Floats
    ) -> None:
        """The target's rung only walks, and a reference's only draws. The rest favour long jumps.

        Walks on the second leg have the shape of one mode. Their draws would span all the modes.
        """
        betas, moves = np.append(first, second), [WALK, MARGINAL, REFERENCE]
        weights, only = np.zeros_like(jumps), np.eye(len(MOVES))
        weights[:, moves] = jumps[:, moves] / jumps[:, moves].sum(axis=1, keepdims=True)
        weights[: len(first), moves] += 0.15
        weights[len(first) :, WALK] += 1
        weights[slice(1 if self.reference else None)] = only[WALK]
        weights[betas == 0] = only[REFERENCE]
        kernel = self.kernel._replace(
            betas=betas,
            fixed_rungs=len(second),
            factors=stacked(factors + (self._path().factors(second) if len(second) else [])),
            probabilities=weights / weights.sum(axis=1, keepdims=True),
            target_rates=under_noise(TARGET_RATE * only[WALK], self.noise_sd),
            bridge_offsets=np.zeros(len(betas)),
        )
        self.kernel = with_integer_jumps(kernel)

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
        self.fixed_trips += result.statistics.pairs[:, 1:, ROUND_TRIPS].sum()
        if may_restart and self._adds_peak(joined(self.traces, axis=1)):
            self.phase, self.traces, self.kept_pairs = Phase.WARMUP, [], []
            rates = TARGET_RATE * np.eye(len(MOVES))[WALK]
            self.kernel = self.kernel._replace(target_rates=under_noise(rates, self.noise_sd))

    def findings(self, chains: ChainState, statistics: RoundStatistics) -> dict[str, Any]:
        return {"covariance": covariance_of(self.kernel.factors[0])} | self._of_ladder(statistics)

    def _of_ladder(self, statistics: RoundStatistics) -> dict[str, Any]:
        rounds = np.array([*self.kept_pairs, statistics.pairs])
        return ladder_findings(self.kernel, rounds, has_evidence=self.is_sampling)

    def diagnose(self, result: RoundResult) -> Diagnosis:
        peaks, found = self.learned().peaks, self._of_ladder(result.statistics)
        diagnosis = self._diagnose_modes(peaks, result.draws)
        draws = in_one_labelling(self.kernel.symmetry, result.draws)
        if "log_evidence" in found:
            trace = joined([*self.traces, _cold(result.trace)], axis=1)
            curable = ladder_warnings(found["ladder"]) + self._tail_warnings(trace, draws)
            diagnosis.warnings += curable + (search_warnings(peaks, trace) if peaks else [])
            diagnosis.notes += ladder_notes(found["ladder"], is_learned=bool(self.reference))
            wanted = EVIDENCE_ERROR if self.reference else TEXTBOOK_EVIDENCE_ERROR
            diagnosis.wants_more |= bool(curable) or found["log_evidence"]["error"] > wanted
        return diagnosis


def _cold(trace: AdaptationTrace) -> AdaptationTrace:
    return trace._replace(positions=trace.positions[:, :, :1].copy())
