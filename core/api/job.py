"""The handle of a run in progress."""

from core.api.progress import follow, shown
from core.api.run import Run
from core.errors import DensityError, FileError
from core.jobs.crew import Crew
from core.jobs.runner import Runner
from core.jobs.sampler import Sampler
from core.jobs.saving import Saver


class Job(Runner):
    """Has `status`, `snapshot`, `pause`, `resume`, `step`, `pace`, `stop`, `done` and `wait`."""

    def __init__(
        self,
        sampler: Sampler,
        crew: Crew,
        saver: Saver | None = None,
        pace: float | None = None,
        paused: bool = False,
        progress: bool | None = False,
    ) -> None:
        self._progress = progress
        _ = sampler.setup.fingerprint  # before the density has run, and changed its own counters
        super().__init__(sampler, crew, saver, pace, paused)

    def run_here(self) -> Run:
        """In the caller's thread, where the density's signals and its stack are as in a script."""
        with shown(self, self._sampler.setup.method.name, self._progress):
            self.run()
        return self._result(self._interrupts.was_received)

    def wait(self, timeout: float | None = None) -> Run:
        """The `Run`, once there is one. Ctrl-C stops the job and returns what there is."""
        setup, was_interrupted = self._sampler.setup, False
        try:
            if not follow(self, setup.method.name, self._progress, timeout):
                raise TimeoutError(f"the run has not finished after {timeout:g} s")
        except KeyboardInterrupt:
            was_interrupted = True
            self.stop()
            self.join()
        return self._result(was_interrupted)

    def _result(self, was_interrupted: bool) -> Run:
        setup, error = self._sampler.setup, self._error
        file = self._saver.path if self._saver else None
        run = self._record and Run(self._record, setup.target, setup.method, checkpoint=file)
        # Ctrl-C in a terminal also reaches the workers, whose failure is then no news.
        if run and (error is None or (was_interrupted and isinstance(error, DensityError))):
            return run
        assert error
        if isinstance(error, DensityError | FileError):
            error.run = run
        raise error
