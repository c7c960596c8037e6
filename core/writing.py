"""What every export shares: a file is complete or absent, and a name stays text."""

import os
import secrets
import shutil
import stat
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from core.errors import FileError

# A spreadsheet reads a cell that begins with one of these as a formula.
FORMULA_MARKS = ("=", "+", "-", "@")


@contextmanager
def replacing(path: str | os.PathLike[str], overwrite: bool = True) -> Iterator[Path]:
    """Yield a fresh path beside `path`, and rename it into place if the block succeeds.

    The suffix is kept, since some writers choose their format by it. So are the permissions of a
    file that is replaced.
    """
    # Following links writes through them, as opening the file would.
    final = Path(os.path.realpath(path))
    partial = final.parent / f".partial-{secrets.token_hex(6)}{Path(path).suffix}"
    try:
        check_place(path, overwrite)
        if final.exists():
            partial.touch(mode=0o600)  # private until it is complete
        yield partial
        with partial.open("rb+") as written:
            os.fsync(written.fileno())
        # There may be no file to replace, and some file systems have no groups or modes.
        if hasattr(os, "chown"):
            with suppress(OSError):
                os.chown(partial, -1, final.stat().st_gid)
        with suppress(OSError):
            shutil.copymode(final, partial)
        partial.replace(final)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else str(error)
        raise FileError(f"cannot write {path}: {cause}") from error
    finally:
        with suppress(OSError):
            partial.unlink()


def check_place(path: str | os.PathLike[str], overwrite: bool = True) -> None:
    """Refuse a path at which no regular file can be, or whose file may not be replaced."""
    final = Path(os.path.realpath(path))
    if not final.parent.is_dir():
        raise FileError(f"cannot write {path}: there is no folder {final.parent}")
    with suppress(FileNotFoundError):  # `exists` would also hide that the name is too long
        if not stat.S_ISREG(final.stat().st_mode):
            kind = "a folder" if final.is_dir() else "not a regular file"
            raise FileError(f"cannot write {path}: it is {kind}")
        if not overwrite:
            raise FileError(f"{path} already exists: choose another name, or ask to overwrite it")


def spreadsheet_text(name: str) -> str:
    """A name as a CSV cell that no spreadsheet runs: `=1+1` gets a leading apostrophe."""
    return f"'{name}" if name.lstrip().startswith(FORMULA_MARKS) else name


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
