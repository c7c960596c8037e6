"""Reads one whole checkpoint of a session without a lock, and changes nothing beside the file.

Every entry and chunk has a checksum, and an entry names its chunks by theirs. So a read that a
commit disturbs either fails, and is tried again, or has the records as they were committed.
"""

import json
import os
import shutil
import tempfile
import time
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from core.formats.room import NoRoomError, check_room
from core.formats.session_database import JOURNAL, LOG, UNREADABLE, reading, side_file, writing
from core.formats.session_tables import GetChunk, NewerVersionError, Prefetch, Record, get_records

# A file that fails, and stays the same for this long, is not in the middle of a commit.
# Recovery costs a copy, so a journal earns a longer wait.
PAUSE_SECONDS, JOURNAL_PAUSE_SECONDS = 0.02, 0.3
# SQLite's header, which counts the commits.
HEADER_BYTES = 100


def read_records(path: Path) -> dict[str, Record]:
    prefetch: Prefetch | None = None
    # A log may hold a later commit than the file, whose checksums would not show that.
    needs_recovery = path.is_file() and side_file(path, LOG).is_file()
    while True:
        before = _state(path)
        try:
            if needs_recovery:
                return _read_recovered_copy(path)
            with reading(path) as database:
                return get_records(database, prefetch)
        except (NewerVersionError, NoRoomError):
            raise
        except UNREADABLE:
            if _is_changing(path, before):
                needs_recovery, prefetch = False, prefetch or partial(_prefetch, {})
            elif not needs_recovery and any(before[1:]):
                needs_recovery, prefetch = True, None
            else:
                raise


def _prefetch(cache: dict[str, bytes], entries: dict[int, bytes], get_chunk: GetChunk) -> GetChunk:
    """Keep chunks from one try to the next, so that each try reads only what is new.

    Otherwise a file that takes longer to read than its run takes to commit could never be read.
    """
    owners = {digest: at for at, entry in entries.items() for digest in _digests(entry)}
    for digest in cache.keys() - owners.keys():
        del cache[digest]
    for digest, position in owners.items():
        if digest not in cache:
            cache[digest] = get_chunk(position, digest)
    check_room(sum(map(len, cache.values())) / 8, copies=1)
    return lambda _, digest: cache[digest]


def _digests(entry: bytes) -> list[str]:
    digests: list[str] = []

    def collect(fields: dict[str, Any]) -> None:
        if "$array" in fields:
            digests.extend(fields["chunks"])

    json.loads(entry, object_hook=collect)
    return digests


def _read_recovered_copy(path: Path) -> dict[str, Record]:
    """SQLite recovers a killed commit by writing, so it is given a private copy."""
    with tempfile.TemporaryDirectory(prefix="mcmc-tuner-") as folder:
        copy = Path(folder, "copy.mcmc")
        for ending in (JOURNAL, LOG):
            with suppress(FileNotFoundError):
                shutil.copyfile(side_file(path, ending), side_file(copy, ending))
        shutil.copyfile(path, copy)
        with writing(copy) as database:
            return get_records(database)


def _is_changing(path: Path, before: list[Any]) -> bool:
    if _state(path) == before:
        time.sleep(JOURNAL_PAUSE_SECONDS if any(before[1:]) else PAUSE_SECONDS)
    return _state(path) != before


def _state(path: Path) -> list[Any]:
    """What a commit changes in the file, its journal and its log; None for one that is absent."""
    return [_file_state(side_file(path, ending)) for ending in ("", JOURNAL, LOG)]


def _file_state(path: Path) -> Any:
    with suppress(OSError), path.open("rb") as file:
        status = os.fstat(file.fileno())
        return status.st_size, status.st_mtime_ns, file.read(HEADER_BYTES)
    return None
