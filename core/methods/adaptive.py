"""Adaptive Metropolis: Robbins-Monro on σ within rounds, and Σ learned between them."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np

from core.arrays import Floats
from core.checks.tails import improper_warnings
from core.diagnostics.draws import unwrapped
from core.errors import InputError
from core.kernels.constraints import keep_bounds, periods_by_name
from core.kernels.moves import WALK
from core.kernels.state import ChainState, walk_kernel, with_integer_jumps
from core.methods.fixed import WalkTuner, has_levelled_off, scale_and_widths
from core.methods.settings import Adaptive
from core.methods.tuner import InitArguments, Phase, Round, RoundResult
from core.scaling_laws import scaling_law
from core.search.ask_tell import Search
from core.search.noise import under_noise
from core.shapes import LOG_NORMAL, PROPOSALS
from core.targets.builtin import MAX_DIM
from core.targets.target import Target
from core.tuning.covariance import (
    MAX_NUMBERS,
    ROWS_PER_DIM,
    Window,
    factor_from_cloud,
    learned_factor,
    matching_scale,
    stretches,
)
from core.tuning.scale import far_off, frozen, pooled, restarted, with_walk_scale

# Each round adds this share to the steps since the estimate last changed beyond recognition.
GROWTH = 0.25
UNRECOGNISABLE = 6.0
# With this many effective draws a dimension, an estimate of Σ costs about a tenth of the speed.
DRAWS_PER_DIM = 17
# A diagonal, or a matrix of few dimensions, needs this many in all.
MIN_DRAWS = 150
# Over all chains. It pins the acceptance rate to ±0.005.
SCALE_STEPS = 7000
# The share of a limited warm-up that is left for the scale alone.
SCALE_SHARE = 0.2
# Within a round, trajectories keep their length while σ falls by up to this factor.
ROOM = 2.0


@dataclass(kw_only=True)
class AdaptiveTuner(WalkTuner):
    learns_covariance: bool = False
    target_rate: float = 0.0  # without noise
    window: Window = field(default_factory=Window)

    @classmethod
    def check(cls, method: Adaptive, target: Target) -> None:
        super().check(method, target)
        if method.covariance and target.dim > MAX_DIM:
            raise InputError(
                f"adaptive learns a covariance of up to {MAX_DIM:,} parameters, and the target has "
                f"{target.dim:,}: set covariance to False, or use auto"
            )

    @classmethod
    def init(cls, method: Adaptive, arguments: InitArguments) -> Search[tuple[Self, Floats]]:
        target, start, count, *_ = arguments
        scale, factor = scale_and_widths(method.scale, target.dim, scaling_law(method.proposal))
        shape = PROPOSALS.index(method.proposal)
        if method.covariance and method.scale is None and shape != LOG_NORMAL:
            guess = factor_from_cloud(start, target.dim)
            factor = factor if guess is None else guess
        kernel = with_integer_jumps(walk_kernel(keep_bounds(target.parameters), factor, shape))
        kernel.target_rates[WALK] = method.target_rate
        tuner = cls(
            kernel=kernel,
            names=target.names,
            chain_count=count,
            first_scale=scale,
            learns_covariance=method.covariance,
            target_rate=method.target_rate,
        )
        tuner._fit_trajectories(scale, ROOM)
        return tuner, (yield from tuner._starts(arguments))

    def warmup_round(self, left: float) -> Round:
        crossing = self.law.steps_to_cross(self.dim)
        steps = max(30 + 3 * crossing, int(GROWTH * self.window.age))
        for_scale = SCALE_SHARE * (self.warmup_steps + left) if left < np.inf else 0
        if self.phase is Phase.LAST_WARMUP_ROUND or left - for_scale < 1:
            steps = max(SCALE_STEPS // self.chain_count, 10 * crossing, 200)
            steps = int(left) if left < 2 * steps else steps
        else:
            steps = int(min(steps, left - for_scale))
        return Round(steps, self._stride())

    def _stride(self) -> int:
        if not self.law.uses_gradient:
            return self.window.stride(self.dim, self.chain_count)
        # Such chains forget within a few steps, so only the window's size limits what it keeps.
        rows = min(ROWS_PER_DIM * (20 + self.dim), MAX_NUMBERS / self.dim)
        return max(1, min(int(self.window.age * self.chain_count / rows), self.window.age // 40))

    def update(self, chains: ChainState, result: RoundResult, left: float) -> ChainState:
        self.improper = improper_warnings(self.kernel.constraints, chains, self.names)
        is_near = not far_off(self.kernel, result.statistics).any()
        rates = np.where(self.kernel.target_rates > 0, self.target_rate, 0)
        self.kernel = self.kernel._replace(target_rates=under_noise(rates, self.noise_sd))
        if self.improper or left == 0 or self.phase is Phase.LAST_WARMUP_ROUND:
            self.phase = Phase.SAMPLING
            return chains
        self.window.add(result.trace.positions[:, :, 0], self.warmup_steps)
        chains = restarted(
            chains, self.kernel, result.statistics, max_count=30 + self.window.age / 20
        )
        if self.learns_covariance:
            chains = self._learn_covariance(chains)
            is_dense = len(self.kernel.factors[0]) > 1
            is_known = self.window.has_ess(max(MIN_DRAWS, is_dense * DRAWS_PER_DIM * self.dim))
        else:
            is_old = self.window.age > 30 * self.law.steps_to_cross(self.dim)
            is_known = is_old and has_levelled_off(result.trace)
        self._fit_trajectories(float(np.median(chains.scales[:, 0, WALK])), ROOM)
        # Past this, more draws are not going to make Σ a good summary of the target.
        is_overdue = self.warmup_steps * self.chain_count > np.clip(600 * self.dim**2, 2e5, 2e7)
        if (is_near and is_known) or is_overdue:
            self.phase = Phase.LAST_WARMUP_ROUND
        return chains

    def _learn_covariance(self, chains: ChainState) -> ChainState:
        periods = periods_by_name(self.kernel.constraints, self.names)
        positions = unwrapped(self.window.positions(), self.names, periods)
        if self.kernel.shape == LOG_NORMAL:
            positions = np.log(positions)
        old, scales = self.kernel.factors[0], chains.scales[:, :, WALK]
        # A thin direction hides from pairwise correlations, but it forces short steps.
        takes_long_steps = bool(np.median(scales) > 0.6 * self.law.scale(self.dim))
        new = learned_factor(positions, old, may_be_diagonal=takes_long_steps)
        stretch = stretches(old, new)
        if np.abs(np.log(stretch)).max() > np.log(UNRECOGNISABLE):
            self.window.forget(self.warmup_steps)
        self.kernel = self.kernel._replace(factors=new[None].copy())
        return with_walk_scale(chains, scales * matching_scale(stretch))

    def finalize(self, chains: ChainState, result: RoundResult) -> ChainState:
        self.kernel, self.window = frozen(self.kernel), Window()
        chains = pooled(chains, result.statistics)
        self._fit_trajectories(float(chains.scales[0, 0, WALK]))
        return chains
