"""The files of one run: each is read and checked, and those with no posterior are passed over."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from core.diagnostics.text import listed
from core.errors import FileError, InputError
from core.formats.readers import read_file
from core.formats.readers.contents import (
    LOG_WEIGHT,
    SAMPLE_ROWS,
    WALKERS,
    Contents,
    NoDrawsError,
    SideFileError,
    UnreadableError,
    interleaved_walkers,
    rows_by_walker,
)
from core.formats.samples import WEIGHT
from core.writing import PathLike

# Side files with other suffixes are skipped without a notice.
MIGHT_BE_CHAINS = (".txt", ".dat", ".json", ".mcmc")

Files = list[tuple[Path, Contents]]


@contextmanager
def naming(path: Path) -> Iterator[None]:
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


def read_checked(path: Path) -> Contents:
    with naming(path):
        return _checked(read_file(path))


def read_all(paths: PathLike | Iterable[PathLike]) -> tuple[Files, list[str]]:
    """The files that hold draws, and the names of the rest."""
    given = [Path(path) for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)]
    if not given:
        raise InputError("no chain files were given")
    files, side_files = [], []
    for path in given:
        try:
            files.append((path, read_checked(path)))
        except FileError as error:
            if not isinstance(error.__cause__, SideFileError):
                raise
            side_files.append(error)
    if not files:
        raise side_files[0]
    repeats = duplicates(files)
    files = [(path, found) for path, found in files if path not in repeats]
    read = dict(files)
    return files, [p.name for p in given if p not in read and p.suffix in MIGHT_BE_CHAINS]


def duplicates(files: Files) -> list[Path]:
    """A nested sampler writes its posterior twice, and the weighted form holds more."""
    equal = [path for path, _ in files if "equal_weight" in path.name]
    has_weights = (WEIGHT in found.chains[0].stats for path, found in files if path not in equal)
    return equal if any(has_weights) else []


def _checked(found: Contents) -> Contents:
    counts = Counter(name for name, _ in found.columns)
    if not counts:
        raise UnreadableError("it holds no parameters")
    if repeated := [name for name, count in counts.items() if count > 1]:
        raise UnreadableError(f"several columns are named {listed(repeated)}")
    if not min((len(chain.rows) for chain in found.chains), default=0):
        raise NoDrawsError("it holds no draws after warm-up")
    chain, *others = found.chains
    if others or chain.stats.keys() & {WEIGHT, LOG_WEIGHT}:
        return found
    # An ensemble that was flattened would pass for one chain of independent draws.
    latest = chain.table[chain.rows[-SAMPLE_ROWS:, None], [at for _, at in found.columns[:2]]]
    if (walkers := interleaved_walkers(latest)) == 1:
        return found
    chains = [replace(chain, rows=rows) for rows in rows_by_walker(chain.rows, walkers)]
    notice = f"Rows repeat {walkers} rows apart, as those of {walkers} walkers do. {WALKERS}"
    return replace(found, chains=chains, notices=[*found.notices, notice])
