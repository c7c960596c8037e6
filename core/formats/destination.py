"""Whether a file may be written, asked before the work that would fill it."""

import os
import tempfile
from pathlib import Path

from core.errors import FileError
from core.writing import check_place

PathLike = str | os.PathLike[str]


def check_writable(path: PathLike, overwrite: bool = False) -> None:
    """Raise a FileError if `path` cannot be written, or exists and may not be replaced."""
    final = Path(os.path.realpath(path))
    try:
        check_place(path, overwrite)
        # Permission bits do not tell of read-only mounts or quotas. Making a file does.
        tempfile.TemporaryFile(dir=final.parent).close()
    except OSError as error:
        raise FileError(f"cannot write {path}: {error.strerror}") from error
