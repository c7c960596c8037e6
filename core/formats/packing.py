"""Any record as strict JSON, with the bytes of its arrays set aside in chunks."""

import dataclasses
import json
import math
import struct
import weakref
from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import Any

import numpy as np

from core.results.store import Spacious

# Large enough that a row of the file costs nothing, small enough to write again as it fills.
CHUNK_BYTES = 1 << 18
# Below this size a chain is not worth chunks of its own.
LEAST_ROW_BYTES = 1 << 14

# Keys that begin with this mark what JSON lacks. A record's own such keys get it twice.
TAG = "$"
NUMERIC_KINDS = "biufc"

Store = Callable[[np.ndarray], list[str]]  # keeps a row's chunks, and gives names to fetch them by
Fetch = Callable[[str], bytes]


def pack(value: Any, store: Store) -> str:
    """Dataclasses become objects, tuples lists, and NumPy scalars Python's own."""
    return json.dumps(_packed(value, store), allow_nan=False, separators=(",", ":"))


def unpack(text: str | bytes, fetch: Fetch) -> Any:
    """The dicts, lists, numbers, strings and arrays that `pack` was given."""

    def restore(fields: dict[str, Any]) -> Any:
        match fields:
            case {"$float": bits}:
                return struct.unpack(">d", bytes.fromhex(bits))[0]
            case {"$array": dtype, "shape": shape, "chunks": names}:
                data = bytearray()
                for name in names:
                    data += fetch(name)
                return np.frombuffer(data, dtype).reshape(shape)
        return {key.removeprefix(TAG): item for key, item in fields.items()}

    return json.loads(text, object_hook=restore)


def _packed(value: Any, store: Store) -> Any:
    match value:
        case float() if not math.isfinite(value):
            return {"$float": struct.pack(">d", value).hex()}
        case None | str() | int() | float():
            return value
        case np.generic():
            return _packed(value.item(), store)
        case np.ndarray() if value.dtype.kind in NUMERIC_KINDS:
            names = [name for row in _rows(value) for name in store(row)]
            return {"$array": value.dtype.str, "shape": value.shape, "chunks": names}
        case list() | tuple():
            return [_packed(item, store) for item in value]
        case dict() if all(isinstance(key, str) for key in value):
            return {
                TAG + key if key.startswith(TAG) else key: _packed(item, store)
                for key, item in value.items()
            }
        case _ if dataclasses.is_dataclass(value):
            fields = dataclasses.fields(value)
            return {field.name: _packed(getattr(value, field.name), store) for field in fields}
    raise TypeError(f"a session holds plain data only, not {value!r}")


def _rows(array: np.ndarray) -> Iterable[np.ndarray]:
    """Keep each chain apart, so that more draws change only the last chunk of each."""
    by_chain = array.ndim > 1 and array[:1].nbytes >= LEAST_ROW_BYTES
    return array if by_chain else [np.atleast_1d(array)]


def chunks(row: np.ndarray, skip: int = 0) -> Iterator[memoryview]:
    """A row's bytes in C order, without reading its first `skip` chunks."""
    # Draws are a view of a wider array, so only those that are wanted are copied.
    first, rest = divmod(skip * CHUNK_BYTES, max(row[:1].nbytes, 1))
    data = np.ravel(row[first:]).view(np.uint8).data
    for start in range(rest, len(data), CHUNK_BYTES):
        yield data[start : start + CHUNK_BYTES]


class Settled:
    """The names of the full chunks of draws that were stored, which need not be read again.

    Only rows that lie in a draw store's memory are remembered, since it is only ever added to.
    A store that thins itself, outgrows its memory or starts again has new memory.
    """

    def __init__(self) -> None:
        self._names: dict[Hashable, tuple[weakref.ref[np.ndarray], list[str]]] = {}

    def names(self, row: np.ndarray) -> list[str]:
        known = self._names.get(_place(row))
        # An address may be used again once its memory is freed.
        if known is None or known[0]() is None:
            return []
        return known[1][: row.nbytes // CHUNK_BYTES]

    def remember(self, row: np.ndarray, names: list[str]) -> None:
        if (memory := _store_memory(row)) is not None and row.nbytes >= CHUNK_BYTES:
            self._names[_place(row)] = weakref.ref(memory), names[: row.nbytes // CHUNK_BYTES]


def _place(row: np.ndarray) -> Hashable:
    """Equal for two views if one is the start of the other."""
    return row.ctypes.data, row.dtype.str, row.strides, row.shape[1:]


def _store_memory(row: np.ndarray) -> np.ndarray | None:
    memory: object = row
    while isinstance(memory, np.ndarray) and not isinstance(memory, Spacious):
        memory = memory.base
    return memory if isinstance(memory, Spacious) else None
