"""The default method: find the peaks, learn a proposal like the target, mix the moves that pay."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np

from core.arrays import Floats
from core.diagnostics.autocorrelation import iact
from core.kernels.advance import joined
from core.kernels.output import Trail
from core.kernels.space import LOG_ABOVE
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
from core.tuning.lesson import lesson_from
from core.tuning.mix import chances_from, move_scores, steps_per_draw
from core.tuning.modes import laplace_parts, mode_report
from core.tuning.part import Part, as_mixture
from core.tuning.peaks import first_points, found_peaks, weighty
from core.tuning.probe import Probe, Search
from core.tuning.proposal import refitted
from core.tuning.runaway import runaway_doubts
from core.tuning.scale import (
    acceptance_rates,
    frozen,
    optimal_scale,
    restarted,
    with_walk_scale,
)
from core.tuning.tables import tabulated

CRANK_RATE = 0.35
# Each round adds this share to the warm-up so far.
GROWTH = 0.6
# The warm-up goes on until it has cost this share of what an ESS of 1,000 would cost now.
THRIFT = 0.5
USUAL_ESS = 1000
MOST_WARMUP_CALLS, MOST_CALLS_PER_DIM = 200_000, 10_000
MOST_RETURNS = 4


@dataclass(kw_only=True)
class AutoTuner(Tuner):
    peaks: list[Peak]
    parts: list[Part]
    looked_around: bool
    trails: list[Trail] = field(default_factory=list)  # of the latest rounds
    slowness: float = np.inf  # evaluations for each effective draw, when last measured
    kept_steps: int = 0
    returns: int = 0

    @classmethod
    def begin(cls, method: Auto, outset: Outset) -> Search[tuple[Self, Floats]]:
        target, start, count, rng = outset
        space, peaks = yield from found_peaks(target, start, rng, method.search)
        points = yield from first_points(Probe(space), weighty(peaks), count, rng)
        parts = laplace_parts(peaks)
        kernel = walk_kernel(space, parts[0].factor)
        kernel.target_rates[[WALK, CRANK]] = TARGET_RATE, CRANK_RATE
        tuner = cls(
            kernel=kernel._replace(mixture=as_mixture(parts), marginals=tabulated(peaks, None, 1)),
            names=target.names,
            chain_count=count,
            peaks=peaks,
            parts=parts,
            looked_around=method.search,
        )
        scores = np.zeros(len(MOVES))
        scores[[WALK, INDEPENDENT, CRANK]] = 0.5, 1, 0.8
        tuner._mix(scores, is_exploring=True)
        return tuner, points

    def equip(self, chains: Chains) -> Chains:
        chains.scales[:, :, CRANK] = 0.6
        return with_walk_scale(chains, optimal_scale(self.dim))

    def warmup_round(self, left: float) -> Round:
        first = max(10, (200 + 10 * self.dim) // self.chain_count)
        return self._round(max(first, int(GROWTH * self.warmup_steps)))

    def sampling_round(self, steps_so_far: int) -> Round:
        return self._round(max(steps_so_far // 2, self.warmup_steps // 2, 100))

    def _round(self, steps: int) -> Round:
        return Round(steps, 1 + steps * self.chain_count // self._most_rows)

    @property
    def _most_rows(self) -> int:
        return int(min(2500 + 40 * self.dim, 5e6 / self.dim))

    def learn(self, chains: Chains, seen: Seen, left: float) -> Chains:
        self.hopeless = runaway_doubts(self.kernel.space, chains.points, self.names)
        if self.hopeless or seen.trail.notes.shape[1] < 4:
            self.settled = bool(self.hopeless)
            return chains
        self.trails = [*self.trails[-4:], seen.trail]
        scores = move_scores(seen.trail)
        old = self.kernel.factors[0]
        self._refit(scores)
        self._mix(scores, is_exploring=False)
        self.slowness = max(steps_per_draw(scores, self.kernel.chances[0]), self._measured(seen))
        spent = self.warmup_steps * self.chain_count
        is_overdue = spent > MOST_WARMUP_CALLS + MOST_CALLS_PER_DIM * self.dim
        self.settled = is_overdue or (
            spent > THRIFT * USUAL_ESS * self.slowness and len(self.trails) > 1
        )
        if not self.settled and left:
            self._mix(scores, is_exploring=True)
        chains = restarted(chains, self.kernel, seen.tallies, most=10)
        change = matching_scale(stretches(old, self.kernel.factors[0]))
        return with_walk_scale(chains, chains.scales[:, :, WALK] * change)

    def _measured(self, seen: Seen) -> float:
        stride = seen.stride
        times = np.nan_to_num(iact(seen.trail.points[:, :, 0]), nan=seen.trail.notes.shape[1])
        return float(np.quantile(times, 0.75) * stride) if np.quantile(times, 0.75) > 2 else 1.0

    def _refit(self, scores: Floats) -> None:
        first_trusted = max(len(self.trails) - 3, min(1, len(self.trails) - 1))
        draws = joined(self.trails[first_trusted:], axis=1).points.reshape(-1, self.dim)
        lesson = lesson_from(self.trails, first_trusted, self._most_rows)
        self.parts = refitted(self.parts, lesson, draws, self.kernel.space.kinds == LOG_ABOVE)
        factor = max(self.parts, key=lambda part: part.weight).factor
        self.kernel = self.kernel._replace(
            mixture=as_mixture(self.parts),
            factors=factor[None].copy(),
            marginals=tabulated(self.peaks, draws, 0.2),
        )

    def _mix(self, scores: Floats, is_exploring: bool) -> None:
        floors = np.zeros(len(MOVES))
        floors[[WALK, INDEPENDENT, CRANK, LEAP]] = (
            (0.08, 0.15, 0.12, 0.04) if is_exploring else (0.025, 0.03, 0.025, 0.02)
        )
        if len(self.peaks) > 1:
            floors[[MARGINAL, REFERENCE]] = 0.15, 0.03
        self.kernel = self.kernel._replace(chances=chances_from(scores, floors)[None])

    def freeze(self, chains: Chains, seen: Seen) -> Chains:
        self.kernel, self.kept_steps = frozen(self.kernel), 0
        typical = np.exp(np.log(chains.scales).mean(axis=0))
        return chains._replace(scales=np.tile(typical, (self.chain_count, 1, 1)))

    def review(self, seen: Seen, may_return: bool) -> None:
        pass

    def assess(self, chains: Chains, seen: Seen) -> Assessment:
        modes, notes, doubts = mode_report(self.kernel.space, self.peaks, seen.draws, self.names)
        said = Assessment(doubts, notes, {"modes": modes} if modes else {})
        said.findings["covariance"] = covariance_of(self.kernel.factors[0])
        shares, rates = self.kernel.chances[0], acceptance_rates(seen.tallies)[0]
        said.findings["moves"] = {
            MOVES[move]: {"share": float(shares[move]), "acceptance_rate": float(rates[move])}
            for move in np.flatnonzero(shares)
        }
        if not self.looked_around:
            said.notes.append("No search was made for other modes, as search=False asked.")
        return said
