"""One writer to a session file at a time."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import filelock

from core.errors import FileError
from core.formats.destination import PathLike, check_writable


@contextmanager
def sole_writer(path: PathLike) -> Iterator[None]:
    """Hold a lock that the system drops if the process dies. Readers never look at it."""
    check_writable(path, overwrite=True)
    final = Path(os.path.realpath(path))
    lock_file = final.with_name(f".{final.name}.lock")
    # A job takes the lock in one thread and gives it back in another.
    lock = filelock.FileLock(lock_file, blocking=False, thread_local=False)
    try:
        lock.acquire()
    except filelock.Timeout:
        advice = "wait for it to end, or choose another name"
        raise FileError(f"another run is writing {path}: {advice}") from None
    except OSError as error:
        raise FileError(f"cannot write {path}: {error.strerror}") from error
    try:
        yield
    finally:
        # Removed while held, so that a rival who opened it sees that it is gone.
        # Windows refuses, and there filelock removes it.
        with suppress(OSError):
            lock_file.unlink()
        lock.release()
