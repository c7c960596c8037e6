"""The runs that the worker holds, each with a checkpoint from which a new worker recovers it."""

from __future__ import annotations

import itertools
import sys
import time
import traceback
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

import core
from mcmc_gui.worker.requests import TargetSpec

# The endings of a run that has not completed its plan.
INTERRUPTED = ("stopped", "running", "failed")
# Jobs need no process of their own: the worker can be killed, and may change its folder.
IN_THIS_PROCESS: dict[str, Any] = {"isolate": False}
# A density call that is still in progress after Stop counts as hung once this has passed.
RETURN_GRACE_SECONDS = 0.05
PIN_MARK = " #"  # in the label of a pinned run, before its number
CHECKPOINT_PATTERN = "[0-9]*.mcmc"


@dataclass(eq=False)
class StoredRun:
    """One column of the comparison: a job, its finished run, or another program's chains."""

    source: core.Job | core.Run | core.Chains
    file: Path | None = None  # its checkpoint in the autosave folder
    is_pinned: bool = False
    segments: list[core.Leg] = field(default_factory=list)  # the runs that this one continues
    loaded_target: core.Target | None = None
    settings: core.Method | None = None  # of a job; a run knows its own
    workers: int | None = None  # as the user set them, for what continues it
    is_followed: bool = False  # its source is replaced as its file grows
    is_written_elsewhere: bool = False  # another process is still sampling it
    revision: int = 0  # how many times that has happened
    serial: int = field(default_factory=itertools.count().__next__)

    @property
    def job(self) -> core.Job | None:
        return self.source if isinstance(self.source, core.Job) else None

    @property
    def run(self) -> core.Run | None:
        return self.source if isinstance(self.source, core.Run) else None

    @property
    def version(self) -> Any:
        """Changes whenever there is something new to show."""
        progress = (
            self.job.status()
            if self.job
            else self.run and (self.run.evaluations, self.run.record.steps)
        )
        return self.serial, self.revision, progress

    @property
    def _plain_settings(self) -> dict[str, Any]:
        if self.run:
            return self.run.record.settings
        return self.settings.plain() if self.settings else {}

    @property
    def first_scale(self) -> float | None:
        """The σ that the user set, if it is one number."""
        return scale if isinstance(scale := self._plain_settings.get("scale"), float) else None

    @property
    def proposal(self) -> str:
        return str(self._plain_settings.get("proposal", ""))

    @property
    def family(self) -> Any:
        """The built-in family, for exact answers. Viewing a session must never run a model file."""
        is_builtin = self.run is not None and self.run.record.target.builtin
        return self.target().family if self.loaded_target or is_builtin else None

    @property
    def fit(self) -> core.Run | core.Target | None:
        """What core's functions of a fit take, if this is a run of a formula."""
        if self.run:
            return self.run if self.run.record.target.fit else None
        return self.loaded_target if self.loaded_target and self.loaded_target.fit else None

    def target(self) -> core.Target:
        if self.loaded_target is None:
            if self.run is None:
                raise core.InputError("chains from a file come with no density to sample")
            self.loaded_target = (
                core.fit_target(self.run) if self.fit else TargetSpec.of(self.run).load()
            )
        return self.loaded_target


def continuation_plan(run: core.Run) -> dict[str, Any]:
    """What is left of the run's plan or, if nothing is, a plan for twice as much."""
    plan, ending = dict(run.record.plan), run.record.ending
    if ending in INTERRUPTED:
        return plan
    if ending == "hopeless":
        raise core.InputError("this run cannot converge, so more steps will not help: see why")
    for limit in ("draws", "ess", "max_evaluations", "max_time"):
        is_goal = limit in ("draws", "ess")
        if plan[limit] and (not is_goal or ending in ("draws", "converged")):
            plan[limit] *= 2
    if ending == "max_evaluations" and not plan["max_evaluations"]:
        plan["max_evaluations"] = 2 * run.evaluations
    return plan


class ModelHung(Exception):
    """A call of the model never returned and holds its lock, so this process can run no model."""


class HangDetector:
    """Finds a thread that is still inside the model's file after Stop has abandoned it."""

    def __init__(self) -> None:
        self.has_hung = False

    def check(self, targets: Iterable[core.Target]) -> str:
        """Call after all jobs have ended. Returns a message with the hung call's stack, or "" if
        none.
        """
        files = {str(target.model_file.path) for target in targets if target.model_file}
        if _model_frames(files):
            time.sleep(RETURN_GRACE_SECONDS)
        if not (frames := _model_frames(files)):
            return ""
        self.has_hung = True
        return (
            "The model had not returned from a call, which was abandoned. If it never returns, "
            f"look for an endless loop here:\n{''.join(traceback.format_list(frames)).rstrip()}"
        )


def _model_frames(files: set[str]) -> list[traceback.FrameSummary]:
    for frame in sys._current_frames().values() if files else []:
        if frames := [each for each in traceback.extract_stack(frame) if each.filename in files]:
            return frames
    return []


