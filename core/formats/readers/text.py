"""A text file: its comments, its cells, and its rows as an array. A fault is named by its line."""

import bz2
import csv
import gzip
import lzma
import re
import statistics
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import IO, Any

import numpy as np

from core.arrays import Floats
from core.formats.memory import check_memory
from core.formats.readers.contents import NoDrawsError, UnreadableError

OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".xz": lzma.open, ".bz2": bz2.open}
# Digits compress to about a third.
COMPRESSION = 3
# Enough rows to show a layout. Of a very wide table, fewer will do.
HEAD_LINES, MIN_HEAD_LINES, HEAD_CHARACTERS = 200, 8, 200_000

PADDING = " \t\n,;|"
# A spreadsheet may quote a comment. Its #N/A or #DIV/0! is a faulty cell, and no comment.
COMMENT = re.compile(r'\s*"?#(?!N/A|[A-Z/0]+[!?])')
# Fortran may write D for E, and drops the letter from an exponent of three digits.
FORTRAN_EXPONENT = re.compile(r"([.,]\d+)(?:[dD](?=[+-]?\d)|(?=[+-]\d{3}\b))")


HALF_WRITTEN = "Line {:,}, the last, is half written and is left out."

Lines = Iterable[tuple[int, str]]  # by number


class RaggedError(UnreadableError):
    """A row has more or fewer cells than the table has columns."""


@dataclass(frozen=True)
class Head:
    comments: list[str]  # those above the first other line, without their #
    lines: list[tuple[int, str]]  # the first that are not comments, by number

    @property
    def first(self) -> str:
        return self.lines[0][1] if self.lines else ""


@dataclass(frozen=True)
class Layout:
    names: Sequence[str]  # of every column
    delimiter: str | None = None
    first_line: int = 1  # where the rows begin
    converters: Mapping[int, Callable[[str], float]] = field(default_factory=dict)
    # A sampler ends every line, so a last line with no end is suspect. People often leave it off.
    from_sampler: bool = True
    rewrite: Callable[[str], str] | None = None  # of each row, before it is parsed


@dataclass(frozen=True)
class Table:
    layout: Layout
    values: Floats  # (row, column)
    notices: list[str]
    comments: list[tuple[int, str]]  # among the rows, each after the number of rows above it

    def __getitem__(self, name: str) -> Floats:
        return self.values[:, self.layout.names.index(name)]


def uncompressed(path: Path) -> Path:
    """The name without .gz or the like."""
    return path.with_suffix("") if path.suffix.lower() in OPENERS else path


def beside(path: Path, *names: str) -> Path | None:
    """The first of these files that lies beside `path`, perhaps compressed as `path` is."""
    endings = ["", path.name.removeprefix(uncompressed(path).name)]
    files = (path.with_name(name + ending) for name in names for ending in endings)
    return next((file for file in files if file.is_file()), None)


def open_text(path: Path) -> IO[str]:
    return OPENERS.get(path.suffix.lower(), open)(path, "rt", encoding="utf-8-sig")


def numbered_lines(path: Path) -> Iterator[tuple[int, str]]:
    with open_text(path) as file:
        yield from filter(has_content, enumerate(file, 1))


def has_content(numbered: tuple[int, str]) -> bool:
    """Whether a line holds more than spaces and separators, and is not Excel's opening sep=;."""
    number, line = numbered
    return bool(line.lstrip(PADDING)) and (number > 1 or not line.startswith("sep="))


def head_of(path: Path) -> Head:
    head, size = Head([], []), 0
    for number, line in numbered_lines(path):
        if not COMMENT.match(line):
            head.lines.append((number, line))
            size += len(line)
        elif not head.lines:
            head.comments.append(_comment(line))
        if len(head.lines) >= (MIN_HEAD_LINES if size > HEAD_CHARACTERS else HEAD_LINES):
            break
    return head


def _comment(line: str) -> str:
    return line.replace('"', "").strip(PADDING).removeprefix("#")


def words_of(comment: str) -> list[str]:
    """Split at spaces, and at whatever a spreadsheet has put in their place."""
    return re.findall(r"[^\s,;|]+", comment)


def trimmed(line: str, delimiter: str | None) -> str:
    """Without the empty cells at its end, which spreadsheets and some samplers add."""
    return line.rstrip(f" \t\n{delimiter or ''}")


