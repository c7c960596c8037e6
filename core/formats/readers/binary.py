"""Chains in HDF5 (ArviZ's netCDF, emcee's backend, bilby's result) and in NumPy's .npy and .npz."""

import json
import math
import os
import subprocess
import sys
import zipfile
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import h5netcdf
import h5py
import numpy as np

from core.arrays import Floats
from core.diagnostics.columns import MODEL_CHECKS
from core.formats.exports import netcdf
from core.formats.exports.draws import KEYS
from core.formats.exports.netcdf import DIMENSIONS
from core.formats.memory import check_memory
from core.formats.readers import bilby
from core.formats.readers.contents import (
    LOG_WEIGHT,
    WALKERS,
    Contents,
    UnreadableError,
    array_contents,
    with_caveats,
)
from core.formats.samples import DIVERGING, LP, WEIGHT
from core.targets.elements import element_names

ARVIZ_STATS = {"lp": LP, "diverging": DIVERGING, "weight": WEIGHT, "weights": WEIGHT}
ARVIZ_STATS |= {"log_weight": LOG_WEIGHT, "log_weights": LOG_WEIGHT}

# HDF5 can loop for ever, or crash, on damaged metadata. So another process reads it all first,
# and is ended if one object takes seconds.
METADATA_CHECK = """
import contextlib, faulthandler, sys, h5py

def visit(name, item):
    faulthandler.dump_traceback_later(5, exit=True)
    for key in item.attrs:
        with contextlib.suppress(Exception):
            item.attrs[key]
    if getattr(item, "shape", None) == ():
        with contextlib.suppress(Exception):
            item[()]

faulthandler.dump_traceback_later(5, exit=True)
with h5py.File(sys.argv[1], "r", locking=False) as file:
    visit("/", file)
    file.visititems(visit)
"""


def read_hdf5(path: Path) -> Contents | None:
    is_intact = netcdf.matches_checksum(path)
    if is_intact is False:
        raise UnreadableError("it is damaged: it no longer matches its checksum")
    if not h5py.is_hdf5(path):
        if path.suffix.lower() in (".nc", ".h5", ".hdf5"):
            raise UnreadableError("it is damaged, or is not HDF5 (netCDF 4)")
        return None
    if not is_intact:
        _check_metadata(path)
    # Taking HDF5's lock would make the sampler's next write fail.
    with h5py.File(path, "r", locking=False) as file:
        if runs := [name for name in file if "nwalkers" in getattr(file.get(name), "attrs", ())]:
            return _emcee(file, runs)
        if "posterior" not in file:
            raise UnreadableError("it is HDF5, but has neither a posterior nor emcee's chain")
        if "search_parameter_keys" in file:
            posterior = {k: v[()] for k, v in file["posterior"].items() if hasattr(v, "shape")}
            priors = file["priors"][()] if hasattr(file.get("priors"), "shape") else "{}"
            return bilby.result_contents(posterior, json.loads(priors))
    with h5netcdf.File(path, "r", phony_dims="sort", locking=False) as file:
        return _arviz(file)


def _check_metadata(path: Path) -> None:
    command = [sys.executable, "-P", "-c", METADATA_CHECK, os.fspath(path)]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
    ended = subprocess.run(command, env=environment, stdin=subprocess.DEVNULL, capture_output=True)
    if ended.returncode:
        lines = ended.stderr.decode(errors="replace").splitlines()
        is_error = lines and lines[0].startswith("Traceback")
        raise UnreadableError(f"it is damaged ({lines[-1] if is_error else 'HDF5 hangs or fails'})")


def _emcee(file: h5py.File, runs: list[str]) -> Contents:
    """A group with a (step, walker, parameter) array, made longer than used."""
    if len(runs) > 1 and "mcmc" not in runs:
        raise UnreadableError(f"it holds several runs, {', '.join(runs)}, and none is 'mcmc'")
    name = "mcmc" if "mcmc" in runs else runs[0]
    steps, chain = int(file[name].attrs["iteration"]), file[name]["chain"]
    check_memory(steps * chain.shape[1] * chain.shape[2])
    draws = chain[:steps].swapaxes(0, 1)
    if len(draws[0]) < steps or _has_zeroed_draws(draws):
        raise UnreadableError("it is damaged: some of its draws are missing or have become zero")
    stats = {LP: file[name]["log_prob"][:steps].T} if "log_prob" in file[name] else {}
    others = [f"Of its {len(runs)} runs, {name!r} is read."] if len(runs) > 1 else []
    return array_contents("emcee", draws, notices=[WALKERS, *others], stats=stats)


def _has_zeroed_draws(draws: Floats) -> bool:
    """emcee keeps no checksum, but no move in a continuous parameter lands on exactly 0."""
    for index in np.flatnonzero(~draws.all(axis=(0, 1))):
        series = draws[..., index]
        zero = series == 0
        is_start = zero[:, 0].sum() == 1 and not np.any(zero[:, 1:] & ~zero[:, :-1])
        if not is_start and np.any(series % 1):
            return True
    return False


