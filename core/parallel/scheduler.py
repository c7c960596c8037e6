"""Cuts work into chunks of about 80 ms, and shares each among the workers."""

import time
from collections.abc import Callable
from typing import Any

import joblib
import numpy as np

from core.arrays import Floats
from core.kernels.advance import Chunk, advance, advance_in_batches, joined, rows
from core.kernels.density import Density
from core.kernels.state import ChainState, Kernel, Request, RoundStatistics, draws_ahead
from core.parallel.check_points import CheckPoints, proposals
from core.parallel.spread import Spread
from core.parallel.tasks import Outcome
from core.parallel.workers import Workers
from core.targets.guard import Derived

# Short enough for Stop to feel immediate. Workers wait for the slowest, so theirs are longer.
CHUNK_SECONDS = 0.08
SHARED_CHUNK_SECONDS = 0.25
# A chunk in which the density fails is lost, so chunks grow slowly where that can happen.
GROWTH = 2
COMPILED_GROWTH = 16
SLOW_SECONDS = 10
# Up to so many workers the gain is nearly in proportion. Local moves go one after another.
ADVISED_WORKERS = 8
# For a second after someone has looked at the run, each frame of a display gets a new chunk.
WATCHED_CHUNK_SECONDS = 0.02
# A vectorised density gets chunks of a fixed size, so that its batches are large and are the same
# in every run, unless they would take too long.
BATCH_CALLS, BATCH_SECONDS = 2048, 20.0
# Single points are shared out only if this few of them make a task, since chains wait on each.
MAX_ROWS_EACH = 10
TASKS_EACH = 8
# After so many calls on workers. Each check spends 0.3 of the calls that one may.
CHECKS_OF_WORKERS = (8, 200, 5000)


