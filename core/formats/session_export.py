"""Exports a mix of runs and studies. A report holds them all, and a table all the studies."""

import pkgutil
from collections.abc import Mapping
from pathlib import Path

from core.errors import one_of
from core.formats.exports import EXPORTS, export_runs
from core.formats.session_tables import Record
from core.results.record import RunRecord
from core.writing import check_writable, replacing

# Each takes records by label, and writes one file.
WRITERS = {
    ".csv": "core.formats.study_files:write_csv",
    ".json": "core.formats.study_files:write_json",
    ".html": "core.formats.report:write_report",
}


def check_suffix(path: Path) -> str:
    return one_of("export suffix", path.suffix.lower(), {**EXPORTS, **WRITERS})


def export_session(path: Path, records: Mapping[str, Record], overwrite: bool) -> list[Path]:
    """Formats for draws leave the studies out."""
    suffix = check_suffix(path)
    runs = {label: each for label, each in records.items() if isinstance(each, RunRecord)}
    studies = {label: each for label, each in records.items() if label not in runs}
    if records and (suffix == ".html" or not runs):
        return _one_file(path, records, overwrite)
    if studies and suffix == ".json":
        return _one_file(path, studies, overwrite)
    if studies and suffix == ".csv":
        # No run's file can have this name, since theirs join the label with a hyphen.
        beside = path.with_stem(f"{path.stem}.studies")
        check_writable(beside, overwrite)
        return export_runs(path, runs, overwrite) + _one_file(beside, studies, overwrite)
    return export_runs(path, runs, overwrite)


def _one_file(path: Path, records: Mapping[str, Record], overwrite: bool) -> list[Path]:
    writer = WRITERS[one_of("suffix for a study:", path.suffix.lower(), WRITERS)]
    check_writable(path, overwrite)
    with replacing(path) as fresh:
        pkgutil.resolve_name(writer)(records, fresh)
    return [path]
