"""Draws as ArviZ lays them out in netCDF: groups of (chain, draw) variables."""

import io
import json
from dataclasses import replace
from pathlib import Path
from typing import Any

import h5netcdf
import numpy as np
import xxhash

from core.diagnostics.weighted import kish_ess, resampled_rows
from core.formats.samples import DIVERGING, WEIGHT, Samples, free_name

DIMENSIONS = ("chain", "draw")
LIBRARY = "mcmc-tuner"
WEIGHTED = "weighted_"

# HDF5 has no checksum that covers all of a file. Ours follows the end of the data, where HDF5
# ignores it, and drops it if it changes the file. The gap keeps one bad disk block from taking
# both the checksum and data.
GAP = b" " * 4096
CHECKSUM_MARK = b"mcmc-tuner XXH3-128:"
CHECKSUM_BYTES = len(CHECKSUM_MARK) + 16
BLOCK_BYTES = 1 << 20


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
            warmup = replace(run, draws=run.warmup_draws, log_density=run.warmup_log_density)
            _add_groups(file, "warmup_", Samples.of(warmup), attributes | {"thin": run.warmup_thin})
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
    return {
        "inference_library": LIBRARY,
        "versions": json.dumps(run.versions),
        "method": run.method,
        "seed": str(run.plan.get("seed")),  # as text, since it may have 128 bits
        "thin": run.thin,
        "evaluations": run.evaluations,
        "sampling_time": run.seconds,
    }


def _add_groups(
    file: h5netcdf.File, prefix: str, samples: Samples, attributes: dict[str, Any]
) -> None:
    posterior, stats = (file.create_group(prefix + name) for name in ("posterior", "sample_stats"))
    for group in posterior, stats:
        for dimension, size in zip(DIMENSIONS, samples.draws.shape[:2], strict=True):
            group.dimensions[dimension] = size
            group.create_variable(dimension, (dimension,), data=np.arange(size))
        group.attrs.update(attributes)
    for column, (name, key) in enumerate(_variable_names(samples.names).items()):
        variable = posterior.create_variable(key, DIMENSIONS, data=samples.draws[..., column])
        variable.attrs["long_name"] = name
        if name in samples.labels:
            variable.attrs["latex"] = samples.labels[name]
        if name in samples.periods:
            variable.attrs["period"] = np.array(samples.periods[name], float)
    for name, values in samples.stats.items():
        if name == DIVERGING:  # netCDF has no booleans, and this is how xarray writes them
            flags = stats.create_variable(name, DIMENSIONS, data=(values != 0).astype(np.int8))
            flags.attrs["dtype"] = "bool"
        else:
            stats.create_variable(name, DIMENSIONS, data=values)
