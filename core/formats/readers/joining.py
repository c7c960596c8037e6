"""The files of one run, joined into one array."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from core.arrays import Floats
from core.diagnostics.wording import listed
from core.errors import FileError, InputError, whole_number
from core.formats.destination import PathLike
from core.formats.readers.contents import Contents
from core.formats.readers.formats import is_companion, read_file
from core.formats.room import check_room

# Copying this many numbers at a time keeps the temporary array small.
BLOCK_VALUES = 1 << 16


@dataclass(frozen=True)
class ChainFiles:
    draws: Floats  # (chain, draw, parameter)
    names: list[str]
    labels: dict[str, str]  # LaTeX, by name
    notices: list[str]  # what was left out or assumed
    kind: str  # the format, such as "CmdStan"


def read_chain_files(paths: PathLike | Iterable[PathLike], burn_in: float = 0) -> ChainFiles:
    """Read the chains of one run. `burn_in` is a count of draws or, under 1, a fraction."""
    is_fraction = isinstance(burn_in, float) and 0 < burn_in < 1
    if not is_fraction:
        burn_in = whole_number("burn_in, unless a fraction under 1,", burn_in, least=0)
    files = [(path, _read(path)) for path in _chain_paths(paths)]
    names = _shared_names(files)
    notices = [f"{path.name}: {notice}" for path, found in files for notice in found.notices]

    lengths = [len(chain.rows) for _, found in files for chain in found.chains]
    length = min(lengths)
    if max(lengths) > length:
        notices.append(
            f"The chains have from {length:,} to {max(lengths):,} draws. "
            f"Each is cut to its first {length:,}."
        )
    first = int(burn_in * length if is_fraction else burn_in)
    if first >= length:
        raise InputError(f"a burn-in of {first:,} leaves none of the {length:,} draws of a chain")
    if first:
        notices.append(f"The first {first:,} draws of each chain are left out as burn-in.")

    with _naming(files[0][0]):
        check_room(len(lengths) * (length - first) * len(names), copies=1)
    draws = np.empty((len(lengths), length - first, len(names)))
    _fill(draws, [found for _, found in files], names, slice(first, length))
    labels = {name: label for _, found in files for name, label in found.labels.items()}
    kind = ", ".join(dict.fromkeys(found.kind for _, found in files))
    return ChainFiles(draws, names, labels, notices, kind)


def _chain_paths(paths: PathLike | Iterable[PathLike]) -> list[Path]:
    given = [Path(path) for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)]
    if not given:
        raise InputError("no chain files were given")
    chains = []
    for path in given:
        with _naming(path):
            path.open("rb").close()
            if not is_companion(path):
                chains.append(path)
    if not chains:
        raise FileError(f"{given[0]} describes chains and holds none: give the chain files too")
    return chains


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except UnicodeDecodeError as error:
        advice = "if it is a table, save it as CSV in UTF-8"
        raise FileError(f"cannot read {path}: it is not UTF-8 text: {advice}") from error
    except (OSError, ValueError, MemoryError) as error:
        cause = getattr(error, "strerror", None) or error
        raise FileError(f"cannot read {path}: {cause}") from error
    except Exception as error:  # HDF5, zip and NumPy's headers each fail in many ways of their own
        raise FileError(f"cannot read {path}: it is damaged ({error!r})") from error


def _read(path: Path) -> Contents:
    with _naming(path):
        found = read_file(path)
    counts = Counter(name for name, _ in found.columns)
    if not counts:
        raise FileError(f"cannot read {path}: it holds no parameters")
    if repeated := [name for name, count in counts.items() if count > 1]:
        raise FileError(f"cannot read {path}: several columns are named {listed(repeated)}")
    if not min((len(chain.rows) for chain in found.chains), default=0):
        raise FileError(f"cannot read {path}: it holds no draws after warm-up")
    return found


def _shared_names(files: list[tuple[Path, Contents]]) -> list[str]:
    (first_path, first), *others = files
    names = [name for name, _ in first.columns]
    for path, found in others:
        if unshared := sorted(set(names) ^ dict(found.columns).keys()):
            raise FileError(
                f"{first_path} and {path} are not chains of one model: "
                f"only one of them has {listed(unshared)}"
            )
    return names


def _fill(draws: Floats, files: list[Contents], names: list[str], kept: slice) -> None:
    block = BLOCK_VALUES // len(names) + 1
    places = iter(draws)
    for found in files:
        column_of = dict(found.columns)
        columns = np.array([column_of[name] for name in names])
        for chain in found.chains:
            place, rows = next(places), chain.rows[kept]
            for at in range(0, len(rows), block):
                place[at : at + block] = chain.table[np.ix_(rows[at : at + block], columns)]
