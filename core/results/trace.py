"""What a run records as it goes: its draws, its latest steps and the history of its adaptation."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from core.arrays import Floats, Ints
from core.diagnostics.autocorrelation import thinned_iact
from core.results.record import History, Plain, RunRecord


@dataclass(frozen=True)
class DrawStore:
    """Immutable, so another thread can read it. A longer store may share its memory.

    A full store doubles its thinning, so its size is bounded.
    """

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

    def extended(
        self, values: Floats, block_means: Floats, steps: int, capacity: int
    ) -> "DrawStore":
        """`capacity` is how many draws the store will ever hold."""
        return DrawStore(
            _appended(self.values, values, capacity),
            _appended(self.block_means, block_means, capacity),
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

    def followed_by(self, later: "DrawStore", capacity: int) -> "DrawStore":
        """Append a store of another thinning, taking its nearest draw for each step needed."""
        store, steps = self, self.steps + later.steps
        while steps // store.thin >= capacity:
            store = store.coarser(2)
        wanted = np.arange(store.count + 1, steps // store.thin + 1) * store.thin - self.steps
        nearest = later.values[:, np.clip(wanted // later.thin - 1, 0, later.count - 1)]
        means = nearest if store.thin > 1 else nearest[:, :0]
        return store.extended(nearest, means, later.steps, capacity)

    def part(self, first: int, last: int, columns: slice = slice(None)) -> "DrawStore":
        values, means = (
            self.values[:, first:last, columns],
            self.block_means[:, first:last, columns],
        )
        return replace(self, values=values, block_means=means, steps=values.shape[1] * self.thin)

    def latter_half(self) -> "DrawStore":
        return self.part(self.count // 2, self.count)

    def iact(self, max_draws: int | None = None) -> Floats:
        """In steps, for each column. `max_draws` limits the draws used, to save time."""
        store = (
            self.coarser(1 + self.count // max_draws)
            if max_draws and self.count > max_draws
            else self
        )
        return thinned_iact(store.values, store.means, store.thin)


def _appended(held: Floats, more: Floats, capacity: int) -> Floats:
    """Append in place if `held` is the start of an array with spare capacity, or else copy."""
    count, needed = held.shape[1], held.shape[1] + more.shape[1]
    if needed == count:
        return held
    whole = held.base
    if not isinstance(whole, GrowableArray) or whole.used != count or whole.shape[1] < needed:
        # Memory that is not yet written costs nothing, and a move costs a copy.
        size = capacity if 64 * needed > capacity else 8 * needed
        whole = GrowableArray((len(held), max(needed, size), held.shape[2]))
        whole[:, :count] = held
    whole[:, count:needed], whole.used = more, needed
    return np.ndarray((len(held), needed, held.shape[2]), buffer=whole, strides=whole.strides)


class GrowableArray(np.ndarray):
    """An array with spare capacity. Only the store that holds all `used` draws may append."""

    used: int


# The live ACF looks back over this many steps, or fewer if they would take more than 4 MB.
RECENT_STEPS = 4096
RECENT_NUMBERS = 2**19
RECENT_PROPOSALS = 256
MAX_ENTRIES = 500


@cache
def mark_steps() -> Ints:
    """The steps at which the history gets an entry: every 16th, and later each 2% further on."""
    steps = [16]
    while steps[-1] < 2**50:
        steps.append(steps[-1] + max(16, steps[-1] // 50))
    return np.array(steps, dtype=np.int64)


@dataclass(frozen=True)
class RunTrace:
    warmup: DrawStore
    kept: DrawStore
    recent: Floats  # (chain, step, ·): every one of the last steps
    proposed: Floats  # (step, free parameter): the first chain's last candidates
    replicas: Ints  # (step, rung)
    # (mark, 4): evaluations, acceptances and squared jumps of all chains, and the typical σ
    marks: Floats
    divergences: Ints  # rows of a chain and a step, counted from the run's start

    @classmethod
    def empty(cls, chains: int, dim: int, width: int, thin: int) -> "RunTrace":
        return cls(
            warmup=DrawStore.empty(chains, width),
            kept=DrawStore.empty(chains, width, thin),
            recent=np.empty((chains, 0, width)),
            proposed=np.empty((0, dim)),
            replicas=np.empty((0, 1), dtype=np.int64),
            marks=np.empty((0, 4)),
            divergences=np.empty((0, 2), dtype=np.int64),
        )

    @classmethod
    def of(cls, record: RunRecord) -> "RunTrace":
        trace = record.trace
        warmup = np.dstack([record.warmup_draws, record.warmup_log_density])
        kept = np.dstack([record.draws, record.log_density])[:, : None if record.steps else 0]
        return cls(
            DrawStore(warmup, trace["warmup_block_means"], record.warmup_thin, record.warmup_steps),
            DrawStore(kept, trace["block_means"], trace["thin"], record.steps),
            *(trace[key] for key in ("recent", "candidates", "replicas", "marks", "divergences")),
        )

    def besides_draws(self) -> Plain:
        """What `of` needs that a record's own fields do not hold."""
        return {
            "warmup_block_means": self.warmup.block_means,
            "block_means": self.kept.block_means,
            "thin": self.kept.thin,
            "recent": self.recent,
            "candidates": self.proposed,
            "replicas": self.replicas,
            "marks": self.marks,
            "divergences": self.divergences,
        }

    @property
    def steps(self) -> int:
        return self.warmup.steps + self.kept.steps

    @property
    def recent_steps(self) -> int:
        chains, _, width = self.recent.shape
        return max(16, min(RECENT_STEPS, RECENT_NUMBERS // (chains * width)))

    def best_store(self) -> DrawStore:
        """The kept draws or, until there are some, the latter half of the warm-up."""
        return self.kept if self.kept.steps else self.warmup.latter_half()

    def history(self, search_evaluations: int) -> History:
        count = len(self.marks)
        if count == 0:
            return History(*np.empty((5, 0)))
        firsts = np.arange(0, count, -(-count // MAX_ENTRIES))
        lasts = np.append(firsts[1:], count) - 1
        evaluations, accepted, squared_jumps = np.add.reduceat(self.marks[:, :3], firsts).T
        steps = mark_steps()[lasts].astype(float)
        tried = np.diff(steps, prepend=0) * len(self.recent)
        return History(
            steps=steps,
            evaluations=search_evaluations + np.cumsum(evaluations),
            acceptance_rate=accepted / tried,
            scale=self.marks[lasts, 3],
            esjd=squared_jumps / tried,
        )
