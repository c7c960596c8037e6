"""What every export shares: a file is complete or absent, and a name stays text."""

import os
import secrets
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from core.errors import FileError

# A spreadsheet reads a cell that begins with one of these as a formula.
FORMULA_MARKS = ("=", "+", "-", "@")


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a fresh path beside `path`, and rename it into place if the block succeeds.

    The suffix is kept, since some writers choose their format by it.
    """
    # Following links writes through them, as opening the file would.
    final = Path(os.path.realpath(path))
    partial = final.parent / f".partial-{secrets.token_hex(6)}{Path(path).suffix}"
    try:
        check_place(path)
        yield partial
        with partial.open("rb+") as written:
            os.fsync(written.fileno())
        partial.replace(final)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else str(error)
        raise FileError(f"cannot write {path}: {cause}") from error
    finally:
        with suppress(OSError):
            partial.unlink()


def check_place(path: str | os.PathLike[str]) -> None:
    """Refuse a path at which no regular file can be."""
    final = Path(os.path.realpath(path))
    if not final.parent.is_dir():
        raise FileError(f"cannot write {path}: there is no folder {final.parent}")
    with suppress(FileNotFoundError):  # `exists` would also hide that the name is too long
        if not stat.S_ISREG(final.stat().st_mode):
            kind = "a folder" if final.is_dir() else "not a regular file"
            raise FileError(f"cannot write {path}: it is {kind}")


def spreadsheet_text(name: str) -> str:
    """A name as a CSV cell that no spreadsheet runs: `=1+1` gets a leading apostrophe."""
    return f"'{name}" if name.lstrip().startswith(FORMULA_MARKS) else name
