"""The lines of a text file: its comments, its cells, and the sample that shows its layout."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from core.formats.readers.contents import UnreadableError

# Enough rows to show a layout. Of a very wide table, fewer will do.
HEAD_LINES, LEAST_HEAD_LINES, HEAD_CHARACTERS = 200, 8, 200_000

PADDING = " \t\n,;|"
# A spreadsheet's #N/A or #DIV/0! is a faulty cell, and must not pass for a comment.
COMMENT = re.compile(r"\s*#(?!N/A|[A-Z/0]+[!?])")


@dataclass(frozen=True)
class Head:
    comments: list[str]  # those above the first other line, without their #
    lines: list[tuple[int, str]]  # the first that are not comments, by number

    @property
    def first(self) -> str:
        return self.lines[0][1] if self.lines else ""


def numbered_lines(path: Path) -> Iterator[tuple[int, str]]:
    """Every line that holds more than spaces and separators."""
    with path.open(encoding="utf-8-sig") as file:
        for number, line in enumerate(file, 1):
            if line.lstrip(PADDING):
                yield number, line


def head_of(path: Path) -> Head:
    head, size = Head([], []), 0
    for number, line in numbered_lines(path):
        if not COMMENT.match(line):
            head.lines.append((number, line))
            size += len(line)
        elif not head.lines:
            head.comments.append(line.strip().removeprefix("#"))
        if len(head.lines) >= (LEAST_HEAD_LINES if size > HEAD_CHARACTERS else HEAD_LINES):
            break
    return head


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
