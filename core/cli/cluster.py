"""--scheduler: a command's work on a Dask cluster."""

import functools
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import click

from core.errors import DensityError, InputError

# A batch system may take this long to start the first worker.
PATIENCE_SECONDS = 600


def scheduler_option(command: Callable[..., int]) -> Callable[..., int]:
    @click.option(
        "--scheduler", metavar="ADDRESS", help="Work on this Dask cluster, as in tcp://head:8786."
    )
    @functools.wraps(command)
    def with_scheduler(scheduler: str | None, **options: Any) -> int:
        if scheduler is None:
            return command(**options)
        with _cluster(scheduler):
            return command(**options)

    return with_scheduler


@contextmanager
def _cluster(address: str) -> Iterator[None]:
    import joblib

    try:
        from distributed import Client
    except ImportError:
        raise InputError("--scheduler needs Dask: pip install 'mcmc-tuner[cluster]'") from None
    try:
        client = Client(address, set_as_default=False)
    except ValueError as error:
        raise InputError(f"--scheduler {address} is not an address: {error}") from None
    except OSError:
        raise DensityError(f"no Dask scheduler answers at {address}") from None
    with (
        client,
        joblib.parallel_config("dask", client=client, wait_for_workers_timeout=PATIENCE_SECONDS),
    ):
        if not client.nthreads():
            click.echo("Waiting for the cluster's first worker.", err=True)
        yield
