"""The default method: find the peaks, learn a proposal like the target, mix the moves that pay."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np

from core.arrays import Floats
from core.kernels.advance import joined
from core.kernels.output import Trail
from core.kernels.state import (
    CRANK,
    INDEPENDENT,
    LEAP,
    MARGINAL,
    MOVES,
    REFERENCE,
    WALK,
    Chains,
    walk_kernel,
)
from core.methods.settings import TARGET_RATE, Auto
from core.methods.tuner import Assessment, Outset, Round, Seen, Tuner
from core.tuning.climb import Peak
from core.tuning.covariance import covariance_of, matching_scale, stretches
from core.tuning.frontier import frontier_doubts, frontiers
from core.tuning.lesson import lesson_from
from core.tuning.mix import (
    PERFECT,
    chances_from,
    least_ess,
    measured_slowness,
    move_scores,
    steps_per_draw,
)
from core.tuning.modes import laplace_parts, mode_report
from core.tuning.part import Part
from core.tuning.peaks import MOST_PEAKS, first_points, found_peaks, weighty
from core.tuning.probe import Probe, Search
from core.tuning.proposal import assembled, refitted
from core.tuning.runaway import runaway_doubts
from core.tuning.scale import (
    acceptance_rates,
    frozen,
    optimal_scale,
    restarted,
    with_walk_scale,
)
from core.tuning.scouts import scouts
from core.tuning.tables import tabulated
from core.tuning.traits import Traits, measured_traits

CRANK_RATE = 0.35
# Each round adds this share to the warm-up so far.
GROWTH = 0.6
KEPT_ROUNDS = 5
# The warm-up goes on until it has cost this share of what a perfect proposal would still save.
THRIFT = 0.6
# A fit with residuals this small needs no further round to prove it.
NEAR_PERFECT = 0.26
# With several peaks, a neck or a thin ridge, there is more to find than the speed so far shows.
LEAST_CALLS_PER_DIM = 150
# While the fit blurs at the end of a neck or a ridge, each round takes it a little further.
BLIND_CALLS_PER_DIM = 1200
# The least shares of the walk, independent draws, Crank-Nicolson and leaps.
FLOORS, EXPLORING_FLOORS = (0.025, 0.03, 0.025, 0.02), (0.08, 0.15, 0.12, 0.04)
SCOUT_SHARES = (0.12, 0.35)  # after warm-up, and in it
DEFENCE = 0.2  # the share of each marginal's table that does not come from the draws
USUAL_ESS = 1000
MOST_WARMUP_CALLS, MOST_CALLS_PER_DIM = 200_000, 10_000
MOST_RETURNS = 4


@dataclass(kw_only=True)
class AutoTuner(Tuner):
    peaks: list[Peak]
    parts: list[Part]
    traits: Traits
    looked_around: bool
    scores: Floats  # of each move, in the last round
    trails: list[Trail] = field(default_factory=list)  # of the latest rounds
    slowness: float = np.inf  # evaluations for each effective draw, when last measured
    kept_steps: int = 0
    kept_rounds: int = 0  # how many of the trails are from sampling
    may_return: bool = True
    returns: int = 0

    @classmethod
    def begin(cls, method: Auto, outset: Outset) -> Search[tuple[Self, Floats]]:
        target, start, count, rng = outset
        space, peaks = yield from found_peaks(target, start, rng, method.search)
        points = yield from first_points(Probe(space), weighty(peaks), count, rng)
        traits = yield from measured_traits(Probe(space), points[0], peaks[0].axes)
        parts = laplace_parts(peaks)
        kernel = walk_kernel(space, parts[0].factor)
        scores = np.zeros(len(MOVES))
        scores[[WALK, INDEPENDENT, CRANK]] = 0.3, 1, 0.6
        tuner = cls(
            kernel=kernel._replace(marginals=tabulated(peaks, None, 1)),
            names=target.names,
            chain_count=count,
            peaks=peaks,
            parts=parts,
            traits=traits,
            looked_around=method.search,
            scores=scores,
        )
        tuner._arm(is_exploring=True)
        return tuner, points

    def equip(self, chains: Chains) -> Chains:
        chains.scales[:, :, CRANK] = 0.6
        return with_walk_scale(chains, optimal_scale(self.dim))

    def warmup_round(self, left: float) -> Round:
        first = max(10, (200 + 10 * self.dim) // self.chain_count)
        return self._round(max(first, int(GROWTH * self.warmup_steps)))

    def sampling_round(self, steps_so_far: int) -> Round:
        return self._round(max(steps_so_far // 2, self.warmup_steps // 2, 100))

    def learn(self, chains: Chains, seen: Seen, left: float) -> Chains:
        self.hopeless = runaway_doubts(self.kernel.space, chains.points, self.names)
        if self.hopeless or seen.trail.notes.shape[1] < 4:
            self.settled = bool(self.hopeless)
            return chains
        self.trails = [*self.trails[1 - KEPT_ROUNDS :], seen.trail]
        self.scores, old = move_scores(seen.trail), self.kernel.factors[0]
        # Jumps promise too much where chains stick now and then.
        excess = measured_slowness(seen.trail, seen.stride) / self._promised_slowness()
        is_blind = any(each.is_blurred for each in frontiers(seen.trail, self.parts))
        self._refit()
        is_narrow = bool(scouts(self.parts, 1))
        is_plain = len(self.peaks) == 1 and not is_narrow and self.scores.max() > 0.4 * PERFECT
        if is_plain and self.parts[0].misfit < NEAR_PERFECT:
            self.scores[INDEPENDENT], excess = max(self.scores.max(), 0.9 * PERFECT), 1
        self._arm(is_exploring=False)
        self.slowness = self._promised_slowness() * max(1, excess)

        spent = self.warmup_steps * self.chain_count
        least = LEAST_CALLS_PER_DIM * self.dim * (is_narrow or len(self.peaks) > 1)
        least = max(least, BLIND_CALLS_PER_DIM * self.dim * is_blind)
        is_enough = spent > max(least, THRIFT * USUAL_ESS * (self.slowness - 1))
        self.settled = is_enough or spent > MOST_WARMUP_CALLS + MOST_CALLS_PER_DIM * self.dim
        self._arm(is_exploring=True)
        chains = restarted(chains, self.kernel, seen.tallies, most=10)
        change = matching_scale(stretches(old, self.kernel.factors[0]))
        return with_walk_scale(chains, chains.scales[:, :, WALK] * change)

    def _promised_slowness(self) -> float:
        return steps_per_draw(self.scores, self.kernel.chances[0])

    def _refit(self) -> None:
        first_trusted = max(len(self.trails) - 3, min(1, len(self.trails) - 1))
        draws = joined(self.trails[first_trusted:], axis=1).points.reshape(-1, self.dim)
        if not self._is_separable:
            lesson = lesson_from(self.trails, first_trusted)
            self.parts = refitted(self.parts, lesson, draws, self.traits)
        factor = max(self.parts, key=lambda part: part.weight).factor
        self.kernel = self.kernel._replace(factors=factor[None].copy())
        if self._may_be_separable:
            self.kernel = self.kernel._replace(marginals=tabulated(self.peaks, draws, DEFENCE))

    @property
    def _may_be_separable(self) -> bool:
        """Whether coordinates may have modes of their own, which tables of marginals can serve."""
        return len(self.peaks) > 1 or (self.slowness > 20 and len(self.trails) > 2)

    @property
    def _is_separable(self) -> bool:
        """Whether the tables do so much better than the mixture that fitting it is a waste."""
        fitted = self.scores[[INDEPENDENT, CRANK]].max()
        return len(self.peaks) > MOST_PEAKS and self.scores[MARGINAL] > max(
            5 * fitted, 0.3 / self.dim
        )

    def _arm(self, is_exploring: bool) -> None:
        """Set the kernel's moves. The warm-up gives more to those that find what is not known."""
        floors, rates = np.zeros((2, len(MOVES)))
        floors[[WALK, INDEPENDENT, CRANK, LEAP]] = EXPLORING_FLOORS if is_exploring else FLOORS
        if self._may_be_separable:
            floors[[MARGINAL, REFERENCE]] = (0.12 if len(self.peaks) > 1 else 0.03), 0.02
        rates[[WALK, CRANK]] = TARGET_RATE, CRANK_RATE
        if self._is_separable:
            floors[[INDEPENDENT, CRANK]] = 0
        self.kernel = self.kernel._replace(
            chances=chances_from(self.scores, floors)[None],
            mixture=assembled(self.parts, self.peaks, SCOUT_SHARES[is_exploring]),
            target_rates=rates,
        )

    def freeze(self, chains: Chains, seen: Seen) -> Chains:
        self._arm(is_exploring=False)
        self.kernel, self.kept_rounds, self.kept_steps = frozen(self.kernel), 0, 0
        typical = np.exp(np.log(chains.scales).mean(axis=0))
        return chains._replace(scales=np.tile(typical, (self.chain_count, 1, 1)))

    def review(self, seen: Seen, may_return: bool) -> None:
        """Go back to warm-up if the frozen kernel has met something that it cannot cope with."""
        self.trails = [*self.trails[1 - KEPT_ROUNDS :], seen.trail]
        self.kept_rounds = min(self.kept_rounds + 1, KEPT_ROUNDS)
        self.kept_steps += seen.trail.notes.shape[1] * seen.stride
        self.may_return = may_return
        if not may_return or self.returns == MOST_RETURNS:
            return
        kept = self.kept_steps * self.chain_count
        still_to_pay = USUAL_ESS * kept / max(least_ess(seen.draws), 1) - kept
        is_slow = still_to_pay + kept > 2 * USUAL_ESS * self.slowness
        is_early = self.warmup_steps * self.chain_count + kept < still_to_pay
        is_blind = any(each.is_blurred for each in frontiers(self._kept_trail(None), self.parts))
        if (is_slow and is_early) or (is_blind and self.returns < MOST_RETURNS // 2):
            self.settled, self.returns = False, self.returns + 1
            self.warmup_steps += self.kept_steps
            self._refit()
            self._arm(is_exploring=True)

    def _kept_trail(self, latest: Trail | None) -> Trail:
        earlier = self.trails[len(self.trails) - self.kept_rounds :]
        return joined([*earlier, latest] if latest else earlier, axis=1)

    def assess(self, chains: Chains, seen: Seen) -> Assessment:
        modes, notes, doubts = mode_report(self.kernel.space, self.peaks, seen.draws, self.names)
        said = Assessment(doubts, notes, {"modes": modes} if modes else {})
        said.findings["covariance"] = covariance_of(self.kernel.factors[0])
        shares, rates = self.kernel.chances[0], acceptance_rates(seen.tallies)[0]
        said.findings["moves"] = {
            MOVES[move]: {"share": float(shares[move]), "acceptance_rate": float(rates[move])}
            for move in np.flatnonzero(shares)
        }
        if self.settled:
            ends = frontiers(self._kept_trail(seen.trail), self.parts)
            said.doubts += (in_doubt := frontier_doubts(ends, seen.draws, self.names))
            can_mend = self.may_return and self.returns < MOST_RETURNS // 2
            is_stuck = any(each.is_lost for each in ends) and not can_mend
            said.wants_more = bool(in_doubt) and not is_stuck
        if not self.looked_around:
            said.notes.append("No search was made for other modes, as search=False asked.")
        return said
