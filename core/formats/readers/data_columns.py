"""A table of measurements: its named columns, each read as numbers when it is asked for."""

import math
import re
from collections.abc import Sequence
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np

from core.arrays import Floats
from core.errors import FileError, InputError, one_of
from core.formats.readers import layout

MISSING = {*layout.MISSING, "", "nan", "<na>", "nat", "n.a.", "-", "--", "–", "—", "?", "."}
_MINUS = str.maketrans("−–", "--")
_SPACED = re.compile(r"[+-]?\d{1,3}(?:[\s'’]\d{3})+(?:[.,]\d+)?")
_BY_MARK = {
    mark: re.compile(
        rf"[+-]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[{other}]\d{{3}})+)(?:[{mark}]\d*)?|[{mark}]\d+)"
        r"(?:[eEdD][+-]?\d+)?"
    )
    for mark, other in (".,", ",.")
}
# Rows that are searched for the decimal mark, and that decide whether a column holds numbers.
SAMPLE_ROWS = 1000


def _plain(cell: str) -> str:
    """With a plain minus sign, and no spaces or apostrophes between its thousands."""
    cell = cell.translate(_MINUS)
    return re.sub(r"[\s'’]", "", cell) if _SPACED.fullmatch(cell) else cell


def is_number(cell: Any) -> bool:
    if not isinstance(cell, str):
        return isinstance(cell, Real | np.bool_)
    return any(pattern.fullmatch(_plain(cell)) for pattern in _BY_MARK.values())


def is_missing(cell: Any) -> bool:
    return str(cell).lower() in MISSING


def _marks(cells: Sequence[Any]) -> set[str]:
    """The decimal marks that some cell proves: 1,5 proves the comma, and 1,500 nothing."""
    found: set[str] = set()
    for cell in {_plain(cell) for cell in cells if isinstance(cell, str)}:
        readings = [mark for mark, pattern in _BY_MARK.items() if pattern.fullmatch(cell)]
        found.update(readings if len(readings) == 1 else ())
    return found


class DataTable:
    """`table[name]` is a column as floats, with NaN for a missing value.

    `rows` numbers the rows as the user's file or frame does, and `notices` say what was skipped.
    Of a workbook, `sheet` is the one of its `sheets` that was read.
    """

    def __init__(
        self,
        cells: dict[str, Sequence[Any]],
        rows: Floats,
        notices: Sequence[str] = (),
        source: str = "",
        delimiter: str | None = ",",
        repeated: Sequence[str] = (),
    ) -> None:
        self.names, self.rows, self.notices, self.source = [*cells], rows, [*notices], source
        self._cells, self._delimiter, self._repeated = cells, delimiter, repeated
        self.sheet, self.sheets = "", list[str]()

    def __len__(self) -> int:
        return len(self.rows)

    def __repr__(self) -> str:
        return f"<DataTable of {len(self):,} rows: {', '.join(self.names)}>"

    @cached_property
    def numeric(self) -> list[str]:
        """The columns that hold mostly numbers."""
        samples = {name: self._cells[name][:SAMPLE_ROWS] for name in self.names}
        known = {n: [c for c in cells if not is_missing(c)] for n, cells in samples.items()}
        return [
            name for name, cells in known.items() if 2 * sum(map(is_number, cells)) > len(cells)
        ]

    def head(self, count: int) -> dict[str, list[str]]:
        """The first cells of each column, as text."""
        return {
            name: [
                f"{cell:.12g}" if isinstance(cell, float) else str(cell) for cell in cells[:count]
            ]
            for name, cells in self._cells.items()
        }

    def __getitem__(self, name: str) -> Floats:
        cells = self._cells[one_of("column", name, self.names)]
        if name in self._repeated:
            raise self._error(f"two columns are called {name!r}: rename one")
        if isinstance(cells, np.ndarray) and cells.dtype.kind in "biuf":
            values = cells.astype(float)
        else:
            mark = self._decimal_mark(name)
            values = np.array([self._number(cell, mark) for cell in cells], dtype=float)
        for row in np.flatnonzero(np.isinf(values))[:1]:
            raise self._fault(name, row, "which is not a finite number: mend or empty that cell")
        return values

    @staticmethod
    def _number(cell: Any, mark: str) -> float:
        """Infinite for a cell that is neither a number nor missing."""
        if not isinstance(cell, str):
            return math.nan if is_missing(cell) else float(cell) if is_number(cell) else math.inf
        if _BY_MARK[mark].fullmatch(cell) or _BY_MARK[mark].fullmatch(cell := _plain(cell)):
            digits = cell.replace("," if mark == "." else ".", "").replace(",", ".")
            return float(digits.lower().replace("d", "e"))
        return math.nan if is_missing(cell) else math.inf

    def _decimal_mark(self, name: str) -> str:
        cells = self._cells[name]
        if own := _marks(cells[:SAMPLE_ROWS]) or _marks(cells):
            return "." if "." in own else ","
        texts = ((row, _plain(cell)) for row, cell in enumerate(cells) if isinstance(cell, str))
        marked = [(row, cell) for row, cell in texts if is_number(cell) and {*cell} & {*".,"}]
        if not marked:
            return "."
        row, mark = marked[0][0], "," if "," in marked[0][1] else "."
        others = set().union(*(_marks(each[:SAMPLE_ROWS]) for each in self._cells.values()))
        if others == {mark} or (mark == "." and "," not in others and self._delimiter != ";"):
            return mark
        raise self._fault(
            name,
            row,
            f"in which {mark!r} may mark decimals or thousands: save the numbers with decimal "
            "points, no grouping and commas between them, or as .xlsx",
        )

    def _fault(self, name: str, row: Any, cause: str) -> InputError:
        cell = str(self._cells[name][row])
        return self._error(
            f"row {self.rows[row]:,.0f} has {cell!r:.40} in column {name!r}, {cause}"
        )

    def _error(self, cause: str) -> InputError:
        return (
            FileError(f"cannot read {self.source}: {cause}") if self.source else InputError(cause)
        )
