"""`auto` for a target with a gradient, which adds NUTS to the moves wherever that pays.

An independent proposal from a good q costs one evaluation a draw, and NUTS several. So in few
dimensions q goes first. In many it is kept only for what NUTS cannot do, such as changing mode.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from core.arrays import Floats
from core.checks.audit import Budget
from core.checks.divergences import are_too_many, divergence_remarks
from core.checks.gradient import check_gradient
from core.checks.tails import has_doubtful_sd, improper_warnings
from core.constants import GradientTuning, Tuning
from core.diagnostics.text import listed
from core.fitting.ordering import NO_FLAGS
from core.kernels.advance import joined
from core.kernels.constraints import remove_bounds
from core.kernels.moves import INTEGER, MOVES, NUTS
from core.kernels.state import ChainState, RoundStatistics, walk_kernel, with_gradients
from core.methods.auto import AutoTuner
from core.methods.move_mixture import MoveMixture
from core.methods.nuts_tuning import NutsTuning, most_rows
from core.methods.settings import Auto
from core.methods.tuner import Diagnosis, InitArguments, Learned, Phase, Round, RoundResult
from core.proposal.sparse_map import SparseMap, diagonal_map, linear_map
from core.search.approach import approach, has_rival_peaks
from core.search.ask_tell import Evaluator, Search, together
from core.search.initial_points import finite_starts, off_the_bounds
from core.search.result import SearchReport
from core.targets.builtin import MAX_DIM
from core.tuning import scale
from core.tuning.move_weights import min_ess

SCOUTED = (
    f"With over {GradientTuning.SEARCHED_DIM} parameters, the search for other modes was only "
    f"{len(GradientTuning.RADII) + 1} climbs."
)


@dataclass(kw_only=True)
class AutoGradientTuner(AutoTuner):
    nuts: NutsTuning | None = None
    uses_q: bool = True

    @classmethod
    def init(cls, method: Auto, arguments: InitArguments) -> Search[tuple[Self, Floats]]:
        target, start, count, rng, _ = arguments
        limits = target.parameters
        constraints = remove_bounds(limits, (limits.lower + limits.upper) / 2)
        spread = off_the_bounds(constraints, (yield from finite_starts(target, start, count, rng)))
        # A start may be a special point, at which a wrong gradient is right.
        nearby = spread[0] * (1 + 0.01 * rng.standard_normal(target.dim))
        nearby += 1e-3 * rng.standard_normal(target.dim) * (nearby == 0)
        yield from check_gradient(target, constraints, nearby)
        is_large, has_rivals = target.dim > GradientTuning.SEARCHED_DIM, False
        if is_large and method.search:
            has_rivals = yield from has_rival_peaks(target, constraints, spread[0], rng)
        is_wanted = has_rivals or not isinstance(method.search, bool) or limits.integer.all()
        if is_large and not (is_wanted and target.dim <= MAX_DIM):
            tuner = cls(
                kernel=walk_kernel(constraints, np.ones((1, target.dim))),
                names=target.names,
                chain_count=count,
                search=SearchReport(peaks=2, unsettled="dimensions") if has_rivals else None,
                moves=MoveMixture([], [], NO_FLAGS, np.zeros(len(MOVES)), uses_tables=False),
                has_searched=bool(method.search),
            )
        else:
            tuner, positions = yield from super().init(method, arguments)
            # Near the mass, an error is not dwarfed by the rest of the gradient.
            yield from check_gradient(target, tuner.kernel.constraints, positions[0])
            peak = tuner.moves.peaks[0]
            if target.dim <= Tuning.MANY_DIMS or not tuner._can_use_nuts:
                return tuner, positions
            if peak.is_maximum or tuner._needs_q or tuner.moves.has_integers:
                tuner._add_nuts(linear_map(tuner._moving, peak.centre, peak.axes))
                return tuner, positions
            # The search ended somewhere down a funnel, which is no better a start than any.
            tuner.kernel = tuner.kernel._replace(constraints=constraints)
        ends = yield from together([approach(Evaluator(constraints), each) for each in spread])
        positions, _, variances, _ = map(np.array, zip(*ends, strict=True))
        moving, widths = tuner._moving, np.sqrt(np.median(variances, axis=0))
        tuner._add_nuts(diagonal_map(moving, positions[0, moving], widths[moving]))
        return tuner, positions

    @classmethod
    def frozen(cls, method: Auto, learned: Learned, **fields: Any) -> Self:
        tuner, dynamics = super().frozen(method, learned, **fields), fields["kernel"].dynamics
        tuner.nuts = dynamics and NutsTuning(dynamics.sparse_map, dynamics.max_depth)
        tuner.uses_q = bool(tuner.moves.components)
        if tuner.nuts:
            tuner.nuts.draws = tuner.warmup_steps * tuner.chain_count
        return tuner

    def learned(self) -> Learned:
        return super().learned() if self.uses_q else Learned(self.moves.peaks, self.traces, [])

    @property
    def _moving(self) -> np.ndarray:
        return np.flatnonzero(~self.kernel.constraints.rules.is_integer)

    @property
    def _can_use_nuts(self) -> bool:
        return len(self._moving) > 0 and not self.noise_sd

    @property
    def _needs_q(self) -> bool:
        """For other modes or labellings, or since it is cheap to fit and to audit."""
        moves, is_small = self.moves, self.dim <= GradientTuning.FEW_DIMS
        is_symmetric = len(self.kernel.symmetry.orders) > 1
        has_few_integers = moves.has_integers and self.dim <= Tuning.MANY_DIMS
        return is_small or is_symmetric or len(moves.peaks) > 1 or has_few_integers

    @property
    def calls_per_step(self) -> int:
        share = self.kernel.probabilities[0, NUTS]
        return round(1 + share * (self.nuts.calls_per_step - 1)) if self.nuts else 1

    def _add_nuts(self, sparse_map: SparseMap) -> None:
        self.nuts, self.uses_q, self.phase = NutsTuning(sparse_map), self._needs_q, Phase.WARMUP
        if not self.uses_q:
            self.moves.components, self.traces = [], []
            plain = walk_kernel(self.kernel.constraints, np.ones((1, self.dim)))
            self.kernel = plain._replace(probabilities=np.eye(len(MOVES))[[INTEGER]])
        self._use_warmup_kernel()

    def _nuts_share(self, in_warmup: bool) -> float:
        """Of the steps. Evaluations go by the cube of the effective draws that each buys."""
        assert self.nuts
        if not self.uses_q:
            jumps = GradientTuning.LEAST_COST * (self.dim - len(self._moving))  # of integers
            return max(1 / (1 + jumps), GradientTuning.LEAST_SHARE)
        odds = (self.iacts[-1] / self.nuts.costs[-1]) ** 3 if self.nuts.costs and self.iacts else 1
        if (odds < 1 or self.nuts.divergent_rounds > 2) and not in_warmup:
            return 0.0
        odds = min(odds, 1 / GradientTuning.LEAST_SHARE) / self.nuts.calls_per_step
        return max(odds / (1 + odds), GradientTuning.LEAST_SHARE)

    def _use_warmup_kernel(self) -> None:
        if self.uses_q:
            super()._use_warmup_kernel()
        if self.nuts:
            self.kernel = self.nuts.in_kernel(self.kernel, self._nuts_share(True), in_warmup=True)

    def init_state(self, chains: ChainState) -> ChainState:
        return with_gradients(super().init_state(chains))

    def warmup_round(self, left: float) -> Round:
        if self.uses_q or not self.nuts:
            return super().warmup_round(left)
        steps = max(self.nuts.next_draws() / self.chain_count, GradientTuning.FIRST_DRAWS / 4)
        return self._round(int(steps / self.kernel.probabilities[0, NUTS]))

    def _round(self, steps: int) -> Round:
        if self.uses_q:
            return super()._round(steps)
        stride = 1 + steps * self.chain_count // most_rows(self.dim)
        return Round(steps, min(stride, 1 + steps // 4))

    def update(self, chains: ChainState, result: RoundResult, left: float) -> ChainState:
        if self.uses_q:
            chains = super().update(chains, result, left)
        else:
            self.improper = improper_warnings(self.kernel.constraints, chains, self.names)
        if self.improper:
            self.phase = Phase.SAMPLING
        elif self.nuts:
            self.nuts.measure(result)
            is_tuned = self.nuts.is_tuned() or left == 0
            if not self.uses_q or self._nuts_share(False) or len(self.nuts.costs) < 3:
                self.phase = Phase.SAMPLING if is_tuned else Phase.WARMUP
            if not (is_tuned or self.is_sampling):
                self.nuts.refit()
            self._use_warmup_kernel()
        elif self._is_q_poor() and left > 0:
            centre = result.trace.positions[:, :, 0].mean(axis=(0, 1))
            self._add_nuts(linear_map(self._moving, centre, self.kernel.factors[0]))
        return chains

    def _is_q_poor(self) -> bool:
        """Whether NUTS would do better, now that q has had a chance that is cheap beside NUTS."""
        calls = self.warmup_steps * self.chain_count
        is_fair = calls > GradientTuning.CALLS_FOR_Q * (1 + 4 * self._needs_q)
        is_poor = len(self.iacts) > 1 and min(self.iacts[-2:]) > GradientTuning.POOR_IACT
        return is_fair and is_poor and self._can_use_nuts

    def probe(self, budget: Budget, is_last: bool, rng: np.random.Generator) -> Search[None]:
        if self.uses_q:
            yield from super().probe(budget, is_last, rng)
        elif self.nuts and self.nuts.rounds and not (self.is_sampling or is_last):
            yield from self.nuts.try_hessian(self.kernel.constraints)
            self._use_warmup_kernel()

    def after_probe(self, chains: ChainState) -> ChainState:
        is_new = self.nuts and self.nuts.has_new_map and not self.is_sampling
        return self.nuts.with_step_size(chains) if self.nuts and is_new else chains

    def finalize(self, chains: ChainState, result: RoundResult) -> ChainState:
        chains = super().finalize(chains, result) if self.uses_q else scale.pooled(chains)
        self.kernel = self.kernel._replace(dynamics=None)
        if self.nuts and (share := self._nuts_share(False)):
            self.kernel = self.nuts.in_kernel(self.kernel, share, in_warmup=False)
        return chains

    def monitor(self, result: RoundResult, may_restart: bool) -> None:
        """With NUTS, go back to warm-up if trajectories diverge, or mix far worse than promised."""
        if not (self.nuts and self.kernel.dynamics):
            return super().monitor(result, may_restart)
        restarts, self.last_moves = self.restarts_left * may_restart, result.statistics.moves
        if self.uses_q:
            super().monitor(result, may_restart=False)
        self.restarts_left = restarts
        has_diverged = are_too_many(*result.divergences[1:])
        if restarts and (has_diverged or self._is_slow(result)):
            self.nuts.measure(result)
            if has_diverged:
                self.nuts.be_more_careful()
            self.phase, self.restarts_left = Phase.WARMUP, restarts - 1
            self.nuts.is_refit_due = True
            self._use_warmup_kernel()
        if not self.uses_q:
            self.traces = [result.trace] * self.is_sampling
        return None

    def _is_slow(self, result: RoundResult) -> bool:
        """Whether a tail holds the chains, or they are so slow that a better map would pay."""
        steps = result.divergences.kept_steps * self.kernel.probabilities[0, NUTS]
        draws = self.as_judged(result.draws)
        ess = min_ess(draws[..., self._is_judged(draws)])
        is_far = ess < Tuning.USUAL_ESS / 2 and steps > GradientTuning.SLOW_IACT * max(ess, 50)
        return is_far or (not self.uses_q and bool(self._sticky_tails(result)))

    def _sticky_tails(self, result: RoundResult) -> list[str]:
        return self._tail_warnings(joined([*self.traces, result.trace], axis=1), result.draws)

    def _stuck_integers(self, draws: Floats) -> list[str]:
        """With no search among their values, one that stays put may only be held by the rest."""
        if self.moves.peaks or (is_judged := self._is_judged(draws)).all():
            return []
        return [
            f"{listed(np.array(self.names)[~is_judged].tolist())} never moved, and other values "
            "were not searched. Search them with Auto(search=1000), or run each value by itself."
        ]

    def why_unfinished(self, draws: Floats, evaluations: int) -> str | None:
        if self.is_sampling and self.nuts and self.nuts.draws < GradientTuning.MIN_DRAWS / 4:
            return "The run met its cap, since its warm-up was too short for NUTS. Give no warmup."
        return super().why_unfinished(draws, evaluations)

    def findings(self, chains: ChainState, statistics: RoundStatistics) -> dict[str, Any]:
        found = super().findings(chains, statistics) if self.uses_q else self._moves(statistics)
        if self.nuts and self.kernel.dynamics:
            found["moves"]["nuts"] |= {
                "step_size": float(np.median(chains.scales[:, 0, NUTS])),
                "evaluations_each": float(self.nuts.calls_per_step),
            }
        return found

    def diagnose(self, result: RoundResult) -> Diagnosis:
        if self.uses_q:
            diagnosis = super().diagnose(result)
        else:
            diagnosis = self._diagnose_search(result.draws)
            diagnosis.notes += [SCOUTED] * (self.has_searched and not self.search)
            if self.is_sampling and not self.improper and result.draws.size:
                diagnosis.warnings += self._stuck_integers(result.draws)
                diagnosis.warnings += (sticky := self._sticky_tails(result))
                diagnosis.wants_more |= bool(sticky) or has_doubtful_sd(
                    self.kernel.constraints, result.draws
                )
        if self.kernel.dynamics and self.is_sampling:
            _, count, steps = result.divergences
            warnings, notes = divergence_remarks(count, steps)
            diagnosis.warnings += warnings
            diagnosis.notes += notes
            diagnosis.wants_more |= bool(warnings and self.restarts_left)
            diagnosis.findings["divergences"] = count
        return diagnosis
