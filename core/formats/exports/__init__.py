"""The formats that draws can be exported in. Listing them imports none of their libraries."""

import pkgutil
import re
import unicodedata
from collections.abc import Collection, Iterable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from core.errors import InputError, one_of
from core.writing import PathLike, check_writable, replacing

if TYPE_CHECKING:
    from core.formats.samples import Samples
    from core.formats.session.database import Record
    from core.results.record import RunRecord


@dataclass(frozen=True)
class Export:
    name: str
    writer: str  # "module:function", which takes Samples and a path for each file
    companions: tuple[str, ...] = ()  # the suffixes of files that go beside the main one

    def files(self, path: Path) -> list[Path]:
        return [path, *(path.with_suffix(suffix) for suffix in self.companions)]

    def write(self, samples: "Samples", paths: Iterable[Path]) -> None:
        pkgutil.resolve_name(self.writer)(samples, *paths)


EXPORTS = {
    ".nc": Export("ArviZ netCDF", "core.formats.exports.netcdf:write_netcdf"),
    ".csv": Export("CSV table of draws", "core.formats.exports.draws:write_csv"),
    ".txt": Export(
        "GetDist text", "core.formats.exports.draws:write_getdist", (".paramnames", ".ranges")
    ),
    ".npz": Export("NumPy arrays", "core.formats.exports.draws:write_npz"),
    ".covmat": Export("Cobaya proposal", "core.formats.exports.draws:write_covmat"),
    ".html": Export("HTML report", "core.formats.exports.report:write_samples_report"),
}


def export_for(path: PathLike) -> Export:
    """The format that the suffix of `path` asks for."""
    return EXPORTS[one_of("export suffix", Path(path).suffix.lower(), EXPORTS)]


def export_runs(
    path: PathLike, records: Mapping[str, "RunRecord"], overwrite: bool = False
) -> list[Path]:
    """Write one run to `path`, or each of several beside it, as in run-adaptive.nc."""
    from core.formats.samples import Samples

    return export_samples(
        path, {label: Samples.of(run) for label, run in records.items()}, overwrite
    )


def export_samples(path: PathLike, samples: Mapping[str, "Samples"], overwrite: bool) -> list[Path]:
    export = export_for(path)
    if not samples:
        raise InputError(f"there are no runs to export to {path}")
    paths = [Path(path)] if len(samples) == 1 else _paths_by_label(Path(path), samples)
    files = [file for each in paths for file in export.files(each)]
    for each in files:
        check_writable(each, overwrite)
    # No file takes its name until all of them are written.
    with ExitStack() as pending:
        for each, draws in zip(paths, samples.values(), strict=True):
            fresh = [pending.enter_context(replacing(file)) for file in export.files(each)]
            export.write(draws, fresh)
    return files


def _paths_by_label(path: Path, labels: Collection[str]) -> list[Path]:
    """Names that any file system accepts and tells apart, even one that ignores case."""
    paths: dict[str, Path] = {}
    for label in labels:
        words = re.findall(r"[\w.]+", unicodedata.normalize("NFC", label))
        stem = plain = "-".join([path.stem, *words])
        copy = 1
        while stem.casefold() in paths:
            copy += 1
            stem = f"{plain}-{copy}"
        paths[stem.casefold()] = path.with_name(stem + path.suffix)
    return list(paths.values())


# Each takes records by label, and writes one file.
WRITERS = {
    ".csv": "core.formats.exports.studies:write_csv",
    ".json": "core.formats.exports.studies:write_json",
    ".html": "core.formats.exports.report:write_report",
}


def check_suffix(path: Path) -> str:
    return one_of("export suffix", path.suffix.lower(), {**EXPORTS, **WRITERS})


def export_session(path: Path, records: Mapping[str, "Record"], overwrite: bool) -> list[Path]:
    """Formats for draws leave the studies out."""
    from core.results.record import RunRecord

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


def _one_file(path: Path, records: Mapping[str, "Record"], overwrite: bool) -> list[Path]:
    writer = WRITERS[one_of("suffix for a study:", path.suffix.lower(), WRITERS)]
    check_writable(path, overwrite)
    with replacing(path) as fresh:
        pkgutil.resolve_name(writer)(records, fresh)
    return [path]
