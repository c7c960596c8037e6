"""A text file that a sampler is still writing, of which each line is parsed only once."""

import io
import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np

from core.arrays import Floats
from core.formats.memory import check_memory
from core.formats.readers.contents import Contents
from core.formats.readers.files import read_checked
from core.formats.readers.text import (
    HALF_WRITTEN,
    TABLE_READER,
    Head,
    Layout,
    Lines,
    Table,
    has_content,
    parse_rows,
    uncompressed,
    whole_table,
)

BLOCK_BYTES = 1 << 20
# A file was only added to if this much at each end of what was parsed is as it was.
MARK_BYTES = 1 << 14
# Room for more rows grows by this factor, so that on average each is copied only a few times.
GROWTH = 1.5


class Stamp(NamedTuple):
    inode: int
    size: int
    modified: int

    @classmethod
    def of(cls, path: Path) -> "Stamp | None":
        """None if the file cannot be opened. Opening it makes NFS ask the server."""
        try:
            with path.open("rb") as file:
                status = os.fstat(file.fileno())
        except OSError:
            return None
        return cls(status.st_ino, status.st_size, status.st_mtime_ns)


@dataclass
class Parsed:
    """The whole lines before the byte `end`."""

    layout: Layout  # its converters remember the codes that they have given
    buffer: Floats  # the first `rows` never change, so earlier tables stay valid
    rows: int = 0
    lines: int = 0
    end: int = 0
    marks: bytes = b""
    comments: list[tuple[int, str]] = field(default_factory=list)

    def followed_by(self, new: Table) -> Table:
        rows = self.rows + len(new.values)
        if not self.rows:
            self.buffer = new.values
        else:
            if rows > len(self.buffer):
                check_memory(GROWTH * rows * self.buffer.shape[1], copies=1)
                old, self.buffer = self.buffer, np.empty((int(GROWTH * rows), self.buffer.shape[1]))
                self.buffer[: self.rows] = old[: self.rows]
            self.buffer[self.rows : rows] = new.values
        comments = self.comments + [(self.rows + row, text) for row, text in new.comments]
        return Table(new.layout, self.buffer[:rows], new.notices, comments)


class GrowingFile:
    """Reads one file again and again. Binary and compressed files are read whole each time."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._stamp: Stamp | None = None
        self._has_grown = False
        self._parsed: dict[object, Parsed] = {}  # by layout, since a reader may try two

    def read(self) -> Contents:
        old, new = self._stamp, Stamp.of(self._path)
        if new != old:
            self._has_grown = bool(old and new and new.inode == old.inode and new.size > old.size)
            if not self._has_grown:
                self._parsed.clear()
        self._stamp = new
        token = TABLE_READER.set(self._read_table)
        try:
            return read_checked(self._path)
        finally:
            TABLE_READER.reset(token)

    def _read_table(self, path: Path, head: Head, layout: Layout) -> Table:
        if uncompressed(path) != path:
            return whole_table(path, head, layout)
        kinds = tuple((at, type(each)) for at, each in layout.converters.items())
        key = tuple(layout.names), layout.delimiter, layout.first_line, kinds, bool(layout.rewrite)
        with path.open("rb") as file:
            parsed = self._parsed.get(key)
            if parsed is None or parsed.marks != _marks(file, parsed.end):
                parsed = self._parsed[key] = Parsed(layout, np.empty((0, len(layout.names))))
            is_growing = self._has_grown and parsed.end > 0
            end, rest = _last_line_end(file, parsed.end)
            if b"\r" in rest.rstrip():  # lines end as on an old Mac, which no sampler writes
                return whole_table(path, head, layout)
            _parse_up_to(end, file, head, parsed)

        # A line with no end is parsed again next time. In a file that is seen to grow, it is
        # surely half written, even if it looks whole.
        last = parsed.lines + 1, rest.decode(_encoding(end), errors="replace")
        lines = [last] if has_content(last) else []
        unended = parse_rows(lambda: [] if is_growing else lines, 0, head, parsed.layout)
        if lines and is_growing:
            unended.notices.append(HALF_WRITTEN.format(last[0]))
        return parsed.followed_by(unended)


def _parse_up_to(end: int, file: IO[bytes], head: Head, parsed: Parsed) -> None:
    """If a line is faulty, `parsed` stays as it was."""
    marks, count = _marks(file, end), parsed.lines

    def lines() -> Lines:
        nonlocal count
        count = parsed.lines
        for block in _blocks(file, parsed.end, end):
            yield from filter(has_content, enumerate(block, count + 1))
            count += len(block)

    table = parsed.followed_by(parse_rows(lines, end - parsed.end, head, parsed.layout))
    parsed.layout, parsed.rows, parsed.comments = table.layout, len(table.values), table.comments
    parsed.lines, parsed.end, parsed.marks = count, end, marks


def _blocks(file: IO[bytes], start: int, end: int) -> Iterator[list[str]]:
    """The lines between two ends of lines, many at a time."""
    file.seek(start)
    while block := file.read(max(0, min(end - start, BLOCK_BYTES))):
        block += b"" if block.endswith(b"\n") else file.readline()
        yield io.TextIOWrapper(io.BytesIO(block), _encoding(start)).readlines()
        start += len(block)


def _encoding(position: int) -> str:
    return "utf-8" if position else "utf-8-sig"


def _last_line_end(file: IO[bytes], start: int) -> tuple[int, bytes]:
    """Where the last whole line ends, or else `start`, and the bytes after that."""
    position, rest = file.seek(0, os.SEEK_END), []
    while position > start:
        size = min(position - start, MARK_BYTES)
        position = file.seek(position - size)
        before, line_end, after = file.read(size).rpartition(b"\n")
        rest.append(after)
        if line_end:
            start = position + len(before) + 1
    return start, b"".join(reversed(rest))


def _marks(file: IO[bytes], end: int) -> bytes:
    size = min(end, MARK_BYTES)
    file.seek(0)
    opening = file.read(size)
    file.seek(end - size)
    return opening + file.read(size)
