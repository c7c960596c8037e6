"""The folder that holds a window's checkpoints, and the search for one left by a crash."""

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

UNSAVED_MARK = "wanted"  # this file exists while the user's runs are unsaved


def _recovery_root() -> Path:
    return platformdirs.user_state_path("mcmc-tuner") / "recovery"


class AutosaveFolder:
    """Locked while its window is open. The system releases the lock if the window crashes."""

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
        """An unlocked folder with unsaved runs. Unlocked folders without any are deleted."""
        # Some versions of filelock delete the lock file on release, so look for either file.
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
        """The line of the model file that appears in the worker's crash log, if any."""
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
