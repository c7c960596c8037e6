"""joblib's threads, or any other backend that the user has configured."""

import copy
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import partial
from queue import SimpleQueue
from typing import Any

import joblib


class BackendPool:
    least_seconds = 0.002
    environment: dict[str, str] | None = None

    def __init__(self, backend: Any, count: int) -> None:
        # A backend holds its workers, and another job may be using the original.
        self._backend, self._count = copy.copy(backend), count
        self._held = ExitStack()
        self._parallel: Any = None

    def share(self, parcel: bytes) -> bytes:
        return parcel

    def map(self, function: Callable[..., Any], tasks: Sequence[tuple[Any, ...]]) -> list[Any]:
        backend = self._backend
        if self._parallel is None:
            parallel = joblib.Parallel(self._count, backend, batch_size=1, pre_dispatch="all")
            self._parallel = self._held.enter_context(parallel)
        if not uses_threads(backend):
            return self._parallel((function, task, {}) for task in tasks)
        replies: list[SimpleQueue[Any]] = [SimpleQueue() for _ in tasks]
        for task, reply in zip(tasks, replies, strict=True):
            backend.submit(partial(function, *task), callback=reply.put)
        return [backend.retrieve_result_callback(reply.get()) for reply in replies]

    def close(self, is_stale: bool = False) -> None:
        self._parallel = None
        self._held.close()


def uses_threads(backend: Any) -> bool:
    return getattr(backend, "uses_threads", False)
