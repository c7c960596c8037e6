"""The layout of a table, however it was saved: separator, decimal mark, header and text columns."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import count

from core.formats.readers.contents import UnreadableError
from core.formats.readers.text import Head, Layout, cells_of

DELIMITERS = ("\t", ";", "|", ",", None)  # the first wins a tie; None is any run of spaces
NUMBER = re.compile(
    r"[+-]?((\d+\.?\d*|\.\d+|\d*,\d+)([ed][+-]?\d+)?|\d*[.,]\d+[+-]\d{3}|nan|inf|infinity)",
    re.IGNORECASE,
)
THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")
# Words, {vectors}, dates and times. A number in an unknown form, such as 5%, is none of these.
TEXT = re.compile(r"|\W*[^\W\d].*|\{.*|\d+([-/.:])\d+\1\d+.*")
MISSING = ("na", "n/a", "#n/a", "null", "none")
SWAP_MARKS = str.maketrans(",.", ".,")

Rows = list[list[str]]


def table_layout(head: Head) -> tuple[Layout, list[str]]:
    """Names are "" where the file gives none. Also gives notices."""
    delimiter = delimiter_of(head)
    rows = [cells_of(line, delimiter) for _, line in head.lines]
    with_numbers = [row for row in rows if _numbers_in(row)]
    if not with_numbers:
        raise UnreadableError("it holds no rows of numbers, and is not a session or chains")
    [((width, numbers), _)] = Counter((len(r), _numbers_in(r)) for r in with_numbers).most_common(1)
    top = next(at for at, row in enumerate(rows) if _is_data(row, width, numbers))
    if top + 1 < len(rows) and _is_pandas_header(rows[top], rows[top + 1]):
        top += 1
    body = [row for row in rows[top:] if len(row) == width]
    names, notices = _header(head, rows[:top], body, width, delimiter)
    layout = named_layout(head, names, head.lines[top][0], delimiter)
    return replace(layout, from_sampler=False), notices


def named_layout(
    head: Head, names: Sequence[str], first_line: int, delimiter: str | None
) -> Layout:
    """Finds the columns of text and the decimal mark."""
    rows = (cells_of(line, delimiter) for number, line in head.lines if number >= first_line)
    columns = list(zip(*(row for row in rows if len(row) == len(names)), strict=True))
    converters = {at: Codes() for at, cells in enumerate(columns) if _is_text(cells)}
    numeric = [at for at in range(len(columns)) if at not in converters]
    commas = _has_decimal_commas([cell for at in numeric for cell in columns[at]])
    with_commas = [at for at in numeric if commas and not _has_decimal_points(columns[at])]
    swapped: dict[int, Callable[[str], float]] = dict.fromkeys(with_commas, _comma_number)
    return Layout(names, delimiter, first_line, {**swapped, **converters})


def headerless_layout(head: Head, names: Sequence[str]) -> Layout:
    """For rows of numbers that a comment or another file names."""
    delimiter = delimiter_of(head)
    if delimiter and any(" " in cell for cell in cells_of(head.first, delimiter)):
        # MontePython mixes spaces and tabs, so a spreadsheet puts two numbers in one cell.
        marks = str.maketrans({",": ".", '"': " "} | {delimiter: " "})
        return Layout(names, rewrite=lambda line: line.translate(marks))
    layout = named_layout(head, names, 1, delimiter)
    numeric = {at: each for at, each in layout.converters.items() if not isinstance(each, Codes)}
    return replace(layout, converters=numeric)


def header_layout(head: Head, number: int, header: str) -> Layout:
    """For a sampler's header, whose first name is a plain word that the separator follows."""
    mark = re.match(r'\s*"?[\w.]*"? *([\t;|,])', header)
    delimiter = mark[1] if mark else None
    return named_layout(head, cells_of(header, delimiter), number + 1, delimiter)


def text_columns(layout: Layout) -> dict[int, "Codes"]:
    return {at: each for at, each in layout.converters.items() if isinstance(each, Codes)}


def has_header(head: Head) -> bool:
    return not _numbers_in(cells_of(head.first, delimiter_of(head)))


class Codes:
    """Numbers the distinct cells of a text column, which may be the names of chains."""

    MAX_CODES = 10_000  # so that a column of row names takes no memory

    def __init__(self) -> None:
        self.codes: dict[str, int] = defaultdict(count().__next__)

    def __call__(self, cell: str) -> float:
        cell = cell.strip()
        is_full = len(self.codes) >= self.MAX_CODES
        return self.codes.get(cell, self.MAX_CODES) if is_full else self.codes[cell]


