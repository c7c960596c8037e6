"""The folder in which a window's runs save themselves, and those that a crash left behind."""

import re
import shutil
import tempfile
from contextlib import suppress
from datetime import datetime
from pathlib import Path

import filelock
import platformdirs

from mcmc_gui.child.serving import LAST_WORDS

WANTED = "wanted"  # a mark: the user asked for these runs and has not saved them


def _home() -> Path:
    return platformdirs.user_state_path("mcmc-tuner") / "recovery"


class Vault:
    """Locked for as long as its window lives. The system lets go of the lock in a crash."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._lock = filelock.FileLock(folder / "window.lock", blocking=False)
        self._lock.acquire()

    @classmethod
    def new(cls) -> "Vault":
        try:
            _home().mkdir(parents=True, exist_ok=True)
            return cls(Path(tempfile.mkdtemp(dir=_home())))
        except OSError:
            return cls(Path(tempfile.mkdtemp()))

    @classmethod
    def left_behind(cls) -> "Vault | None":
        """One that is worth recovering. Those that are not are cleared away."""
        # On Windows, and in some versions everywhere, filelock removes its file as it lets go.
        marks = [*_home().glob("*/window.lock"), *_home().glob(f"*/{WANTED}")]
        for folder in sorted({mark.parent for mark in marks}):
            with suppress(OSError):  # filelock's Timeout is one
                vault = cls(folder)
                if vault.is_wanted and vault.files:
                    return vault
                vault.destroy()
        return None

    @property
    def is_held(self) -> bool:
        return self._lock.is_locked

    @property
    def files(self) -> list[Path]:
        return list(self.folder.glob("[0-9]*.mcmc"))

    @property
    def written(self) -> datetime:
        return datetime.fromtimestamp(max(file.stat().st_mtime for file in self.files))

    @property
    def is_wanted(self) -> bool:
        return (self.folder / WANTED).exists()

    def want(self, is_wanted: bool) -> None:
        with suppress(OSError):
            (self.folder / WANTED).touch() if is_wanted else (self.folder / WANTED).unlink()

    def crash_site(self, model: Path | None) -> str:
        """The model's own line in what the child wrote as it crashed."""
        with suppress(OSError):
            words = (self.folder / LAST_WORDS).read_text(errors="replace")
            if model and (found := re.search(rf'{re.escape(model.name)}", (line .*)', words)):
                return f" at {model.name}, {found[1]}"
        return ""

    def release(self) -> None:
        self._lock.release()

    def destroy(self) -> None:
        self.release()
        shutil.rmtree(self.folder, ignore_errors=True)
