"""Places where tasks run, chosen by joblib's active backend.

Tasks are submitted directly, since `joblib.Parallel` looks for results only every 10 ms.
"""

import copy
import multiprocessing
import os
import shutil
import signal
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, Future
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Protocol

import joblib
import loky
import psutil

from core.errors import DensityError


class Pool(Protocol):
    least_seconds: float  # less work than this is not worth handing out
    can_submit: bool  # single tasks, without waiting for them
    environment: dict[str, str] | None  # the variables for workers that are ours to set

    def share(self, pickled: bytes) -> Any:
        """An argument for tasks: these bytes, or something whose `read_bytes` gives them."""

    def map(self, function: Callable[..., Any], tasks: Sequence[tuple[Any, ...]]) -> list[Any]:
        return [*map(self.result_of, [self.submit(function, task) for task in tasks])]

    def submit(self, function: Callable[..., Any], task: tuple[Any, ...]) -> Future[Any]:
        """Only if `can_submit`."""

    def result_of(self, future: Future[Any]) -> Any: ...

    def close(self, is_stale: bool = False) -> None:
        """Give up any tasks in hand, and stale workers for good. Another thread may call this."""


def pool_for(backend: Any, count: int) -> Pool:
    if is_default(backend):
        return ProcessPool(count, backend.inner_max_num_threads)
    if type(backend).__name__ == "DaskDistributedBackend":  # to import it would load Dask
        return ClusterPool(backend.client, backend.submit_kwargs)
    return BackendPool(backend, count)


class BackendPool(Pool):
    """joblib's threads, or any other backend that the user has configured."""

    least_seconds = 0.002
    environment: dict[str, str] | None = None

    def __init__(self, backend: Any, count: int) -> None:
        # A backend holds its workers, and another job may be using the original.
        self._backend, self._count = copy.copy(backend), count
        self._held = ExitStack()
        self._parallel: Any = None
        self.can_submit = uses_threads(backend)

    def share(self, pickled: bytes) -> bytes:
        return pickled

    def map(self, function: Callable[..., Any], tasks: Sequence[tuple[Any, ...]]) -> list[Any]:
        if not self.can_submit:
            return self._started()((function, task, {}) for task in tasks)
        return super().map(function, tasks)

    def submit(self, function: Callable[..., Any], task: tuple[Any, ...]) -> Future[Any]:
        self._started()
        future: Future[Any] = Future()
        self._backend.submit(partial(function, *task), callback=future.set_result)
        return future

    def result_of(self, future: Future[Any]) -> Any:
        return self._backend.retrieve_result_callback(future.result())

    def _started(self) -> Any:
        if self._parallel is None:
            parallel = joblib.Parallel(self._count, self._backend, batch_size=1, pre_dispatch="all")
            self._parallel = self._held.enter_context(parallel)
        return self._parallel

    def close(self, is_stale: bool = False) -> None:
        self._parallel = None
        self._held.close()


def is_default(backend: Any) -> bool:
    return type(backend).__name__ == "LokyBackend"


def uses_threads(backend: Any) -> bool:
    return getattr(backend, "uses_threads", False)


FETCH_SECONDS = 120


@dataclass(frozen=True)
class OnScheduler:
    """Bytes that a worker fetches. As a task's input they would draw all tasks to one worker."""

    name: str

    def read_bytes(self) -> bytes:
        from distributed import Variable, get_client

        return Variable(self.name, client=get_client()).get(timeout=FETCH_SECONDS)


class ClusterPool(Pool):
    """A Dask cluster. No worker holds anything, so the scheduler can redo a lost one's task."""

    least_seconds, can_submit = 0.03, True
    environment: dict[str, str] | None = None

    def __init__(self, client: Any, options: dict[str, Any]) -> None:
        self._client, self._executor = client, client.get_executor(**options | {"pure": False})
        self._in_hand: list[Any] = []
        self._shared: Any = None

    def share(self, pickled: bytes) -> OnScheduler:
        from distributed import Variable

        self._shared = Variable(client=self._client)
        self._shared.set(pickled)
        return OnScheduler(self._shared.name)

    def submit(self, function: Callable[..., Any], task: tuple[Any, ...]) -> Future[Any]:
        with self._explained():
            future = self._executor.submit(function, *task)
        self._in_hand = [*(each for each in self._in_hand if not each.done()), future]
        return future

    def result_of(self, future: Future[Any]) -> Any:
        with self._explained():
            return future.result()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        from distributed import KilledWorker

        try:
            yield
        except KilledWorker as error:
            raise DensityError(
                "one chunk of work killed several of the cluster's workers in turn: "
                "the density crashed them, or they ran out of memory"
            ) from error
        except (CancelledError, OSError) as error:
            raise DensityError(f"the cluster was lost: {error}") from error

    def close(self, is_stale: bool = False) -> None:
        for future in self._in_hand:
            future.cancel()
        shared, self._shared = self._shared, None
        if shared:
            shared.delete()


