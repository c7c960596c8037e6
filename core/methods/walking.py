"""What the fixed and the adaptive method share: one random walk, in the user's coordinates."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from core.arrays import Floats
from core.errors import InputError
from core.kernels.advance import joined
from core.kernels.output import CURRENT_LEVEL, Trail
from core.kernels.state import CUSTOM, WALK, Chains, Tallies
from core.methods.tuner import Assessment, Learned, Round, Seen, Tuner
from core.shapes import PROPOSALS
from core.targets.target import Target
from core.tuning.covariance import covariance_of
from core.tuning.frontier import frontier_doubts, frontiers
from core.tuning.scale import optimal_scale, with_walk_scale

# A log density that moves by less than this many of its standard deviations has levelled off.
LEVEL_DRIFT = 0.5
LEAST_SAMPLING_STEPS = 4000


@dataclass(kw_only=True)
class WalkTuner(Tuner):
    first_scale: float
    last_trail: Trail | None = None  # of sampling

    @classmethod
    def check(cls, method: Any, target: Target) -> None:
        for word in ("scale", "covariance"):
            given = getattr(method, word)
            if isinstance(given, np.ndarray) and len(given) != target.dim:
                raise InputError(
                    f"{word} is for {len(given)} parameters, but the target has {target.dim}"
                )
        if method.proposal == "log-normal":
            lower, angles = target.parameters.lower, target.parameters.periodic
            for index in np.flatnonzero((lower < 0) | angles):
                raise InputError(
                    f"the log-normal proposal never changes a sign, so {target.names[index]} "
                    "needs bounds that keep it positive"
                )

    @classmethod
    def frozen(cls, method: Any, learned: Learned, **fields: Any) -> Self:
        last_trail = learned.trails[-1] if learned.trails else None
        return cls(first_scale=np.nan, last_trail=last_trail, **fields)

    def learned(self) -> Learned:
        return Learned([], [self.last_trail] if self.last_trail else [], [])

    def equip(self, chains: Chains) -> Chains:
        return with_walk_scale(chains, self.first_scale)

    def sampling_round(self, steps_so_far: int) -> Round:
        return self._round(max(LEAST_SAMPLING_STEPS, 3 * steps_so_far))

    def review(self, seen: Seen, may_return: bool) -> None:
        self.last_trail = seen.trail

    def assess(self, seen: Seen) -> Assessment:
        trail = joined([self.last_trail, seen.trail], axis=1) if self.last_trail else seen.trail
        doubts = frontier_doubts(frontiers(trail), seen.draws, self.names) if self.settled else []
        return Assessment(doubts, wants_more=bool(doubts))

    def findings(self, chains: Chains, tallies: Tallies) -> dict[str, Any]:
        if self.kernel.chances[0, CUSTOM]:
            return {}
        factor = self.kernel.factors[0]
        is_round = len(factor) == 1 and np.all(factor == 1)
        proposal = {
            "scale": float(np.median(chains.scales[:, 0, WALK])),
            "covariance": None if is_round else covariance_of(factor),
            "proposal": PROPOSALS[self.kernel.shape],
        }
        return {"proposal": proposal}


def scale_and_widths(scale: Any, dim: int) -> tuple[float, Floats]:
    """The user's scale as one number, times a row of widths."""
    if isinstance(scale, np.ndarray):
        return 1.0, scale[None]
    return scale or optimal_scale(dim), np.ones((1, dim))


def has_levelled_off(trail: Trail) -> bool:
    """Whether the log density was about the same in both halves of the round."""
    levels = trail.notes[:, :, CURRENT_LEVEL]
    if levels.shape[1] < 4:
        return False
    early, late = np.array_split(levels, 2, axis=1)
    drift = late.mean(axis=1) - early.mean(axis=1)
    spread = np.sqrt(late.var(axis=1).mean())
    return bool(abs(drift.mean()) <= LEVEL_DRIFT * spread)
