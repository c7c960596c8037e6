"""A session's SQLite tables, and connections that need no locks. See docs/session-format.md."""

import json
import os
import sqlite3
import struct
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import partial
from itertools import takewhile
from pathlib import Path
from typing import Any
from urllib.parse import quote

import cattrs
import numpy as np
from xxhash import xxh3_128_hexdigest as digest_of

from core.formats.memory import check_memory
from core.formats.session.migrations import migrated
from core.formats.session.packing import StoredChunks, array_bytes, chunks, pack, unpack
from core.formats.session.schema import FORMAT, RESULTS, check_results
from core.results.record import RunRecord
from core.results.studies import ReplicatesRecord, SweepRecord
from core.writing import PathLike

APPLICATION_ID = int.from_bytes(b"MCMC")
# SQLite makes system calls for each page, so draws cost half as much as with its default.
PAGE_BYTES = 1 << 15

# The only classes that a file can ask for. Each is a frozen dataclass of plain data.
KINDS: dict[str, type] = {"run": RunRecord, "sweep": SweepRecord, "replicates": ReplicatesRecord}
Record = Any  # an instance of one of KINDS
GetChunk = Callable[[int, str], bytes]  # by the record's position and the chunk's digest
Prefetch = Callable[[dict[int, bytes], GetChunk], GetChunk]  # given the entries by position

SCHEMA = f"""
PRAGMA page_size = {PAGE_BYTES};
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {FORMAT};
CREATE TABLE records (
    position INTEGER PRIMARY KEY, label TEXT UNIQUE NOT NULL, digest TEXT, entry TEXT
);
CREATE TABLE chunks (record INTEGER, digest TEXT, data BLOB, PRIMARY KEY (record, digest));
"""

# Arrays, the one type that cattrs does not know, are already unpacked when it sees them.
_converter = cattrs.Converter(
    structure_fallback_factory=lambda _: lambda array, _: array, detailed_validation=False
)


class NewerVersionError(ValueError):
    """The file holds something that only a later version knows."""


def check_version(database: sqlite3.Connection) -> None:
    if database.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
        raise ValueError("it belongs to another program")
    if (version := database.execute("PRAGMA user_version").fetchone()[0]) > FORMAT:
        raise NewerVersionError(f"format {version}; this one reads {FORMAT}")
    # An SQL view in place of a table could make a query run for ever.
    stored = database.execute("SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage")
    if not {"records", "chunks"} <= {name for (name,) in stored}:
        raise ValueError("a table is missing")


def put_record(
    database: sqlite3.Connection,
    label: str,
    record: Record,
    stored_chunks: StoredChunks | None = None,
) -> None:
    """Add or replace a record in one transaction, writing only the chunks that are new."""
    kind = {record_class: kind for kind, record_class in KINDS.items()}[type(record)]
    key, stored_chunks = json.dumps(label), stored_chunks or StoredChunks()
    with database:
        database.execute("INSERT OR IGNORE INTO records (label) VALUES (?)", (key,))
        # Each entry has its own format, so the others in an older file stay as they are.
        database.execute(f"PRAGMA user_version = {FORMAT}")
        [(position,)] = database.execute("SELECT position FROM records WHERE label = ?", (key,))
        rows = database.execute("SELECT digest FROM chunks WHERE record = ?", (position,))
        present, used = {digest for (digest,) in rows}, set()

        def keep(data: memoryview) -> str:
            digest = digest_of(data)
            if digest not in present:
                database.execute("INSERT INTO chunks VALUES (?, ?, ?)", (position, digest, data))
                present.add(digest)
            return digest

        def store(row: np.ndarray) -> list[str]:
            # Check against the file: a chunk may have been rolled back, or dropped since.
            digests = list(takewhile(present.__contains__, stored_chunks.names(row)))
            digests += map(keep, chunks(row, skip=len(digests)))
            stored_chunks.remember(row, digests)
            used.update(digests)
            return digests

        entry = pack({"kind": kind, "format": FORMAT, "record": record}, store)
        database.execute(
            "UPDATE records SET digest = ?, entry = ? WHERE position = ?",
            (digest_of((key + entry).encode()), entry, position),
        )
        unused = [(position, digest) for digest in present - used]
        database.executemany("DELETE FROM chunks WHERE record = ? AND digest = ?", unused)


