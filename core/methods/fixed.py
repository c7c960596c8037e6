"""The fixed walk. Its warm-up only waits for the chains to forget their start."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from core.arrays import Floats
from core.kernels.space import own_space
from core.kernels.state import CUSTOM, MOVES, Chains, Kernel, walk_kernel
from core.methods.settings import Fixed, Proposal
from core.methods.tuner import Outset, Round, Seen
from core.methods.walking import WalkTuner, has_levelled_off, scale_and_widths
from core.shapes import PROPOSALS
from core.targets.target import Target
from core.tuning.covariance import factor_of
from core.tuning.probe import Search
from core.tuning.start import finite_starts

# A well-scaled walk forgets its start in about 3d steps, so this is ten times that.
STEPS_PER_DIM = 30
LEAST_STEPS = 200
# Rounds double. A walk that has not arrived after this many never will, and R-hat says so.
MOST_DOUBLINGS = 6


def fixed_kernel(method: Fixed, target: Target) -> tuple[Kernel, float]:
    """The kernel, and its scale."""
    scale, factor = scale_and_widths(method.scale, target.dim)
    if method.covariance is not None:
        factor = factor_of(method.covariance) * factor
    space = own_space(target.parameters)
    if isinstance(method.proposal, Proposal):
        return walk_kernel(space, factor)._replace(chances=np.eye(len(MOVES))[[CUSTOM]]), np.nan
    return walk_kernel(space, factor, PROPOSALS.index(method.proposal)), scale


@dataclass(kw_only=True)
class FixedTuner(WalkTuner):
    @classmethod
    def begin(cls, method: Fixed, outset: Outset) -> Search[tuple[Self, Floats]]:
        target, start, count, rng = outset
        kernel, scale = fixed_kernel(method, target)
        tuner = cls(kernel=kernel, names=target.names, chain_count=count, first_scale=scale)
        return tuner, (yield from finite_starts(target, start, count, rng))

    @property
    def _first_steps(self) -> int:
        return LEAST_STEPS + STEPS_PER_DIM * self.dim

    def warmup_round(self, left: float) -> Round:
        steps = max(self._first_steps, self.warmup_steps)
        return Round(steps, stride=1 + steps // 100)

    def learn(self, chains: Chains, seen: Seen, left: float) -> Chains:
        is_overdue = self.warmup_steps >= self._first_steps * 2**MOST_DOUBLINGS
        self.settled = is_overdue or has_levelled_off(seen.trail)
        return chains

    def freeze(self, chains: Chains, seen: Seen) -> Chains:
        return chains
