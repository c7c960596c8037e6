"""A progress bar, on standard error or in a notebook."""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Protocol

from core.results.snapshot import Status

# A run that ends sooner than this shows no bar unless one was asked for.
QUIET_SECONDS = 0.4
REFRESH_SECONDS = 0.15

_PHASES = {"compiling": "compiling (only the first run does this)"}


class Followed(Protocol):
    def status(self) -> Status: ...
    def join(self, timeout: float | None = None) -> bool: ...


@contextmanager
def shown(job: Followed, label: str, wanted: bool | None) -> Iterator[None]:
    """Follow from another thread, while this one does the work. The job must end in the block."""
    bar = threading.Thread(target=follow, args=(job, label, wanted), daemon=True)
    bar.start()
    try:
        yield
    finally:
        bar.join(1)


def follow(job: Followed, label: str, wanted: bool | None, timeout: float | None = None) -> bool:
    """Wait for a job, and say whether it ended in time."""
    in_notebook = "ipykernel" in sys.modules
    is_watched = in_notebook or (sys.stderr is not None and sys.stderr.isatty())
    if wanted is False or (wanted is None and not is_watched) or timeout is not None:
        return job.join(timeout)
    if wanted is None and job.join(QUIET_SECONDS):
        return True
    from tqdm import tqdm

    layout = "{desc} {bar:20} {unit} {elapsed}"
    stream = sys.stdout if in_notebook else sys.stderr  # a notebook shows errors in red
    with tqdm(total=1, bar_format=layout, unit="", file=stream, leave=wanted is True) as bar:
        began = time.monotonic()
        while True:
            is_over, status = job.join(REFRESH_SECONDS if is_watched else 1), job.status()
            bar.n, bar.unit = status.fraction or 0, f"{status.evaluations:,} evaluations"
            if status.fraction and 0.02 < status.fraction < 1 and time.monotonic() > began + 1:
                left = status.seconds * (1 - status.fraction) / status.fraction
                bar.unit += f", about {tqdm.format_interval(left)} left,"
            bar.set_description_str(f"{label}: {_PHASES.get(status.phase, status.phase)}")
            if is_over:
                return True
