"""Keeps every worker busy with the points of a batch, so that none waits for a slow one."""

from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import Any

import numpy as np

from core.arrays import Floats, Ints
from core.kernels.density import Density
from core.parallel.tasks import Outcome
from core.parallel.workers import Workers


class Spread:
    """A `FillIn` for one chunk. What a chain waits for goes out at once, and the rest as workers
    come free."""

    def __init__(self, workers: Workers, derived: list[str], rows_each: int) -> None:
        self.outcomes: list[Outcome] = []
        self._workers, self._derived, self._rows_each = workers, derived, rows_each
        self._in_hand: dict[Future[Any], Ints] = {}

    def __call__(self, values: Floats, awaited: Ints, queued: Ints) -> None:
        sent = np.concatenate([awaited[:0], *self._in_hand.values()])
        free = max(self._workers.count - len(self._in_hand), 0)
        tasks = [*np.setdiff1d(awaited, sent)[:, None]]
        queued = queued[: len(sent) + free * self._rows_each]
        queued = queued[~np.isin(queued, sent)][: max(free - len(tasks), 0) * self._rows_each]
        tasks += [queued[i : i + self._rows_each] for i in range(0, len(queued), self._rows_each)]
        for rows in tasks:
            future = self._workers.submit(Density.completed, self._derived, (values[rows],))
            self._in_hand[future] = rows
        for future in wait(self._in_hand, return_when=FIRST_COMPLETED).done:
            self.outcomes.append(self._workers.outcome_of(future))
            values[self._in_hand.pop(future)] = self.outcomes[-1].result
