"""A session file that a run keeps up to date as it goes."""

import sqlite3
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import Self

from core.errors import FileError
from core.formats.destination import PathLike
from core.formats.packing import Settled
from core.formats.session_file import connect, explaining_faults, read_session, replace_session
from core.formats.session_tables import Record, put_record
from core.formats.sole_writer import sole_writer

# With a write-ahead log no reader holds up a commit. Only starting the log waits for readers,
# so the wait is long enough for one to load gigabytes. Each commit is copied on into the file.
WHILE_WRITING = """
PRAGMA busy_timeout = 60000;
PRAGMA journal_mode = WAL;
PRAGMA wal_autocheckpoint = 1;
PRAGMA synchronous = NORMAL;
PRAGMA secure_delete = OFF;
"""
# Without the log the file stands alone, and opens in a read-only folder too.
AT_REST = "PRAGMA busy_timeout = 0; PRAGMA journal_mode = DELETE;"


class Checkpoint:
    """A context manager with the sole right to write `path`. Only `write` touches the file."""

    def __init__(self, path: PathLike) -> None:
        self.path = Path(path).absolute()  # a model file runs in its own folder
        self._held = ExitStack()
        self._database: sqlite3.Connection | None = None
        self._settled = Settled()

    def __enter__(self) -> Self:
        self._held.enter_context(sole_writer(self.path))
        return self

    def __exit__(self, *_: object) -> None:
        with self._held:
            if self._database is not None:
                # If a reader prevents this, the last one to leave folds the log in.
                with suppress(sqlite3.Error):
                    self._database.executescript(AT_REST)
                self._database = None

    def stored(self) -> dict[str, Record]:
        """The records in the file, by label."""
        return {} if self._is_blank() else read_session(self.path)

    def write(self, label: str, record: Record) -> None:
        """Commit `record` under `label`. After a failure the file holds the commit before."""
        if self._database is None and self._is_blank():
            # Made whole and then renamed, since a kill must not leave a session with no record.
            replace_session(self.path, {label: record})
        try:
            put_record(self._database or self._open(), label, record, self._settled)
        except sqlite3.Error as error:
            raise FileError(f"cannot write {self.path}: {error}") from error

    def _is_blank(self) -> bool:
        return not self.path.exists() or self.path.stat().st_size == 0

    def _open(self) -> sqlite3.Connection:
        with explaining_faults(self.path):
            database = self._held.enter_context(closing(connect(self.path)))
        database.executescript(WHILE_WRITING)
        self._database = database
        return database
