"""The default method: find the modes, fit a proposal q to the target, and mix the best moves."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from core.arrays import Floats
from core.checks.audit import Audit, Budget, CellEvaluator, audited
from core.checks.bridge import bridged_evidence
from core.checks.modes import search_warnings
from core.checks.tails import improper_warnings
from core.checks.unfinished import why_unfinished
from core.constants import Tuning
from core.fitting.guide import guide_trace
from core.fitting.marginals import tabulated
from core.fitting.ordering import NO_FLAGS
from core.kernels.advance import joined
from core.kernels.moves import MOVE_NAMES, MOVES, WALK
from core.kernels.state import TRIED, AdaptationTrace, ChainState, RoundStatistics, walk_kernel
from core.kernels.symmetry import in_one_labelling
from core.methods.move_mixture import MoveMixture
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
from core.proposal.component import components_of
from core.proposal.factors import covariance_of
from core.search.ask_tell import Search
from core.search.noise import under_noise
from core.tuning import scale
from core.tuning.covariance import matching_scale, stretches
from core.tuning.move_weights import implied_iact, measured_iact, min_ess, move_scores


@dataclass(kw_only=True)
class AutoTuner(Tuner):
    moves: MoveMixture
    has_searched: bool
    audit_expires: int = 0  # after so many steps of warm-up
    cost_to_look_on: float = np.inf  # that of the last audit, if it found a large new region
    traces: list[AdaptationTrace] = field(default_factory=list)  # of the latest rounds
    kept_rounds: int = 0  # how many of those are from sampling
    kept_steps: int = 0
    last_moves: Floats = field(default_factory=lambda: np.empty(0))  # of the last round of sampling
    iacts: list[float] = field(default_factory=list)  # that each round promised for sampling
    restarts_left: int = Tuning.MAX_RESTARTS
    is_guided: bool = False  # q was fitted to a stand-in's draws, and has not let the chains down

    @classmethod
    def init(cls, method: Auto, arguments: InitArguments) -> Search[tuple[Self, Floats]]:
        found, positions, flags = yield from search_for_modes(arguments, method.search)
        moves = MoveMixture.first(found, flags)
        kernel = walk_kernel(found.constraints, moves.components[0].factor)
        tuner = cls(
            kernel=kernel._replace(
                marginals=tabulated(found.modes, None, 1), symmetry=found.symmetry
            ),
            names=arguments.target.names,
            chain_count=arguments.chains,
            search=found.report,
            noise_sd=found.noise_sd,
            moves=moves,
            has_searched=bool(method.search),
        )
        is_one_peak = len(found.modes) == 1 and len(found.symmetry.orders) <= 1
        # A trace of a target with a gradient holds that too, which a guide lacks.
        if arguments.guide is not None and is_one_peak and not arguments.target.gradient:
            tuner._learn_from(arguments.guide, arguments.rng)
        tuner._use_warmup_kernel()
        return tuner, positions

    def _learn_from(self, guide: Floats, rng: np.random.Generator) -> None:
        """As if warm-up had made these draws. They shape q, which cannot bias the chains."""
        if len(guide) < 8 * max(self.dim, self.chain_count):
            return
        trace = guide_trace(guide, self.kernel.constraints, self.chain_count, rng)
        self.traces, self.is_guided = [trace], True
        for _ in range(Tuning.KEPT_ROUNDS):  # each fit adds a few terms to the map
            self.kernel = self.moves.learned(self.kernel, self.traces)
        self._remember(trace)  # the first round of a warm-up does not count as draws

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
        return self._round(max(first, int(Tuning.GROWTH * self.warmup_steps)))

    def update(self, chains: ChainState, result: RoundResult, left: float) -> ChainState:
        self.improper = improper_warnings(self.kernel.constraints, chains, self.names)
        if self.improper or result.trace.info.shape[1] < 4:
            self.phase = Phase.SAMPLING if self.improper else Phase.WARMUP
            return chains
        moves, old = self.moves, self.kernel.factors[0]
        self._remember(result.trace)
        moves.scores = move_scores(result.trace)
        # Jumps promise too much where chains stick now and then.
        promised = implied_iact(moves.scores, self.kernel.probabilities[0])
        excess = max(1, measured_iact(result.trace, result.stride) / promised)
        self.kernel = moves.learned(self.kernel, self.traces)
        self.iacts.append(moves.expected_iact() * (1 if moves.is_near_perfect else excess))
        if not self._would_more_pay():
            self.phase = Phase.SAMPLING
        self._use_warmup_kernel()
        chains = scale.restarted(chains, self.kernel, result.statistics, max_count=10)
        change = matching_scale(stretches(old, self.kernel.factors[0]))
        return scale.with_walk_scale(chains, chains.scales[:, :, WALK] * change)

    def _would_more_pay(self) -> bool:
        calls, (*earlier, iact) = self.warmup_steps * self.chain_count, self.iacts
        saving = Tuning.USUAL_ESS * (iact - 1)
        # A poor q that leans on anchors has met only a line through each region that they mark.
        is_poor = iact > Tuning.SUSPICIOUS_IACT / 2
        if self.is_guided and not is_poor:
            return False
        is_young = calls < min(3 * saving, Tuning.MAX_CALLS_PER_DIM * self.dim)
        if is_poor and is_young and self.moves.leans_on_anchors():
            return True
        # A round that is short beside the IACT understates it, and so shows no progress.
        is_measured = len(earlier) > Tuning.KEPT_ROUNDS and calls > Tuning.USUAL_ESS * iact / 4
        has_stalled = is_measured and min(self.iacts[-3:]) > Tuning.PROGRESS * self.iacts[-4]
        most = min(Tuning.WARMUP_COST_RATIO * saving, Tuning.MAX_CALLS_PER_DIM * (20 + self.dim))
        return calls < most and not has_stalled

    def probe(self, budget: Budget, is_last: bool, rng: np.random.Generator) -> Search[None]:
        """The audit. If it finds mass that q lacks, warm-up goes on."""
        is_slow = self.warmup_steps * self.chain_count > Tuning.AUDIT_AFTER * self.dim
        is_due = self.is_sampling or is_last or (is_slow and not self.audit_expires)
        # A region that was new has ends of its own, worth a look once warm-up has cost far more.
        is_cheap = 2 * self.cost_to_look_on < self.warmup_steps * self.chain_count
        is_stale = self.warmup_steps > self.audit_expires or is_cheap
        # In a product the marginal move, with its heavy tails, reaches every end without q.
        if self.improper or self.moves.is_product or not (self.traces and is_due and is_stale):
            return
        moves, trace = self.moves, joined(self.traces[-2:], axis=1)
        # An audit of draws from a mere corner of the target is of no further use.
        earlier = moves.audit if moves.audit.draws_share > 0.5 else Audit()
        components, evaluator = moves.without_anchors(), CellEvaluator(self.kernel, self.noise_sd)
        components = [*components, *earlier.anchors(components)]
        shape = self.kernel.factors[0], moves.peaks[0].centre
        found = yield from audited(evaluator, components, *shape, trace, budget, rng)
        moves.audit = replace(found, slices=[*earlier.slices, *found.slices])
        lost = found.lost_variance(components)
        if lost > Tuning.LOST_VARIANCE:
            self.phase, self.iacts = Phase.WARMUP, self.iacts[-1:]
            self.is_guided = False
        self.audit_expires = self.warmup_steps * (
            Tuning.AUDIT_AGAIN if found.draws_share > 0.5 else 1
        )
        self.cost_to_look_on = evaluator.spent if lost > 10 * Tuning.LOST_VARIANCE else np.inf
        self._use_warmup_kernel()

    def _remember(self, trace: AdaptationTrace) -> None:
        self.traces = [*self.traces[1 - Tuning.KEPT_ROUNDS :], trace]

    def _use_warmup_kernel(self) -> None:
        rates = np.array([move.target_rate for move in MOVES])
        kernel = self.moves.kernel_with_moves(self.kernel, self.noise_sd, in_warmup=True)
        self.kernel = kernel._replace(target_rates=under_noise(rates, self.noise_sd))

    def finalize(self, chains: ChainState, result: RoundResult) -> ChainState:
        self.kernel = scale.frozen(
            self.moves.kernel_with_moves(self.kernel, self.noise_sd, in_warmup=False)
        )
        self.kept_rounds, self.kept_steps, self.last_moves = 0, 0, np.empty(0)
        return scale.pooled(chains)

    def sampling_round(self, steps_so_far: int) -> Round:
        return self._round(max(steps_so_far // 2, self.warmup_steps // 2, 100))

    def monitor(self, result: RoundResult, may_restart: bool) -> None:
        """Go back to warm-up if the frozen kernel mixes far worse than warm-up promised."""
        self._remember(result.trace)
        self.last_moves = result.statistics.moves
        self.kept_rounds = min(self.kept_rounds + 1, Tuning.KEPT_ROUNDS)
        self.kept_steps += result.trace.info.shape[1] * result.stride
        if not (may_restart and self.restarts_left and self.iacts):
            self.restarts_left = 0
            return
        kept = self.kept_steps * self.chain_count
        ess = min_ess(result.draws[..., self._is_judged(result.draws)])
        if not ess < 3 * Tuning.USUAL_ESS:  # so many draws are not given up again
            self.restarts_left = 0
        iact = kept / max(ess, 1)
        is_early = self.warmup_steps * self.chain_count + kept < Tuning.USUAL_ESS * iact - kept
        if iact > 2 * self.iacts[-1] and is_early:
            self.phase, self.restarts_left = Phase.WARMUP, max(0, self.restarts_left - 1)
            self.warmup_steps, self.iacts = self.warmup_steps + self.kept_steps, [iact]
            self.is_guided = False
            self.kernel = self.moves.learned(self.kernel, self.traces)
            self._use_warmup_kernel()

    @property
    def _kept_traces(self) -> list[AdaptationTrace]:
        return self.traces[len(self.traces) - self.kept_rounds :]

    def findings(self, chains: ChainState, statistics: RoundStatistics) -> dict[str, Any]:
        return {"covariance": covariance_of(self.kernel.factors[0]), **self._moves(statistics)}

    def _moves(self, statistics: RoundStatistics) -> dict[str, Any]:
        if self.is_sampling and self.last_moves.size:  # a round may be empty
            statistics = statistics._replace(moves=statistics.moves + self.last_moves)
        shares, rates = self.kernel.probabilities[0], scale.acceptance_rates(statistics)[0]
        tried = statistics.moves[:, 0, :, TRIED].sum(axis=0)
        moves = {
            MOVE_NAMES[move]: {
                "share": float(shares[move]),
                "acceptance_rate": float(rates[move]),
                "tried": int(tried[move]),  # lately, from which the rate comes
            }
            for move in np.flatnonzero(shares)
        }
        return {"moves": moves}

    def _diagnose_search(self, draws: Floats) -> Diagnosis:
        diagnosis = self._diagnose_modes(self.moves.peaks, draws)
        if not self.has_searched:
            diagnosis.notes.append("No search was made for other modes, as search=False asked.")
        return diagnosis

    def diagnose(self, result: RoundResult) -> Diagnosis:
        peaks, diagnosis = self.moves.peaks, self._diagnose_search(result.draws)
        if not self.is_sampling or self.improper:
            return diagnosis
        trace = joined([*self._kept_traces, result.trace], axis=1)
        draws = in_one_labelling(self.kernel.symmetry, result.draws)
        sticky = self._tail_warnings(trace, draws)
        unreached = self.moves.audit.warnings(self.kernel.constraints, draws, trace, self.names)
        diagnosis.warnings += (unreached or sticky) + search_warnings(peaks, trace)
        diagnosis.wants_more |= bool(sticky)
        if self.noise_sd and draws.size:  # chains stick on rare lucky values, which flatters an ESS
            wanted = Tuning.USUAL_ESS * min(3 * self.noise_sd, 2)
            diagnosis.wants_more |= min_ess(draws[..., self._is_judged(draws)]) < wanted
        if evidence := bridged_evidence(self.kernel, trace):
            diagnosis.findings["log_evidence"] = evidence
        return diagnosis

    def why_unfinished(self, draws: Floats, evaluations: int) -> str | None:
        if not (judged := self._is_judged(draws)).any():
            return None
        names = np.array(self.names)[judged].tolist()
        state = self.is_sampling, evaluations, self.noise_sd, bool(self.kernel.dynamics)
        return why_unfinished(draws[..., judged], names, *state)
