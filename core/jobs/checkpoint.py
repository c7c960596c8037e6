"""Keeps a run's checkpoint up to date."""

import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from core.errors import FileError
from core.formats.session.checkpoint import Checkpoint
from core.results.record import RunRecord

# Often at first, when a run is cheap to write, and never less often than the second figure.
SHORTEST_GAP, LONGEST_GAP = 1.0, 9.0
TIME_SHARE = 0.02


class Saver:
    """Holds the sole right to write the file until it is closed."""

    def __init__(self, path: Path, label: str) -> None:
        self._held = ExitStack()
        self._file = self._held.enter_context(Checkpoint(path))
        self._label, self._due = label, 0.0
        self.is_new = True

    def stored_run(self) -> RunRecord | None:
        """The run to go on with: the file's only one, or the one with our label."""
        records = self._file.stored()
        if not records:
            return None
        if len(records) == 1:
            (self._label,) = records
        record = records.get(self._label)
        if not isinstance(record, RunRecord):
            raise FileError(f"{self._file.path} holds other results: use another file")
        self.is_new = False
        return record

    @property
    def path(self) -> Path:
        return self._file.path

    def is_due(self) -> bool:
        return time.monotonic() >= self._due

    def save(self, make_record: Callable[[], RunRecord]) -> None:
        began = time.monotonic()
        record = make_record()
        # A model that fails at once must not leave a file that refuses the mended one.
        if self.is_new and not len(record.state["finite_points"]):
            return
        self._file.write(self._label, record)
        now = time.monotonic()
        self._due = now + min(max((now - began) / TIME_SHARE, SHORTEST_GAP), LONGEST_GAP)

    def close(self) -> None:
        self._held.close()
