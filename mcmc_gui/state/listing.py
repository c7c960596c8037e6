"""The lines of the table of results: searched, sorted, and with long arrays folded."""

from __future__ import annotations

import math
import re
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import core

# A longer array starts folded.
MAX_UNFOLDED = 8
# A folded array shows its worst element under these headings.
WORST = {"ESS bulk": min, "ESS tail": min, "R-hat": max}


@dataclass(frozen=True)
class Line:
    """One parameter, or the heading of an array with those of its rows that match the search."""

    name: str
    rows: list[core.TableRow]
    is_array: bool = False
    is_open: bool = False
    is_element: bool = False

    @cached_property
    def worst(self) -> dict[str, core.TableRow]:
        judged = [row for row in self.rows if not math.isnan(row.numbers["ESS bulk"])] or self.rows
        return {
            heading: pick(judged, key=partial(sort_key, heading=heading))
            for heading, pick in WORST.items()
        }


def sort_key(row: core.TableRow, heading: str) -> Any:
    if heading == "name":
        return re.sub(r"\d+", lambda digits: digits[0].zfill(12), row.name)  # x2 before x10
    value = row.numbers.get(heading, math.nan)
    return math.inf if math.isnan(value) else value


class Listing:
    def __init__(
        self, view: core.ResultsView, search: str, heading: str = "", is_falling: bool = False
    ) -> None:
        """A name matches if it holds any of the words. An array sorts by its foremost element."""
        self._view, words = view, search.casefold().split()
        self._is_searched = bool(words)
        rows = [r for r in view.rows if not words or any(w in r.name.casefold() for w in words)]
        if heading:
            rows.sort(key=lambda row: sort_key(row, heading), reverse=is_falling)
        owner = {name: array for array, members in view.arrays.items() for name in members}
        self._groups: dict[str, list[core.TableRow]] = {}
        for row in rows:
            self._groups.setdefault(owner.get(row.name, row.name), []).append(row)
        self.rows = [row for group in self._groups.values() for row in group]

    def lines(self, toggled: Collection[str]) -> list[Line]:
        """`toggled` are the arrays that the user has opened or folded. A search opens them all."""
        lines = []
        for name, rows in self._groups.items():
            if name not in self._view.arrays:
                lines.append(Line(name, rows))
                continue
            is_open = (self._is_searched or len(rows) <= MAX_UNFOLDED) != (name in toggled)
            lines.append(Line(name, rows, is_array=True, is_open=is_open))
            lines += [Line(row.name, [row], is_element=True) for row in rows if is_open]
        return lines

    def foremost(self, count: int) -> list[core.TableRow]:
        """Those to plot if none is ticked: one of each array in turn, so that none crowds out."""
        turns = [
            (row.name in self._view.minor, turn, row.name)
            for group in self._groups.values()
            for turn, row in enumerate(group)
        ]
        turns = [each for each in turns if not each[0]] or turns
        chosen = {name for *_, name in sorted(turns, key=lambda each: each[1])[:count]}
        return [row for row in self.rows if row.name in chosen]