class Scheduler:
    """The size of a chunk follows the clock, and never changes a draw."""

    def __init__(self, workers: Workers) -> None:
        self.workers = workers
        self.last_watched = -np.inf
        self.seconds_per_call = np.inf  # on one worker
        self.has_advanced = False  # the first steps load or compile the loop, and are not timed
        self._calls, self._seconds, self._chains = 1.0, 0.0, 0
        self._least_per_call, self._is_spread, self._can_spread = np.inf, False, False
        self._remote_calls, self._checks_due = 0, list(CHECKS_OF_WORKERS)

    def affordable(self, calls_each: int = 1) -> int:
        """How many steps, of so many calls each, the next chunk should have."""
        return max(1, int(self._calls / calls_each))

    def evaluate(self, values: Floats) -> tuple[Floats, list[Derived], list[Outcome]]:
        # More tasks than workers, so that one slow point does not keep the others idle.
        most = self.workers.count if self.workers.is_vectorised else len(values) // self._rows_each
        outcomes = self._share(
            Density.evaluate, [], len(values), 1, lambda part: (values[part],), most
        )
        log_densities = np.concatenate([outcome.result[0] for outcome in outcomes])
        if (
            self.workers.reference is None
            and self._remote_calls
            and np.isfinite(log_densities).any()
        ):
            self._vouch_for(proposals(values, log_densities).first(1), share=0)
        return log_densities, [each for outcome in outcomes for each in outcome.result[1]], outcomes

    def check_stored(self, stored: CheckPoints) -> str | None:
        """How the density differs from the one that gave these points, which workers then get."""
        self._checks_due = []
        difference = self.workers.difference(stored, 0.5 if self.workers.are_processes else 1)
        self.workers.reference = stored if len(stored.rows) else None
        return difference

    def check_workers(self, stored: Callable[[], CheckPoints]) -> None:
        """Now and then, evaluate again what workers have returned. Later points reach further."""
        if self._checks_due and self._remote_calls >= self._checks_due[0]:
            self._checks_due = [due for due in self._checks_due if due > self._remote_calls]
            self._vouch_for(stored(), share=0.3)

    def _vouch_for(self, returned: CheckPoints, share: float) -> None:
        if not self.workers.is_isolated:
            self.workers.refuse_if(self.workers.difference(returned, share, from_workers=True))
        self.workers.reference = self.workers.reference or returned

    def advance(
        self,
        derived: list[str],
        kernel: Kernel,
        request: Request,
        chains: ChainState,
        statistics: RoundStatistics,
    ) -> tuple[Chunk, list[Outcome]]:
        def task(part: slice) -> tuple[Any, ...]:
            return kernel, request, rows(chains, part), rows(statistics, part)

        self._chains, seconds = len(chains.generator), self._seconds
        calls_each = request.steps * len(kernel.betas)
        self._is_spread, self._can_spread = self._should_spread(kernel), draws_ahead(kernel)
        if self._is_spread:
            spread = Spread(self.workers, derived, self._rows_each)
            chunk = advance_in_batches(spread, kernel, request, chains, statistics)
            self._remote_calls += 0 if self.workers.is_threaded else self._chains * calls_each
            self._take_stock(spread.outcomes, self._chains * calls_each)
            self.has_advanced = True
            return chunk, spread.outcomes
        outcomes = self._share(advance, derived, len(chains.generator), calls_each, task)
        if not self.has_advanced:
            self._seconds, self.has_advanced = seconds, True
        chunks = [outcome.result for outcome in outcomes]
        if len(chunks) == 1:
            return chunks[0], outcomes
        return Chunk(*(joined(parts) for parts in zip(*chunks, strict=True))), outcomes

    @property
    def _rows_each(self) -> int:
        """The fewest points that are worth a task."""
        return 1 + int(self.workers.least_seconds / max(self.seconds_per_call, 1e-9))

    def _should_spread(self, kernel: Kernel) -> bool:
        """Whether to share out single points, in place of a chain for each worker."""
        workers = self.workers
        is_possible = workers.can_submit and draws_ahead(kernel) and not workers.is_compiled
        return is_possible and workers.count > self._chains and self._rows_each <= MAX_ROWS_EACH

    def check_vectorised(self, points: Floats) -> int:
        """Returns the evaluations that it took."""
        here = not self.workers.is_isolated
        return self.workers.map(Density.check_vectorised, [], [(points,)], here)[0].result

    def _share(
        self,
        function: Callable[..., Any],
        derived: list[str],
        count: int,
        calls_each: int,
        task: Callable[[slice], tuple[Any, ...]],
        tasks_wanted: int = 0,
    ) -> list[Outcome]:
        calls = count * calls_each
        is_small = not self.workers.are_worth(calls * self.seconds_per_call)
        here = (is_small and not self.workers.is_isolated) or (
            self.workers.is_threaded and count == 1
        )
        wanted = min(tasks_wanted, TASKS_EACH * self.workers.count) * (self.workers.count > 1)
        parts = 1 if is_small or here else min(count, max(self.workers.count, wanted))
        self._remote_calls += 0 if here or self.workers.is_threaded else calls
        cuts = np.linspace(0, count, parts + 1).astype(int)
        tasks = [task(slice(*cuts[index : index + 2])) for index in range(parts)]
        outcomes = self.workers.map(function, derived, tasks, here)
        self._take_stock(outcomes, calls)
        return outcomes

    def _take_stock(self, outcomes: list[Outcome], calls: int) -> None:
        """Size the next chunk."""
        self.workers.count_again()
        seconds = sum(outcome.seconds for outcome in outcomes)
        self.seconds_per_call = seconds / calls
        self._seconds += seconds
        self._least_per_call = min(self._least_per_call, self.seconds_per_call)
        # A spread chunk ends with idle workers, so it is longer.
        busy = (
            3 * self.workers.count
            if self._is_spread
            else min(self.workers.count, self._chains or self.workers.count)
        )
        alone = WATCHED_CHUNK_SECONDS if time.monotonic() < self.last_watched + 1 else CHUNK_SECONDS
        span = alone if self.workers.is_alone else SHARED_CHUNK_SECONDS * busy
        most = max((COMPILED_GROWTH if self.workers.is_compiled else GROWTH) * calls, self._calls)
        self._calls = max(self.workers.count, min(most, span / max(self.seconds_per_call, 1e-9)))
        if self.workers.is_vectorised and self._least_per_call * BATCH_CALLS < BATCH_SECONDS:
            self._calls = BATCH_CALLS

    def advice(self) -> list[str]:
        """What other numbers of workers would have done, if the run was slow enough to care."""
        workers, most = self.workers, ADVISED_WORKERS if self._can_spread else self._chains
        usable = min(max(most, self._chains), joblib.cpu_count())
        if self._seconds < SLOW_SECONDS or not self._chains:
            return []
        if workers.count > self._chains and not (workers.is_compiled or self._can_spread):
            return [
                f"{workers.count - self._chains} of the {workers.count} workers stood idle, since "
                f"a chain uses one: chains={workers.count} would use them all."
            ]
        if workers.is_alone and not workers.was_chosen and usable > 1:
            return [
                f"The density took {self._seconds:,.0f} s. If calls of it may overlap, "
                f"workers={usable} would cut that to about {self._seconds / usable:,.0f} s."
            ]
        return []
