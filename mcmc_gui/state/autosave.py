"""The folder in which a window's runs save themselves, and those that a crash left behind."""

import re
import shutil
import tempfile
from contextlib import suppress
from datetime import datetime
from pathlib import Path

import filelock
import platformdirs

from mcmc_gui.worker.run_store import CHECKPOINT_PATTERN
from mcmc_gui.worker.server import CRASH_LOG

UNSAVED_MARK = "wanted"  # a mark: the user asked for these runs and has not saved them


def _recovery_root() -> Path:
    return platformdirs.user_state_path("mcmc-tuner") / "recovery"


class AutosaveFolder:
    """Locked for as long as its window lives. The system lets go of the lock in a crash."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._lock = filelock.FileLock(folder / "window.lock", blocking=False)
        self._lock.acquire()

    @classmethod
    def new(cls) -> "AutosaveFolder":
        try:
            _recovery_root().mkdir(parents=True, exist_ok=True)
            return cls(Path(tempfile.mkdtemp(dir=_recovery_root())))
        except OSError:
            return cls(Path(tempfile.mkdtemp()))

    @classmethod
    def find_orphaned(cls) -> "AutosaveFolder | None":
        """One that is worth recovering. Those that are not are cleared away."""
        # On Windows, and in some versions everywhere, filelock removes its file as it lets go.
        root = _recovery_root()
        markers = [*root.glob("*/window.lock"), *root.glob(f"*/{UNSAVED_MARK}")]
        for folder in sorted({marker.parent for marker in markers}):
            with suppress(OSError):  # filelock's Timeout is one
                autosave = cls(folder)
                if autosave.needs_saving and autosave.files:
                    return autosave
                autosave.destroy()
        return None

    @property
    def is_locked(self) -> bool:
        return self._lock.is_locked

    @property
    def files(self) -> list[Path]:
        return list(self.folder.glob(CHECKPOINT_PATTERN))

    @property
    def modified_at(self) -> datetime:
        return datetime.fromtimestamp(max(file.stat().st_mtime for file in self.files))

    @property
    def needs_saving(self) -> bool:
        return (self.folder / UNSAVED_MARK).exists()

    def set_needs_saving(self, needs_saving: bool) -> None:
        marker = self.folder / UNSAVED_MARK
        with suppress(OSError):
            marker.touch() if needs_saving else marker.unlink()

    def crash_location(self, model: Path | None) -> str:
        """The model's own line in what the child wrote as it crashed."""
        with suppress(OSError):
            log = (self.folder / CRASH_LOG).read_text(errors="replace")
            if model and (found := re.search(rf'{re.escape(model.name)}", (line .*)', log)):
                return f" at {model.name}, {found[1]}"
        return ""

    def release(self) -> None:
        self._lock.release()

    def destroy(self) -> None:
        self.release()
        shutil.rmtree(self.folder, ignore_errors=True)
