"""The fixed walk, and what the adaptive one shares with it. Both move in the user's coordinates."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from core.arrays import Floats
from core.errors import InputError
from core.kernels.advance import joined
from core.kernels.constraints import keep_bounds
from core.kernels.moves import CUSTOM, MOVES, WALK
from core.kernels.state import (
    CURRENT_LOG_TARGET,
    AdaptationTrace,
    ChainState,
    Kernel,
    RoundStatistics,
    walk_kernel,
    with_gradients,
    with_integer_jumps,
)
from core.methods.gradient_proposals import (
    MAX_LEAPFROG_STEPS,
    TOO_LONG,
    check_gradient_near,
    leapfrog_steps,
    require_gradient,
    with_dynamics,
)
from core.methods.settings import Fixed, Proposal
from core.methods.tuner import Diagnosis, InitArguments, Learned, Phase, Round, RoundResult, Tuner
from core.proposal.factors import covariance_of, factor_of
from core.scaling_laws import ScalingLaw, scaling_law
from core.search.ask_tell import Search
from core.search.initial_points import finite_starts
from core.shapes import PROPOSALS
from core.targets.target import Target
from core.tuning.scale import with_walk_scale

# A log density that moves by less than this many of its standard deviations has levelled off.
MAX_DRIFT = 0.5
MIN_SAMPLING_STEPS = 4000


@dataclass(kw_only=True)
class WalkTuner(Tuner):
    first_scale: float
    last_trace: AdaptationTrace | None = None  # of sampling
    usual_calls: int = 1  # of a step in warm-up

    @classmethod
    def check(cls, method: Any, target: Target) -> None:
        for word in ("scale", "covariance"):
            given = getattr(method, word)
            if isinstance(given, np.ndarray) and len(given) != target.dim:
                raise InputError(
                    f"{word} is for {len(given)} parameters, but the target has {target.dim}"
                )
        if scaling_law(method.proposal).uses_gradient:
            require_gradient(method.proposal, target)
        if method.proposal == "log-normal":
            lower = target.parameters.lower - target.parameters.integer / 2
            angles = target.parameters.periodic
            for index in np.flatnonzero((lower < 0) | angles):
                raise InputError(
                    f"the log-normal proposal never changes a sign, so {target.names[index]} "
                    "needs bounds that keep it positive"
                )

    @classmethod
    def frozen(cls, method: Any, learned: Learned, **fields: Any) -> Self:
        last_trace = learned.traces[-1] if learned.traces else None
        return cls(first_scale=np.nan, last_trace=last_trace, **fields)

    def learned(self) -> Learned:
        return Learned([], [self.last_trace] if self.last_trace else [], [])

    def init_state(self, chains: ChainState) -> ChainState:
        chains = with_walk_scale(chains, self.first_scale)
        return with_gradients(chains) if self.kernel.dynamics else chains

    @property
    def law(self) -> ScalingLaw:
        return scaling_law(PROPOSALS[self.kernel.shape])

    @property
    def calls_per_step(self) -> int:
        return self.usual_calls

    def _fit_trajectories(self, scale: float, room: float = 1.0) -> None:
        """To the kernel's factor and this scale, which may yet shrink by the factor `room`."""
        self.kernel = with_dynamics(self.kernel, scale / room)
        self.usual_calls = round(leapfrog_steps(self.kernel.shape, scale))

    def _starts(self, arguments: InitArguments) -> Search[Floats]:
        starts = yield from finite_starts(*arguments[:4])
        if self.law.uses_gradient:
            yield from check_gradient_near(arguments.target, starts[0], arguments.rng)
        return starts

    def sampling_round(self, steps_so_far: int) -> Round:
        return self._round(max(MIN_SAMPLING_STEPS, 3 * steps_so_far))

    def monitor(self, result: RoundResult, may_restart: bool) -> None:
        self.last_trace = result.trace

    def diagnose(self, result: RoundResult) -> Diagnosis:
        trace = joined([self.last_trace, result.trace], axis=1) if self.last_trace else result.trace
        warnings = self._tail_warnings(trace, result.draws) if self.is_sampling else []
        cut = f"Trajectories were cut short at {MAX_LEAPFROG_STEPS:,} leapfrog steps. {TOO_LONG}"
        notes = [cut] * (self.usual_calls == MAX_LEAPFROG_STEPS)
        return Diagnosis(warnings, notes, wants_more=bool(warnings))

    def findings(self, chains: ChainState, statistics: RoundStatistics) -> dict[str, Any]:
        if self.kernel.probabilities[0, CUSTOM]:
            return {}
        factor = self.kernel.factors[0]
        is_round = len(factor) == 1 and np.all(factor == 1)
        proposal = {
            "scale": float(np.median(chains.scales[:, 0, WALK])),
            "covariance": None if is_round else covariance_of(factor),
            "proposal": PROPOSALS[self.kernel.shape],
        }
        return {"proposal": proposal}


