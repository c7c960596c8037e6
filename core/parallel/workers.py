"""Runs tasks on the target: in this thread, or on joblib's threads, processes or cluster."""

import contextlib
import pickle
import secrets
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from typing import Any
from weakref import WeakSet, WeakValueDictionary

import joblib
import numpy as np
from joblib.parallel import get_active_backend
from numba.extending import is_jitted

from core.arrays import Floats
from core.errors import DensityError, InputError, whole_number
from core.kernels.density import Density
from core.kernels.native import is_thread_safe, refresh
from core.parallel import pools
from core.parallel.check_points import CheckPoints
from core.parallel.cluster_pool import ClusterPool
from core.parallel.density_check import DensityCheck
from core.parallel.process_pool import ProcessPool
from core.parallel.tasks import Load, Outcome, perform, perform_remotely, pickle_target
from core.targets.guard import Abandoned, Derived, Guard
from core.targets.target import Target

MAX_WORKERS = 4096
COUNT_SECONDS = 1.0

# A Python density may share a scratch file or a global, so two runs of it take turns.
_turns: WeakValueDictionary[Any, Any] = WeakValueDictionary()

NOT_THE_SAME = (
    "a worker does not compute the same density as this process, for {}. It has its own copy of "
    "each module that the density imports, and of a model file's data. Pass what you set at run "
    "time in args, or use workers=1. If a module or a file was edited, run again"
)


