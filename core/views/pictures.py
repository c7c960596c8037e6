"""What each view gives: small, plain data that can be read without loading anything heavy."""

import csv
import io
from dataclasses import dataclass

from core.arrays import Bools, Floats
from core.results.snapshot import Curve
from core.writing import spreadsheet_text

# The shares of the mass that credible regions hold, innermost first.
CREDIBLE_SHARES = (0.68, 0.95)
MAX_LAG = 200

Limits = tuple[float, float]


@dataclass(frozen=True)
class Regions:
    """Credible regions of two parameters."""

    limits: tuple[Limits, Limits]
    outlines: list[list[Floats]]  # for each share, closed lines as (point, 2); holes among them
    is_exact: bool  # of the target itself, and not of a run's draws


@dataclass(frozen=True)
class Corner:
    names: list[str]
    histograms: list[Curve]  # bin edges, which span the parameter's axis, and densities
    pairs: dict[tuple[int, int], Regions]  # by (across, up), with across < up


@dataclass(frozen=True)
class ChainView:
    """One parameter, chain by chain."""

    name: str
    chains: int  # in all; only the first few are shown
    steps: Floats
    traces: Floats  # (chain, point)
    ranks: Floats  # (chain, bin): 1 throughout if the chains agree


@dataclass(frozen=True)
class Correlations:
    names: list[str]
    matrix: Floats
    is_learned: bool  # the proposal's own, and not that of the draws


@dataclass(frozen=True)
class Moves:
    """The first chain's latest proposals in a plane, oldest first."""

    names: tuple[str, str]
    origins: Floats  # (step, 2)
    candidates: Floats
    accepted: Bools
    position: Floats
    outline: Floats | None  # a walk's step of two standard deviations from `position`


@dataclass(frozen=True)
class Memory:
    """How much of one parameter's value survives `lag` steps."""

    name: str
    lag: int
    pairs: Curve  # each value, and the one `lag` steps later
    correlation: float
    acf: Curve


@dataclass(frozen=True)
class TableRow:
    """A parameter's line, by column heading."""

    name: str
    cells: dict[str, str]
    numbers: dict[str, float]
    failing: frozenset[str]


def rows_as_text(rows: list[TableRow]) -> str:
    """With tabs and every digit, to paste into a spreadsheet."""
    text = io.StringIO()
    writer = csv.writer(text, delimiter="\t", lineterminator="\n")
    writer.writerows(["name", *row.numbers] for row in rows[:1])
    writer.writerows([spreadsheet_text(row.name), *row.numbers.values()] for row in rows)
    return text.getvalue()
