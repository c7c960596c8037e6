"""Evaluations that are handed back one by one as they return, so that each can be saved."""

from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import Any

import numpy as np

from core.arrays import Floats, Ints
from core.kernels.density import Density
from core.parallel.scheduler import Scheduler
from core.parallel.tasks import Outcome
from core.targets.guard import Derived


class Answers:
    def __init__(self, scheduler: Scheduler) -> None:
        self.in_hand: dict[Future[Any], Ints] = {}
        self.seconds_each = 0.0  # of the last task
        self._scheduler, self._workers = scheduler, scheduler.workers
        self._has_begun = False

    def next(
        self, points: Floats, wanted: Ints
    ) -> tuple[Ints, Floats, list[Derived], list[Outcome]]:
        """Keeps each worker busy with `wanted` rows, and returns the first rows that are done."""
        workers = self._workers
        is_first, self._has_begun = not self._has_begun, True
        if is_first and workers.can_submit and self._scheduler.lacks_reference:
            rows = wanted[:1]
            log_densities, derived, outcomes = self._scheduler.evaluate_reference(points[rows])
        elif workers.is_alone or not workers.can_submit:
            rows = wanted if workers.is_vectorised else wanted[: workers.count]
            log_densities, derived, outcomes = self._scheduler.evaluate(points[rows])
        else:
            rows, outcome = self._first_done(points, wanted)
            (log_densities, derived), outcomes = outcome.result, [outcome]
            self._scheduler.note_returned(points[rows], log_densities, outcome)
        self.seconds_each = max(outcome.seconds for outcome in outcomes)
        return rows, log_densities, derived, outcomes

    def _first_done(self, points: Floats, wanted: Ints) -> tuple[Ints, Outcome]:
        """An error waits for the calls in hand, so that it loses none of them."""
        workers, in_hand = self._workers, self.in_hand
        unsent = np.setdiff1d(wanted, np.concatenate([wanted[:0], *in_hand.values()]))
        free = 0 if any(map(self._failure, in_hand)) else max(workers.count - len(in_hand), 0)
        if free and len(unsent):
            count = min(free, len(unsent)) if workers.is_vectorised else len(unsent)
            for rows in np.array_split(unsent, count)[:free]:
                in_hand[workers.submit(Density.evaluate, [], (points[rows],))] = rows
        while others := [future for future in in_hand if not self._failure(future)]:
            for future in wait(others, return_when=FIRST_COMPLETED).done:
                if not self._failure(future):
                    return in_hand.pop(future), workers.outcome_of(future)
        raise next(filter(None, map(self._failure, in_hand)))

    def _failure(self, future: Future[Any]) -> Exception | None:
        try:
            if future.done():
                self._workers.outcome_of(future)
        except Exception as error:
            return error
        return None
