"""A Dask cluster. Nothing is scattered, so the scheduler can redo whatever a lost worker held."""

import warnings
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError
from typing import Any

from core.errors import DensityError


class ClusterPool:
    least_seconds = 0.03

    def __init__(self, client: Any, options: dict[str, Any]) -> None:
        self._client, self._options = client, options | {"pure": False}
        self._in_hand: list[Any] = []

    def share(self, parcel: bytes) -> Any:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            return self._client.submit(bytes, parcel, **self._options)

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

    def close(self) -> None:
        if in_hand := self._in_hand:
            self._client.cancel(in_hand)
