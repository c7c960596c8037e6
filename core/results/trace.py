"""All that a run writes down as it goes: draws, the latest steps, and the history's entries."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from core.arrays import Floats, Ints
from core.results.record import History, Plain, RunRecord
from core.results.store import DrawStore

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

    @classmethod
    def empty(cls, chains: int, dim: int, width: int, thin: int) -> "RunTrace":
        return cls(
            warmup=DrawStore.empty(chains, width),
            kept=DrawStore.empty(chains, width, thin),
            recent=np.empty((chains, 0, width)),
            proposed=np.empty((0, dim)),
            replicas=np.empty((0, 1), dtype=np.int64),
            marks=np.empty((0, 4)),
        )

    @classmethod
    def of(cls, record: RunRecord) -> "RunTrace":
        trace = record.trace
        warmup = np.dstack([record.warmup_draws, record.warmup_log_density])
        kept = np.dstack([record.draws, record.log_density])[:, : None if record.steps else 0]
        return cls(
            DrawStore(warmup, trace["warmup_block_means"], record.warmup_thin, record.warmup_steps),
            DrawStore(kept, trace["block_means"], trace["thin"], record.steps),
            *(trace[key] for key in ("recent", "candidates", "replicas", "marks")),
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
