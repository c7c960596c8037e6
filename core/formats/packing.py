"""Any record as strict JSON, with the bytes of its arrays set aside in chunks."""

import dataclasses
import json
import math
import struct
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

# Large enough that a row of the file costs nothing, small enough to write again as it fills.
CHUNK_BYTES = 1 << 18
# Below this size a chain is not worth chunks of its own.
LEAST_ROW_BYTES = 1 << 14

# Keys that begin with this mark what JSON lacks. A record's own such keys get it twice.
TAG = "$"
NUMERIC_KINDS = "biufc"

Store = Callable[[memoryview], str]  # keeps a chunk, and gives the name to fetch it by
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
            names = [store(chunk) for chunk in _chunks(value)]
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


def _chunks(array: np.ndarray) -> Iterator[memoryview]:
    """Cut each chain apart, so that more draws change only the last chunk of each."""
    by_chain = array.ndim > 1 and array[:1].nbytes >= LEAST_ROW_BYTES
    for row in array if by_chain else [array]:
        data = np.ravel(row).view(np.uint8).data
        for first in range(0, len(data), CHUNK_BYTES):
            yield data[first : first + CHUNK_BYTES]
