"""Measurements from text, a spreadsheet, a data frame or a dict: the header and the rows."""

import csv
import lzma
import os
import re
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from core.errors import FileError, InputError, one_of
from core.formats.readers.contents import UnreadableError
from core.formats.readers.data_columns import DataTable, is_missing, is_number
from core.formats.readers.layout import delimiter_of
from core.formats.readers.text import COMMENT, HEAD_LINES, cells_of, head_of, numbered_lines
from core.targets.model_file import users_path

SPREADSHEETS = (".xlsx", ".xlsm", ".xls", ".ods")
UNIT = re.compile(r"|[(\[].*[)\]]|[kMGcmµμunp]?([smgVAKJNWLlMΩ]|Hz|eV|Pa|mol)(/\w+)?|°C?|%|min|h|-")
TOTAL = re.compile(r"(grand )?(totals?|sum|mean|average|median|std\.? ?dev|sd):?", re.IGNORECASE)

Rows = list[tuple[int, list[Any]]]  # each with its number


def read_table(data: Any, sheet: str | None = None) -> DataTable:
    """From a path, a data frame or a dict of columns. `sheet` names one of a workbook's."""
    if isinstance(data, DataTable):
        return data
    if not isinstance(data, str | os.PathLike):
        return _from_columns(data)
    path = users_path(data)
    try:
        if path.suffix.lower() in SPREADSHEETS:
            rows, name, names = _sheet_rows(path, sheet)
            is_guess = sheet is None and len(names) > 1
            notices = [f"Of {len(names)} sheets, {name!r} is read."] * is_guess
            table = _from_rows(rows, notices, str(data), ",", is_padded=True)
            table.sheet, table.sheets = name, names
            return table
        if sheet is not None:
            raise UnreadableError("only a workbook has sheets")
        rows, delimiter = _text_rows(path)
        return _from_rows(rows, [], str(data), delimiter, is_padded=False)
    except UnicodeDecodeError:
        cause = "it is not UTF-8 text: save it as CSV UTF-8, or as .xlsx"
    except OSError as error:
        cause = error.strerror or str(error)
    except (UnreadableError, csv.Error, EOFError, lzma.LZMAError, zlib.error) as error:
        cause = str(error)
    raise FileError(f"cannot read {data}: {cause}")


def _from_columns(data: Any) -> DataTable:
    fields = getattr(getattr(data, "dtype", None), "names", None)
    keys = data if isinstance(data, Mapping) else fields or getattr(data, "columns", None)
    if keys is None:
        raise InputError(f"data must be a path, a data frame or a dict, not {type(data).__name__}")
    cells: dict[str, Any] = {}
    for key in keys:
        values = np.ma.asarray(data[key], dtype=object if type(data[key]) is list else None)
        if values.ndim != 1:
            raise InputError(f"column {key!r} must be one sequence, and has shape {values.shape}")
        is_numeric = values.dtype.kind in "biuf"
        if values.dtype.kind in "mM":
            values = values.astype(str)  # as a number it would be in nanoseconds
        cells[str(key)] = values.astype(float).filled(np.nan) if is_numeric else values.tolist()
    if len(lengths := {len(each) for each in cells.values()}) != 1:
        found = ", ".join(f"{name} has {len(each):,}" for name, each in cells.items())
        raise InputError(f"data needs columns of one length: {found or 'it has none'}")
    return DataTable(cells, np.arange(1, lengths.pop() + 1, dtype=float))


def _sheet_rows(path: Path, sheet: str | None) -> tuple[Rows, str, list[str]]:
    """Also the name of the sheet that was read, and those of all."""
    from python_calamine import CalamineError, CalamineWorkbook

    def rows_of(name: str) -> Rows:
        grid = book.get_sheet_by_name(name, load_merged_cells=False).to_python(
            skip_empty_area=False
        )
        rows = ([cell.strip() if isinstance(cell, str) else cell for cell in row] for row in grid)
        return [(at, row) for at, row in enumerate(rows, 1) if any(cell != "" for cell in row)]

    try:
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        names = book.sheet_names if sheet is None else [one_of("sheet", sheet, book.sheet_names)]
        for name in names:
            rows = rows_of(name)
            if sum(any(map(is_number, row)) for _, row in rows[:HEAD_LINES]) > 1:
                return rows, name, book.sheet_names
    except CalamineError as error:
        raise UnreadableError(f"it is not a workbook, or is damaged ({error})") from None
    raise UnreadableError("it holds no rows of numbers")


