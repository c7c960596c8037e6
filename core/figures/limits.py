"""The stretch of a parameter's axis that is worth showing."""

from collections.abc import Iterable

import numpy as np

from core.arrays import Floats

Limits = tuple[float, float]

# Matplotlib cannot tell apart limits that are closer than this, relative to their size.
RESOLUTION = 1e-12


def bulk(values: Floats) -> Floats:
    """The two ends of the draws, drawn in so that a heavy tail does not flatten all the rest."""
    finite = values[np.isfinite(values)]
    if finite.size == 0:
        return finite
    least, low, high, most = np.quantile(finite, [0, 0.03, 0.97, 1])
    # This reaches 4 standard deviations of a normal, and holds 97% of a Cauchy.
    reach = 0.6 * (high - low) if high > low else np.inf
    return np.array([max(least, low - reach), min(most, high + reach)])


def spanning(parts: Iterable[Floats], margin: float = 0.0) -> Limits:
    """Limits around every finite value, with a margin as a share of their distance."""
    values = np.concatenate([part[np.isfinite(part)] for part in parts])
    low, high = (float(values.min()), float(values.max())) if values.size else (0.0, 0.0)
    size = max(abs(low), abs(high))
    if low == high:
        extra = size / 10 or 1.0
    else:
        extra = max(margin * (high - low), RESOLUTION * size - (high - low))
    return low - extra, high + extra
