"""A run as ArviZ lays it out in netCDF: groups of (chain, draw) variables."""

import json
from pathlib import Path

import h5netcdf
import numpy as np

from core.arrays import Floats
from core.formats.free_name import free_name
from core.results.record import RunRecord

DIMENSIONS = ("chain", "draw")
LIBRARY = "mcmc-tuner"


def write_netcdf(record: RunRecord, path: Path) -> None:
    variables = _variable_names(record.names)
    phases = [("", record.draws, record.log_density, record.thin)]
    if record.warmup_draws.size:
        warmup = record.warmup_draws, record.warmup_log_density, record.warmup_thin
        phases.append(("warmup_", *warmup))

    with h5netcdf.File(path, "w") as file:
        for prefix, draws, log_density, thin in phases:
            posterior = _add_group(file, f"{prefix}posterior", log_density, thin, record)
            for column, (name, variable) in enumerate(variables.items()):
                values = posterior.create_variable(variable, DIMENSIONS, data=draws[..., column])
                values.attrs["long_name"] = name
                if name in record.target.labels:
                    values.attrs["latex"] = record.target.labels[name]
            stats = _add_group(file, f"{prefix}sample_stats", log_density, thin, record)
            stats.create_variable("lp", DIMENSIONS, data=log_density)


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


def _add_group(
    file: h5netcdf.File, name: str, log_density: Floats, thin: int, record: RunRecord
) -> h5netcdf.Group:
    group = file.create_group(name)
    for dimension, size in zip(DIMENSIONS, log_density.shape, strict=True):
        group.dimensions[dimension] = size
        group.create_variable(dimension, (dimension,), data=np.arange(size))
    group.attrs.update(
        inference_library=LIBRARY,
        versions=json.dumps(record.versions),
        method=record.method,
        seed=str(record.plan.get("seed")),  # as text, since it may have 128 bits
        thin=thin,
        evaluations=record.evaluations,
        sampling_time=record.seconds,
    )
    return group
