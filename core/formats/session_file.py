"""The .mcmc file: labelled records in SQLite, written whole and read whole."""

import sqlite3
import struct
from collections.abc import Mapping
from pathlib import Path

from core.errors import FileError
from core.formats.file_lock import file_lock
from core.formats.packing import Settled
from core.formats.room import NoRoomError
from core.formats.session_database import JOURNAL, LOG, LOG_INDEX, UNREADABLE, connect, side_file
from core.formats.session_reading import read_records
from core.formats.session_tables import (
    APPLICATION_ID,
    SCHEMA,
    NewerVersionError,
    Record,
    put_record,
)
from core.writing import PathLike, check_writable, replacing

__all__ = ["check_writable", "read_session", "write_session"]

SQLITE_MAGIC = b"SQLite format 3\0"
# From SQLite's file header: page size, page count and application id.
SQLITE_HEADER = struct.Struct(">16xH10xI36xI28x")


def write_session(path: PathLike, records: Mapping[str, Record], overwrite: bool = False) -> None:
    """Write a new file, which is complete or absent whatever happens."""
    with file_lock(path):
        check_writable(path, overwrite)
        replace_session(path, records)


def read_session(path: PathLike) -> dict[str, Record]:
    """The records of a file by label, in the order in which they were first saved."""
    try:
        return read_records(Path(path))
    except UNREADABLE as error:
        raise FileError(f"cannot read {path}: {_why_unreadable(Path(path), error)}") from error


def replace_session(
    path: PathLike, records: Mapping[str, Record], settled: Settled | None = None
) -> None:
    """For the holder of the file lock."""
    with replacing(path) as fresh:
        try:
            with connect(fresh, "mode=rwc&nolock=1") as database:
                # `replacing` syncs the file or discards it, so a journal would protect nothing.
                database.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;")
                database.executescript(SCHEMA)
                for label, record in records.items():
                    put_record(database, label, record, settled)
        except sqlite3.Error as error:
            raise FileError(f"cannot write {path}: {error}") from error
        # SQLite would replay a killed run's side files into the new file of the same name.
        for ending in (JOURNAL, LOG, LOG_INDEX):
            side_file(path, ending).unlink(missing_ok=True)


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
    if isinstance(error, OSError):
        return (
            f"its run was killed, and a copy to recover could not be made ({error}): "
            "set TMPDIR to a folder with room for the file"
        )
    if size < page_size * pages:
        return f"it is truncated to {size:,} of its {page_size * pages:,} bytes"
    return f"it is damaged ({error})"
