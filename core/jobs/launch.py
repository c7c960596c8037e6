"""A job before its first step: its state, new or resumed, with its workers and its checkpoint."""

import dataclasses
import os
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any

import numpy as np

from core.errors import DensityError, FileError, InputError
from core.formats.session.checkpoint import Checkpoint
from core.jobs.config import Config, fresh_seed
from core.jobs.resuming import guide_from, resumed
from core.jobs.search import begin_search
from core.jobs.state import RunState
from core.jobs.surrogate import asked
from core.methods.settings import Auto
from core.parallel.check_points import proposals
from core.parallel.scheduler import Scheduler
from core.parallel.workers import Workers
from core.results.record import RunRecord
from core.targets.model_file import users_path

# Often at first, when a run is cheap to write, and never less often than the second figure.
SHORTEST_GAP, LONGEST_GAP = 1.0, 9.0
TIME_SHARE = 0.02


class Saver:
    """Keeps a run's checkpoint up to date, and holds the file lock until it is closed."""

    def __init__(self, path: Path, label: str) -> None:
        self._held = ExitStack()
        self._file = self._held.enter_context(Checkpoint(path))
        self._label, self._due = label, 0.0
        self.is_new = True
        self.surrogate: RunRecord | None = None  # all that the file holds, for `auto` to start from

    def stored_run(self) -> RunRecord | None:
        """The run to go on with: the file's only one, or the one with our label."""
        records = self._file.stored()
        if not records:
            return None
        if len(records) == 1:
            ((label, only),) = records.items()
            if (
                self._label == Auto.name != label
                and isinstance(only, RunRecord)
                and only.is_approximate
            ):
                self.surrogate = only  # which stays in the file
                return None
            self._label = label
        record = records.get(self._label)
        if not isinstance(record, RunRecord):
            raise FileError(f"{self._file.path} holds other results: use another file")
        self.is_new = False
        return record

    @property
    def path(self) -> Path:
        return self._file.path

    def is_due(self) -> bool:
        return time.monotonic() >= self._due

    def save(self, make_record: Callable[[], RunRecord]) -> None:
        began = time.monotonic()
        record = make_record()
        # A model that fails at once must not leave a file that refuses the mended one.
        is_dear = record.is_approximate and record.evaluations  # though none gave a value
        if self.is_new and not (len(record.state["finite_points"]) or is_dear):
            return
        self._file.write(self._label, record)
        now = time.monotonic()
        self._due = now + min(max((now - began) / TIME_SHARE, SHORTEST_GAP), LONGEST_GAP)

    def close(self) -> None:
        self._held.close()


# The caller waits for these calls, so it makes more than one only of a density this quick.
REFERENCE_POINTS, QUICK_SECONDS = 4, 0.1


class Launch:
    """The working folder and the imports belong to the whole process. So a model file that is
    called while its caller goes on is isolated, once the caller's own copy has been checked.
    """

    state: RunState

    def __init__(
        self, config: Config, workers: int | None, isolate: bool | None, in_background: bool
    ) -> None:
        is_implied = isolate is None and in_background and config.target.model_file is not None
        self._workers = Workers(config.target, workers, config.proposal, isolate or is_implied)
        self._config, self._leaves_the_caller = config, is_implied and self._workers.is_isolated
        self.scheduler = Scheduler(self._workers)
        self.saver: Saver | None = None
        _ = config.fingerprint  # before the density has run, and changed its own counters

    def start(
        self, checkpoint: Any, was_loaded_earlier: bool, surrogate: RunRecord | None = None
    ) -> None:
        """A new run, or the one in the checkpoint. A new one starts from any surrogate's fit."""
        config, plan = self._config, self._config.plan
        with self._preparing():
            if record := self._open(checkpoint):
                self.state = resumed(record, config, self.scheduler, str(checkpoint))
                return
            plan = dataclasses.replace(plan, seed=fresh_seed() if plan.seed is None else plan.seed)
            self.state = RunState.new(dataclasses.replace(config, plan=plan))
            if surrogate := surrogate or (self.saver.surrogate if self.saver else None):
                self.state.guide = guide_from(surrogate, config, str(checkpoint or "the surrogate"))
            if self._leaves_the_caller and was_loaded_earlier:
                self._take_reference()

    def extend(self, record: RunRecord, checkpoint: Any, is_required: bool) -> None:
        """The checkpoint must be new or hold this very run, since a longer one would lose draws."""
        with self._preparing():
            self.state = resumed(record, self._config, self.scheduler, "this run", True)
            try:
                if (stored := self._open(checkpoint)) and _progress(stored) != _progress(record):
                    raise FileError(
                        f"{checkpoint} holds another run, or a later part of this one: extend the "
                        "run that core.load gives, or give another checkpoint"
                    )
            except FileError as error:
                if is_required:
                    raise
                self._close_checkpoint()
                warnings.warn(f"this extension is not checkpointed: {error}", stacklevel=4)

    @contextmanager
    def _preparing(self) -> Iterator[None]:
        """If the block fails, all that it took is given back."""
        try:
            with self._workers.in_this_process() if self._leaves_the_caller else nullcontext():
                yield
            if self._leaves_the_caller:
                self._workers.load()  # before the caller can change a file that it reads
        except BaseException:
            self._workers.close()
            self._close_checkpoint()
            raise

    def _open(self, path: Any) -> RunRecord | None:
        if path is None:
            return None
        if not isinstance(path, str | os.PathLike):
            raise InputError(f"checkpoint must be a path, such as 'run.mcmc', not {path!r:.60}")
        self.saver = Saver(users_path(path), self._config.method.name)
        return self.saver.stored_run()

    def _close_checkpoint(self) -> None:
        if self.saver:
            self.saver.close()
        self.saver = None

    def _take_reference(self) -> None:
        """A worker loads the model file afresh, and its data may have changed since we did."""
        state, workers = self.state, self._workers
        if state.learning:  # whose calls are dear
            points = asked(state, state.learning).evaluated.points[:1]
        else:
            points = begin_search(state).wanted[:REFERENCE_POINTS]
        with suppress(DensityError):  # the run will meet it again, and report it
            began, values = time.monotonic(), list(workers.evaluate(points[:1])[0])
            if len(points) > 1 and time.monotonic() < began + QUICK_SECONDS:
                values += list(workers.evaluate(points[1:])[0])
            reference = proposals(points[: len(values)], np.array(values))
            workers.reference = reference if len(reference.rows) else None


def _progress(run: RunRecord) -> tuple[Any, ...]:
    last_values = run.log_density[:, -1:].tobytes()
    return run.method, run.plan["seed"], run.steps, run.evaluations, last_values
