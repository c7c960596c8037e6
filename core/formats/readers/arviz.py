"""ArviZ's netCDF: the group `posterior`, with a (chain, draw, ...) array for each variable."""

import math
from pathlib import Path

import h5netcdf
import h5py
import numpy as np

from core.formats.netcdf import DIMENSIONS, LIBRARY
from core.formats.readers.contents import (
    Contents,
    UnreadableError,
    array_contents,
    divergence_notices,
)
from core.formats.room import check_room


def read(path: Path) -> Contents | None:
    if not h5py.is_hdf5(path):
        return None
    with h5netcdf.File(path, "r", phony_dims="sort", locking=False) as file:
        if "posterior" not in file.groups:
            raise UnreadableError("it is HDF5, but has neither ArviZ's posterior nor emcee's chain")
        posterior = file["posterior"]
        variables, notices = {}, []
        is_ours = posterior.attrs.get("inference_library") == LIBRARY
        for name, variable in posterior.variables.items():
            if set(DIMENSIONS) <= set(variable.dimensions) and _is_real(variable):
                variables[variable.attrs["long_name"] if is_ours else name] = variable
            elif name not in posterior.dimensions:
                notices.append(f"{name!r} is not numbers by chain and draw, and is left out.")
        if not variables:
            raise UnreadableError("its posterior has no variable with dimensions chain and draw")
        check_room(sum(math.prod(variable.shape) for variable in variables.values()))

        names, arrays = [], []
        for name, variable in variables.items():
            axes = [variable.dimensions.index(dimension) for dimension in DIMENSIONS]
            values = np.moveaxis(variable[...], axes, (0, 1))
            places = [",".join(map(str, place)) for place in np.ndindex(values.shape[2:])]
            names += [f"{name}[{place}]" if place else name for place in places]
            arrays.append(values.reshape(*values.shape[:2], len(places)))
        labels = {name: v.attrs["latex"] for name, v in variables.items() if "latex" in v.attrs}
        if "sample_stats" in file.groups and "diverging" in file["sample_stats"].variables:
            notices += divergence_notices(file["sample_stats"]["diverging"][...])
    return array_contents("ArviZ", np.concatenate(arrays, axis=2), names, notices, labels)


def _is_real(variable: h5netcdf.Variable) -> bool:
    return np.dtype(variable.dtype).kind in "biuf"
