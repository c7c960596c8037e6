"""A .npy array of draws, or an .npz that holds one."""

import zipfile
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from core.formats.npz import KEYS
from core.formats.readers.contents import LOG_WEIGHT, Contents, UnreadableError, array_contents
from core.formats.room import check_room
from core.formats.samples import WEIGHT

STATS = {key: stat for stat, key in KEYS.items()} | {"weight": WEIGHT}
STATS |= dict.fromkeys(["log_weights", "log_weight", "logwt", "log_w"], LOG_WEIGHT)


def read(path: Path) -> Contents | None:
    match path.suffix.lower():
        case ".npy":
            return _contents(np.lib.format.open_memmap(path, mode="r"), None, {})
        case ".npz":
            with path.open("rb") as file, np.lib.npyio.NpzFile(file) as arrays:
                if "draws" not in arrays and len(arrays) != 1:
                    held = ", ".join(arrays) or "nothing"
                    raise UnreadableError(f"it holds {held}, and no array named 'draws'")
                key = "draws" if "draws" in arrays else arrays.files[0]
                check_room(zipfile.ZipFile(file).getinfo(f"{key}.npy").file_size / 8)
                names = list(map(str, arrays["names"])) if "names" in arrays else None
                stats = {
                    STATS[name]: arrays[name] for name in arrays if name in STATS.keys() - {key}
                }
                if WEIGHT in stats:  # the same weights twice
                    stats.pop(LOG_WEIGHT, None)
                found = _contents(arrays[key], names, stats)
                ranges = zip(found.columns, arrays.get("periods", []), strict=False)
                periods = {name: (a, b) for (name, _), (a, b) in ranges if a < b}
                return replace(found, periods=periods)
    return None


def _contents(
    array: np.ndarray, names: list[str] | None, stats: Mapping[str, np.ndarray]
) -> Contents:
    if array.dtype.kind not in "biuf" or not 1 <= array.ndim <= 3:
        raise UnreadableError(
            f"it holds {array.dtype} of shape {array.shape}, "
            "where real numbers by (chain, draw, parameter) or (draw, parameter) are expected"
        )
    axes = ["draw", "draw, parameter", "chain, draw, parameter"][array.ndim - 1]
    if array.ndim < 3:
        draws = array[None] if array.ndim == 2 else array[None, :, None]
        stats = {name: np.atleast_2d(values) for name, values in stats.items()}
        if names is None and draws.shape[2] > draws.shape[1]:
            raise UnreadableError(
                f"its shape {array.shape} gives more parameters than draws: "
                "save it as (chain, draw, parameter)"
            )
    elif names is None and array.shape[0] > array.shape[1]:  # as emcee's get_chain gives it
        draws, axes = array.swapaxes(0, 1), "draw, chain, parameter"
        stats = {name: values.T for name, values in stats.items()}
    else:
        draws = array
    notices = [] if names else [f"The shape {array.shape} is read as ({axes})."]
    return array_contents("NumPy", draws, names, notices, stats)
