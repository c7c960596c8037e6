"""Runs and studies that are kept, compared and saved together."""

import os
from collections.abc import Mapping
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from core.api.run import Run
from core.api.study_results import Replicates, Sweep
from core.diagnostics.verdict import Verdict
from core.errors import InputError
from core.formats.exports import export_session
from core.formats.session.database import Record
from core.formats.session.file import commit_state, read_session, write_session
from core.formats.session.lock import LeaseWatcher
from core.results.columns import columns_of
from core.results.comparison import Comparison, comparison
from core.results.disagreement import disagreements
from core.results.record import RunRecord
from core.results.studies import ReplicatesRecord, SweepRecord
from core.targets.model_file import as_target, users_path


class Session:
    """`runs`, `sweeps` and `replicates`, each by label. Verdicts also say where runs disagree."""

    def __init__(
        self,
        runs: Mapping[str, Run] | None = None,
        sweeps: Mapping[str, Sweep] | None = None,
        replicates: Mapping[str, Replicates] | None = None,
    ) -> None:
        self.runs = {
            label: run.among_others(partial(self._warnings_about, label))
            for label, run in (runs or {}).items()
        }
        self.sweeps, self.replicates = dict(sweeps or {}), dict(replicates or {})

    @property
    def verdicts(self) -> dict[str, Verdict]:
        return {label: run.verdict for label, run in self.runs.items()}

    def table(self) -> Comparison:
        """The runs side by side."""
        return comparison(self._run_records, self.verdicts)

    def save(self, path: str | os.PathLike[str], overwrite: bool = False) -> None:
        write_session(users_path(path), self._records, overwrite)

    def export(self, path: str | os.PathLike[str], overwrite: bool = False) -> list[Path]:
        """One `.html` report, or a file for each run, as in run-adaptive.nc. Returns the files.

        The studies share one `.csv` or `.json` file.
        """
        return export_session(users_path(path), self._records, overwrite)

    @property
    def _run_records(self) -> dict[str, RunRecord]:
        return {label: run.record for label, run in self.runs.items()}

    @property
    def _records(self) -> dict[str, Record]:
        records: dict[str, Record] = dict(self._run_records)
        for label, study in [*self.sweeps.items(), *self.replicates.items()]:
            if label in records:
                raise InputError(f"two results have the label {label!r}: give each its own")
            records[label] = study.record
        return records

    @cached_property
    def _disagreements(self) -> dict[str, list[str]]:
        return disagreements(self._run_records)

    def _warnings_about(self, label: str) -> list[str]:
        return self._disagreements.get(label, [])

    def _tables(self) -> list[Any]:
        studies = [*self.sweeps.values(), *self.replicates.values()]
        return [self.table(), *studies] if self.runs or not studies else studies

    def __repr__(self) -> str:
        return "\n\n".join(map(repr, self._tables()))

    def _repr_html_(self) -> str:
        return "".join(table._repr_html_() for table in self._tables())


def load(path: str | os.PathLike[str], target: Any = None) -> Session:
    """Open a saved session, which runs no code. To extend a function's run, give it as `target`."""
    return _session_of(read_session(users_path(path)), target)


class SessionFile:
    """A session that another process may be writing. Nothing here locks or changes it."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(users_path(path)).absolute()
        self._lease = LeaseWatcher(self.path)
        self._chunks: dict[str, bytes] = {}

    def is_being_written(self) -> bool | None:
        """None if no run has claimed the file, and False if the one that did seems to be dead."""
        return self._lease.is_held()

    def stamp(self) -> object:
        """Changes with each checkpoint."""
        return commit_state(self.path)[0]

    def load(self) -> Session:
        """The latest checkpoint. Only what is new since the last call is read from the disk."""
        return _session_of(read_session(self.path, self._chunks))


def _session_of(records: Mapping[str, Record], target: Any = None) -> Session:
    runs, sweeps, replicates = {}, {}, {}
    for label, record in records.items():
        if isinstance(record, SweepRecord):
            sweeps[label] = Sweep.of(record)
        elif isinstance(record, ReplicatesRecord):
            replicates[label] = Replicates.of(record)
        else:
            runs[label] = Run(record, target and _as_recorded(target, record))
    return Session(runs, sweeps, replicates)


def _as_recorded(target: Any, record: RunRecord) -> Any:
    """A bare function takes its names, shapes and constraints from the file."""
    if not callable(target):
        return as_target(target)
    known, periods = record.target, record.target.periods
    ranges = zip(known.free, known.lower, known.upper, strict=True)
    bounds = {name: (low, high) for name, low, high in ranges if name not in periods}
    columns = columns_of(record)
    arrays = {
        name: each
        for name, each in columns.arrays.items()
        if columns.members[name][0] in known.free
    }
    stems = {element: name for name, elements in arrays.items() for element in elements.flat}
    return as_target(
        target,
        names=list(dict.fromkeys(stems.get(name, name) for name in known.free)),
        shapes={name: elements.shape for name, elements in arrays.items()},
        fixed={name: value for name, value in known.fixed.items() if name in stems},
        bounds=bounds,
        periodic=periods,
        simplex=known.simplexes,
        ordered=known.orderings,
        integer=known.integers,
        labels=known.labels,
    )
