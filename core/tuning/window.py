"""The draws that tuning learns from: the later part of the warm-up so far, thinned."""

from dataclasses import dataclass, field

import numpy as np

from core.arrays import Floats
from core.diagnostics.autocorrelation import mean_ess

# The first third was drawn on the way to the target, or with a far worse proposal.
FORGOTTEN = 1 / 3
# Over all chains, for each dimension: a few times the effective draws that are ever asked for.
ROWS_PER_DIM = 100
MOST_NUMBERS = 8e6


@dataclass
class Window:
    rounds: list[Floats] = field(default_factory=list)  # each (chain, step, ...)
    ends: list[int] = field(default_factory=list)  # the step at which each round ended
    beginning: int = 0

    @property
    def age(self) -> int:
        return self.ends[-1] - self.beginning if self.ends else 0

    def stride(self, dim: int, chains: int) -> int:
        rows = min(2000 + ROWS_PER_DIM * dim, MOST_NUMBERS / dim)
        return max(1, dim // 4, min(int(self.age * chains / rows), self.age // 40))

    def add(self, points: Floats, step: int) -> None:
        self.rounds.append(points)
        self.ends.append(step)
        while self.ends[0] <= self.beginning + FORGOTTEN * self.age:
            del self.rounds[0], self.ends[0]

    def forget(self, step: int) -> None:
        self.rounds, self.ends, self.beginning = [], [], step

    def points(self) -> Floats:
        return np.concatenate(self.rounds, axis=1)

    def has_ess(self, wanted: float) -> bool:
        """Counted within chains, since no warm-up would unite chains in separate modes."""
        if sum(each.shape[0] * each.shape[1] for each in self.rounds) < wanted:
            return False
        points = self.points()
        ess = mean_ess(points - points.mean(axis=1, keepdims=True))
        # The lowest of many noisy estimates would always be too low.
        return bool(np.median(ess) >= wanted and ess.min() >= 0.4 * wanted)
