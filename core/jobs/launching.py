"""What a job holds from its start: its workers and its checkpoint."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from core.errors import DensityError, InputError
from core.jobs.checkpoint import Saver
from core.jobs.config import Setup
from core.jobs.sampler import Sampler
from core.methods.settings import Method
from core.parallel.check_points import proposals
from core.parallel.scheduler import Scheduler
from core.parallel.workers import Workers
from core.targets.model_file import users_path

# The caller waits for these calls, so it makes more than one only of a density this quick.
REFERENCE_POINTS, QUICK_SECONDS = 4, 0.1


@dataclass
class Launch:
    scheduler: Scheduler
    leaves_the_caller: bool  # the job is isolated only because the caller goes on meanwhile
    saver: Saver | None = None

    def take_reference(self, sampler: Sampler) -> None:
        """A worker loads the model file afresh, and its data may have changed since we did."""
        if not self.leaves_the_caller:
            return
        workers, points = self.scheduler.workers, sampler.first_points()[:REFERENCE_POINTS]
        with suppress(DensityError):  # the run will meet it again, and report it
            began, values = time.monotonic(), list(workers.evaluate(points[:1])[0])
            if len(points) > 1 and time.monotonic() < began + QUICK_SECONDS:
                values += list(workers.evaluate(points[1:])[0])
            reference = proposals(points[: len(values)], np.array(values))
            workers.reference = reference if len(reference.rows) else None


@contextmanager
def launching(
    setup: Setup, count: int | None, isolate: bool | None, in_background: bool
) -> Iterator[Launch]:
    """If the block fails, all that it took is given back.

    The working folder and the imports belong to the whole process. So a model file that is called
    while its caller goes on is isolated, once the caller's own copy has had its say.
    """
    is_implied = isolate is None and in_background and setup.target.model_file is not None
    workers = Workers(setup.target, count, setup.proposal, bool(isolate) or is_implied)
    launch = Launch(Scheduler(workers), leaves_the_caller=is_implied and workers.is_isolated)
    try:
        with workers.in_this_process() if is_implied else nullcontext():
            yield launch
        if launch.leaves_the_caller:
            workers.load()  # before the caller can change a file that it reads
    except BaseException:
        workers.close()
        if launch.saver:
            launch.saver.close()
        raise


def saver_for(checkpoint: Any, method: Method) -> Saver | None:
    if not isinstance(checkpoint, str | os.PathLike | None):
        raise InputError(f"checkpoint must be a path, such as 'run.mcmc', not {checkpoint!r:.60}")
    return None if checkpoint is None else Saver(users_path(checkpoint), method.name)
