"""The .mcmc file: labelled records in SQLite, written whole and read whole."""

import os
import sqlite3
import struct
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from urllib.parse import quote

from core.errors import FileError
from core.formats.destination import PathLike, check_writable
from core.formats.room import NoRoomError
from core.formats.session_tables import (
    APPLICATION_ID,
    SCHEMA,
    NewerVersionError,
    Record,
    check_version,
    get_records,
    put_record,
)
from core.formats.sole_writer import sole_writer
from core.writing import replacing

__all__ = ["check_writable", "read_session", "write_session"]

SQLITE_MAGIC = b"SQLite format 3\0"
# From SQLite's file header: page size, page count and application id.
SQLITE_HEADER = struct.Struct(">16xH10xI36xI28x")
SQLITE_SIDE_FILES = ("-wal", "-shm", "-journal")
# What SQLite, json, struct, NumPy and cattrs raise for contents that we never wrote.
MALFORMED = (
    sqlite3.Error,
    struct.error,
    ValueError,
    TypeError,
    LookupError,
    AttributeError,
    OverflowError,
    RecursionError,
)


def write_session(path: PathLike, records: Mapping[str, Record], overwrite: bool = False) -> None:
    """Write a new file, which is complete or absent whatever happens."""
    with sole_writer(path):
        check_writable(path, overwrite)
        replace_session(path, records)


def read_session(path: PathLike) -> dict[str, Record]:
    """The records of a file by label, in the order in which they were first saved."""
    with explaining_faults(path), closing(connect(path)) as database:
        # One transaction sees one commit, whatever a run writes meanwhile.
        database.executescript("PRAGMA query_only = ON; BEGIN;")
        return get_records(database)


def replace_session(path: PathLike, records: Mapping[str, Record]) -> None:
    """For a caller that is already the sole writer."""
    with replacing(path) as fresh:
        try:
            with closing(sqlite3.connect(fresh)) as database:
                # `replacing` syncs the file or discards it, so a journal would protect nothing.
                database.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;")
                database.executescript(SCHEMA)
                for label, record in records.items():
                    put_record(database, label, record)
        except sqlite3.Error as error:
            raise FileError(f"cannot write {path}: {error}") from error
        # SQLite would replay a killed run's log into the new file of the same name.
        for ending in SQLITE_SIDE_FILES:
            Path(os.path.realpath(path) + ending).unlink(missing_ok=True)


def connect(path: PathLike) -> sqlite3.Connection:
    """Open an existing session of a version that we know."""
    # Unlike a plain connect, "rw" creates no file. It opens a protected one for reading.
    # All is escaped, since SQLite refuses the host in the usual URI of a Windows share.
    address = f"file:{quote(os.fsencode(Path(path).absolute()), safe='')}?mode=rw"
    database = sqlite3.connect(address, uri=True, check_same_thread=False)
    try:
        database.execute("PRAGMA trusted_schema = OFF")
        check_version(database)
    except BaseException:
        database.close()
        raise
    return database


@contextmanager
def explaining_faults(path: PathLike) -> Iterator[None]:
    try:
        yield
    except MALFORMED as error:
        raise FileError(f"cannot read {path}: {_why_unreadable(Path(path), error)}") from error


def _why_unreadable(path: Path, error: Exception) -> str:
    """SQLite has one message for many faults, which the file's header tells apart."""
    if isinstance(error, NewerVersionError):
        return f"it is from a newer version of mcmc-tuner ({error}), so upgrade"
    if isinstance(error, NoRoomError):
        return str(error)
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