def _comma_number(cell: str) -> float:
    """Swap commas and points, so that a decimal point among decimal commas is an error."""
    has_exponent = "e" in cell or "E" in cell  # and so no thousands mark
    return float(cell.replace(",", ".") if has_exponent else cell.translate(SWAP_MARKS))


def _has_decimal_points(cells: tuple[str, ...]) -> bool:
    """A spreadsheet leaves alone a column that it took for text."""
    plain = [cell for cell in cells if "." in cell and "e" not in cell.lower()]
    is_grouped = all(THOUSANDS.fullmatch(cell.translate(SWAP_MARKS)) for cell in plain)
    return not is_grouped and not any("," in cell for cell in cells)


def _numbers_in(row: list[str]) -> int:
    return sum(bool(NUMBER.fullmatch(cell)) for cell in row)


def _is_data(row: list[str], width: int, numbers: int) -> bool:
    """Lenient, so that a faulty first row is reported and does not pass for a title."""
    found = _numbers_in(row)
    is_faulty = all(NUMBER.fullmatch(cell) or cell.lower() in ("", *MISSING) for cell in row)
    return is_faulty or (2 * found >= numbers and found > 0 and len(row) >= width)


def _is_text(cells: tuple[str, ...]) -> bool:
    return all(TEXT.fullmatch(cell) and not NUMBER.fullmatch(cell) for cell in cells)


def delimiter_of(head: Head) -> str | None:
    """The one that makes the largest fraction of the cells numbers."""
    lines = [line for _, line in head.lines[len(head.lines) // 2 :]]

    def share(delimiter: str | None) -> float:
        cells = [cell for line in lines for cell in cells_of(line, delimiter)]
        return _numbers_in(cells) / max(len(cells), 1)

    best = max(DELIMITERS, key=share)
    if lines and all(re.fullmatch(r"[+-]?\d+,\d+(e[+-]?\d+)?\s*", line, re.I) for line in lines):
        if NUMBER.fullmatch(head.first.strip()):
            raise UnreadableError(f"{lines[0].strip()} may be one number or two: add a header")
        return "," if "," in head.first else best
    return best


def _has_decimal_commas(cells: list[str]) -> bool:
    with_comma = [cell for cell in cells if "," in cell and NUMBER.fullmatch(cell)]
    if with_comma and all(THOUSANDS.fullmatch(cell) for cell in with_comma):
        raise UnreadableError(
            f"the comma in {with_comma[0]} may mark decimals or thousands: "
            "save the numbers with decimal points and no grouping"
        )
    return bool(with_comma)


def _is_pandas_header(row: list[str], below: list[str]) -> bool:
    """pandas calls unnamed columns 0, 1, 2, ..., after an empty cell if it writes its index."""
    names = row[1:] if row[0] == "" else row
    is_count = names == [str(at) for at in range(len(names))]
    return is_count and (row[0] == "" or not all(cell.isdigit() for cell in below))


def _header(
    head: Head, above: Rows, body: Rows, width: int, delimiter: str | None
) -> tuple[list[str], list[str]]:
    if not above:
        # NumPy writes its header as a comment, and people call an index column #.
        for comment in head.comments[-1:]:
            if len(names := cells_of(comment, delimiter)) == width:
                return names, ["The names are taken from the comment above the rows."]
        return [""] * width, ["It has no header, so the parameters are numbered."]

    *titles, names = above
    number = head.lines[len(titles)][0]
    if len(names) == width - 1 and len({row[0] for row in body}) == len(body):
        has_row_names = all(row[0].isdigit() or _is_text((row[0],)) for row in body)
        names = [""] * has_row_names + names  # R's write.table gives them no heading
    if len(names) != width:
        raise UnreadableError(
            f"line {number} has {len(names)} names, and the rows below it have {width} values. "
            "Remove any empty column, or put a # before a title"
        )
    if delimiter and width > 1 and titles and len(titles[-1]) == width:
        raise UnreadableError(f"line {number} and the one above both look like headers: keep one")
    notices = [f"What is above the header on line {number} is skipped."] if titles else []
    if all(name.isdigit() for name in names if name):
        notices.append(f"Line {number} is read as the header.")
    return names, notices
