"""Draws as ArviZ lays them out in netCDF: groups of (chain, draw, ...) variables."""

import io
import json
import warnings
from collections.abc import Container, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import h5netcdf
import h5py
import numpy as np
import xxhash

from core.diagnostics.columns import MODEL_CHECKS, Columns
from core.diagnostics.draws import is_whole
from core.diagnostics.weighted import kish_ess, resampled_rows
from core.formats.pointwise import MAX_EXPORTED, fit_check, fit_check_size, fit_checks
from core.formats.samples import DIVERGING, LP, WEIGHT, Samples, free_name
from core.results.columns import columns_of
from core.results.record import Plain, RunRecord

DIMENSIONS = ("chain", "draw")
LIBRARY = "mcmc-tuner"
WEIGHTED = "weighted_"
# Attributes in JSON. The posterior's has the order of the run's variables across groups, and an
# array's has what is known of single elements.
ORDER, ELEMENTS = "variable_order", "elements"

# HDF5 has no checksum that covers all of a file. Ours follows the end of the data, where HDF5
# ignores it, and drops it if it changes the file. The gap keeps one bad disk block from taking
# both the checksum and data.
GAP = b" " * 4096
CHECKSUM_MARK = b"mcmc-tuner XXH3-128:"
CHECKSUM_BYTES = len(CHECKSUM_MARK) + 16
BLOCK_BYTES = 1 << 20

Axis = tuple[str, Plain] | None  # a dimension's name and its coordinate, if it has a name


def write_netcdf(samples: Samples, path: Path) -> None:
    # HDF5 cannot close a file after a failed write, and then crashes. So it writes to memory.
    image = io.BytesIO()
    with h5netcdf.File(image, "w") as file:
        run, attributes = samples.run, _attributes(samples)
        if samples.weights is None:
            _add_groups(file, "", samples, attributes)
        else:
            _add_groups(file, "", _equally_weighted(samples), attributes)
            _add_groups(file, WEIGHTED, samples, attributes)
        if run and run.warmup_draws.size:
            warmup = replace(samples, draws=run.warmup_draws, stats={LP: run.warmup_log_density})
            _add_groups(file, "warmup_", warmup, attributes | {"thin": run.warmup_thin})
    image.seek(0, io.SEEK_END)
    image.write(GAP)
    with path.open("wb") as output:
        output.write(image.getbuffer())
        output.write(CHECKSUM_MARK + xxhash.xxh3_128_digest(image.getbuffer()))


def matches_checksum(path: Path) -> bool | None:
    """None for a file that has none."""
    size, digest = path.stat().st_size - CHECKSUM_BYTES, xxhash.xxh3_128()
    with path.open("rb") as file:
        file.seek(max(size, 0))
        if not (ending := file.read()).startswith(CHECKSUM_MARK):
            return None
        file.seek(0)
        for start in range(0, size, BLOCK_BYTES):
            digest.update(file.read(min(BLOCK_BYTES, size - start)))
    return ending == CHECKSUM_MARK + digest.digest()


def is_stored_as(name: str, variable: str) -> bool:
    """Whether a parameter of this name would be written to that variable."""
    stored = _variable_names([name])[name]
    return variable == name or (stored != name and variable.rstrip("_") == stored.rstrip("_"))


def _variable_names(names: list[str]) -> dict[str, str]:
    """The nearest name that netCDF allows. To HDF5 a slash is a path, and a dot this group."""
    variables: dict[str, str] = {}
    taken = {*DIMENSIONS, ".", *names}
    for name in names:
        is_allowed = "/" not in name and name not in (*DIMENSIONS, ".")
        lookalike = name.replace("/", "\N{DIVISION SLASH}")
        variables[name] = name if is_allowed else free_name(lookalike, taken)
        taken.add(variables[name])
    return variables


def _equally_weighted(samples: Samples) -> Samples:
    """ArviZ ignores weights, so it gets equally weighted draws, as many as Kish's ESS."""
    weights = samples.stats[WEIGHT]
    rows = resampled_rows(weights, round(kish_ess(weights)))
    if not samples.is_markov:  # their order would look like a drift
        rows = np.random.default_rng(0).permutation(rows)
    stats = {k: values.ravel()[None, rows] for k, values in samples.stats.items() if k != WEIGHT}
    draws = samples.draws.reshape(-1, len(samples.names))[None, rows]
    return replace(samples, draws=draws, stats=stats)


def _attributes(samples: Samples) -> dict[str, Any]:
    if (run := samples.run) is None:
        return {"source_format": samples.kind}
    approximate = {"caveat": " ".join(samples.caveats), "audit_limit": run.audit_limit}
    return {
        "inference_library": LIBRARY,
        "versions": json.dumps(run.versions),
        "method": run.method,
        "seed": str(run.plan.get("seed")),  # as text, since it may have 128 bits
        "thin": run.thin,
        "evaluations": run.evaluations,
        "sampling_time": run.seconds,
    } | (approximate if samples.caveats else {})


