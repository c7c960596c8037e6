"""SQLite connections to a session file, none of which needs locks or shared memory."""

import os
import sqlite3
import struct
import sys
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from urllib.parse import quote

from core.formats.session_tables import check_version
from core.writing import PathLike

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
