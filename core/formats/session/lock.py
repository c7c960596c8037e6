"""One writer to a session file at a time, with or without the file system's locks.

The system's lock ends with its process, but may be missing, or unseen by other nodes. So a writer
also holds a lease: a file that names its process, and that it keeps touching. Readers use neither.
"""

import errno
import os
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import filelock
import psutil

from core.errors import FileError
from core.writing import PathLike, check_writable

NO_LOCKS = {errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP, errno.ENOTSUP}
# A lease from another node lapses once it has been seen untouched for this long.
# All versions must agree on it, since filelock refuses a lease of another length.
LEASE_SECONDS = 10.0
HEARTBEAT_SECONDS = 1.0
POLL_SECONDS = 0.1


@contextmanager
def file_lock(path: PathLike) -> Iterator[Callable[[], bool]]:
    """Yields a test of whether the lock is still ours, since a lease can lapse or be deleted."""
    check_writable(path, overwrite=True)
    final = Path(os.path.realpath(path))
    lease = _lease_on(final)
    with ExitStack() as held:
        try:
            held.enter_context(_system_lock(final.with_name(f".{final.name}.lock")))
            _acquire(lease)
        except filelock.Timeout:
            advice = "wait for it to end, or choose another name"
            raise FileError(f"another run is writing {path}: {advice}") from None
        except OSError as error:
            raise FileError(f"cannot write {path}: {error.strerror}") from error
        held.callback(lease.release)
        yield lambda: (owner := lease.owner) is not None and owner.token == lease.token


class LeaseWatcher:
    """Tells whether a run is writing a session, by only looking at its lease."""

    def __init__(self, path: PathLike) -> None:
        self._lease = _lease_on(Path(os.path.realpath(path)))
        self._touched: float | None = None
        self._lapses_at = 0.0  # by our own clock, since another node's may differ

    def is_held(self) -> bool | None:
        """None if there is no lease at all, and False if its holder seems to be dead."""
        try:
            touched = _touched_at(self._lease) / 1e9
        except OSError:
            return None
        if touched != self._touched:
            age = max(time.time() - touched, 0) if self._touched is None else 0
            self._touched, self._lapses_at = touched, time.monotonic() + LEASE_SECONDS - age
        return time.monotonic() < self._lapses_at or _is_held_on_this_node(self._lease)


def _lease_on(final: Path) -> filelock.SoftFileLease:
    # A job takes the lock in one thread and gives it back in another.
    return filelock.SoftFileLease(
        final.with_name(f".{final.name}.lease"),
        lease_duration=LEASE_SECONDS,
        heartbeat_interval=HEARTBEAT_SECONDS,
        thread_local=False,
    )


def _touched_at(lease: filelock.SoftFileLease) -> int:
    # Opening the file makes NFS ask the server for its time.
    with Path(lease.lock_file).open("rb") as file:
        return os.fstat(file.fileno()).st_mtime_ns


@contextmanager
def _system_lock(lock_file: Path) -> Iterator[None]:
    lock = filelock.FileLock(lock_file, blocking=False, thread_local=False, fallback_to_soft=False)
    try:
        lock.acquire()
    except OSError as error:
        if error.errno not in NO_LOCKS:
            raise
    try:
        yield
    finally:
        # Removed while held, so that another writer that opened it sees that it is gone.
        # Windows refuses, and there filelock removes it.
        with suppress(OSError):
            lock_file.unlink()
        lock.release()


def _acquire(lease: filelock.SoftFileLease) -> None:
    """Wait until the holder is known to be dead, or raise Timeout if it renews its lease."""
    touched: set[int] = set()
    deadline = time.monotonic() + 2 * LEASE_SECONDS
    while True:
        try:
            lease.acquire(timeout=POLL_SECONDS)
            return
        except filelock.Timeout:
            with suppress(FileNotFoundError):
                touched.add(_touched_at(lease))
            if len(touched) > 1 or _is_held_on_this_node(lease) or time.monotonic() > deadline:
                raise


def _is_held_on_this_node(lease: filelock.SoftFileLease) -> bool:
    """Such a holder keeps its lease even while it is suspended and cannot touch it."""
    with suppress(psutil.Error):
        if owner := lease.owner:
            opened = psutil.Process(owner.pid).open_files()
            return any(file.path == lease.lock_file for file in opened)
    return False
