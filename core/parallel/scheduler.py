"""Shares each chunk of work among the workers."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import joblib
import numpy as np

from core.arrays import Floats
from core.kernels.advance import Chunk, advance, advance_in_batches, joined, rows
from core.kernels.density import Density
from core.kernels.state import ChainState, Kernel, Request, RoundStatistics, draws_ahead
from core.parallel.check_points import CheckPoints, proposals
from core.parallel.chunk_size import ChunkSize
from core.parallel.spread import Spread
from core.parallel.tasks import Outcome
from core.parallel.workers import Workers
from core.search.ask_tell import WithGradients
from core.targets.guard import Derived

SLOW_SECONDS = 10
# Up to so many workers the gain is nearly in proportion. Local moves go one after another.
ADVISED_WORKERS = 8
# Single points are shared out only if this few of them make a task, since chains wait on each.
MAX_ROWS_EACH = 10
TASKS_EACH = 8
# After so many calls on workers. Each check spends 0.3 of the calls that one may.
CHECKS_OF_WORKERS = (8, 200, 5000)


def compiled_file(kernel: Kernel) -> str:
    """The last that the kernel needs."""
    return "gradient_call" if kernel.dynamics else "loop"


class Scheduler:
    def __init__(self, workers: Workers) -> None:
        self.workers, self.size = workers, ChunkSize(workers)
        # The compiled files that have run. A first chunk loads or compiles one, and is not timed.
        self.loaded: set[str] = set()
        self._seconds, self._chains = 0.0, 0
        self.timed = 0.0, 0  # the seconds and the calls since the first chunk
        self._is_spread = self._can_spread = False
        self._remote_calls, self._checks_due = 0, list(CHECKS_OF_WORKERS)

    def affordable(self, calls_each: int = 1) -> int:
        """How many steps, of so many calls each, the next chunk should have."""
        return max(1, int(self.size.calls / calls_each))

    def evaluate(self, values: Floats) -> tuple[Floats, list[Derived], list[Outcome]]:
        """Rows that ask for gradients get them after each log density."""
        workers, wants_gradients = self.workers, isinstance(values, WithGradients)
        function = Density.evaluate_with_gradients if wants_gradients else Density.evaluate
        points = np.asarray(values)
        # More tasks than workers, so that one slow point does not keep the others idle.
        most = workers.count if workers.is_vectorised else len(points) // self.size.rows_each
        outcomes = self._share(function, [], len(points), 1, lambda part: (points[part],), most)
        answers = np.concatenate([outcome.result[0] for outcome in outcomes])
        self._vouch_for_first(points, answers[:, 0] if wants_gradients else answers)
        return answers, [each for outcome in outcomes for each in outcome.result[1]], outcomes

    @property
    def lacks_reference(self) -> bool:
        workers = self.workers
        return workers.are_processes and not (workers.is_isolated or workers.reference)

    def evaluate_reference(self, points: Floats) -> tuple[Floats, list[Derived], list[Outcome]]:
        """Here, while the workers start. Then all of them show at once that they agree."""
        workers = self.workers
        workers.wake()
        outcomes = workers.map(Density.evaluate, [], [(points,)], here=True)
        log_densities, derived = outcomes[0].result
        if np.isfinite(log_densities).any():
            workers.reference = proposals(points, log_densities)
            workers.wake()
        return log_densities, derived, outcomes

    def note_returned(self, points: Floats, log_densities: Floats, outcome: Outcome) -> None:
        """Of a task that was submitted to the workers directly."""
        self._remote_calls += 0 if self.workers.is_threaded else len(points)
        self._take_stock([outcome], len(points))
        self._vouch_for_first(points, log_densities)

    def _vouch_for_first(self, points: Floats, log_densities: Floats) -> None:
        is_due = self.workers.reference is None and self._remote_calls
        if is_due and np.isfinite(log_densities).any():
            self._vouch_for(proposals(points, log_densities).first(1), share=0)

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

        self._chains, seconds, timed = len(chains.generator), self._seconds, self.timed
        calls_each = request.steps * len(kernel.betas)
        self._is_spread, self._can_spread = self._should_spread(kernel), draws_ahead(kernel)
        if self._is_spread:
            spread = Spread(self.workers, derived, self.size.rows_each)
            chunk = advance_in_batches(spread, kernel, request, chains, statistics)
            self._remote_calls += 0 if self.workers.is_threaded else self._chains * calls_each
            self._take_stock(spread.outcomes, self._chains * calls_each)
            self.loaded.add(compiled_file(kernel))
            return chunk, spread.outcomes
        outcomes = self._share(advance, derived, len(chains.generator), calls_each, task)
        if compiled_file(kernel) not in self.loaded:
            self._seconds, self.timed = seconds, timed
            self.loaded |= {"loop", compiled_file(kernel)}
        chunks = [outcome.result for outcome in outcomes]
        if len(chunks) == 1:
            return chunks[0], outcomes
        return Chunk(*(joined(parts) for parts in zip(*chunks, strict=True))), outcomes

    def _should_spread(self, kernel: Kernel) -> bool:
        """Whether to share out single points, in place of a chain for each worker."""
        workers = self.workers
        is_possible = workers.can_submit and draws_ahead(kernel) and not workers.is_compiled
        return is_possible and workers.count > self._chains and self.size.rows_each <= MAX_ROWS_EACH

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
        is_small = not self.workers.are_worth(calls * self.size.seconds_per_call)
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
        self.workers.count_again()
        seconds = sum(outcome.seconds for outcome in outcomes)
        if self._seconds:
            self.timed = self.timed[0] + seconds, self.timed[1] + calls
        self._seconds += seconds
        count = self.workers.count
        # A spread chunk ends with idle workers, so it is longer.
        busy = 3 * count if self._is_spread else min(count, self._chains or count)
        self.size.update(seconds, calls, busy)

    @cached_property
    def _cores(self) -> int:
        return joblib.cpu_count()

    def advice(self) -> str:
        """What other numbers of workers would do, once the run is slow enough to care."""
        if self._seconds < SLOW_SECONDS:
            return ""
        workers, is_shared = self.workers, self._can_spread or not self._chains  # as a search is
        if workers.count > self._chains and not (workers.is_compiled or is_shared):
            return (
                f"{workers.count - self._chains} of the {workers.count} workers stand idle, since "
                f"a chain uses one: chains={workers.count} would use them all."
            )
        usable = min(max(ADVISED_WORKERS * is_shared, self._chains), self._cores)
        if workers.is_alone and not workers.was_chosen and usable > 1:
            return (
                f"The density is slow. If calls of it may overlap, workers={usable} would make "
                f"the run up to {usable} times as fast."
            )
        return ""
