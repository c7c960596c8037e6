"""How records lie in a session file's two tables. docs/files.md describes the format."""

import json
import sqlite3
from functools import partial
from typing import Any

import cattrs
from xxhash import xxh3_128_hexdigest as digest_of

from core.formats.packing import pack, unpack
from core.results.record import RunRecord
from core.results.replicates import ReplicatesRecord
from core.results.sweep import SweepRecord

APPLICATION_ID = int.from_bytes(b"MCMC")
VERSION = 1

# The only classes that a file can ask for. Each is a frozen dataclass of plain data.
KINDS: dict[str, type] = {
    "run": RunRecord,
    "sweep": SweepRecord,
    "replicates": ReplicatesRecord,
}
Record = Any  # an instance of one of KINDS

SCHEMA = f"""
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {VERSION};
CREATE TABLE records (
    position INTEGER PRIMARY KEY, label TEXT UNIQUE NOT NULL, digest TEXT, entry TEXT
);
CREATE TABLE chunks (record INTEGER, digest TEXT, data BLOB, PRIMARY KEY (record, digest));
"""

# Arrays, the one type that cattrs does not know, are whole by the time it sees them.
_converter = cattrs.Converter(
    structure_fallback_factory=lambda _: lambda array, _: array, detailed_validation=False
)


class NewerVersionError(ValueError):
    """The file holds something that only a later version knows."""


def check_version(database: sqlite3.Connection) -> None:
    if database.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
        raise ValueError("it belongs to another program")
    if (version := database.execute("PRAGMA user_version").fetchone()[0]) > VERSION:
        raise NewerVersionError(f"format {version}; this one reads {VERSION}")


def put_record(database: sqlite3.Connection, label: str, record: Record) -> None:
    """Add or replace a record in one transaction, writing only the chunks that are new."""
    kind = {record_class: kind for kind, record_class in KINDS.items()}[type(record)]
    key = json.dumps(label)
    with database:
        database.execute("INSERT OR IGNORE INTO records (label) VALUES (?)", (key,))
        [(position,)] = database.execute("SELECT position FROM records WHERE label = ?", (key,))
        rows = database.execute("SELECT digest FROM chunks WHERE record = ?", (position,))
        present, used = {digest for (digest,) in rows}, set()

        def store(data: memoryview) -> str:
            digest = digest_of(data)
            if digest not in present:
                database.execute("INSERT INTO chunks VALUES (?, ?, ?)", (position, digest, data))
                present.add(digest)
            used.add(digest)
            return digest

        entry = pack({"kind": kind, "record": record}, store)
        database.execute(
            "UPDATE records SET digest = ?, entry = ? WHERE position = ?",
            (digest_of((key + entry).encode()), entry, position),
        )
        unused = [(position, digest) for digest in present - used]
        database.executemany("DELETE FROM chunks WHERE record = ? AND digest = ?", unused)


def get_records(database: sqlite3.Connection) -> dict[str, Record]:
    records: dict[str, Record] = {}
    query = """SELECT position, CAST(label AS BLOB), digest, CAST(entry AS BLOB)
               FROM records ORDER BY position"""
    for position, key, digest, entry in database.execute(query).fetchall():
        if digest_of(key + entry) != digest:
            raise ValueError("a record fails its checksum")
        contents = unpack(entry, partial(_get_chunk, database, position))
        if (kind := contents["kind"]) not in KINDS:
            raise NewerVersionError(f"it holds a {kind!r}")
        records[json.loads(key)] = _converter.structure(contents["record"], KINDS[kind])
    return records


def _get_chunk(database: sqlite3.Connection, position: int, digest: str) -> bytes:
    query = "SELECT data FROM chunks WHERE record = ? AND digest = ?"
    row = database.execute(query, (position, digest)).fetchone()
    if row is None or digest_of(row[0]) != digest:
        raise ValueError("part of an array is missing or fails its checksum")
    return row[0]