def get_records(
    database: sqlite3.Connection, prefetch: Prefetch | None = None
) -> dict[str, Record]:
    _check_last_page(database)
    records: dict[str, Record] = {}
    query = """SELECT position, CAST(label AS BLOB), digest, CAST(entry AS BLOB)
               FROM records ORDER BY position"""
    rows = database.execute(query).fetchall()
    if any(digest_of(key + entry) != digest for _, key, digest, entry in rows):
        raise ValueError("a record fails its checksum")
    indexed = database.execute("SELECT CAST(label AS BLOB) FROM records ORDER BY label")
    if {key for (key,) in indexed} != {key for _, key, *_ in rows}:
        raise ValueError("a record is missing")
    check_memory(sum(array_bytes(entry) for *_, entry in rows) // 8, copies=1)
    get_chunk: GetChunk = partial(_get_chunk, database)
    if prefetch:
        get_chunk = prefetch({position: entry for position, *_, entry in rows}, get_chunk)
    for position, key, _, entry in rows:
        contents = unpack(entry, partial(get_chunk, position))
        if (kind := contents["kind"]) not in KINDS:
            raise NewerVersionError(f"it holds a {kind!r}")
        fields = migrated(kind, contents["record"], contents.get("format", 1))
        if kind in RESULTS:
            check_results(kind, fields)
        records[str(json.loads(key))] = _converter.structure(fields, KINDS[kind])
    return records


def _check_last_page(database: sqlite3.Connection) -> None:
    """SQLite fills a short page with zeros. Beside a log that is harmless, since the log has it."""
    [(page_bytes,)] = database.execute("PRAGMA page_size")
    [(journal,)] = database.execute("PRAGMA journal_mode")
    [(path,)] = database.execute("SELECT CAST(file AS BLOB) FROM pragma_database_list LIMIT 1")
    with suppress(OSError):  # it may have been renamed since it was opened
        if journal != "wal" and Path(os.fsdecode(path)).stat().st_size % page_bytes:
            raise ValueError("its last page is cut short")


def _get_chunk(database: sqlite3.Connection, position: int, digest: str) -> bytes:
    query = "SELECT data FROM chunks WHERE record = ? AND digest = ?"
    row = database.execute(query, (position, digest)).fetchone()
    if row is None or digest_of(row[0]) != digest:
        raise ValueError("part of an array is missing or fails its checksum")
    return row[0]


# A commit that is under way, or was killed, has a rollback journal. Version 0.1.0 kept a
# write-ahead log, with an index that SQLite can make again.
JOURNAL, LOG, LOG_INDEX = "-journal", "-wal", "-shm"
VFS_WITHOUT_LOCKS = "win32-none" if sys.platform == "win32" else "unix-none"

# What the system, SQLite, json, struct, NumPy and cattrs raise for contents that we never wrote.
UNREADABLE = (
    OSError,
    sqlite3.Error,
    struct.error,
    ValueError,
    TypeError,
    LookupError,
    AttributeError,
    OverflowError,
    RecursionError,
)


def side_file(path: PathLike, ending: str) -> Path:
    return Path(os.path.realpath(path) + ending)


@contextmanager
def reading(path: PathLike) -> Iterator[sqlite3.Connection]:
    """The file alone, as it is: SQLite neither looks at its side files nor changes anything."""
    with connect(path, "mode=ro&immutable=1") as database:
        check_version(database)
        yield database


@contextmanager
def writing(path: PathLike) -> Iterator[sqlite3.Connection]:
    """For the holder of the file lock. What a killed run left in side files is recovered first."""
    with connect(path, f"mode=rw&vfs={VFS_WITHOUT_LOCKS}") as database, ExitStack() as held:
        # Only in exclusive mode can a write-ahead log be read without shared memory.
        database.execute("PRAGMA locking_mode = EXCLUSIVE")
        check_version(database)
        database.executescript(
            "PRAGMA journal_mode = DELETE; PRAGMA locking_mode = NORMAL; PRAGMA secure_delete = OFF"
        )
        with suppress(OSError):
            side_file(path, LOG_INDEX).unlink()
        # Another SQLite program would take our journal for a killed run's, and roll it back.
        # Where locks work, a reserved lock tells it otherwise, and waits for no reader.
        with suppress(sqlite3.Error):
            held.enter_context(connect(path, "mode=rw")).execute("BEGIN IMMEDIATE")
        try:
            yield database
        except sqlite3.Error:
            # On a full disk SQLite leaves the rollback to the next read, and readers never write.
            with suppress(sqlite3.Error):
                database.execute("PRAGMA user_version")
            raise


@contextmanager
def connect(path: PathLike, options: str) -> Iterator[sqlite3.Connection]:
    # All is escaped, since SQLite refuses the host in the usual URI of a Windows share.
    address = f"file:{quote(os.fsencode(Path(path).absolute()), safe='')}?{options}"
    with closing(sqlite3.connect(address, uri=True, timeout=0)) as database:
        database.execute("PRAGMA trusted_schema = OFF")
        yield database
