"""Notices when the model file is edited."""

import time
from pathlib import Path

POLL_SECONDS = 0.3


class FileWatcher:
    """Polls size and mtime, since QFileSystemWatcher loses a file that is saved by renaming."""

    def __init__(self) -> None:
        self._path: Path | None = None
        self._stamp: tuple[int, int] | None = None
        self._due = 0.0

    def watch(self, path: Path | None) -> None:
        """Watch this file for changes from its present state."""
        self._path = path
        self._stamp = self._current_stamp()

    def edited(self) -> Path | None:
        """The file's path if it has changed since the last call, else None."""
        if time.monotonic() < self._due:
            return None
        self._due = time.monotonic() + POLL_SECONDS
        known, self._stamp = self._stamp, self._current_stamp() or self._stamp
        return None if known == self._stamp else self._path

    def _current_stamp(self) -> tuple[int, int] | None:
        try:
            stat = self._path.stat() if self._path else None
        except OSError:
            return None
        return stat and (stat.st_mtime_ns, stat.st_size)
