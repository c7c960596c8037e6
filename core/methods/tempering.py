"""Parallel tempering along π^β·ρ^(1−β), which learns its ladder and its reference ρ."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from core.arrays import Floats
from core.kernels.advance import joined
from core.kernels.output import Trail
from core.kernels.state import (
    LOG_REFERENCE,
    LOG_TARGET,
    MARGINAL,
    MOVES,
    REFERENCE,
    ROUND_TRIPS,
    WALK,
    Chains,
    Tallies,
    walk_kernel,
    with_rungs,
)
from core.methods.ladder_report import ladder_doubts, ladder_findings, ladder_notes
from core.methods.settings import TARGET_RATE, Tempering
from core.methods.tuner import Assessment, Learned, Outset, Round, Seen, Tuner
from core.tuning import ladder
from core.tuning.covariance import (
    covariance_of,
    learned_factor,
    matching_scale,
    simplest,
    stacked,
    stretches,
)
from core.tuning.frontier import frontier_doubts, frontiers
from core.tuning.modes import laplace_parts, mode_report, search_doubts
from core.tuning.peaks import first_points, found_peaks, weighty
from core.tuning.probe import Probe, Search
from core.tuning.reference import Reference
from core.tuning.runaway import runaway_doubts
from core.tuning.scale import (
    acceptance_rates,
    frozen,
    optimal_scale,
    pooled,
    restarted,
    with_walk_scale,
)
from core.tuning.tables import prior_quantiles
from core.tuning.traits import NO_TRAITS, measured_traits

FIRST_RUNGS = 6
LEAST_ROUNDS = 4
# Round trips in one round that show the ladder and the reference to be good enough to freeze.
TRIPS_TO_SETTLE, TRIPS_PER_DIM = 250, 10
MOST_WARMUP_CALLS = 1_500_000
TRAILS_KEPT = 8
EVIDENCE_ERROR = 0.04  # a run that stops by itself goes on until the error is this small


@dataclass(kw_only=True)
class TemperingTuner(Tuner):
    reference: Reference
    rungs: int | None  # if the user set it
    is_last_round: bool = False
    kept_pairs: list[Floats] = field(default_factory=list)  # tallies, by round of sampling
    kept_trips: float = 0.0
    trails: list[Trail] = field(default_factory=list)  # the cold rung's, in the last of those

    @classmethod
    def begin(cls, method: Tempering, outset: Outset) -> Search[tuple[Self, Floats]]:
        target, start, count, rng = outset
        space, peaks = yield from found_peaks(target, start, rng, look_around=True)
        points = yield from first_points(Probe(space), weighty(peaks), count, rng)
        rungs = method.rungs or FIRST_RUNGS
        traits = yield from measured_traits(Probe(space), points[0], peaks[0].axes)
        reference = Reference(peaks, laplace_parts(peaks), traits, prior_quantiles(target, space))
        kernel = reference.first(walk_kernel(space, simplest(peaks[0].axes)))
        kernel.target_rates[WALK] = TARGET_RATE
        tuner = cls(
            kernel=kernel._replace(
                betas=ladder.first_ladder(rungs),
                factors=kernel.factors.repeat(rungs, axis=0),
                bridge_levels=np.zeros(rungs),
            ),
            names=target.names,
            chain_count=count,
            reference=reference,
            rungs=method.rungs,
        )
        tuner._mix_moves(np.ones((rungs, len(MOVES))))
        return tuner, points

    @classmethod
    def frozen(cls, method: Tempering, learned: Learned, **fields: Any) -> Self:
        return cls(
            reference=Reference(learned.peaks, [], NO_TRAITS, np.empty(0)),
            rungs=method.rungs,
            kept_pairs=learned.swaps,
            kept_trips=learned.round_trips,
            trails=learned.trails,
            **fields,
        )

    def learned(self) -> Learned:
        return Learned(self.reference.peaks, self.trails, self.kept_pairs, self.kept_trips)

    def equip(self, chains: Chains) -> Chains:
        chains = with_rungs(chains, np.zeros(len(self.kernel.betas), dtype=np.int64))
        return with_walk_scale(chains, optimal_scale(self.dim))

    def warmup_round(self, left: float) -> Round:
        steps = max((200 + 10 * self.dim) // min(self.chain_count, 4), self.warmup_steps // 2)
        if self.is_last_round:
            steps = max(steps // 2, 3000 // self.chain_count, 100)
        if left < 2 * steps:
            steps = int(left if self.is_last_round else max(1, left // 2))
        rows = min(2000 + 40 * self.dim, 2e7 / self.dim / len(self.kernel.betas))
        return Round(steps, 1 + int(steps * self.chain_count / rows))

    def learn(self, chains: Chains, seen: Seen, left: float) -> Chains:
        self.hopeless = runaway_doubts(self.kernel.space, chains.points[:, 0], self.names)
        if self.hopeless or left == 0 or self.is_last_round:
            self.settled, self.is_last_round = True, False
            return chains
        trips = seen.tallies.totals[:, ROUND_TRIPS].sum()
        calls = self.warmup_steps * self.chain_count * len(self.kernel.betas)
        is_good = (
            trips >= TRIPS_TO_SETTLE + TRIPS_PER_DIM * self.dim
            and self.reference.rounds >= LEAST_ROUNDS
        )
        self.is_last_round = bool(
            is_good or calls > MOST_WARMUP_CALLS or left < self.warmup_steps / 2
        )
        chains = restarted(chains, self.kernel, seen.tallies, most=30 + self.warmup_steps / 20)
        if seen.trail.points.shape[1] >= 8:
            chains = self._learn_walks(chains, seen.trail.points)
            # The ladder is spaced for the reference that it was measured with.
            if not self.is_last_round:
                self.kernel = self.reference.learned(self.kernel, _cold(seen.trail))
        return self._respace(chains, seen.tallies)

    def _learn_walks(self, chains: Chains, points: Floats) -> Chains:
        factors, scales = list(self.kernel.factors), chains.scales[:, :, WALK].copy()
        for rung, old in enumerate(factors[:-1]):
            factors[rung] = learned_factor(points[:, :, rung], simplest(old))
            scales[:, rung] *= matching_scale(stretches(simplest(old), factors[rung]))
        self.kernel = self.kernel._replace(factors=stacked([*factors[:-1], factors[-2]]))
        return with_walk_scale(chains, scales)

    def _respace(self, chains: Chains, tallies: Tallies) -> Chains:
        old, rates = self.kernel.betas, ladder.rejection_rates(tallies.pairs)
        betas = ladder.respaced(old, rates, self.rungs or ladder.wanted_rungs(rates))
        # The hottest rung may be where the target is zero, so no other is copied from it.
        sources = np.abs(np.sqrt(betas)[:, None] - np.sqrt(old[:-1])).argmin(axis=1)
        jumps = acceptance_rates(tallies)[sources] * 2
        jumps[:, WALK] = TARGET_RATE * np.median(chains.scales[:, sources, WALK], axis=0) ** 2
        jumps[:, MARGINAL] /= self.dim
        self.kernel = self.kernel._replace(
            betas=betas, factors=self.kernel.factors[sources], bridge_levels=np.zeros(len(betas))
        )
        self._mix_moves(jumps)
        return with_rungs(chains, sources)

    def _mix_moves(self, jumps: Floats) -> None:
        """The cold rung only walks, and the hottest only draws. Those between use what pays."""
        moves = [WALK, MARGINAL, REFERENCE]
        chances = np.zeros_like(jumps)
        chances[:, moves] = jumps[:, moves] / jumps[:, moves].sum(axis=1, keepdims=True) + 0.15
        chances[[0, -1]] = np.eye(len(MOVES))[[WALK, REFERENCE]]
        self.kernel = self.kernel._replace(chances=chances / chances.sum(axis=1, keepdims=True))

    def freeze(self, chains: Chains, seen: Seen) -> Chains:
        levels = chains.levels[..., LOG_TARGET] - chains.levels[..., LOG_REFERENCE]
        self.kernel = frozen(self.kernel)._replace(
            bridge_levels=np.nan_to_num(np.median(levels, axis=0), neginf=0)
        )
        return pooled(chains, seen.tallies)

    def sampling_round(self, steps_so_far: int) -> Round:
        steps = max(50, steps_so_far // 8)
        return Round(steps, self._round(TRAILS_KEPT * steps).stride)

    def review(self, seen: Seen, may_return: bool) -> None:
        self.trails = [*self.trails[1 - TRAILS_KEPT :], _cold(seen.trail)]
        self.kept_pairs.append(seen.tallies.pairs)
        self.kept_trips += seen.tallies.totals[:, ROUND_TRIPS].sum()

    def findings(self, chains: Chains, tallies: Tallies) -> dict[str, Any]:
        return {"covariance": covariance_of(self.kernel.factors[0])} | self._of_ladder(tallies)

    def _of_ladder(self, tallies: Tallies) -> dict[str, Any]:
        trips = int(self.kept_trips + tallies.totals[:, ROUND_TRIPS].sum())
        rounds = np.array([*self.kept_pairs, tallies.pairs])
        return ladder_findings(self.kernel, rounds, trips, has_evidence=self.settled)

    def assess(self, seen: Seen) -> Assessment:
        peaks, found = self.reference.peaks, self._of_ladder(seen.tallies)
        modes, notes, doubts = mode_report(self.kernel.space, peaks, seen.draws, self.names)
        said = Assessment(doubts, notes, {"modes": modes} if modes else {})
        if "log_evidence" in found:
            trail = joined([*self.trails, _cold(seen.trail)], axis=1)
            ends = frontiers(trail)
            curable = ladder_doubts(found) + frontier_doubts(ends, seen.draws, self.names)
            said.doubts += curable + search_doubts(peaks, trail)
            said.notes += ladder_notes(found)
            said.wants_more = bool(curable) or found["log_evidence"]["error"] > EVIDENCE_ERROR
        return said


def _cold(trail: Trail) -> Trail:
    return trail._replace(points=trail.points[:, :, :1].copy())
