"""The open chain files: their burn-ins, their new rows, and the chains that they add up to."""

from __future__ import annotations

import time
from collections import Counter
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import core
from mcmc_gui.worker.file_rows import FileList, FileRow
from mcmc_gui.worker.following import POLL_SECONDS, PacedTask, publish
from mcmc_gui.worker.frame_cache import FrameCache
from mcmc_gui.worker.requests import Selection, Tab, title_of_files
from mcmc_gui.worker.results_tab import in_window_words
from mcmc_gui.worker.run_store import RunStore

POOLED = "pooled"
# A file counts as growing for this long after it last gained a draw.
GROWING_SECONDS = 30.0
# Diagnostics need every draw, so those of growing files run for at most a quarter of the time.
DIAGNOSIS_REST, DIAGNOSIS_INTERVAL_SECONDS = 3.0, 1.0
# Small files are joined within this, so their tables never show as blank.
JOIN_WAIT_SECONDS = 0.05


@dataclass(frozen=True, eq=False)
class Joined:
    """The files after burn-in. Text in place of chains says why there are none."""

    burn_ins: dict[core.ChainFile, float] = field(default_factory=dict)
    apart: dict[core.ChainFile, core.Chains | str] = field(default_factory=dict)
    pooled: core.Chains | str = ""

    def shown(self) -> dict[str, core.Chains]:
        if isinstance(self.pooled, core.Chains):
            return {POOLED: self.pooled}
        labels = labels_of([file.path for file in self.apart])
        return {labels[f.path]: c for f, c in self.apart.items() if isinstance(c, core.Chains)}


def join(burn_ins: dict[core.ChainFile, float], is_pooled: bool, earlier: Joined) -> Joined:
    """A file that is as it was in `earlier` keeps its chains, and with them its diagnostics."""

    def chains_of(files: list[core.ChainFile]) -> core.Chains | str:
        try:
            return core.join_chains(files, [burn_ins[file] for file in files])
        except core.InputError as error:
            return str(error)

    apart = {
        file: earlier.apart[file] if earlier.burn_ins.get(file) == burn_in else chains_of([file])
        for file, burn_in in burn_ins.items()
    }
    usable = [file for file, chains in apart.items() if isinstance(chains, core.Chains)]
    return Joined(burn_ins, apart, chains_of(usable) if is_pooled and len(usable) > 1 else "")


def labels_of(paths: list[Path]) -> dict[Path, str]:
    """Names, with as many of their folders as it takes to tell them apart."""
    labels: dict[Path, str] = {}
    for depth in range(1, max((len(path.parts) for path in paths), default=0) + 1):
        endings = {path: str(Path(*path.parts[-depth:])) for path in paths}
        counts = Counter(endings.values())
        labels = {path: text for path, text in endings.items() if counts[text] == 1} | labels
    return labels


