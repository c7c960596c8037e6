"""Other programs' chains, with our diagnostics and figures."""

import os
import re
import threading
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from core.arrays import Floats
from core.diagnostics.columns import Columns
from core.diagnostics.intervals import interval
from core.diagnostics.summary import Summary
from core.diagnostics.text import listed
from core.diagnostics.verdict import Verdict
from core.diagnostics.weighted import resampled
from core.errors import FileError, InputError
from core.formats.exports import export_samples
from core.formats.readers import is_side_file
from core.formats.readers.joining import BurnIn, read_chain_files
from core.formats.readers.text import uncompressed
from core.formats.samples import DIVERGING, Samples, chains_summary
from core.writing import PathLike

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Chains:
    """Draws are (chain, draw, parameter). `notices` tell of whatever was left out.

    `weights` are (chain, draw) and sum to 1, or are None if every draw counts the same.
    """

    def __init__(self, samples: Samples) -> None:
        self._samples = samples
        self.draws, self.names, self.weights = samples.draws, samples.names, samples.weights
        self.labels, self.kind, self.notices = samples.labels, samples.kind, samples.notices
        self.flat = self.draws.reshape(-1, len(self.names))
        self._columns, self.periods = Columns.inferred(self.names), samples.periods
        self._summarising = threading.Lock()  # threads that ask at once share one computation

    @cached_property
    def resampled(self) -> Floats:
        """Draws that need no weights: `draws`, or one chain in which they repeat by weight."""
        return self.draws if self.weights is None else resampled(self.draws, self.weights)

    @cached_property
    def _summary(self) -> Summary:
        return chains_summary(self._samples)

    def summary(self) -> Summary:
        with self._summarising:
            return self._summary

    @property
    def verdict(self) -> Verdict:
        return self.summary().verdict

    def interval(self, name: str, level: float = 0.9, kind: str = "equal") -> tuple[Any, Any]:
        """(low, high) with equal tails, or the shortest with `kind="hpd"`. Arrays give arrays."""
        return interval(self.draws, self._columns, name, level, kind, self.periods, self.weights)

    def plot(
        self,
        kind: str = "corner",
        reference: Any = None,
        parameters: Sequence[str] | None = None,
        *,
        width: float | str | None = None,
        level: float = 0.9,
        interval: str = "equal",
    ) -> "Figure":
        """`"corner"`, `"forest"`, `"trace"` or `"acf"`, with the keywords of `Run.plot`."""
        from core.figures import Subject, figure

        subject = Subject(self.draws, self.names, self.labels, weights=self.weights)
        subject = replace(subject, periods=self.periods, level=level, interval=interval)
        subject = replace(subject, diverging=self._samples.stats.get(DIVERGING))
        reference = self._columns.by_column(reference)
        return figure(kind, subject, reference, self._columns.expanded(parameters), width)

    def export(self, path: str | os.PathLike[str], overwrite: bool = False) -> list[Path]:
        """Write the draws in the format that the suffix names. Returns the files written."""
        return export_samples(path, {self.kind: self._samples}, overwrite)

    def __reduce__(self) -> tuple[Any, ...]:
        return Chains, (self._samples,)

    def __repr__(self) -> str:
        chains, count, dim = self.draws.shape
        draws = "draws" if self.weights is None else "weighted draws"
        return f"<Chains from {self.kind}: {chains} × {count:,} {draws} of {dim} parameters>"


def read_chains(
    paths: str | os.PathLike[str] | Sequence[str | os.PathLike[str]],
    burn_in: float | Sequence[float] = 0,
) -> Chains:
    """Read another sampler's files, or those in a folder or that match a wildcard.

    `burn_in` drops a count, or a fraction, of each chain's draws. A list has one for each file.
    """
    found, notices = chain_paths(paths)
    samples = read_chain_files(found, burn_in_by_file(found, burn_in))
    return Chains(replace(samples, notices=notices + samples.notices))


def burn_in_by_file(paths: list[Path], burn_in: float | Sequence[float]) -> BurnIn:
    if isinstance(burn_in, str) or not isinstance(burn_in, Sequence):
        return burn_in
    if len(burn_in) != len(paths):
        raise InputError(
            f"burn_in has {len(burn_in)} values for {len(paths)} files: give one, or one for each"
        )
    return dict(zip(paths, burn_in, strict=True))


# A folder's chains are its files of the first of these kinds that it has. Logs and text come last,
# since they also lie beside the chains of other programs.
SUFFIXES = (
    *(".csv", ".nc", ".h5", ".hdf5", ".npz", ".npy", "result.json", ".tsv", ".out", ".p"),
    *(".txt", "equal_weights.dat", ".log"),
)
# What CmdStan and its interfaces write beside the draws.
NOT_CHAINS = re.compile(r"(^|[-_.])(profile|diagnostics?|summary|stdout)([-_.]|$)", re.IGNORECASE)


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
        if file.is_file() and not NOT_CHAINS.search(file.stem) and not is_side_file(file)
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