class RunStore:
    def __init__(self, autosave: Path, no_study_running: Callable[[], bool]) -> None:
        """While a study runs, a thread inside the model's code is no sign of a hang."""
        self.no_study_running = no_study_running
        self.entries: dict[str, StoredRun] = {}
        self.error_text = ""
        self.hang_detector = HangDetector()
        self._autosave = autosave

    @property
    def jobs(self) -> list[core.Job]:
        return [entry.job for entry in self.entries.values() if entry.job]

    @property
    def runs(self) -> dict[str, core.Run]:
        return {label: entry.run for label, entry in self.entries.items() if entry.run}

    @property
    def runs_with_segments(self) -> dict[str, core.Run]:
        return {k: core.continued(run, self.entries[k].segments) for k, run in self.runs.items()}

    @property
    def unpinned(self) -> list[str]:
        return [label for label, entry in self.entries.items() if not entry.is_pinned]

    def new_checkpoint_path(self, label: str) -> Path:
        """The file name encodes the creation order and the label, which `recover` reads back."""
        return self._autosave / f"{time.time_ns()} {quote(label[:60], safe=' #')}.mcmc"

    def checkpoint_of(self, label: str) -> Path:
        """The checkpoint of an ended run, which is written now if it has none."""
        entry = self.entries[label]
        if entry.file is None or not entry.file.exists():
            entry.file = self.new_checkpoint_path(label)
            self.runs[label].save(entry.file)
        return entry.file

    def make_exact(self, label: str, pace: float | None) -> str:
        """Start `auto` from the fit of a surrogate's run, beside it. Returns its label."""
        entry, method = self.entries[label], core.Auto()
        labels = [method.name, *(f"{method.name} {n + 2}" for n in range(len(self.entries)))]
        exact = next(each for each in labels if each not in self.entries)
        file, words = self.new_checkpoint_path(exact), {"workers": entry.workers} | IN_THIS_PROCESS
        job = self.runs[label].start_extension(method=method, checkpoint=file, pace=pace, **words)
        self.entries[exact] = StoredRun(job, file, settings=method, workers=entry.workers)
        return exact

    def recover(self) -> None:
        for file in sorted(self._autosave.glob(CHECKPOINT_PATTERN)):
            label = unquote(file.stem.partition(" ")[2])
            try:
                (run,) = core.load(file).runs.values()
            except core.FileError as error:
                self.error_text = f"The run {label} could not be recovered: {error}"
            else:
                self.entries[label] = StoredRun(run, file, is_pinned=PIN_MARK in label)

    def replace(self, new_runs: dict[str, StoredRun]) -> None:
        """Replace all runs except the pinned ones."""
        self.drop({*self.unpinned, *new_runs})
        self.entries = new_runs | self.entries

    def drop(self, labels: Iterable[str]) -> None:
        self.discard([self.entries.pop(label) for label in labels if label in self.entries])

    def discard(self, entries: Iterable[StoredRun]) -> None:
        for entry in entries:
            if entry.job:
                entry.job.stop()
                entry.job.join()
            if entry.file:
                with suppress(OSError):
                    entry.file.unlink()

    def pin(self, label: str) -> str:
        """Rename the run to "label #n", which frees its label for the next run, and return that."""
        labels = (f"{label}{PIN_MARK}{n}" for n in range(1, len(self.entries) + 2))
        pinned = next(each for each in labels if each not in self.entries)
        file = self.checkpoint_of(label).rename(self.new_checkpoint_path(pinned))
        entry = self.entries[pinned] = self.entries.pop(label)
        entry.file, entry.is_pinned = file, True
        return pinned

    def stop_jobs(self) -> None:
        """Stop all jobs, and wait until each has become a finished run."""
        jobs = self.jobs
        for job in jobs:
            job.stop()
        for job in jobs:
            job.join()
        self.collect_finished()

    def collect_finished(self) -> None:
        """Replace each ended job by its run. A job that failed does not affect the others."""
        ended = {name: e for name, e in self.entries.items() if e.job and e.job.done}
        for label, entry in ended.items():
            assert entry.job
            try:
                run: core.Run | None = entry.job.wait()
            except Exception as error:
                self.error_text = f"{label}: {error}"
                run = getattr(error, "run", None)
            # The surrogate's evaluations are dear, and are kept though it has taken no step.
            if run is not None and (
                run.record.warmup_steps or run.record.steps or run.record.is_approximate
            ):
                entry.source = run
                continue
            if run is not None and run.record.ending not in INTERRUPTED:
                self.error_text = f"{label} reached its limit before its first step: allow it more."
            self.drop([label])
        targets = [entry.loaded_target for entry in ended.values() if entry.loaded_target]
        if targets and not self.jobs and self.no_study_running():
            self.error_text = self.hang_detector.check(targets) or self.error_text