class Workers:
    """Each task is `function(density, *arguments)`. Made in the thread that configured joblib.

    While they are isolated, this process does not call a density that needs Python or calls C.
    """

    def __init__(
        self, target: Target, count: int | None, proposal: Any = None, isolate: bool = False
    ) -> None:
        if count is not None and count != -1:
            count = whole_number("workers", count, most=MAX_WORKERS)
        refresh(target)
        self.is_compiled = proposal is None and is_thread_safe(target)
        self.is_isolated = isolate and not self.is_compiled
        backend, configured = get_active_backend()
        self.was_chosen = bool(count or configured)
        if self.is_isolated and pools.uses_threads(backend):
            with joblib.parallel_config("loky"):
                backend, count = get_active_backend()[0], 1
        is_default = pools.is_default(backend)
        if self.is_compiled:
            backend, _ = get_active_backend(prefer="threads")
        self.is_threaded = pools.uses_threads(backend)
        is_serial = is_default and not self.is_compiled
        try:
            available = backend.effective_n_jobs(count or configured or (1 if is_serial else -1))
        except TimeoutError:
            raise InputError("the cluster has no workers: start some, and try again") from None
        self.count: int = max(1, count if count and 0 < count < available else available)
        self.is_alone = self.count == 1 and (self.is_threaded or is_default)
        self.are_processes = self.is_isolated or not (self.is_alone or self.is_threaded)
        # What each process must give again before it may work.
        self.reference: CheckPoints | None = None

        self._load = Load(target, proposal)
        self._pool = _pool_for(backend, self.count)
        self.least_seconds, self.can_submit = self._pool.least_seconds, self._pool.can_submit
        self._most = max(count or configured or 0, 0) or MAX_WORKERS
        self._counted_at = time.monotonic()
        self.is_vectorised = target.vectorize
        self._token, self._shared = secrets.token_hex(8), None
        self._pickled_target = (
            pickle_target(self._load, self._pool.environment) if self.are_processes else b""
        )
        self._guards: WeakSet[Guard] = WeakSet()
        self._turn = _turns.setdefault(_owner(target), threading.RLock())
        self._is_abandoned = False

    def are_worth(self, seconds: float) -> bool:
        """Whether so much work is done sooner by sharing it out."""
        return not self.is_alone and seconds >= self.least_seconds

    def map(
        self,
        function: Callable[..., Any],
        derived: list[str],
        tasks: Sequence[tuple[Any, ...]],
        here: bool = False,
    ) -> list[Outcome]:
        if self._is_abandoned:
            raise Abandoned
        orders = [(self._load, derived, function, task, self._guards) for task in tasks]
        if here and self.is_compiled and not self._load.target.family:
            return [_in_a_thread(perform, *order) for order in orders]
        if self.is_threaded and not here:
            return self._pool.map(perform, orders)
        is_serial = not self.is_compiled and (here or self.is_alone)
        with self._turn if is_serial else contextlib.nullcontext():
            if here:
                return [perform(*order) for order in orders]
            return self._map_remotely(function, derived, tasks)

    def _map_remotely(
        self, function: Callable[..., Any], derived: list[str], tasks: Sequence[tuple[Any, ...]]
    ) -> list[Outcome]:
        orders = [self._order(function, derived, task) for task in tasks]
        return [*map(self._opened, self._pool.map(perform_remotely, orders))]

    def submit(
        self, function: Callable[..., Any], derived: list[str], task: tuple[Any, ...]
    ) -> Future[Any]:
        """One task, which `outcome_of` waits for. Only if `can_submit`."""
        if self._is_abandoned:
            raise Abandoned
        if self.is_threaded:
            return self._pool.submit(perform, (self._load, derived, function, task, self._guards))
        return self._pool.submit(perform_remotely, self._order(function, derived, task))

    def outcome_of(self, future: Future[Any]) -> Outcome:
        reply = self._pool.result_of(future)
        return reply if self.is_threaded else self._opened(reply)

    def _order(
        self, function: Callable[..., Any], derived: list[str], task: tuple[Any, ...]
    ) -> tuple[Any, ...]:
        if self._shared is None:
            self._shared = self._pool.share(self._pickled_target)
        check = self.reference, 0.5 / self.count
        return self._token, self._shared, pickle.dumps((*check, derived, function, task))

    def _opened(self, reply: bytes) -> Outcome:
        if isinstance(outcome := pickle.loads(reply), Exception):
            raise outcome
        self.refuse_if(outcome if isinstance(outcome, str) else None)
        return outcome

    def count_again(self) -> None:
        """A cluster's workers may join late, or leave."""
        if time.monotonic() > self._counted_at + COUNT_SECONDS:
            if (size := self._pool.size()) is not None:
                self.count = max(1, min(size, self._most))
            self._counted_at = time.monotonic()

    def evaluate(self, points: Floats) -> tuple[Floats, list[Derived]]:
        """In this process, unless the density is isolated."""
        return self.map(Density.evaluate, [], [(points,)], here=not self.is_isolated)[0].result

    def load(self) -> None:
        """Wait until a worker has the target. Nothing is asked of the density yet."""
        reference, self.reference = self.reference, None
        self._map_remotely(Density.evaluate, [], [(np.empty((0, self._load.target.dim)),)])
        self.reference = reference

    def wake(self) -> None:
        """Give each worker an empty task. A fault is left for the real ones to report."""
        for _ in range(self.count):
            self.submit(Density.evaluate, [], (np.empty((0, self._load.target.dim)),))

    def difference(
        self, stored: CheckPoints, share: float, from_workers: bool = False
    ) -> str | None:
        parameters = self._load.target.parameters
        return DensityCheck(self.evaluate, parameters, stored, share, from_workers).difference()

    def refuse_if(self, difference: str | None) -> None:
        if difference:
            self._pool.close(is_stale=True)
            raise DensityError(NOT_THE_SAME.format(difference))

    @contextlib.contextmanager
    def in_this_process(self) -> Iterator[None]:
        was_isolated, self.is_isolated = self.is_isolated, False
        try:
            yield
        finally:
            self.is_isolated = was_isolated

    def refuse_calls(self) -> None:
        """End the work in this process at its next call of the density. It takes no lock."""
        self._is_abandoned = True
        for guard in list(self._guards):
            guard.failure = Abandoned()

    def abandon(self) -> None:
        """Also end the work in other processes, at once."""
        self.refuse_calls()
        if not self.is_threaded:
            self.close()

    def close(self) -> None:
        self._shared = None
        with contextlib.suppress(Exception):  # a cluster that has gone must not cost the draws
            self._pool.close()


def _pool_for(backend: Any, count: int) -> pools.Pool:
    if pools.is_default(backend):
        return ProcessPool(count, backend.inner_max_num_threads)
    if type(backend).__name__ == "DaskDistributedBackend":  # to import it would load Dask
        return ClusterPool(backend.client, backend.submit_kwargs)
    return pools.BackendPool(backend, count)


def _owner(target: Target) -> Any:
    """What two targets have in common if their densities may share any state."""
    if target.model_file:
        return target.model_file.path
    function = getattr(target.function, "func", target.function)  # of a partial
    return id(getattr(function, "__code__", type(function)))


def _in_a_thread(function: Callable[..., Outcome], *arguments: Any) -> Outcome:
    """Compiled code ignores Ctrl-C, and may loop for ever. Waiting for it does neither."""
    future: Future[Outcome] = Future()

    def work() -> None:
        try:
            future.set_result(function(*arguments))
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=work, daemon=True).start()
    return future.result()


def is_compiled(target: Target) -> bool:
    return bool(target.family) or (is_jitted(target.function) and not target.needs_python)
