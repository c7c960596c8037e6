"""How many calls of the density a chunk has. That follows the clock, and never changes a draw."""

import time

import numpy as np

from core.parallel.workers import Workers

# Short enough for Stop to feel immediate. Workers wait for the slowest, so theirs are longer.
CHUNK_SECONDS = 0.08
SHARED_CHUNK_SECONDS = 0.25
# For a second after someone has looked at the run, each frame of a display gets a new chunk.
WATCHED_CHUNK_SECONDS = 0.02
# A chunk in which the density fails is lost, so chunks grow slowly where that can happen.
GROWTH = 2
COMPILED_GROWTH = 16
# A vectorised density gets chunks of a fixed size, so that its batches are large and are the same
# in every run, unless they would take too long.
BATCH_CALLS, BATCH_SECONDS = 2048, 20.0


class ChunkSize:
    def __init__(self, workers: Workers) -> None:
        self.calls = 1.0
        self.seconds_per_call = np.inf  # on one worker
        self.last_watched = -np.inf
        self._workers, self._least_per_call = workers, np.inf

    def update(self, seconds: float, calls: int, busy: int) -> None:
        """After a chunk of so many calls. The next is to keep `busy` workers at work."""
        workers, self.seconds_per_call = self._workers, max(seconds / calls, 1e-9)
        self._least_per_call = min(self._least_per_call, self.seconds_per_call)
        alone = WATCHED_CHUNK_SECONDS if time.monotonic() < self.last_watched + 1 else CHUNK_SECONDS
        span = alone if workers.is_alone else SHARED_CHUNK_SECONDS * busy
        most = max((COMPILED_GROWTH if workers.is_compiled else GROWTH) * calls, self.calls)
        self.calls = max(workers.count, min(most, span / self.seconds_per_call))
        if workers.is_vectorised and self._least_per_call * BATCH_CALLS < BATCH_SECONDS:
            self.calls = BATCH_CALLS

    @property
    def rows_each(self) -> int:
        """The fewest points that are worth a task."""
        return 1 + int(self._workers.least_seconds / self.seconds_per_call)
