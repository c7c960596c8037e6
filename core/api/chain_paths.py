"""The chain files that a folder or a wildcard stands for."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from core.diagnostics.wording import listed
from core.errors import FileError
from core.formats.readers.formats import is_side_file
from core.formats.readers.text import uncompressed
from core.writing import PathLike

# A folder's chains are its files of the first of these kinds that it has. Logs and text come last,
# since they also lie beside the chains of other programs.
SUFFIXES = (
    *(".csv", ".nc", ".h5", ".hdf5", ".npz", ".npy", "result.json", ".tsv", ".out", ".p"),
    *(".txt", "equal_weights.dat", ".log"),
)
# What CmdStan and its interfaces write beside the draws.
BYSTANDERS = re.compile(r"(^|[-_.])(profile|diagnostics?|summary|stdout)([-_.]|$)", re.IGNORECASE)


def chain_paths(given: PathLike | Iterable[PathLike]) -> tuple[list[Path], list[str]]:
    """The files, and a notice of those that were picked from a folder."""
    paths, notices = [], []
    for path in map(Path, [given] if isinstance(given, str | os.PathLike) else given):
        try:
            is_folder = path.is_dir()
            found = _in_folder(path) if is_folder else _matching(path)
        except OSError as error:
            raise FileError(f"cannot read {path}: {error.strerror}") from error
        if is_folder:
            notices.append(f"Read from {path.resolve().name}: {listed(f.name for f in found)}.")
        paths += found
    return paths, notices


def _matching(path: Path) -> list[Path]:
    """No shell has expanded a wildcard in Python, in quotes or on Windows."""
    if path.exists() or not re.search(r"[*?[]", str(path)):
        return [path]
    root = Path(path.anchor)
    pattern = re.sub(r"\*+", "*", str(path.relative_to(root)))  # as in a shell, ** is *
    return _in_order(filter(Path.is_file, root.glob(pattern))) or [path]


def _in_folder(folder: Path) -> list[Path]:
    files = [
        file
        for file in _in_order(folder.glob("[!.]*"))
        if file.is_file() and not BYSTANDERS.search(file.stem) and not is_side_file(file)
    ]
    if (folder / "chains" / "weighted_post.txt").is_file():  # UltraNest's folder
        return _in_folder(folder / "chains")
    for suffix in SUFFIXES:
        if found := [file for file in files if uncompressed(file).name.lower().endswith(suffix)]:
            runs = {_run_of(file): file.name for file in reversed(found)}
            if len(runs) > 1:
                raise FileError(
                    f"{folder} seems to hold more than one run ({listed(sorted(runs.values()))}): "
                    "give the files of one"
                )
            return found
    raise FileError(f"{folder} holds no chain files: give them, or the folder that they are in")


def _run_of(file: Path) -> str:
    """The name without a chain's number, which has few digits, unlike a time stamp.

    PTMCMCSampler's number is a temperature, and nested samplers add a file of equal weights.
    """
    stem = re.sub(r"_equal_weights$|^equal_|(?<=^chain)_([\d.]+|hot)$", "", uncompressed(file).stem)
    return re.sub(r"[-_.]?(?<!\d)\d{1,3}(?!\d)(?=\D*$|-[0-9a-f]{6}$)", "", stem)


def _in_order(paths: Iterable[Path]) -> list[Path]:
    """Chain 10 comes after chain 9."""
    return sorted(paths, key=lambda path: re.sub(r"\d+", lambda n: n[0].zfill(20), str(path)))
