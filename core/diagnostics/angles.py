"""Periodic parameters, cut open opposite their mass so that ordinary statistics apply."""

from collections.abc import Mapping, Sequence

import numpy as np

from core.arrays import Floats

Periods = Mapping[str, tuple[float, float]]


def unwrapped(
    draws: Floats, names: Sequence[str], periods: Periods | None, weights: Floats | None = None
) -> Floats:
    """Move each angle by whole periods to within half a period of its circular mean."""
    if not periods or draws.size == 0:
        return draws
    draws = draws.copy()
    for name, (low, high) in periods.items():
        angles, period = draws[..., names.index(name)], high - low
        with np.errstate(invalid="ignore"):
            direction = np.average(np.exp(2j * np.pi * (angles - low) / period), weights=weights)
            centre = low + period * (np.angle(direction) / (2 * np.pi) % 1)
            angles -= period * np.round((angles - centre) / period)
    return draws
