"""Whether a file may be written, asked before the work that would fill it."""

import os
import tempfile
from pathlib import Path

from core.errors import FileError

PathLike = str | os.PathLike[str]


def check_writable(path: PathLike, overwrite: bool = False) -> None:
    """Raise a FileError if `path` cannot be written, or exists and may not be replaced."""
    final = Path(os.path.realpath(path))
    try:
        if final.exists() and not final.is_file():
            kind = "a folder" if final.is_dir() else "not a regular file"
            raise FileError(f"cannot write {path}: it is {kind}")
        if final.exists() and not overwrite:
            raise FileError(f"{path} already exists: choose another name, or ask to overwrite it")
        if not final.parent.is_dir():
            raise FileError(f"cannot write {path}: there is no folder {final.parent}")
        # Permission bits do not tell of read-only mounts or quotas. Making a file does.
        tempfile.TemporaryFile(dir=final.parent).close()
    except OSError as error:
        raise FileError(f"cannot write {path}: {error.strerror}") from error
