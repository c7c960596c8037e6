"""The handle of a run in progress, and the progress bar of a job or a study."""

import sys
import threading
import time
from collections.abc import Callable
from typing import Generic, TypeVar

from core.errors import DensityError, FileError
from core.jobs.driver import Driver
from core.jobs.launch import Launch
from core.jobs.runner import Runner, Throttle

# A run that ends sooner than this shows no bar unless one was asked for.
QUIET_SECONDS = 0.4
REFRESH_SECONDS = 0.15

_PHASES = {"compiling": "compiling (only the first run does this)"}


Result = TypeVar("Result")


class Job(Runner, Generic[Result]):
    """Has `status`, `snapshot`, `pause`, `resume`, `step`, `pace`, `stop`, `done` and `wait`."""

    def __init__(
        self, launch: Launch, throttle: Throttle, bar: bool | None, as_run: Callable[..., Result]
    ) -> None:
        super().__init__(launch, throttle)
        self._bar, self._as_run = bar, as_run

    def run_here(self) -> Result:
        run_with_bar(self, self._config.method.name, self._bar)
        return self._result()

    def wait(self, timeout: float | None = None) -> Result:
        """The `Run`, once there is one. Ctrl-C stops the job and returns what there is."""
        try:
            if not follow(self, self._config.method.name, self._bar, timeout):
                raise TimeoutError(f"the run has not finished after {timeout:g} s")
        except KeyboardInterrupt:
            self.stop()
            self.join()
            # Ctrl-C in a terminal also reaches the workers, whose failure is then no news.
            self._error = None if isinstance(self._error, DensityError) else self._error
        return self._result()

    def _result(self) -> Result:
        config, file, run = self._config, self._saver.path if self._saver else None, None
        if self._record:
            run = self._as_run(self._record, config.target, config.method, checkpoint=file)
            if self._error is None:
                return run
        if isinstance(self._error, DensityError | FileError):
            self._error.run = run
        raise self._error or RuntimeError("the job ended with no result")


def run_with_bar(job: Driver, label: str, wanted: bool | None) -> None:
    """This thread does the work, so another draws the bar."""
    bar = threading.Thread(target=follow, args=(job, label, wanted), daemon=True)
    bar.start()
    job.run()
    bar.join()


def follow(job: Driver, label: str, wanted: bool | None, timeout: float | None = None) -> bool:
    """Wait for a job, and say whether it ended in time."""
    in_notebook = "ipykernel" in sys.modules
    is_watched = in_notebook or (sys.stderr is not None and sys.stderr.isatty())
    if wanted is False or timeout is not None:
        return job.join(timeout)
    if wanted is None and not is_watched:  # a log gets no bar, but is told of a very long run
        while not job.join(REFRESH_SECONDS):
            if (status := job.status()).is_long:
                print(status.advice, file=sys.stderr)
                break
        return job.join()
    if wanted is None and job.join(QUIET_SECONDS):
        return True
    from tqdm import tqdm

    layout = "{desc} {bar:20} {unit} {elapsed}"
    stream = sys.stdout if in_notebook else sys.stderr  # a notebook shows errors in red
    with tqdm(total=1, bar_format=layout, unit="", file=stream, leave=wanted is True) as bar:
        began, has_advised = time.monotonic(), False
        while True:
            is_over, status = job.join(REFRESH_SECONDS if is_watched else 1), job.status()
            if status.advice and not has_advised:
                bar.write(status.advice, stream)
                has_advised = True
            bar.n, bar.unit = status.fraction or 0, f"{status.evaluations:,} evaluations"
            if status.fraction and 0.02 < status.fraction < 1 and time.monotonic() > began + 1:
                left = status.seconds * (1 - status.fraction) / status.fraction
                bar.unit += f", about {tqdm.format_interval(left)} left,"
            bar.set_description_str(f"{label}: {_PHASES.get(status.phase, status.phase)}")
            if is_over:
                return True
