"""--scheduler: run a command on a Dask cluster."""

import functools
import json
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from core.errors import DensityError, InputError

# A batch system may take this long to start the scheduler, or the first worker.
TIMEOUT_SECONDS = 600
POLL_SECONDS = 0.2


def scheduler_option(command: Callable[..., int]) -> Callable[..., int]:
    @click.option(
        "--scheduler",
        metavar="ADDRESS",
        help="Work on this Dask cluster: tcp://head:8786, or its scheduler's .json file.",
    )
    @click.option(
        "--scheduler-timeout",
        type=click.IntRange(min=1),
        metavar="SECONDS",
        help=f"Wait this long for that file, and for a first worker (default {TIMEOUT_SECONDS}).",
    )
    @functools.wraps(command)
    def with_scheduler(scheduler: str | None, scheduler_timeout: int | None, **options: Any) -> int:
        if scheduler is not None:
            with _cluster(scheduler, scheduler_timeout or TIMEOUT_SECONDS):
                return command(**options)
        if scheduler_timeout is not None:
            raise InputError("--scheduler-timeout is for a cluster: give --scheduler too")
        return command(**options)

    return with_scheduler


@contextmanager
def _cluster(scheduler: str, timeout: int) -> Iterator[None]:
    import joblib

    with (
        _client(scheduler, timeout) as client,
        joblib.parallel_config("dask", client=client, wait_for_workers_timeout=timeout),
    ):
        if not client.nthreads():
            click.echo("Waiting for the cluster's first worker.", err=True)
            try:
                client.submit(int).result(timeout)  # a task makes an adaptive cluster grow
            except TimeoutError:
                raise DensityError(
                    f"no worker joined the Dask cluster within {timeout} s: "
                    "read the workers' log, or raise --scheduler-timeout"
                ) from None
        yield


def _client(scheduler: str, timeout: int) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise InputError("--scheduler needs Dask: pip install 'mcmc-tuner[cluster]'") from None
    address = _address_in(Path(scheduler), timeout) if scheduler.endswith(".json") else scheduler
    keys = "Dask's configuration must name the cluster's keys, under distributed.comm.tls"
    is_tls = address.startswith("tls://")
    try:
        return Client(address, set_as_default=False)
    except ValueError as error:
        raise InputError(f"--scheduler {address} is not an address: {error}") from None
    except (OSError, TypeError, RuntimeError) as error:  # Dask raises the last two over keys
        if is_tls:
            raise DensityError(f"no connection to {address} ({error}). {keys}") from None
        if not isinstance(error, OSError):
            raise InputError(f"Dask will not connect to {address}: {error}") from None
        raise DensityError(f"no Dask scheduler answers at {address}") from None


def _address_in(path: Path, timeout: int) -> str:
    """Dask's own client would wait for the file for ever."""
    deadline = time.monotonic() + timeout
    while True:
        try:
            return str(json.loads(path.read_bytes())["address"])
        except (KeyError, TypeError):
            raise InputError(f"{path} is not a Dask scheduler's file: it has no address") from None
        except (FileNotFoundError, ValueError):  # not yet written, or half written
            if time.monotonic() > deadline:
                raise DensityError(
                    f"no Dask scheduler wrote its address to {path} within {timeout} s: "
                    "read the scheduler's log, or raise --scheduler-timeout"
                ) from None
        time.sleep(POLL_SECONDS)