def _add_groups(
    file: h5netcdf.File, prefix: str, samples: Samples, attributes: dict[str, Any]
) -> None:
    columns = columns_of(samples.run) if samples.run else Columns(samples.names)
    stems = {each: name for name, members in columns.members.items() for each in members}
    names = list(dict.fromkeys(stems.get(name, name) for name in samples.names))
    shape = samples.draws.shape[:2]

    order = {ORDER: json.dumps(names)} if columns.model_checks else {}
    posterior = add_group(file, f"{prefix}posterior", shape, attributes | order)
    keys = _variable_names(names)
    taken = set(keys.values())
    for name, key in keys.items():
        group, values = posterior, columns.values(samples.draws, name)
        if name in columns.model_checks:
            group = add_group(file, prefix + MODEL_CHECKS[name], shape, attributes)
            # ArviZ tells counts from measurements by their type.
            if name == "y_rep" and is_whole(values):
                values = values.astype(np.int64)
        variable = add_variable(group, key, values, taken, _named_axes(samples, name, values))
        variable.attrs.update({"long_name": name} | _description(samples, name))
        if name in columns.arrays:
            known = {each: _description(samples, each) for each in columns.arrays[name].flat}
            if known := {each: facts for each, facts in known.items() if facts}:
                variable.attrs[ELEMENTS] = json.dumps(known)

    if samples.run and samples.run.target.fit and not prefix:
        _add_fit(file, samples.run, attributes)

    stats = add_group(file, f"{prefix}sample_stats", shape, attributes)
    for name, values in samples.stats.items():
        if name == DIVERGING:  # netCDF has no booleans, and this is how xarray writes them
            add_variable(stats, name, (values != 0).astype(np.int8)).attrs["dtype"] = "bool"
        else:
            add_variable(stats, name, values)


def _named_axes(samples: Samples, name: str, values: np.ndarray) -> list[Axis]:
    """The model's own dimensions of an array. Neither library checks that they fit it."""
    if samples.run is None:
        return []
    target, shape = samples.run.target, values.shape[2:]
    if len(dims := target.dims.get(name, [])) != len(shape):
        return []
    axes: list[Axis] = []
    for dim, size in zip(dims, shape, strict=True):
        labels = target.coords.get(dim or "", _numbered(size))
        axes.append((dim, labels) if dim and len(labels["values"]) == size else None)
    return axes


def _add_fit(file: h5netcdf.File, run: RunRecord, attributes: dict[str, Any]) -> None:
    """ArviZ pairs the groups by their variable's name, which here is always y."""
    from core.formula.fit import Fit

    model = Fit(run.target.fit or {}).model
    kind = np.float64 if model.family.has_scale else np.int64
    observed = add_variable(
        add_group(file, "observed_data", (), attributes), "y", model.y.astype(kind)
    )
    observed.attrs["long_name"] = model.response
    if (size := fit_check_size(run)) > MAX_EXPORTED:
        warnings.warn(
            f"log_lik and y_rep have {size:,} numbers each, and are left out of the export: keep "
            "fewer draws, or use run['log_lik']",
            stacklevel=2,
        )
        return
    for name in fit_checks(run):
        group = add_group(file, MODEL_CHECKS[name], run.log_density.shape, attributes)
        values = fit_check(run, name)
        add_variable(group, "y", values.astype(kind, copy=False) if name == "y_rep" else values)


def _description(samples: Samples, name: str) -> dict[str, Any]:
    facts: dict[str, Any] = {}
    if name in samples.labels:
        facts["latex"] = samples.labels[name]
    if name in samples.periods:
        facts["period"] = [float(end) for end in samples.periods[name]]
    if samples.run and name in samples.run.target.fixed and name not in samples.names:
        facts["fixed"] = True
    return facts


def add_group(
    file: h5netcdf.File, name: str, shape: tuple[int, ...], attributes: Mapping[str, Any]
) -> h5netcdf.Group:
    """`shape` is (chain, draw), or () for a group that holds no draws."""
    group = file.create_group(name)
    for dimension, size in zip(DIMENSIONS, shape, strict=False):
        _add_dimension(group, dimension, _numbered(size))
    group.attrs.update(attributes)
    return group


def add_variable(
    group: h5netcdf.Group,
    key: str,
    values: np.ndarray,
    taken: Container[str] = (),
    axes: Sequence[Axis] = (),
) -> h5netcdf.Variable:
    """Axes past the group's own that have no name are named as in ArviZ, `w_dim_0`.

    A name gets underscores if it is `taken`, or is in use with another length or in this variable.
    """
    dimensions = [dimension for dimension in DIMENSIONS if dimension in group.dimensions]
    for axis, size in enumerate(values.shape[len(dimensions) :]):
        name, labels = (axes[axis] if axes else None) or (f"{key}_dim_{axis}", _numbered(size))
        name = _variable_names([name])[name]
        while name in taken or name in dimensions or _length(group, name) not in (None, size):
            name += "_"
        if name not in group.dimensions:
            _add_dimension(group, name, labels)
        dimensions.append(name)
    return group.create_variable(key, tuple(dimensions), data=values)


def _length(group: h5netcdf.Group, name: str) -> int | None:
    return group.dimensions[name].size if name in group.dimensions else None


def _numbered(size: int) -> Plain:
    return {"values": np.arange(size), "units": None}


def _add_dimension(group: h5netcdf.Group, name: str, coordinate: Plain) -> None:
    values = np.asarray(coordinate["values"])
    group.dimensions[name] = len(values)
    if values.dtype.kind in "UO":  # the latter for integers past 64 bits
        values = values.astype(str).astype(h5py.string_dtype())
    variable = group.create_variable(name, (name,), values.dtype, data=values)
    if coordinate["units"]:
        variable.attrs.update({"units": coordinate["units"], "calendar": "proleptic_gregorian"})
