"""Signs, at the ends of a stand-in's marginals, that the mass goes on beyond them.

No point of an audit can show a thin ridge that leads on past all of its points.
"""

from functools import cached_property

import numpy as np

from core.arrays import Floats
from core.surrogate.population import Population
from core.surrogate.stand_in import StandIn

# The process sees little of a ridge beyond its points: where one went on, the error was up to so
# many times what it showed.
UNSEEN = 10.0
# Of the heated draws: the very last, and the two last shares in which a cut is looked for.
END_SHARE, HEATED_SHARES = 0.005, (0.01, 0.03)
# Beyond its last 2%, a normal has a mean of 0.37 sd to go. The log of a gamma has half of that.
TAIL, NORMAL_EXCESS, ABRUPT = 0.02, 0.37, 1.8
UNSURE_SD = 0.3
# A tail is heavy if it has mass so many sds out.
HEAVY = 10.0


def standard_scores(values: Floats, weights: Floats) -> Floats:
    offsets = values - weights @ values
    return offsets / np.sqrt(weights @ offsets**2 + 1e-300)


class Ends:
    """Both ends of each coordinate without bounds, as columns that rise toward the end."""

    def __init__(self, population: Population) -> None:
        self._weights, self._prediction = weights, _ = population.weights, population.prediction
        z = standard_scores(population.positions, weights)
        self._z = z = np.hstack([z, -z])
        self._cuts = np.quantile(z, 1 - TAIL, axis=0, weights=weights, method="inverted_cdf")
        self._excess = weights @ (z - self._cuts).clip(0) / TAIL + 1e-300
        is_last = z >= np.quantile(z, 1 - END_SHARE, axis=0)
        is_walled = self._prediction.log_open @ is_last < -0.5 * is_last.sum(axis=0)
        # How much sooner than a normal's each falls away. A wall is known to be abrupt.
        self._factors = np.minimum(NORMAL_EXCESS / self._excess, UNSEEN) * ~is_walled

    def abruptness(self) -> Floats:
        """For each draw. Near an end that falls too soon, what is missing is a part of far more."""
        return np.max(self._factors * (self._z > self._cuts), axis=1, initial=1)

    def unsure(self) -> float:
        """An end that falls abruptly just where the process is unsure may be its doing."""
        masses = self._taken + self._weights * (self._prediction.sd > UNSURE_SD)
        errors = self._errors(masses, self._cuts, self._excess)
        return float(np.max(errors * np.clip(self._factors - ABRUPT, 0, 1)))

    def cut_short(self) -> float:
        """Where the penalty, and not the process, ends the heated draws."""
        worst = 0.0
        for share in HEATED_SHARES:
            cuts = np.quantile(self._z, 1 - share, axis=0)
            excess = (self._z - cuts).clip(0).mean(axis=0) / share + 1e-300
            worst = max(worst, float(self._errors(self._taken, cuts, excess).max()))
        return worst

    @cached_property
    def _taken(self) -> Floats:
        """The mass that the penalty takes from each draw, were the process a little too low."""
        log_ratios = self._prediction.penalty + self._prediction.excess_sd.clip(max=2)
        return self._weights * np.expm1(np.minimum(log_ratios, 30))

    def _errors(self, masses: Floats, cuts: Floats, excess: Floats) -> Floats:
        """The density of these masses beyond each cut, times that place's leverage on an sd."""
        return masses @ (self._z > cuts) / (2 * excess) * (1 + cuts**2) / 2


def unsure_end(stand_in: StandIn, draws: Floats) -> float:
    """From the final draws, which reach the tips of a thin ridge better than an audit's walkers."""
    prediction, weights = stand_in.predicted(stand_in.inputs(draws), draws), np.ones(len(draws))
    positions = stand_in.coordinates.positions(draws)
    return UNSEEN * Ends(Population(draws, positions, prediction, weights / len(draws))).unsure()


def heavy_end(scores: Floats, weights: Floats) -> float:
    """The share of an sd in the last of the heated draws. If they hold much, more lies beyond."""
    z = np.hstack([scores, -scores])
    is_last = z > np.maximum(np.quantile(z, 1 - END_SHARE, axis=0), HEAVY)
    return float(np.max(weights @ (is_last * z**2)) / 2)
