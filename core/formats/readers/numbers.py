"""The rows of a text table as an array. NumPy parses them, and a fault is named by its line."""

import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from core.arrays import Floats
from core.formats.readers.contents import UnreadableError
from core.formats.readers.lines import COMMENT, Head, cells_of, numbered_lines, trimmed
from core.formats.room import check_room


@dataclass(frozen=True)
class Layout:
    names: Sequence[str]  # of every column
    delimiter: str | None = None
    first_line: int = 1  # where the rows begin
    converters: Mapping[int, Callable[[str], float]] = field(default_factory=dict)
    # A sampler ends every line, so a last line with no end was cut. People often leave it off.
    from_sampler: bool = True


@dataclass(frozen=True)
class Numbers:
    table: Floats
    notices: list[str]
    comments: dict[str, int]  # among the rows, each with the number of rows above it


def read_numbers(path: Path, head: Head, layout: Layout) -> Numbers:
    sample = [line for number, line in head.lines if number >= layout.first_line]
    if not sample:
        raise UnreadableError("it holds no draws")
    check_room(path.stat().st_size * len(sample) / sum(map(len, sample)) * len(layout.names))
    notices: list[str] = []
    comments: dict[str, int] = {}
    number, line = 0, ""

    def rows() -> Iterator[str]:
        nonlocal number, line
        count = 0
        for number, line in numbered_lines(path):
            if number < layout.first_line:
                continue
            if COMMENT.match(line):
                comments.setdefault(line.strip(), count)
            elif line[-1] != "\n" and _looks_cut(line, sample, layout):
                notices.append(f"Line {number:,}, the last, is half written and is left out.")
            else:
                if not count and (fault := _fault(line, layout)):  # it sets NumPy's width
                    raise ValueError(fault)
                if line[-1] != "\n":
                    notices.append(f"Line {number:,}, the last, has no end but looks complete.")
                count += 1
                yield trimmed(line, layout.delimiter)

    try:
        with warnings.catch_warnings(action="ignore"):  # of no rows, which the caller reports
            table = np.loadtxt(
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
        raise UnreadableError(f"line {number:,} {_fault(line, layout) or error}") from error
    return Numbers(table.reshape(-1, len(layout.names)), notices, comments)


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
    if layout.from_sampler or _fault(line, layout):
        return True
    # One digit fewer than any other row is still within what dropped zeros explain.
    lengths = [len(cells_of(row, layout.delimiter)[-1]) for row in sample if row[-1] == "\n"]
    return len(cells_of(line, layout.delimiter)[-1]) < min(lengths, default=0) - 1
