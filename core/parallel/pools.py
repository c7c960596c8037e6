"""Places where tasks run, chosen by joblib's active backend.

Tasks are submitted directly, since `joblib.Parallel` looks for results only every 10 ms.
"""

import copy
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import ExitStack
from functools import partial
from typing import Any, Protocol

import joblib


class Pool(Protocol):
    least_seconds: float  # less work than this is not worth handing out
    can_submit: bool  # single tasks, without waiting for them
    environment: dict[str, str] | None  # the variables for workers that are ours to set

    def size(self) -> int | None:
        """How many workers it has now, if that can change."""
        return None

    def share(self, pickled: bytes) -> Any:
        """An argument for tasks: these bytes, or something whose `read_bytes` gives them."""

    def map(self, function: Callable[..., Any], tasks: Sequence[tuple[Any, ...]]) -> list[Any]:
        return [*map(self.result_of, [self.submit(function, task) for task in tasks])]

    def submit(self, function: Callable[..., Any], task: tuple[Any, ...]) -> Future[Any]:
        """Only if `can_submit`."""

    def result_of(self, future: Future[Any]) -> Any: ...

    def close(self, is_stale: bool = False) -> None:
        """Give up any tasks in hand, and stale workers for good. Another thread may call this."""


class InHand:
    """The tasks that were submitted and have not ended."""

    def __init__(self) -> None:
        self._futures: set[Future[Any]] = set()

    def add(self, future: Future[Any]) -> Future[Any]:
        self._futures.add(future)
        future.add_done_callback(self._futures.discard)
        return future

    def unfinished(self) -> list[Future[Any]]:
        return [future for future in self._futures.copy() if not future.done()]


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