def _text_rows(path: Path) -> tuple[Rows, str | None]:
    head = head_of(path)
    if any("\0" in line for _, line in head.lines):
        raise UnreadableError("it is not UTF-8 text: save it as CSV UTF-8, or as .xlsx")
    body = [line for _, line in head.lines[len(head.lines) // 2 :]]
    # Empty cells and text mislead a count of numbers, but leave the count of separators alone.
    steady = (mark for mark in "\t;|" if len({line.count(mark) for line in body} - {0}) == 1)
    delimiter = next((m for m in steady if 2 * sum(m in line for line in body) > len(body)), None)
    delimiter = delimiter or delimiter_of(head)
    lines = [(number, line) for number, line in numbered_lines(path) if not COMMENT.match(line)]
    if head.comments and lines and all(map(_is_value, cells_of(head.first, delimiter))):
        lines.insert(0, (lines[0][0] - 1, head.comments[-1]))  # as NumPy writes its header
    if delimiter is None:
        return [(number, cells_of(line, None)) for number, line in lines], None
    reader = csv.reader((line for _, line in lines), delimiter=delimiter, skipinitialspace=True)
    rows = [(lines[reader.line_num - 1][0], [cell.strip() for cell in row]) for row in reader]
    for number, row in rows:
        if any(cell.count("\n") > 3 for cell in row):
            raise UnreadableError(f"a quotation mark above row {number:,} is not closed")
    return [(number, row) for number, row in rows if any(row)], delimiter


def _is_value(cell: Any) -> bool:
    return is_number(cell) or is_missing(cell)


def _header_of(rows: Rows) -> tuple[int | None, int, list[int]]:
    """Where the header and the first data are, and the columns that hold numbers."""
    head = [row for _, row in rows[:HEAD_LINES]]
    body = [row for row in head if any(map(is_number, row))]
    body = body[len(body) // 2 :]
    width = max(map(len, body), default=0)
    padded = [row + [""] * (width - len(row)) for row in head]
    numeric = []
    for at in range(width):
        known = [row[at] for row in body if at < len(row) and not is_missing(row[at])]
        numeric += [at] * (2 * sum(map(is_number, known)) > len(known))
    if not numeric:
        raise UnreadableError("it holds no rows of numbers")

    def is_data(row: list[Any]) -> bool:
        cells = [row[at] for at in numeric]
        return all(map(_is_value, cells)) and 2 * sum(map(is_number, cells)) >= len(cells)

    def is_heading(row: list[Any]) -> bool:
        """The first column may be a frame's index, which has no name."""
        cells = [row[at] for at in numeric]
        is_named = "" not in cells[not numeric[0] :] and not all(map(is_missing, cells))
        return is_named and not any(map(is_number, cells))

    first = next((at for at, row in enumerate(padded) if is_data(row)), 0)
    # A line such as "gain, 2" among the titles is no data if a heading follows it.
    reach = min(first + 20, len(head) - 2)
    titles = [
        at for at in range(first, reach) if is_heading(padded[at]) and is_data(padded[at + 1])
    ]
    if titles and not any(map(is_heading, padded[:first])) and head[titles[0]] not in head[:first]:
        first = titles[0] + 1
    header = max((at for at in range(first) if is_heading(padded[at])), default=first - 1)
    if header < 0:
        return None, 0, numeric
    has_units = all(UNIT.fullmatch(str(padded[header][at])) for at in numeric)
    if has_units and header and is_heading(padded[header - 1]):
        return header - 1, header + 1, numeric
    below = header + 1 < first and all(UNIT.fullmatch(str(padded[header + 1][c])) for c in numeric)
    return header, header + 1 + below, numeric


def _from_rows(
    rows: Rows, notices: list[str], source: str, delimiter: str | None, is_padded: bool
) -> DataTable:
    header, first, numeric = _header_of(rows)
    if header is None:
        headings = [f"column{at + 1}" for at in range(max(len(row) for _, row in rows))]
        notices.append("The table has no header, so its columns are column1, column2 and so on.")
    else:
        headings = [_heading(cell) for cell in rows[header][1]]
        if header:
            notices.append(f"What is above the header in row {rows[header][0]:,} is skipped.")
        if first > header + 1:
            notices.append(f"Row {rows[header + 1][0]:,} is taken for units, and skipped.")
    body = [pair for pair in rows[first:] if header is None or pair[1] != rows[header][1]]
    if len(body) < len(rows) - first:
        notices.append("The header is repeated, and the rows under each are read as one table.")
    while body and _is_footer(body[-1][1], numeric):
        notices.append(f"Row {body.pop()[0]:,} is taken for a footer, and skipped.")
    width = len(headings)
    least = width if delimiter is None else min(numeric[-1] + 1, width)
    for number, row in () if is_padded else body:
        if len(row) < least or any(row[width:]):
            raise UnreadableError(
                f"row {number:,} has {len(row)} values, and the header has {width} names: give "
                "each row a cell for each column, and let no separator stand inside a cell"
            )
    named = [(name, at) for at, name in enumerate(headings) if name]
    cells: dict[str, Any] = {
        name: [row[at] if at < len(row) else "" for _, row in body] for name, at in named
    }
    repeated = [name for name in cells if headings.count(name) > 1]
    numbers = np.array([number for number, _ in body], dtype=float)
    return DataTable(cells, numbers, notices, source, delimiter, repeated)


def _heading(cell: Any) -> str:
    return f"{cell:g}" if isinstance(cell, float) else " ".join(str(cell).replace("`", "'").split())


def _is_footer(row: list[Any], numeric: list[int]) -> bool:
    cells = [row[at] for at in numeric if at < len(row)]
    is_remark = not any(map(is_number, cells)) and sum(cell != "" for cell in row) == 1
    return is_remark or any(TOTAL.fullmatch(str(cell)) for cell in row)
