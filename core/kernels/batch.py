"""What lets chains wait for log densities that are evaluated elsewhere, many at a time.

An independent proposal does not depend on the chain, so those of a whole chunk are drawn ahead and
queued. A chain runs until it needs a value that is not yet known, and then pauses.
"""

from typing import NamedTuple

import numpy as np

from core.arrays import Floats, Ints
from core.compiling import inlined
from core.kernels.state import NOT_EVALUATED

# Columns of Batch.cursors. HEAD is the next row of the chain's queue.
STEP, RUNG, TRIES, HEAD, WAITS = range(5)
# What a chain waits for: nothing, its own candidate, or the head of its queue.
NOTHING, OWN, QUEUED = range(3)


class Batch(NamedTuple):
    """Each array has a row for each chain. With no rows the loop calls the density itself."""

    cursors: Ints  # where the chain paused
    proposed: Floats  # and the `Proposed` that it had made
    queues: Floats  # (chain, row, value), whose log densities begin as NOT_EVALUATED
    lengths: Ints


def new_batch(chains: int, rows: int, width: int) -> Batch:
    queues = np.full((chains, rows, width), NOT_EVALUATED)
    counts = np.zeros(chains, dtype=np.int64)
    return Batch(np.zeros((chains, 5), dtype=np.int64), np.zeros((chains, 3)), queues, counts)


@inlined
def look_up(batch: Batch, chain: int, value: Floats, dim: int) -> float:
    """The log density at the value, whose derived numbers are filled in, or NOT_EVALUATED."""
    cursor, queue = batch.cursors[chain], batch.queues[chain]
    if cursor[WAITS] == NOTHING:
        is_queued = cursor[HEAD] < batch.lengths[chain]
        for i in range(dim):
            is_queued = is_queued and queue[cursor[HEAD], i] == value[i]
        cursor[WAITS], value[-1] = QUEUED if is_queued else OWN, NOT_EVALUATED
    if cursor[WAITS] == QUEUED:
        for i in range(dim, len(value)):
            value[i] = queue[cursor[HEAD], i]
    if value[-1] != NOT_EVALUATED:
        cursor[HEAD] += cursor[WAITS] == QUEUED
        cursor[WAITS] = NOTHING
    return value[-1]
