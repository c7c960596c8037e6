"""A session file that a run keeps up to date as it goes."""

import itertools
import json
import sqlite3
import warnings
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Self

from core.errors import FileError
from core.formats.session.database import UNREADABLE, Record, put_record, reading, writing
from core.formats.session.file import read_session, replace_session
from core.formats.session.lock import file_lock
from core.formats.session.packing import StoredChunks
from core.writing import PathLike

Digests = list[tuple[str, str]]  # of a file's records, with their labels


class Checkpoint:
    """A context manager that holds the lock on `path`. Only `write` touches the file.

    The file is closed between commits, so it stands alone, and may be deleted or moved. It is then
    written again. If something else has taken its name, `path` becomes a free name beside it.
    """

    def __init__(self, path: PathLike) -> None:
        self.path = Path(path).absolute()  # a model file runs in its own folder
        self._held = ExitStack()
        self._stored_chunks = StoredChunks()
        self._records: dict[str, Record] | None = None  # all of the file, to write it again
        self._digests: Digests | None = None  # as we left them; unknown after a failed commit

    def __enter__(self) -> Self:
        self._is_locked = self._held.enter_context(file_lock(self.path))
        return self

    def __exit__(self, *_: object) -> None:
        self._records = None
        self._held.close()

    def stored(self) -> dict[str, Record]:
        """The records in the file, by label."""
        records = {} if self._is_blank() else read_session(self.path)
        if self._records is None:
            self._records = dict(records)
            self._digests = self._digests_on_disk() if records else []
        return records

    def write(self, label: str, record: Record) -> None:
        """Commit `record` under `label`. After a failure the file holds the commit before."""
        records = self._other_records(label) | {label: record}
        is_locked = self._is_locked() or self._lock_again()
        if is_locked and self._is_ours():
            self._commit(label, record)
        # The file may have been removed during the commit.
        if not (is_locked and self._is_ours()):
            if not (is_locked and self._is_blank()):
                self._take_free_name()
            # Written in full and then renamed, so that a kill cannot leave an empty session.
            replace_session(self.path, records, self._stored_chunks)
            self._digests = self._digests_on_disk()
        self._records = records

    def _other_records(self, label: str) -> dict[str, Record]:
        """The file is read only once, and not for a record that is about to be replaced."""
        if self._records is not None:
            return self._records
        self._digests = self._digests_on_disk()
        is_alone = [key for key, _ in self._digests or []] == [json.dumps(label)]
        return {} if is_alone else self.stored()

    def _commit(self, label: str, record: Record) -> None:
        self._digests = None
        try:
            with writing(self.path) as database:
                put_record(database, label, record, self._stored_chunks)
                self._digests = _digests(database)
        except (sqlite3.Error, ValueError) as error:
            if not self._is_blank():
                raise FileError(f"cannot write {self.path}: {error}") from error

    def _is_blank(self) -> bool:
        try:
            return self.path.stat().st_size == 0 and self.path.is_file()
        except FileNotFoundError:
            return True
        except OSError as error:
            raise FileError(f"cannot write {self.path}: {error.strerror}") from error

    def _is_ours(self) -> bool:
        """Judged by contents, since a copy over the file keeps its inode."""
        return not self._is_blank() and self._digests in (None, self._digests_on_disk())

    def _digests_on_disk(self) -> Digests | None:
        with suppress(*UNREADABLE), reading(self.path) as database:
            return _digests(database)
        return None

    def _lock_again(self) -> bool:
        self._held.close()
        with suppress(OSError, FileError):
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self.__enter__()
        return self._is_locked()

    def _take_free_name(self) -> None:
        taken = self.path
        names = (taken.with_stem(f"{taken.stem}-{number}") for number in itertools.count(2))
        self.path = next(name for name in names if not name.exists())
        self._held.close()
        self.__enter__()
        warnings.warn(
            f"{taken} is no longer this run's file and is left alone: "
            f"the run now writes {self.path}",
            stacklevel=1,
        )


def _digests(database: sqlite3.Connection) -> Digests:
    return database.execute("SELECT label, digest FROM records ORDER BY position").fetchall()