IDLE_SECONDS = 300
# A larger pickled target waits in a file, which each worker reads once.
MAX_BYTES_WITH_A_TASK = 50_000

# The last run's processes, by their number and limits. They are apart from joblib's own executor,
# which any other `Parallel` call may resize or shut down.
_idle: dict[Any, Any] = {}
_changing = threading.RLock()
_folders_read: set[Path] = set()  # in a worker, which removes them if its parent is killed
THREAD_VARIABLES = (
    *(f"{name}_NUM_THREADS" for name in ("OMP", "OPENBLAS", "MKL", "BLIS", "NUMBA", "NUMEXPR")),
    "VECLIB_MAXIMUM_THREADS",
)


@dataclass(frozen=True)
class InFile:
    path: Path

    def read_bytes(self) -> bytes:
        _folders_read.add(self.path.parent)
        return self.path.read_bytes()


class ProcessPool(Pool):
    """Processes on this machine. They start slowly, so they outlive a run and serve the next."""

    least_seconds, can_submit = 0.005, True

    def __init__(self, count: int, threads_each: int | None) -> None:
        self._count, self._limits = count, _thread_limits(count, threads_each)
        self._key = count, frozenset(self._limits.items())
        self.environment: dict[str, str] | None = dict(os.environ) | self._limits
        self._executor: Any = None
        self._in_hand: list[Future[Any]] = []
        self._files = ExitStack()

    def share(self, pickled: bytes) -> "bytes | InFile":
        if len(pickled) <= MAX_BYTES_WITH_A_TASK:
            return pickled
        folder = self._files.enter_context(tempfile.TemporaryDirectory(prefix="mcmc-tuner-"))
        path = Path(folder, "target")
        path.write_bytes(pickled)
        return InFile(path)

    def submit(self, function: Callable[..., Any], task: tuple[Any, ...]) -> Future[Any]:
        with self._explained(), _changing:
            self._executor = self._executor or _idle.pop(self._key, None) or self._start()
            future = self._executor.submit(function, *task)
            self._in_hand = [*(each for each in self._in_hand if not each.done()), future]
        return future

    def result_of(self, future: Future[Any]) -> Any:
        with self._explained():
            return future.result()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except loky.BrokenProcessPool as error:
            self.close(is_stale=True)
            message = "a worker process died: the density crashed it, or it ran out of memory"
            raise DensityError(message) from error
        except KeyboardInterrupt:  # which may have left the executor in any state
            self.close(is_stale=True)
            raise

    def close(self, is_stale: bool = False) -> None:
        with _changing, self._files:
            executor, self._executor = self._executor, None
            if executor is None:
                return
            # A task cannot be cancelled, and one that hangs would keep Python from exiting.
            if is_stale or not all(future.done() for future in self._in_hand):
                executor.shutdown(wait=False, kill_workers=True)
                return
            while _idle:
                _idle.popitem()[1].shutdown(wait=False, kill_workers=True)
            _idle[self._key] = executor

    def start_early(self, task: Callable[[], None]) -> None:
        """So that the next run finds its processes ready."""
        with _changing:
            if self._key not in _idle:
                _idle[self._key] = self._start()
                for _ in range(self._count):
                    _idle[self._key].submit(task)

    def _start(self) -> Any:
        return loky.ProcessPoolExecutor(
            self._count,
            timeout=IDLE_SECONDS,
            initializer=_serve,
            initargs=(os.getpid(),),
            env=self._limits,
        )


def _thread_limits(count: int, threads_each: int | None) -> dict[str, str]:
    """Each library's own variable outranks OMP_NUM_THREADS, so it must repeat the user's."""
    if threads_each:
        return dict.fromkeys(THREAD_VARIABLES, str(threads_each))
    wanted = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0]
    share = wanted or str(max(1, joblib.cpu_count() // count))
    return {variable: os.environ.get(variable) or share for variable in THREAD_VARIABLES}


def _serve(parent: int) -> None:
    """Leave Ctrl-C to the parent, and do not outlive it."""
    signal.signal(signal.SIGINT, lambda *_: None)
    multiprocessing.set_start_method(None, force=True)  # as in a script, for a model's own pool

    def watch() -> None:
        try:
            process = psutil.Process(parent)
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(1)
        finally:
            for folder in _folders_read:
                shutil.rmtree(folder, ignore_errors=True)
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