class ChainList:
    def __init__(self, files: list[core.ChainFile]) -> None:
        self._files = {file.path: file for file in files}
        self._burn_ins: dict[Path, float] = {}
        self._is_pooled = True
        self._grew_at: dict[Path, float] = {}
        self._stamps, self._polled_at = self._stamps_as_read(), time.monotonic()
        self._edition = 0  # of the list of files
        self._joined, self._joined_settings = Joined(), None
        self._view: core.FilesView | None = None
        self._reading, self._plotting = PacedTask("reading"), PacedTask("traces")
        self._joining = PacedTask(
            "joining", DIAGNOSIS_REST, DIAGNOSIS_INTERVAL_SECONDS, JOIN_WAIT_SECONDS
        )

    def add(self, paths: list[Path]) -> None:
        """A file that is in the list already stays as it is."""
        new = {file.path: file for file in core.open_chain_files(paths)}
        self._files |= {path: file for path, file in new.items() if path not in self._files}
        self._edition += 1

    def remove(self, path: Path) -> None:
        for by_path in (self._files, self._burn_ins, self._grew_at):
            by_path.pop(path, None)
        self._edition += 1

    def set_burn_in(self, paths: list[Path], burn_in: float) -> None:
        self._burn_ins |= dict.fromkeys(paths, burn_in)

    def set_pooled(self, is_pooled: bool) -> None:
        self._is_pooled = is_pooled

    def export(self, label: str, path: Path, overwrite: bool) -> list[Path]:
        """The pooled chains, or else those of the chosen file, up to the last row that was read."""
        if path.exists() and any(each.exists() and path.samefile(each) for each in self._files):
            raise core.InputError(f"{path.name} is being read: export under another name")
        shown = join(self._with_burn_ins(), self._is_pooled, self._joined).shown()
        if not shown:
            raise core.InputError("there are no draws to export")
        return shown.get(label, next(iter(shown.values()))).export(path, overwrite)

    def update(self, store: RunStore, cache: FrameCache) -> None:
        """Read what is new, and put the chains to be shown in the store."""
        self._read(cache)
        burn_ins = self._with_burn_ins()
        settings: Any = self._edition, list(burn_ins.values()), self._is_pooled
        has_grown = settings == self._joined_settings

        def compute(is_pooled: bool, earlier: Joined) -> Joined:
            joined = join(burn_ins, is_pooled, earlier)
            # The numbers on screen stay until those that replace them are ready.
            for chains in [joined.pooled, *joined.apart.values()] if has_grown else []:
                if isinstance(chains, core.Chains):
                    chains.summary()
            return joined

        task = partial(compute, self._is_pooled, self._joined)
        joined = self._joining.latest(cache, settings, list(burn_ins), task)
        if joined and joined is not self._joined:
            self._joined, self._joined_settings = joined, settings
            publish(store, joined.shown(), has_grown)

    def parts(self, cache: FrameCache, selection: Selection, label: str) -> dict[str, Any]:
        """Fields of a Frame. `label` is the run that the user chose, even if they are pooled."""
        if not self._files:
            return {}
        burn_ins, labels = self._with_burn_ins(), labels_of(list(self._files))
        if selection.tab is Tab.TRACES:
            self._plot(cache, burn_ins, selection.parameter)
        rows = tuple(self._row(cache, file, labels[file.path], b) for file, b in burn_ins.items())
        chosen = next((index for index, row in enumerate(rows) if row.label == label), 0)
        problem = self._joined.pooled if isinstance(self._joined.pooled, str) else ""
        for path in sorted(labels, key=lambda path: -len(str(path))):
            problem = problem.replace(str(path), labels[path])
        files = FileList(rows, chosen, self._is_pooled, problem)
        return {
            "title": title_of_files(list(self._files)),
            "files": cache.get("file list", files, lambda: files),
            "files_view": self._view,
            "is_watching": True,
        }

    def _with_burn_ins(self) -> dict[core.ChainFile, float]:
        return {f: 0 if f.is_nested else self._burn_ins.get(p, 0) for p, f in self._files.items()}

    def _stamps_as_read(self) -> list[object]:
        return [file.stamp for file in self._files.values()]

    def _read(self, cache: FrameCache) -> None:
        files = list(self._files.values())
        if time.monotonic() >= self._polled_at + POLL_SECONDS:
            self._polled_at = time.monotonic()
            self._stamps = [file.stamp_on_disk() for file in files]

        def refreshed() -> list[core.ChainFile]:
            return [file.refreshed() for file in files]

        for file in self._reading.latest(cache, self._edition, self._stamps, refreshed) or []:
            if file.length > self._files[file.path].length:
                self._grew_at[file.path] = time.monotonic()
            self._files[file.path] = file

    def _plot(self, cache: FrameCache, burn_ins: dict[core.ChainFile, float], name: str) -> None:
        if not any(name in file.names for file in burn_ins):
            name = next((file.names[0] for file in burn_ins if file.names), "")
        key = self._edition, name, list(burn_ins.values()), self._is_pooled
        compute = partial(core.files_view, burn_ins, name, self._is_pooled)
        self._view = self._plotting.latest(cache, key, list(burn_ins), compute) or self._view

    def _row(self, cache: FrameCache, file: core.ChainFile, label: str, burn_in: float) -> FileRow:
        dropped, verdict = file.burn_in_draws(burn_in), None
        reasons: list[str] = []
        problem = file.problem if file.stamp else "it is gone, or cannot be opened"
        for read, chains in self._joined.apart.items():
            if read.path != file.path or self._joined.burn_ins[read] != burn_in:
                continue
            if isinstance(chains, core.Chains):
                judge = partial(getattr, chains, "verdict")
                verdict = cache.get_async(("verdict", file.path), burn_in, read.stamp, judge)
                reasons = [] if verdict is None else in_window_words(list(verdict.reasons), chains)
            elif not problem:
                problem = "the burn-in leaves no draws" if dropped >= read.length else chains
        grew_at = self._grew_at.get(file.path)
        return FileRow(
            path=file.path,
            label=label,
            chains=file.chains,
            length=file.length,
            burn_in=burn_in,
            dropped=dropped,
            takes_burn_in=not file.is_nested,
            is_growing=grew_at is not None and time.monotonic() < grew_at + GROWING_SECONDS,
            problem=problem,
            ok=None if verdict is None else verdict.ok,
            reasons=tuple(reasons),
        )