def _arviz(file: h5netcdf.File) -> Contents:
    """The group `posterior`, with a (chain, draw, ...) array for each variable."""
    prefix = netcdf.WEIGHTED if f"{netcdf.WEIGHTED}posterior" in file.groups else ""
    posterior = file[f"{prefix}posterior"]
    variables, notices, facts = {}, [], dict[str, Any]()
    for key, variable in _with_model_checks(file, posterior).items():
        if not (set(DIMENSIONS) <= set(variable.dimensions) and _is_real(variable)):
            if key not in posterior.dimensions:
                notices.append(f"{key!r} is not numbers by chain and draw, and is left out.")
            continue
        # xarray copies attributes to whatever is computed from a variable.
        name = str(variable.attrs.get("long_name", key))
        is_own = netcdf.is_stored_as(name, key)
        name = name if is_own and name not in variables else key
        variables[name] = variable
        if is_own:
            facts |= json.loads(variable.attrs.get(netcdf.ELEMENTS, "{}")) | {name: variable.attrs}
    if not variables:
        raise UnreadableError("its posterior has no variable with dimensions chain and draw")
    if added := [key for key in file["posterior"].variables if key not in posterior.variables]:
        notices += [f"{key!r} is not among the weighted samples, and is left out." for key in added]
    check_memory(sum(math.prod(variable.shape) for variable in variables.values()))

    names, arrays, labels, periods = [], [], {}, {}
    for name, variable in variables.items():
        values = _by_chain(variable)
        elements = element_names(name, values.shape[2:])
        values = values.reshape(*values.shape[:2], len(elements))
        for index, element in enumerate(elements):
            series, known = values[..., index : index + 1], facts.get(element, {})
            if "fixed" in known and np.all(series == series[:1, :1]):
                continue
            names.append(element)
            arrays.append(series)
            if "latex" in known:
                labels[element] = known["latex"]
            if "period" in known:
                low, high = known["period"]
                if np.all((series >= low) & (series <= high)):
                    periods[element] = float(low), float(high)
    draws = np.concatenate(arrays, axis=2)
    stats = _sample_stats(file, prefix, posterior)
    found = array_contents("ArviZ", draws, names, notices, stats)
    found = with_caveats(found, str(posterior.attrs.get("caveat", "")))
    return replace(found, labels=labels, periods=periods)


def _with_model_checks(file: h5netcdf.File, posterior: h5netcdf.Group) -> dict[str, Any]:
    """The posterior's variables, and in their places those that our export put in other groups."""
    found = list(posterior.variables.items())
    order = json.loads(posterior.attrs.get(netcdf.ORDER, "[]"))
    shape = tuple(posterior.dimensions[a].size for a in DIMENSIONS if a in posterior.dimensions)
    for index, name in enumerate(order):
        group = file.groups.get(MODEL_CHECKS.get(name, ""))
        if group is not None and name in group.variables and group[name].shape[:2] == shape:
            places = [i for i, (key, _) in enumerate(found) if key not in posterior.dimensions]
            found.insert([*places[index:], len(found)][0], (name, group[name]))
    return dict(found)


def _sample_stats(file: h5netcdf.File, prefix: str, posterior: h5netcdf.Group) -> dict[str, Floats]:
    """Of the draws that the posterior has, which may have been thinned or cut by itself."""
    if (group := file.groups.get(f"{prefix}sample_stats")) is None:
        return {}
    kept = []
    for axis in DIMENSIONS:
        if axis not in group.dimensions:
            return {}
        if axis in group.variables and axis in posterior.variables:
            kept.append(np.isin(group[axis][...], posterior[axis][...]))
        else:
            kept.append(np.ones(group.dimensions[axis].size, bool))
    stats = {
        ARVIZ_STATS[key]: _by_chain(variable)[np.ix_(*kept)]
        for key, variable in group.variables.items()
        if key in ARVIZ_STATS and set(variable.dimensions) == set(DIMENSIONS)
    }
    shape = tuple(posterior.dimensions[axis].size for axis in DIMENSIONS)
    # Weights of the wrong shape are kept, to be refused later. Other statistics are dropped.
    return {k: v for k, v in stats.items() if v.shape == shape or k in (WEIGHT, LOG_WEIGHT)}


def _by_chain(variable: h5netcdf.Variable) -> Floats:
    axes = [variable.dimensions.index(dimension) for dimension in DIMENSIONS]
    return np.moveaxis(variable[...], axes, (0, 1))


def _is_real(variable: h5netcdf.Variable) -> bool:
    return np.dtype(variable.dtype).kind in "biuf"


NPZ_STATS = {key: stat for stat, key in KEYS.items()} | {"weight": WEIGHT}
NPZ_STATS |= dict.fromkeys(["log_weights", "log_weight", "logwt", "log_w"], LOG_WEIGHT)


def read_numpy(path: Path) -> Contents | None:
    match path.suffix.lower():
        case ".npy":
            return _contents(np.lib.format.open_memmap(path, mode="r"), None, {})
        case ".npz":
            with path.open("rb") as file, np.lib.npyio.NpzFile(file) as arrays:
                if "draws" not in arrays and len(arrays) != 1:
                    held = ", ".join(arrays) or "nothing"
                    raise UnreadableError(f"it holds {held}, and no array named 'draws'")
                key = "draws" if "draws" in arrays else arrays.files[0]
                check_memory(zipfile.ZipFile(file).getinfo(f"{key}.npy").file_size / 8)
                names = list(map(str, arrays["names"])) if "names" in arrays else None
                stats = {
                    NPZ_STATS[name]: arrays[name]
                    for name in arrays
                    if name in NPZ_STATS.keys() - {key}
                }
                if WEIGHT in stats:  # the same weights twice
                    stats.pop(LOG_WEIGHT, None)
                found = _contents(arrays[key], names, stats)
                ranges = zip(found.columns, arrays.get("periods", []), strict=False)
                periods = {name: (a, b) for (name, _), (a, b) in ranges if a < b}
                return with_caveats(replace(found, periods=periods), str(arrays.get("caveat")))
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
