"""The runs that the child holds, each with a checkpoint from which a new child can recover it."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote, unquote

import core
from mcmc_gui.child.entry import CUT_SHORT, Entry
from mcmc_gui.child.hangs import Hangs

PIN_MARK = " #"


class Shelf:
    def __init__(self, vault: Path, is_alone: Callable[[], bool]) -> None:
        """`is_alone` says whether nothing but the jobs has cause to be in the model's code."""
        self.is_alone = is_alone
        self.entries: dict[str, Entry] = {}
        self.trouble = ""
        self.hangs = Hangs()
        self._vault = vault

    @property
    def jobs(self) -> list[core.Job]:
        return [entry.job for entry in self.entries.values() if entry.job]

    @property
    def runs(self) -> dict[str, core.Run]:
        return {label: entry.run for label, entry in self.entries.items() if entry.run}

    @property
    def runs_with_legs(self) -> dict[str, core.Run]:
        return {k: core.continued(run, self.entries[k].legs) for k, run in self.runs.items()}

    @property
    def unpinned(self) -> list[str]:
        return [label for label, entry in self.entries.items() if not entry.is_pinned]

    def new_file(self, label: str) -> Path:
        """The name holds all that `recover` needs: the order and the label."""
        return self._vault / f"{time.time_ns()} {quote(label[:60], safe=' #')}.mcmc"

    def filed(self, label: str) -> Path:
        """The checkpoint of an ended run, which is written now if it has none."""
        entry = self.entries[label]
        if entry.file is None or not entry.file.exists():
            entry.file = self.new_file(label)
            self.runs[label].save(entry.file)
        return entry.file

    def recover(self) -> None:
        for file in sorted(self._vault.glob("[0-9]*.mcmc")):
            label = unquote(file.stem.partition(" ")[2])
            try:
                (run,) = core.load(file).runs.values()
            except core.FileError as error:
                self.trouble = f"The run {label} could not be recovered: {error}"
            else:
                self.entries[label] = Entry(run, file, is_pinned=PIN_MARK in label)

    def replace(self, fresh: dict[str, Entry]) -> None:
        """All but the pinned runs make way."""
        self.drop({*self.unpinned, *fresh})
        self.entries = fresh | self.entries

    def drop(self, labels: Iterable[str]) -> None:
        self.discard([self.entries.pop(label) for label in labels if label in self.entries])

    def discard(self, entries: Iterable[Entry]) -> None:
        for entry in entries:
            if entry.job:
                entry.job.stop()
                entry.job.join()
            if entry.file:
                with suppress(OSError):
                    entry.file.unlink()

    def pin(self, label: str) -> str:
        """Returns the run's new label, which leaves its old one to the next run."""
        labels = (f"{label}{PIN_MARK}{n}" for n in range(1, len(self.entries) + 2))
        pinned = next(each for each in labels if each not in self.entries)
        file = self.filed(label).rename(self.new_file(pinned))
        entry = self.entries[pinned] = self.entries.pop(label)
        entry.file, entry.is_pinned = file, True
        return pinned

    def halt(self, labels: Iterable[str] | None = None) -> None:
        """Stop these jobs, or all, and wait for their runs."""
        wanted = self.entries if labels is None else labels
        jobs = [job for label in wanted if (job := self.entries[label].job)]
        for job in jobs:
            job.stop()
        for job in jobs:
            job.join()
        self.reap()

    def reap(self) -> None:
        """Turn the jobs that have ended into runs. One that failed costs the others nothing."""
        ended = {name: e for name, e in self.entries.items() if e.job and e.job.done}
        for label, entry in ended.items():
            assert entry.job
            try:
                run: core.Run | None = entry.job.wait()
            except Exception as error:
                self.trouble = f"{label}: {error}"
                run = getattr(error, "run", None)
            if run is not None and run.record.warmup_steps + run.record.steps:
                entry.source = run
                continue
            if run is not None and run.record.ending not in CUT_SHORT:
                self.trouble = f"{label} reached its limit before its first step: allow it more."
            self.drop([label])
        targets = [entry.loaded for entry in ended.values() if entry.loaded]
        if targets and not self.jobs and self.is_alone():
            self.trouble = self.hangs.check(targets) or self.trouble
