"""Draws as NumPy arrays, which load without pickle."""

from pathlib import Path
from typing import Any

import numpy as np

from core.formats.samples import DIVERGING, LP, WEIGHT, Samples

KEYS = {LP: "log_density", WEIGHT: "weights", DIVERGING: "diverging"}


def write_npz(samples: Samples, path: Path) -> None:
    arrays: dict[str, Any] = {"names": np.array(samples.names), "draws": samples.draws}
    arrays |= {KEYS[name]: values for name, values in samples.stats.items()}
    if samples.periods:
        arrays["periods"] = [samples.periods.get(name, (np.nan, np.nan)) for name in samples.names]
    if run := samples.run:
        arrays |= {"warmup_draws": run.warmup_draws, "warmup_log_density": run.warmup_log_density}
    # Given a name that ends in .NPZ, NumPy would add a suffix of its own.
    with path.open("wb") as file:
        np.savez(file, **arrays)
