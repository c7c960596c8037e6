"""The default method: find the peaks, learn a proposal like the target, mix the moves that pay."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from core.arrays import Floats
from core.kernels.advance import joined
from core.kernels.output import Trail
from core.kernels.state import CRANK, MOVES, WALK, Chains, Tallies, walk_kernel
from core.methods.settings import TARGET_RATE, Auto
from core.methods.tuner import Assessment, Learned, Outset, Round, Seen, Tuner
from core.tuning import scale
from core.tuning.covariance import covariance_of, matching_scale, stretches
from core.tuning.frontier import Frontier, frontier_doubts, frontiers
from core.tuning.mix import least_ess, measured_slowness, move_scores, steps_per_draw
from core.tuning.modes import mode_report, search_doubts
from core.tuning.part import parts_of
from core.tuning.peaks import first_points, found_peaks, weighty
from core.tuning.probe import Probe, Search
from core.tuning.repertoire import Repertoire
from core.tuning.runaway import runaway_doubts
from core.tuning.tables import tabulated
from core.tuning.traits import NO_TRAITS, measured_traits

CRANK_RATE, FIRST_CRANK_SCALE = 0.35, 0.6
# Each round adds this share to the warm-up so far.
GROWTH = 0.6
KEPT_ROUNDS = 5
# The warm-up goes on until it has cost this share of what a perfect proposal would still save.
# The saving is reckoned for the usual ESS, so that when to stop has no say in what is learned.
THRIFT, USUAL_ESS = 0.6, 1000
# The least warm-up for each of the first 30 dimensions: of an intricate target, and while the fit
# blurs at the end of a neck or a ridge, where each round takes it a little further.
INTRICATE_CALLS, BLURRED_CALLS = 150, 1200
MOST_WARMUP_CALLS, MOST_CALLS_PER_DIM = 200_000, 10_000
# How often sampling may turn out to have been warm-up: for being slow, and for a blurred fit.
MOST_RETURNS, MOST_RETURNS_FOR_BLUR = 4, 2


@dataclass(kw_only=True)
class AutoTuner(Tuner):
    repertoire: Repertoire
    looked_around: bool
    trails: list[Trail] = field(default_factory=list)  # of the latest rounds
    kept_rounds: int = 0  # how many of those are from sampling
    kept_steps: int = 0
    slowness: float = np.inf  # evaluations for each effective draw, as expected after warm-up
    may_return: bool = True
    returns: int = 0

    @classmethod
    def begin(cls, method: Auto, outset: Outset) -> Search[tuple[Self, Floats]]:
        target, start, count, rng = outset
        space, peaks = yield from found_peaks(target, start, rng, method.search)
        points = yield from first_points(Probe(space), weighty(peaks), count, rng)
        traits = yield from measured_traits(Probe(space), points[0], peaks[0].axes)
        repertoire = Repertoire.first(peaks, traits)
        kernel = walk_kernel(space, repertoire.parts[0].factor)
        tuner = cls(
            kernel=kernel._replace(marginals=tabulated(peaks, None, 1)),
            names=target.names,
            chain_count=count,
            repertoire=repertoire,
            looked_around=method.search,
        )
        tuner._explore()
        return tuner, points

    @classmethod
    def frozen(cls, method: Auto, learned: Learned, **fields: Any) -> Self:
        parts, scores = parts_of(fields["kernel"].mixture), np.zeros(len(MOVES))
        return cls(
            repertoire=Repertoire(learned.peaks, parts, NO_TRAITS, scores, uses_tables=False),
            looked_around=method.search,
            trails=learned.trails,
            kept_rounds=len(learned.trails),
            may_return=False,
            **fields,
        )

    def learned(self) -> Learned:
        return Learned(self.repertoire.peaks, self._kept_trails if self.settled else [], [])

    def equip(self, chains: Chains) -> Chains:
        chains.scales[:, :, CRANK] = FIRST_CRANK_SCALE
        return scale.with_walk_scale(chains, scale.optimal_scale(self.dim))

    def warmup_round(self, left: float) -> Round:
        first = max(10, (200 + 10 * self.dim) // self.chain_count)
        return self._round(max(first, int(GROWTH * self.warmup_steps)))

    def learn(self, chains: Chains, seen: Seen, left: float) -> Chains:
        self.hopeless = runaway_doubts(self.kernel.space, chains.points, self.names)
        if self.hopeless or seen.trail.notes.shape[1] < 4:
            self.settled = bool(self.hopeless)
            return chains
        moves, old = self.repertoire, self.kernel.factors[0]
        self.trails = [*self.trails[1 - KEPT_ROUNDS :], seen.trail]
        moves.scores = move_scores(seen.trail)
        # Jumps promise too much where chains stick now and then.
        promised = steps_per_draw(moves.scores, self.kernel.chances[0])
        excess = max(1, measured_slowness(seen.trail, seen.stride) / promised)
        is_blurred = any(each.is_blurred for each in frontiers(seen.trail, moves.parts))
        self.kernel = moves.learned(self.kernel, self.trails)
        self.slowness = moves.slowness() * (1 if moves.is_near_perfect else excess)

        least = max(INTRICATE_CALLS * moves.is_intricate, BLURRED_CALLS * is_blurred)
        least *= min(self.dim, 30)
        worthwhile = max(least, THRIFT * USUAL_ESS * (self.slowness - 1))
        most = MOST_WARMUP_CALLS + MOST_CALLS_PER_DIM * self.dim
        self.settled = self.warmup_steps * self.chain_count > min(worthwhile, most)
        self._explore()
        chains = scale.restarted(chains, self.kernel, seen.tallies, most=10)
        change = matching_scale(stretches(old, self.kernel.factors[0]))
        return scale.with_walk_scale(chains, chains.scales[:, :, WALK] * change)

    def _explore(self) -> None:
        rates = np.zeros(len(MOVES))
        rates[[WALK, CRANK]] = TARGET_RATE, CRANK_RATE
        kernel = self.repertoire.armed(self.kernel, is_exploring=True)
        self.kernel = kernel._replace(target_rates=rates)

    def freeze(self, chains: Chains, seen: Seen) -> Chains:
        self.kernel = scale.frozen(self.repertoire.armed(self.kernel, is_exploring=False))
        self.kept_rounds = self.kept_steps = 0
        return scale.pooled(chains)

    def sampling_round(self, steps_so_far: int) -> Round:
        return self._round(max(steps_so_far // 2, self.warmup_steps // 2, 100))

    def review(self, seen: Seen, may_return: bool) -> None:
        """Go back to warm-up if the frozen kernel has met something that it cannot cope with."""
        self.trails = [*self.trails[1 - KEPT_ROUNDS :], seen.trail]
        self.kept_rounds = min(self.kept_rounds + 1, KEPT_ROUNDS)
        self.kept_steps += seen.trail.notes.shape[1] * seen.stride
        self.may_return &= may_return and self.returns < MOST_RETURNS
        if not self.may_return:
            return
        kept, ess = self.kept_steps * self.chain_count, least_ess(seen.draws)
        self.may_return = ess < 3 * USUAL_ESS  # so many draws are not given up
        cost = USUAL_ESS * kept / max(ess, 1)
        is_slow = cost > 2 * USUAL_ESS * self.slowness
        is_early = self.warmup_steps * self.chain_count + kept < cost - kept
        is_blurred = self._may_mend and any(each.is_blurred for each in self._frontiers())
        if (is_slow and is_early) or is_blurred:
            self.settled, self.returns = False, self.returns + 1
            self.warmup_steps += self.kept_steps
            self.kernel = self.repertoire.learned(self.kernel, self.trails)
            self._explore()

    @property
    def _may_mend(self) -> bool:
        return self.may_return and self.returns < MOST_RETURNS_FOR_BLUR

    @property
    def _kept_trails(self) -> list[Trail]:
        return self.trails[len(self.trails) - self.kept_rounds :]

    def _frontiers(self, *latest: Trail) -> list[Frontier]:
        return frontiers(joined([*self._kept_trails, *latest], axis=1), self.repertoire.parts)

    def findings(self, chains: Chains, tallies: Tallies) -> dict[str, Any]:
        shares, rates = self.kernel.chances[0], scale.acceptance_rates(tallies)[0]
        moves = {
            MOVES[move]: {"share": float(shares[move]), "acceptance_rate": float(rates[move])}
            for move in np.flatnonzero(shares)
        }
        return {"covariance": covariance_of(self.kernel.factors[0]), "moves": moves}

    def assess(self, seen: Seen) -> Assessment:
        peaks = self.repertoire.peaks
        modes, notes, doubts = mode_report(self.kernel.space, peaks, seen.draws, self.names)
        said = Assessment(doubts, notes, {"modes": modes} if modes else {})
        if self.settled:
            ends = self._frontiers(seen.trail)
            said.doubts += (cut_short := frontier_doubts(ends, seen.draws, self.names))
            is_beyond_help = any(each.is_lost for each in ends) and not self._may_mend
            said.wants_more = bool(cut_short) and not is_beyond_help
            said.doubts += search_doubts(peaks, self.trails[-1] if self.kept_rounds else seen.trail)
        if not self.looked_around:
            said.notes.append("No search was made for other modes, as search=False asked.")
        return said
