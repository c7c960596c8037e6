"""Processes on this machine. They start slowly, so they outlive a run and serve the next."""

import multiprocessing
import os
import signal
import tempfile
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import joblib
import psutil
from joblib.externals import loky
from joblib.externals.loky.backend import resource_tracker
from joblib.parallel import LokyBackend

from core.errors import DensityError

IDLE_SECONDS = 300
# A larger parcel waits in a file, which each worker reads once.
MOST_BYTES_WITH_A_TASK = 50_000

# The last run's processes, by their number and limits. They are apart from joblib's own executor,
# which any other `Parallel` call may resize or shut down.
_idle: dict[Any, Any] = {}
_changing = threading.RLock()


class ProcessPool:
    least_seconds = 0.005

    def __init__(self, count: int, threads_each: int | None) -> None:
        self._count, self._limits = count, _thread_limits(count, threads_each)
        self._key = count, frozenset(self._limits.items())
        self.environment: dict[str, str] | None = dict(os.environ) | self._limits
        self._executor: Any = None
        self._in_hand: list[Future[Any]] = []
        self._files = ExitStack()

    def share(self, parcel: bytes) -> bytes | Path:
        if len(parcel) <= MOST_BYTES_WITH_A_TASK:
            return parcel
        folder = self._files.enter_context(tempfile.TemporaryDirectory(prefix="mcmc-tuner-"))
        resource_tracker.register(folder, "folder")  # which removes it if we are killed
        self._files.callback(resource_tracker.unregister, folder, "folder")
        path = Path(folder, "target")
        path.write_bytes(parcel)
        return path

    def map(self, function: Callable[..., Any], tasks: Sequence[tuple[Any, ...]]) -> list[Any]:
        try:
            with _changing:
                self._executor = self._executor or _idle.pop(self._key, None) or self._start()
                self._in_hand = [self._executor.submit(function, *task) for task in tasks]
            return [future.result() for future in self._in_hand]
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
    variables = LokyBackend.MAX_NUM_THREADS_VARS
    if threads_each:
        return dict.fromkeys(variables, str(threads_each))
    wanted = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0]
    share = wanted or str(max(1, joblib.cpu_count() // count))
    return {variable: os.environ.get(variable) or share for variable in variables}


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
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
