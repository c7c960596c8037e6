"""A Dask cluster. No worker holds anything, so the scheduler can redo a lost one's task."""

from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError
from dataclasses import dataclass
from typing import Any

from core.errors import DensityError

FETCH_SECONDS = 120


@dataclass(frozen=True)
class OnScheduler:
    """Bytes that a worker fetches. As a task's input they would draw all tasks to one worker."""

    name: str

    def read_bytes(self) -> bytes:
        from distributed import Variable, get_client

        return Variable(self.name, client=get_client()).get(timeout=FETCH_SECONDS)


class ClusterPool:
    least_seconds = 0.03
    environment: dict[str, str] | None = None

    def __init__(self, client: Any, options: dict[str, Any]) -> None:
        self._client, self._options = client, options | {"pure": False}
        self._in_hand: list[Any] = []
        self._shared: Any = None

    def share(self, parcel: bytes) -> OnScheduler:
        from distributed import Variable

        self._shared = Variable(client=self._client)
        self._shared.set(parcel)
        return OnScheduler(self._shared.name)

    def map(self, function: Callable[..., Any], tasks: Sequence[tuple[Any, ...]]) -> list[Any]:
        from distributed import KilledWorker

        try:
            columns = map(list, zip(*tasks, strict=True))
            self._in_hand = self._client.map(function, *columns, **self._options)
            return self._client.gather(self._in_hand)
        except KilledWorker as error:
            raise DensityError(
                "one piece of work killed several of the cluster's workers in turn: "
                "the density crashed them, or they ran out of memory"
            ) from error
        except (CancelledError, OSError) as error:
            raise DensityError(f"the cluster was lost: {error}") from error
        finally:
            self._in_hand = []

    def close(self, is_stale: bool = False) -> None:
        if in_hand := self._in_hand:
            self._client.cancel(in_hand)
        shared, self._shared = self._shared, None
        if shared:
            shared.delete()
