"""The workers of a Dask cluster."""

from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from core.errors import DensityError
from core.parallel.pools import InHand, Pool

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
        self._in_hand = InHand()
        self._shared: Any = None

    def size(self) -> int | None:
        try:
            return sum(self._client.nthreads().values())
        except OSError:  # a lost cluster shows in the next task
            return None

    def share(self, pickled: bytes) -> OnScheduler:
        from distributed import Variable

        self._shared = Variable(client=self._client)
        self._shared.set(pickled)
        return OnScheduler(self._shared.name)

    def submit(self, function: Callable[..., Any], task: tuple[Any, ...]) -> Future[Any]:
        with self._explained():
            future = self._executor.submit(function, *task)
        return self._in_hand.add(future)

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
        for future in self._in_hand.unfinished():
            future.cancel()
        shared, self._shared = self._shared, None
        if shared:
            shared.delete()
