"""Chain files that are kept open: each can be read again as it grows, and joined with others."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from core.api.chains import Chains, burn_in_by_file, chain_paths
from core.errors import FileError, InputError
from core.formats.readers.contents import Contents, NoDrawsError, SideFileError
from core.formats.readers.files import Files, duplicates
from core.formats.readers.growing import GrowingFile, Stamp
from core.formats.readers.joining import burn_in_draws, extent, joined


@dataclass(frozen=True, eq=False)
class ChainFile:
    """A file as it was when it was read. If it cannot be read, its last good draws are kept."""

    path: Path
    _reader: GrowingFile = field(repr=False)
    stamp: Stamp | None = None  # its size and time when it was read
    contents: Contents | None = field(default=None, repr=False)
    length: int = 0  # the draws in its shortest chain
    is_nested: bool = False  # and so takes no burn-in
    problem: str = ""  # why it could not be read

    @property
    def names(self) -> list[str]:
        return [name for name, _ in self.contents.columns] if self.contents else []

    @property
    def chains(self) -> int:
        return len(self.contents.chains) if self.contents else 0

    def burn_in_draws(self, burn_in: float) -> int:
        """How many draws of each chain a count or a fraction leaves out."""
        return burn_in_draws(burn_in, self.length)

    def stamp_on_disk(self) -> Stamp | None:
        return Stamp.of(self.path)

    def refreshed(self) -> "ChainFile":
        """The file as it is now, or `self` if it has not changed. For one thread at a time."""
        return self if self.stamp_on_disk() == self.stamp else self._read()[0]

    def _read(self) -> tuple["ChainFile", FileError | None]:
        stamp = self.stamp_on_disk()
        try:
            contents = _in_memory(self._reader.read())
            length, is_nested = extent(self.path, contents)
        except FileError as error:
            problem = str(error).removeprefix(f"cannot read {self.path}: ")
            return replace(self, stamp=stamp, problem=problem), error
        return ChainFile(self.path, self._reader, stamp, contents, length, is_nested), None


def open_chain_files(
    paths: str | os.PathLike[str] | Sequence[str | os.PathLike[str]],
) -> list[ChainFile]:
    """The files that `read_chains` would read. One that cannot be read has a `problem`.

    Raises only if none has draws, and none is a sampler's that has no draws so far.
    """
    found = dict.fromkeys(path.absolute() for path in chain_paths(paths)[0])
    results = [ChainFile(path, GrowingFile(path))._read() for path in found]
    wanted = [each for each in results if not _is_due_to(each[1], SideFileError)]
    errors = [error for _, error in wanted or results if error]
    is_waiting = any(_is_due_to(error, NoDrawsError) for error in errors)
    if len(errors) >= len(wanted) and not is_waiting:
        raise errors[0] if errors else InputError("no chain files were given")
    repeats = duplicates([(file.path, file.contents) for file, _ in wanted if file.contents])
    return [file for file, _ in wanted if file.path not in repeats]


def join_chains(files: Sequence[ChainFile], burn_in: float | Sequence[float] = 0) -> Chains:
    """What `read_chains` gives for these files, with no reading."""
    by_file = burn_in_by_file([file.path for file in files], burn_in)
    return Chains(joined(contents_of(files), by_file))


def contents_of(files: Sequence[ChainFile]) -> Files:
    if not files:
        raise InputError("no chain files were given")
    if unread := [file for file in files if file.contents is None]:
        raise FileError(f"cannot read {unread[0].path}: {unread[0].problem}")
    return [(file.path, file.contents) for file in files if file.contents]


def _is_due_to(error: FileError | None, cause: type[Exception]) -> bool:
    return error is not None and isinstance(error.__cause__, cause)


def _in_memory(contents: Contents) -> Contents:
    """Touching a mapped file that has since been truncated would kill the process."""
    chains = [
        replace(chain, table=np.array(chain.table)) if isinstance(chain.table, np.memmap) else chain
        for chain in contents.chains
    ]
    return replace(contents, chains=chains)