def scale_and_widths(scale: Any, dim: int, law: ScalingLaw) -> tuple[float, Floats]:
    """The user's scale as one number, times a row of widths."""
    if isinstance(scale, np.ndarray):
        # The number sets how many steps a trajectory takes, so equal scales must act as one does.
        common = float(np.exp(np.log(scale).mean())) if law.is_trajectory else 1.0
        return common, scale[None] / common
    return scale or law.scale(dim), np.ones((1, dim))


def has_levelled_off(trace: AdaptationTrace) -> bool:
    """Whether the log density was about the same in both halves of the round."""
    log_targets = trace.info[:, :, CURRENT_LOG_TARGET]
    if log_targets.shape[1] < 4:
        return False
    early, late = np.array_split(log_targets, 2, axis=1)
    drift = late.mean(axis=1) - early.mean(axis=1)
    spread = np.sqrt(late.var(axis=1).mean())
    return bool(abs(drift.mean()) <= MAX_DRIFT * spread)


# A well-scaled walk forgets its start in about 3d steps, so this is ten times that.
STEPS_PER_DIM = 30
MIN_STEPS = 200
# Rounds double. A walk that has not arrived after this many never will, and R-hat says so.
MAX_DOUBLINGS = 6


def fixed_kernel(method: Fixed, target: Target) -> tuple[Kernel, float]:
    """The kernel, and its scale."""
    scale, factor = scale_and_widths(method.scale, target.dim, scaling_law(method.proposal))
    if method.covariance is not None:
        factor = factor_of(method.covariance) * factor
    constraints = keep_bounds(target.parameters)
    if isinstance(method.proposal, Proposal):
        return walk_kernel(constraints, factor)._replace(
            probabilities=np.eye(len(MOVES))[[CUSTOM]]
        ), np.nan
    return walk_kernel(constraints, factor, PROPOSALS.index(method.proposal)), scale


@dataclass(kw_only=True)
class FixedTuner(WalkTuner):
    @classmethod
    def init(cls, method: Fixed, arguments: InitArguments) -> Search[tuple[Self, Floats]]:
        target, count = arguments.target, arguments.chains
        kernel, scale = fixed_kernel(method, target)
        kernel = with_integer_jumps(kernel)
        tuner = cls(kernel=kernel, names=target.names, chain_count=count, first_scale=scale)
        tuner._fit_trajectories(scale)
        return tuner, (yield from tuner._starts(arguments))

    @property
    def _first_steps(self) -> int:
        return MIN_STEPS + STEPS_PER_DIM * self.law.steps_to_cross(self.dim)

    def warmup_round(self, left: float) -> Round:
        steps = max(self._first_steps, self.warmup_steps)
        return Round(steps, stride=1 + steps // 100)

    def update(self, chains: ChainState, result: RoundResult, left: float) -> ChainState:
        is_overdue = self.warmup_steps >= self._first_steps * 2**MAX_DOUBLINGS
        if is_overdue or has_levelled_off(result.trace):
            self.phase = Phase.SAMPLING
        return chains

    def finalize(self, chains: ChainState, result: RoundResult) -> ChainState:
        return chains
