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
    ".nc": Export("ArviZ netCDF", "core.formats.netcdf:write_netcdf"),
    ".csv": Export("CSV table of draws", "core.formats.csv_table:write_csv"),
    ".txt": Export(
        "GetDist text", "core.formats.getdist:write_getdist", (".paramnames", ".ranges")
    ),
    ".npz": Export("NumPy arrays", "core.formats.npz:write_npz"),
    ".covmat": Export("Cobaya proposal", "core.formats.covmat:write_covmat"),
    ".html": Export("HTML report", "core.formats.report:write_samples_report"),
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
