"""Permuted and rescaled coordinates, so that no method gains from a model's order or units."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

import core

Intervals = dict[str, tuple[float, float]]


class Disguise(NamedTuple):
    order: np.ndarray
    factors: np.ndarray  # in the plain order

    @classmethod
    def none(cls, dim: int) -> "Disguise":
        return cls(np.arange(dim), np.ones(dim))

    @classmethod
    def random(
        cls, rng: np.random.Generator, dim: int, blocks: Sequence[Sequence[int]] = ()
    ) -> "Disguise":
        """Factors from 1e-3 to 1e3. Interchangeable blocks share theirs, and so stay symmetric."""
        order, factors = rng.permutation(dim), 10 ** rng.uniform(-3, 3, dim)
        for block in blocks:
            factors[list(block)] = factors[list(blocks[0])]
        return cls(order, factors)

    def undo(self, draws: np.ndarray) -> np.ndarray:
        return draws[..., np.argsort(self.order)] / self.factors

    def target(
        self,
        log_density: Callable[[np.ndarray], float],
        names: list[str],
        bounds: Intervals,
        periodic: Intervals,
    ) -> core.Target:
        """With the Jacobian, so that the evidence stays."""
        places, factors = np.argsort(self.order), self.factors
        factor, log_jacobian = dict(zip(names, factors, strict=True)), np.log(factors).sum()

        def rescaled(intervals: Intervals) -> Intervals:
            return {n: (low * factor[n], high * factor[n]) for n, (low, high) in intervals.items()}

        return core.Target(
            lambda x: float(log_density(x[places] / factors) - log_jacobian),
            [names[i] for i in self.order],
            bounds=rescaled(bounds),
            periodic=rescaled(periodic),
        )
