"""The .mcmc file: labelled records in SQLite. docs/files.md describes the format."""

import hashlib
import sqlite3
import struct
from collections.abc import Mapping
from contextlib import closing
from functools import partial
from pathlib import Path

import cattrs

from core.errors import FileError
from core.formats.destination import PathLike, check_writable
from core.formats.packing import pack, unpack
from core.results.record import RunRecord
from core.writing import replacing

__all__ = ["check_writable", "read_session", "write_session"]

APPLICATION_ID = int.from_bytes(b"MCMC")
VERSION = 1

# The only classes that a file can ask for.
KINDS = {"run": RunRecord}

SCHEMA = f"""
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {VERSION};
CREATE TABLE records (position INTEGER PRIMARY KEY, entry TEXT NOT NULL, digest TEXT NOT NULL);
CREATE TABLE chunks (digest TEXT PRIMARY KEY, data BLOB NOT NULL);
"""

SQLITE_MAGIC = b"SQLite format 3\0"
# From SQLite's file header: page size, page count and application id.
SQLITE_HEADER = struct.Struct(">16xH10xI36xI28x")

# Arrays, the one type that cattrs does not know, are whole by the time it sees them.
_converter = cattrs.Converter(
    structure_fallback_factory=lambda _: lambda array, _: array, detailed_validation=False
)


def write_session(
    path: PathLike, records: Mapping[str, RunRecord], overwrite: bool = False
) -> None:
    """Write a new file, which is complete or absent whatever happens."""
    check_writable(path, overwrite)
    with replacing(path) as fresh:
        try:
            with closing(sqlite3.connect(fresh)) as database:
                # `replacing` syncs the file or discards it, so a journal would protect nothing.
                database.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;")
                database.executescript(SCHEMA)
                _put_records(database, records)
        except sqlite3.Error as error:
            raise FileError(f"cannot write {path}: {error}") from error
        # Another run may have taken the name while this one wrote.
        check_writable(path, overwrite)


def read_session(path: PathLike) -> dict[str, RunRecord]:
    """The records of a file by label, in the order in which they were saved."""
    try:
        # Unlike a plain connect, "rw" creates no file. It opens a protected one for reading.
        address = f"{Path(path).absolute().as_uri()}?mode=rw"
        with closing(sqlite3.connect(address, uri=True)) as database:
            database.executescript("PRAGMA trusted_schema = OFF; PRAGMA query_only = ON; BEGIN;")
            if database.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
                raise ValueError("it belongs to another program")
            if (version := database.execute("PRAGMA user_version").fetchone()[0]) > VERSION:
                raise _from_newer_version(path, f"format {version}; this one reads {VERSION}")
            return _get_records(database, path)
    except FileError:
        raise
    except (sqlite3.Error, ValueError, TypeError, KeyError) as error:
        raise FileError(f"cannot read {path}: {_why_unreadable(Path(path), error)}") from error


def _digest(data: bytes | memoryview) -> str:
    return hashlib.sha256(data).hexdigest()


def _put_records(database: sqlite3.Connection, records: Mapping[str, RunRecord]) -> None:
    kind_of = {record_class: kind for kind, record_class in KINDS.items()}
    with database:
        for position, (label, record) in enumerate(records.items()):
            contents = {"label": label, "kind": kind_of[type(record)], "record": record}
            entry = pack(contents, partial(_put_chunk, database))
            row = (position, entry, _digest(entry.encode()))
            database.execute("INSERT INTO records VALUES (?, ?, ?)", row)


def _put_chunk(database: sqlite3.Connection, data: memoryview) -> str:
    digest = _digest(data)
    database.execute("INSERT OR IGNORE INTO chunks VALUES (?, ?)", (digest, data))
    return digest


def _get_records(database: sqlite3.Connection, path: PathLike) -> dict[str, RunRecord]:
    records = {}
    query = "SELECT CAST(entry AS BLOB), digest FROM records ORDER BY position"
    for entry, digest in database.execute(query).fetchall():
        if _digest(entry) != digest:
            raise ValueError("a record fails its checksum")
        contents = unpack(entry, partial(_get_chunk, database))
        if (kind := contents["kind"]) not in KINDS:
            raise _from_newer_version(path, f"it holds a {kind!r}")
        records[contents["label"]] = _converter.structure(contents["record"], KINDS[kind])
    return records


def _get_chunk(database: sqlite3.Connection, digest: str) -> bytes:
    row = database.execute("SELECT data FROM chunks WHERE digest = ?", (digest,)).fetchone()
    if row is None or _digest(row[0]) != digest:
        raise ValueError("part of an array is missing or fails its checksum")
    return row[0]


def _from_newer_version(path: PathLike, sign: str) -> FileError:
    return FileError(
        f"cannot read {path}: it is from a newer version of mcmc-tuner ({sign}), so upgrade"
    )


def _why_unreadable(path: Path, error: Exception) -> str:
    """SQLite has one message for many faults, which the file's header tells apart."""
    try:
        with path.open("rb") as file:
            header = file.read(SQLITE_HEADER.size)
        size = path.stat().st_size
    except OSError as refusal:
        return str(refusal.strerror)
    if not header:
        return "it is empty"
    if not SQLITE_MAGIC.startswith(header[: len(SQLITE_MAGIC)]):
        return "it is not a session file"
    if len(header) < SQLITE_HEADER.size:
        return f"it is truncated to {size} bytes"
    page_size, pages, application_id = SQLITE_HEADER.unpack(header)
    if application_id != APPLICATION_ID:
        return "it is not a session file, but another program's database"
    if size < page_size * pages:
        return f"it is truncated to {size:,} of its {page_size * pages:,} bytes"
    if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY:
        return "another program has locked it"
    return f"it is damaged ({error})"
