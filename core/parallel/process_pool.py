"""Worker processes on this machine."""

import multiprocessing
import os
import shutil
import signal
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import joblib
import loky
import psutil

from core.errors import DensityError
from core.parallel.pools import InHand, Pool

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
        self._in_hand = InHand()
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
            return self._in_hand.add(self._executor.submit(function, *task))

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
            if is_stale or self._in_hand.unfinished():
                # Waiting takes milliseconds. If Python exits first, loky warns of a leak.
                executor.shutdown(kill_workers=True)
                return
            while _idle:
                _idle.popitem()[1].shutdown(kill_workers=True)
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
