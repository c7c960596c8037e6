"""The .mcmc file: labelled records in SQLite, written whole and read whole."""

import json
import os
import shutil
import sqlite3
import struct
import tempfile
import time
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from core.errors import FileError
from core.formats.memory import InsufficientMemoryError, check_memory
from core.formats.session.database import (
    APPLICATION_ID,
    JOURNAL,
    LOG,
    LOG_INDEX,
    SCHEMA,
    UNREADABLE,
    GetChunk,
    NewerVersionError,
    Prefetch,
    Record,
    connect,
    get_records,
    put_record,
    reading,
    side_file,
    writing,
)
from core.formats.session.lock import file_lock
from core.formats.session.packing import StoredChunks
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


def read_session(path: PathLike, chunks: dict[str, bytes] | None = None) -> dict[str, Record]:
    """The records of a file by label, in the order in which they were first saved.

    `chunks` keeps what was read, so that the next call with it reads only what is new.
    """
    try:
        return read_records(Path(path), chunks)
    except UNREADABLE as error:
        raise FileError(f"cannot read {path}: {_why_unreadable(Path(path), error)}") from error


def replace_session(
    path: PathLike, records: Mapping[str, Record], stored_chunks: StoredChunks | None = None
) -> None:
    """For the holder of the file lock."""
    with replacing(path) as fresh:
        try:
            with connect(fresh, "mode=rwc&nolock=1") as database:
                # `replacing` syncs the file or discards it, so a journal would protect nothing.
                database.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;")
                database.executescript(SCHEMA)
                for label, record in records.items():
                    put_record(database, label, record, stored_chunks)
        except sqlite3.Error as error:
            raise FileError(f"cannot write {path}: {error}") from error
        # SQLite would replay a killed run's side files into the new file of the same name.
        for ending in (JOURNAL, LOG, LOG_INDEX):
            side_file(path, ending).unlink(missing_ok=True)


def _why_unreadable(path: Path, error: Exception) -> str:
    """SQLite has one message for many faults, which the file's header tells apart."""
    if isinstance(error, NewerVersionError):
        return f"it is from a newer version of mcmc-tuner ({error}), so upgrade"
    if isinstance(error, InsufficientMemoryError):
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
            "set TMPDIR to a folder with space for the file"
        )
    if size < page_size * pages:
        return f"it is truncated to {size:,} of its {page_size * pages:,} bytes"
    return f"it is damaged ({error})"


# A file that fails, and stays the same for this long, is not in the middle of a commit.
# Recovery costs a copy, so the wait is longer if there is a journal.
PAUSE_SECONDS, JOURNAL_PAUSE_SECONDS = 0.02, 0.3
# SQLite's header, which counts the commits.
HEADER_BYTES = 100


def read_records(path: Path, chunks: dict[str, bytes] | None = None) -> dict[str, Record]:
    prefetch: Prefetch | None = None if chunks is None else partial(_prefetch, chunks)
    # A log may hold a later commit than the file, whose checksums would not show that.
    needs_recovery = path.is_file() and side_file(path, LOG).is_file()
    while True:
        before = commit_state(path)
        try:
            if needs_recovery:
                return _read_recovered_copy(path)
            with reading(path) as database:
                return get_records(database, prefetch)
        except (NewerVersionError, InsufficientMemoryError):
            raise
        except UNREADABLE:
            if _is_changing(path, before):
                needs_recovery, prefetch = False, prefetch or partial(_prefetch, {})
            elif not needs_recovery and any(before[1:]):
                needs_recovery, prefetch = True, None
            else:
                raise


def _prefetch(cache: dict[str, bytes], entries: dict[int, bytes], get_chunk: GetChunk) -> GetChunk:
    """Keep chunks from one try to the next, so that each try reads only what is new.

    Otherwise a file that takes longer to read than its run takes to commit could never be read.
    """
    owners = {digest: at for at, entry in entries.items() for digest in _digests(entry)}
    for digest in cache.keys() - owners.keys():
        del cache[digest]
    for digest, position in owners.items():
        if digest not in cache:
            cache[digest] = get_chunk(position, digest)
    check_memory(sum(map(len, cache.values())) / 8, copies=1)
    return lambda _, digest: cache[digest]


def _digests(entry: bytes) -> list[str]:
    digests: list[str] = []

    def collect(fields: dict[str, Any]) -> None:
        if "$array" in fields:
            digests.extend(fields["chunks"])

    json.loads(entry, object_hook=collect)
    return digests


def _read_recovered_copy(path: Path) -> dict[str, Record]:
    """SQLite recovers a killed commit by writing, so it is given a private copy."""
    with tempfile.TemporaryDirectory(prefix="mcmc-tuner-") as folder:
        copy = Path(folder, "copy.mcmc")
        for ending in (JOURNAL, LOG):
            with suppress(FileNotFoundError):
                shutil.copyfile(side_file(path, ending), side_file(copy, ending))
        shutil.copyfile(path, copy)
        with writing(copy) as database:
            return get_records(database)


def _is_changing(path: Path, before: list[Any]) -> bool:
    if commit_state(path) == before:
        time.sleep(JOURNAL_PAUSE_SECONDS if any(before[1:]) else PAUSE_SECONDS)
    return commit_state(path) != before


def commit_state(path: Path) -> list[Any]:
    """What a commit changes in the file, its journal and its log; None for one that is absent."""
    return [_file_state(side_file(path, ending)) for ending in ("", JOURNAL, LOG)]


def _file_state(path: Path) -> Any:
    with suppress(OSError), path.open("rb") as file:
        status = os.fstat(file.fileno())
        return status.st_size, status.st_mtime_ns, file.read(HEADER_BYTES)
    return None
