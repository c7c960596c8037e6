"""Any record as strict JSON, with the bytes of its arrays set aside in chunks."""

import dataclasses
import json
import math
import re
import struct
import weakref
from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import Any

import numpy as np

from core.errors import whole_number
from core.results.trace import GrowableArray

# Large enough that a row of the file costs nothing, small enough to write again as it fills.
CHUNK_BYTES = 1 << 18
# Below this size a chain is not worth chunks of its own.
MIN_ROW_BYTES = 1 << 14

# Keys that begin with this mark what JSON lacks. A record's own such keys get it twice.
TAG = "$"
NUMERIC_KINDS = "biufc"
NUMERIC_TYPE = re.compile(rf"[<>|][{NUMERIC_KINDS}]\d+")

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
                return _filled(np.empty(shape, dtype), map(fetch, names))
        return {key.removeprefix(TAG): item for key, item in fields.items()}

    return json.loads(text, object_hook=restore)


def array_bytes(text: str | bytes) -> int:
    """The memory that `unpack` would take. Equal chunks are kept once, so a file may be smaller."""
    sizes = []

    def note(fields: dict[str, Any]) -> None:
        match fields:
            case {"$array": dtype, "shape": shape}:
                if not (isinstance(dtype, str) and NUMERIC_TYPE.fullmatch(dtype)):
                    raise ValueError(f"an array has the type {dtype!r:.40}")
                lengths = [whole_number("an array's length", each, 0, 2**48) for each in shape]
                sizes.append(math.prod(lengths) * np.dtype(dtype).itemsize)

    json.loads(text, object_hook=note)
    return sum(sizes)


def _filled(array: np.ndarray, parts: Iterable[bytes]) -> np.ndarray:
    space, used = array.reshape(-1).view(np.uint8).data, 0
    for part in parts:
        space[used : used + len(part)] = part  # a ValueError if there is too much
        used += len(part)
    if used < len(space):
        raise ValueError("an array is shorter than its shape")
    return array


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
    by_chain = array.ndim > 1 and array[:1].nbytes >= MIN_ROW_BYTES
    return array if by_chain else [np.atleast_1d(array)]


def chunks(row: np.ndarray, skip: int = 0) -> Iterator[memoryview]:
    """A row's bytes in C order, without reading its first `skip` chunks."""
    # Draws are a view of a wider array, so only those that are wanted are copied.
    first, rest = divmod(skip * CHUNK_BYTES, max(row[:1].nbytes, 1))
    data = np.ravel(row[first:]).view(np.uint8).data
    for start in range(rest, len(data), CHUNK_BYTES):
        yield data[start : start + CHUNK_BYTES]


class StoredChunks:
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
    while isinstance(memory, np.ndarray) and not isinstance(memory, GrowableArray):
        memory = memory.base
    return memory if isinstance(memory, GrowableArray) else None
