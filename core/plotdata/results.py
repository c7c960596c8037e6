"""What a run found, as plain data. The window imports this, so it loads nothing heavy."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby

import numpy as np

from core.arrays import Floats
from core.plotdata.types import Limits, TableRow, rows_as_text

INTERVAL_KINDS = {"equal": "equal tails", "hpd": "HPD"}


def interval_name(level: float, kind: str) -> str:
    return f"{100 * level:.6g}% {INTERVAL_KINDS[kind]}"


@dataclass(frozen=True)
class ResultsView:
    level: float
    kind: str
    rows: list[TableRow]  # in the model's order; "lower" and "upper" are the interval's ends
    arrays: dict[str, list[str]]  # the names of each one's rows
    minor: frozenset[str]  # constants and columns for model checking, plotted only on request
    labels: dict[str, str]  # LaTeX, by name
    extent: str  # how many draws there are, and what they are worth
    probabilities: dict[str, list[list[str]]]  # of each integer: value, probability and its error
    modes: list[tuple[float, dict[str, float]]] = field(default_factory=list)  # weight and centre
    log_evidence: str = ""  # with its error; empty unless it can compare models
    notes: list[str] = field(default_factory=list)  # those that the fields above do not repeat
    has_symmetry: bool = False
    misfit: str = ""  # why a formula does not fit its data, however well it was sampled
    caveat: str = ""  # of approximate draws

    @property
    def interval_name(self) -> str:
        return interval_name(self.level, self.kind)

    def as_text(self, rows: Sequence[TableRow]) -> str:
        """For a spreadsheet, with headings that say which interval it is."""
        ends = {end: f"{end} ({self.interval_name})" for end in ("lower", "upper")}
        return rows_as_text(
            [
                replace(row, numbers={ends.get(key, key): x for key, x in row.numbers.items()})
                for row in rows
            ]
        )


# Parameters share an axis while each one's interval spans this much of it.
MIN_SHARE = 0.06
MARGIN = 0.06


def forest_panels(
    names: Sequence[str], ends: Floats, arrays: Mapping[str, Sequence[str]]
) -> list[tuple[list[int], Limits]]:
    """The rows and limits of each axis of a forest plot. `ends` are (row, values to show).

    Neighbours of like scale share an axis, and so do the elements of an array.
    """
    owner = {name: array for array, members in arrays.items() for name in members}
    panels: list[list[list[int]]] = []
    for _, rows in groupby(range(len(names)), lambda row: owner.get(names[row], row)):
        block = list(rows)
        if panels and _can_share(ends, [*panels[-1], block]):
            panels[-1].append(block)
        else:
            panels.append([block])
    joined = ([row for block in panel for row in block] for panel in panels)
    return [(rows, _limits(ends[rows])) for rows in joined]


def _span(values: Floats) -> float:
    finite = values[np.isfinite(values)]
    return float(np.ptp(finite)) if finite.size else 0.0


def _can_share(ends: Floats, blocks: list[list[int]]) -> bool:
    narrowest = min(np.median([_span(ends[row]) for row in block]) for block in blocks)
    return bool(narrowest >= MIN_SHARE * _span(ends[np.concatenate(blocks)]))


def _limits(values: Floats) -> Limits:
    finite = values[np.isfinite(values)]
    low, high = (float(finite.min()), float(finite.max())) if finite.size else (0.0, 0.0)
    margin = MARGIN * ((high - low) or abs(low) or 1)
    return low - margin, high + margin
