"""The formats that draws can be exported in. Listing them imports none of their libraries."""

import pkgutil
import re
import unicodedata
from collections.abc import Collection, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from core.errors import InputError, one_of
from core.formats.destination import PathLike, check_writable
from core.writing import replacing

if TYPE_CHECKING:
    from core.results.record import RunRecord


@dataclass(frozen=True)
class Export:
    name: str
    writer: str  # "module:function", which takes a path and a RunRecord

    def write(self, path: Path, record: "RunRecord") -> None:
        pkgutil.resolve_name(self.writer)(path, record)


EXPORTS = {
    ".nc": Export("ArviZ netCDF", "core.formats.netcdf:write_netcdf"),
    ".csv": Export("CSV table of draws", "core.formats.csv_table:write_csv"),
}


def export_for(path: PathLike) -> Export:
    """The format that the suffix of `path` asks for."""
    return EXPORTS[one_of("export suffix", Path(path).suffix.lower(), EXPORTS)]


def export_runs(
    path: PathLike, records: Mapping[str, "RunRecord"], overwrite: bool = False
) -> list[Path]:
    """Write one run to `path`, or each of several beside it, as in run-adaptive.nc."""
    export = export_for(path)
    if not records:
        raise InputError(f"there are no runs to export to {path}")
    paths = [Path(path)] if len(records) == 1 else _paths_by_label(Path(path), records)
    for each in paths:
        check_writable(each, overwrite)
    # No file takes its name until all of them are written.
    with ExitStack() as pending:
        for each, record in zip(paths, records.values(), strict=True):
            export.write(pending.enter_context(replacing(each)), record)
    return paths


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
