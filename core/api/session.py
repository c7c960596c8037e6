"""Runs and studies that are kept, compared and saved together."""

import os
from collections.abc import Mapping
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from core.api.run import Run
from core.diagnostics.verdict import Verdict
from core.formats.exports import export_runs
from core.formats.session_file import read_session, write_session
from core.results.comparison import Comparison, comparison
from core.results.disagreement import disagreements
from core.results.record import RunRecord
from core.targets.coercion import as_target
from core.targets.model_file import users_path


class Session:
    """`runs` maps a label to its `Run`. Their verdicts also say where they disagree."""

    def __init__(self, runs: Mapping[str, Run]) -> None:
        self.runs = {
            label: run.among_others(partial(self._doubts_about, label))
            for label, run in runs.items()
        }

    @property
    def verdicts(self) -> dict[str, Verdict]:
        return {label: run.verdict for label, run in self.runs.items()}

    def table(self) -> Comparison:
        """The runs side by side."""
        return comparison(self._records, self.verdicts)

    def save(self, path: str | os.PathLike[str], overwrite: bool = False) -> None:
        write_session(users_path(path), self._records, overwrite)

    def export(self, path: str | os.PathLike[str], overwrite: bool = False) -> list[Path]:
        """Several runs go to a file each, as in run-adaptive.nc. Returns the files written."""
        return export_runs(users_path(path), self._records, overwrite)

    @property
    def _records(self) -> dict[str, RunRecord]:
        return {label: run.record for label, run in self.runs.items()}

    @cached_property
    def _disagreements(self) -> dict[str, list[str]]:
        return disagreements(self._records)

    def _doubts_about(self, label: str) -> list[str]:
        return self._disagreements.get(label, [])

    def __repr__(self) -> str:
        return repr(self.table())

    def _repr_html_(self) -> str:
        return self.table()._repr_html_()


def load(path: str | os.PathLike[str], target: Any = None) -> Session:
    """Open a saved session. This runs no code. To extend a run of a function, give it as `target`."""
    runs = {}
    for label, record in read_session(users_path(path)).items():
        runs[label] = Run(record, target and _as_recorded(target, record))
    return Session(runs)


def _as_recorded(target: Any, record: RunRecord) -> Any:
    """A bare function takes its names and bounds from the file."""
    if not callable(target):
        return as_target(target)
    known, periods = record.target, record.target.periods
    ranges = zip(known.free, known.lower, known.upper, strict=True)
    bounds = {name: (low, high) for name, low, high in ranges if name not in periods}
    return as_target(target, names=known.free, bounds=bounds, periodic=periods, labels=known.labels)
