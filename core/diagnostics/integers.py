"""The probability of each value of an integer, with its Monte Carlo error."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from core.arrays import Floats
from core.diagnostics.autocorrelation import mean_ess

# The likeliest values each get the ESS of their own indicator. The rest get the least of those.
OWN_ESS = 8
# Sums of probabilities that differ by less than this are equal.
ROUNDING = 1e-10


class Probability(NamedTuple):
    probability: float
    mcse: float


Probabilities = dict[int, Probability]  # of the values that were drawn, in rising order


def masses(series: Floats, weights: Floats | None) -> tuple[Floats, Floats]:
    """The distinct values in order, and the probability of each."""
    if weights is None:
        values, counts = np.unique(series, return_counts=True)
        return values, counts / series.size
    values, which = np.unique(series[weights > 0], return_inverse=True)
    return values, np.bincount(which, weights[weights > 0]) / weights.sum()


def whole_quantiles(series: Floats, weights: Floats | None, levels: Sequence[float]) -> Floats:
    """The least value at which the distribution function reaches each level."""
    values, mass = masses(series, weights)
    return values[np.searchsorted(mass.cumsum()[:-1], np.subtract(levels, ROUNDING))]


def probabilities(series: Floats, weights: Floats | None, weighted_ess: float) -> Probabilities:
    """Of (chain, draw) values. The error is √(p(1 − p)/ESS), and unknown if only one was drawn."""
    values, mass = masses(series, weights)
    ess = np.full(len(values), weighted_ess)
    if weights is None:
        # The two indicators of a flag have one ESS.
        likeliest = np.argsort(-mass, kind="stable")[: OWN_ESS if len(values) > 2 else 1]
        own = mean_ess((series[..., None] == values[likeliest]).astype(float))
        ess[:] = np.fmin.reduce(own)
        ess[likeliest] = own
    errors = np.sqrt(np.maximum(mass * (1 - mass), 0) / ess)
    pairs = map(Probability, mass.tolist(), errors.tolist())
    return dict(zip(map(int, values), pairs, strict=True))
