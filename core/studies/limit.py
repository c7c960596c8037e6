"""The walk on N(0, I) as d grows, with σ = ℓ/√d (Roberts, Gelman and Gilks 1997)."""

import math

import numpy as np

from core.results.snapshot import Curve


def limit_curve() -> Curve:
    """The speed h(ℓ) = 2ℓ²Φ(−ℓ/2), which is the ESJD, against the acceptance rate 2Φ(−ℓ/2)."""
    lengths = np.linspace(8, 0, 401)
    rates = np.array([math.erfc(length / math.sqrt(8)) for length in lengths])
    return Curve(rates, lengths**2 * rates)
