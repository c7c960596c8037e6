"""Places where tasks run, chosen by joblib's active backend.

Tasks are submitted directly, since `joblib.Parallel` looks for results only every 10 ms.
"""

from collections.abc import Callable, Sequence
from typing import Any, Protocol

from joblib.parallel import LokyBackend

from core.jobs.pools.backend import BackendPool
from core.jobs.pools.cluster import ClusterPool
from core.jobs.pools.processes import ProcessPool


class Pool(Protocol):
    least_seconds: float  # less work than this is not worth handing out
    environment: dict[str, str] | None  # the variables for workers that are ours to set

    def share(self, parcel: bytes) -> Any:
        """An argument for tasks: these bytes, or something whose `read_bytes` gives them."""

    def map(self, function: Callable[..., Any], tasks: Sequence[tuple[Any, ...]]) -> list[Any]: ...

    def close(self, is_stale: bool = False) -> None:
        """Give up any tasks in hand, and stale workers for good. Another thread may call this."""


def pool_for(backend: Any, count: int) -> Pool:
    if isinstance(backend, LokyBackend):
        return ProcessPool(count, backend.inner_max_num_threads)
    if type(backend).__name__ == "DaskDistributedBackend":  # to import it would load Dask
        return ClusterPool(backend.client, backend.submit_kwargs)
    return BackendPool(backend, count)