def cells_of(line: str, delimiter: str | None) -> list[str]:
    """Split a line, at spaces and tabs if `delimiter` is None."""
    line = trimmed(line, delimiter)
    if delimiter is None:
        line, delimiter = line.replace("\t", " ").strip(), " "
    try:
        row = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    except csv.Error as error:
        raise UnreadableError(f"it is not a table ({error})") from error
    return [cell.strip() for cell in row]


def whole_table(path: Path, head: Head, layout: Layout) -> Table:
    size = path.stat().st_size * (1 if uncompressed(path) == path else COMPRESSION)
    return parse_rows(partial(numbered_lines, path), size, head, layout)


# While a file is followed, this is a reader that parses only its new lines.
TABLE_READER = ContextVar("table_reader", default=whole_table)


def read_table(path: Path, head: Head, layout: Layout) -> Table:
    return TABLE_READER.get()(path, head, layout)


def parse_rows(lines: Callable[[], Lines], size: int, head: Head, layout: Layout) -> Table:
    """`lines` gives about `size` characters, and may be called twice."""
    sample = [line for number, line in head.lines if number >= layout.first_line]
    if not sample:
        raise NoDrawsError("it holds no draws")
    check_memory(size * len(sample) / sum(map(len, sample)) * len(layout.names))
    notices: list[str] = []
    comments: list[tuple[int, str]] = []
    number, line = 0, ""

    def rows() -> Iterator[str]:
        nonlocal number, line
        count = 0
        for number, line in lines():
            if number < layout.first_line:
                continue
            if "#" in line and COMMENT.match(line):
                comments.append((count, " ".join(words_of(_comment(line)))))
            elif line[-1] != "\n" and _looks_cut(line, sample, layout):
                notices.append(HALF_WRITTEN.format(number))
            else:
                if line[-1] != "\n":
                    notices.append(f"Line {number:,}, the last, has no end but looks complete.")
                if layout.rewrite:
                    line = layout.rewrite(line)
                if not count and (fault := _fault(line, layout)):  # it sets NumPy's width
                    raise ValueError(fault)
                count += 1
                yield trimmed(line, layout.delimiter)

    try:
        with warnings.catch_warnings(action="ignore"):  # of no rows, which the caller reports
            values = np.loadtxt(
                rows(),
                delimiter=layout.delimiter,
                converters=dict(layout.converters.items()),
                comments=None,
                quotechar='"',
                ndmin=2,
            )
    except UnicodeDecodeError:
        raise
    except ValueError as error:
        # Rewriting rows is slow, so it is done only for a file that needs it.
        if not layout.rewrite and FORTRAN_EXPONENT.search(line):
            return parse_rows(lines, size, head, replace(layout, rewrite=_with_exponents))
        is_ragged = len(cells_of(line, layout.delimiter)) != len(layout.names)
        kind = RaggedError if is_ragged else UnreadableError
        raise kind(f"line {number:,} {_fault(line, layout) or error}") from error
    return Table(layout, values.reshape(-1, len(layout.names)), notices, comments)


def _with_exponents(line: str) -> str:
    return FORTRAN_EXPONENT.sub(r"\1E", line)


def _fault(line: str, layout: Layout) -> str | None:
    cells = cells_of(line, layout.delimiter)
    if len(cells) != len(layout.names):
        return f"has {len(cells)} values, and the table has {len(layout.names)} columns"
    for column, (name, cell) in enumerate(zip(layout.names, cells, strict=True)):
        try:
            layout.converters.get(column, float)(cell)
        except ValueError:
            place = f"column {name!r}" if name else f"column {column + 1}"
            found = repr(cell[:40]) if cell else "nothing"
            return f"has {found} in {place}, where a number like the others is expected"
    return None


def _looks_cut(line: str, sample: list[str], layout: Layout) -> bool:
    if _fault(layout.rewrite(line) if layout.rewrite else line, layout):
        return True
    last = cells_of(line, layout.delimiter)[-1]
    others = [cells_of(row, layout.delimiter)[-1] for row in sample if row[-1] == "\n"]
    if layout.from_sampler:
        return not others or _digits(last) < statistics.median(map(_digits, others))
    # One digit fewer than any other row is still within what dropped zeros explain.
    return len(last) < min(map(len, others), default=0) - 1


def _digits(cell: str) -> int:
    return len(re.sub(r"\D", "", cell).lstrip("0"))


END_OF_WARMUP = "Adaptation terminated"
