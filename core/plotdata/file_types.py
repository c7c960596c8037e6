"""The plain data of one parameter's plots, file by file. The window imports this."""

from dataclasses import dataclass
from pathlib import Path

from core.arrays import Floats
from core.results.snapshot import Curve


@dataclass(frozen=True)
class FileTrace:
    """A file's first few chains against the number of the draw, burn-in included."""

    draws: Floats  # the numbers of those that are shown, from 0
    values: Floats  # (chain, point)
    divergences: Curve  # of every chain: the number of the draw, and its value


@dataclass(frozen=True)
class Marginal:
    """Of the draws after burn-in."""

    density: Curve
    is_histogram: bool  # of whole numbers: `density.x` are then the edges of bins
    acf: Curve | None  # weighted samples have none


@dataclass(frozen=True)
class FilesView:
    """One parameter, in each file that has it."""

    name: str
    traces: dict[Path, FileTrace]  # nested samples have none
    marginals: dict[Path, Marginal]
    pooled: Marginal | None
