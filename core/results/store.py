"""Draws as they arrive. A full store drops every other draw, so its size is bounded."""

from dataclasses import dataclass, replace

import numpy as np

from core.arrays import Floats
from core.diagnostics.autocorrelation import thinned_iact


@dataclass(frozen=True)
class DrawStore:
    """Never changes, so another thread can read it. A longer store may share its memory."""

    values: Floats  # (chain, draw, ·): parameters, derived numbers, log density
    block_means: Floats  # of the steps up to each draw; empty while every step is a draw
    thin: int
    steps: int

    @classmethod
    def empty(cls, chains: int, width: int, thin: int = 1) -> "DrawStore":
        return cls(np.empty((chains, 0, width)), np.empty((chains, 0, width)), thin, 0)

    @property
    def count(self) -> int:
        return self.values.shape[1]

    @property
    def means(self) -> Floats:
        return self.block_means if self.thin > 1 else self.values

    def extended(self, values: Floats, block_means: Floats, steps: int, most: int) -> "DrawStore":
        """`most` is how many draws the store will ever hold."""
        return DrawStore(
            _appended(self.values, values, most),
            _appended(self.block_means, block_means, most),
            self.thin,
            self.steps + steps,
        )

    def coarser(self, factor: int) -> "DrawStore":
        if factor == 1:
            return self
        chains, count, width = self.values.shape
        blocks = self.means[:, : count - count % factor].reshape(chains, -1, factor, width)
        values = self.values[:, factor - 1 :: factor].copy()
        return DrawStore(values, blocks.mean(axis=2), self.thin * factor, self.steps)

    def followed_by(self, later: "DrawStore", most: int) -> "DrawStore":
        """Take in a store of another thinning, with its nearest draws standing in for ours."""
        store, steps = self, self.steps + later.steps
        while steps // store.thin >= most:
            store = store.coarser(2)
        wanted = np.arange(store.count + 1, steps // store.thin + 1) * store.thin - self.steps
        nearest = later.values[:, np.clip(wanted // later.thin - 1, 0, later.count - 1)]
        means = nearest if store.thin > 1 else nearest[:, :0]
        return store.extended(nearest, means, later.steps, most)

    def part(self, first: int, last: int, columns: slice = slice(None)) -> "DrawStore":
        values, means = (
            self.values[:, first:last, columns],
            self.block_means[:, first:last, columns],
        )
        return replace(self, values=values, block_means=means, steps=values.shape[1] * self.thin)

    def latter_half(self) -> "DrawStore":
        return self.part(self.count // 2, self.count)

    def iact(self, most: int | None = None) -> Floats:
        """In steps, for each column. `most` limits the draws looked at, to save time."""
        store = self.coarser(1 + self.count // most) if most and self.count > most else self
        return thinned_iact(store.values, store.means, store.thin)


def _appended(held: Floats, more: Floats, most: int) -> Floats:
    """Write into the spare end of the array that `held` is the start of, or move to a larger."""
    count, needed = held.shape[1], held.shape[1] + more.shape[1]
    if needed == count:
        return held
    whole = held.base
    if not isinstance(whole, Spacious) or whole.used != count or whole.shape[1] < needed:
        # Memory that is not yet written costs nothing, and a move costs a copy.
        room = most if 64 * needed > most else 8 * needed
        whole = Spacious((len(held), max(needed, room), held.shape[2]))
        whole[:, :count] = held
    whole[:, count:needed], whole.used = more, needed
    return np.ndarray((len(held), needed, held.shape[2]), buffer=whole, strides=whole.strides)


class Spacious(np.ndarray):
    """An array with room to grow. Only the store that holds all `used` draws may add to it."""

    used: int
