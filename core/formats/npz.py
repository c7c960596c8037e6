"""A run as NumPy arrays, which load without pickle."""

from pathlib import Path

import numpy as np

from core.results.record import RunRecord


def write_npz(record: RunRecord, path: Path) -> None:
    # Given a name that ends in .NPZ, NumPy would add a suffix of its own.
    with path.open("wb") as file:
        np.savez(
            file,
            names=np.array(record.names),
            draws=record.draws,
            log_density=record.log_density,
            warmup_draws=record.warmup_draws,
            warmup_log_density=record.warmup_log_density,
        )
