"""The stand-in as a target for the samplers, with stand-ins for the derived values too."""

from collections.abc import Callable
from typing import Any

import numpy as np

from core.arrays import Floats
from core.surrogate.evaluated import Evaluated
from core.surrogate.gaussian_process import for_smooth_function
from core.surrogate.learner import Learner
from core.surrogate.stand_in import StandIn
from core.targets.free_priors import FreePriors
from core.targets.target import Target

# A derived value is kept if its stand-in's rms error at the audit is this share of its sd at most.
DERIVED_TOLERANCE = 0.05


class StandInTarget(Target):
    """It has the parameters of `target`, whose priors are part of the stand-in."""

    def __init__(self, target: Target, evaluated: Evaluated, learner: Learner) -> None:
        assert learner.fit
        self.parameters, self.labels, self.axes = target.parameters, target.labels, target.axes
        self.title, self.prior = target.title, FreePriors([], target.parameters)
        self.args, self.kwargs, self.start = (), {}, None
        self.named, self.gradient, self.vectorize = False, False, True
        self._stand_in, self._users_prior = StandIn(target.parameters, learner.fit), target.prior
        self._derived = DerivedStandIns(self._stand_in, evaluated, learner)
        self.function = self._log_densities

    def bound_as_written(self) -> Callable[[Floats], Any]:
        return self.function

    def _log_densities(self, points: Floats) -> Any:
        """A learned wall is soft. Where a prior is known to be zero, there is no need for that."""
        values = self._stand_in(points)
        if self._users_prior and self.parameters.periodic.any():  # the rest have become bounds
            values[[self._users_prior.log_pdf(each) == -np.inf for each in points]] = -np.inf
        return (values, self._derived(points)) if self._derived.places else values


class DerivedStandIns:
    """One process predicts them all, and the points of the last audit say which to keep."""

    def __init__(self, stand_in: StandIn, evaluated: Evaluated, learner: Learner) -> None:
        self._stand_in, self._shapes = stand_in, evaluated.derived_shapes
        self.places: dict[str, slice] = {}
        if not (evaluated.places and learner.design and learner.is_audited):
            return
        learned = evaluated.derived[(fit := stand_in.fit).rows]
        # Each is learned as it is and by its log, which makes a ratio or a power a plain sum.
        both = np.hstack([learned, np.log(learned)])
        self._medians = np.median(both, axis=0)
        settings = for_smooth_function(
            fit.hyperparameters, stand_in.coordinates.dim, len(fit.noises)
        )
        self._process = stand_in.process_for(both - self._medians, settings)

        rows = learner.rows[-len(learner.design.weights) :]
        is_open = evaluated.log_densities[rows] > -np.inf
        rows, weights = rows[is_open], learner.design.weights[is_open]
        squares = (self._both_ways(evaluated.points[rows]) - evaluated.derived[rows]) ** 2
        misses = np.nan_to_num(weights @ squares / weights.sum(), nan=np.inf, posinf=np.inf)
        self._by_log = misses[1] < misses[0]
        variances = self._numbers(learner.design.draws).var(axis=0)
        # A whole number's stand-in is seldom one, and a flag that is mostly 0 may look constant.
        is_whole = np.all(learned == np.round(learned), axis=0) & (np.ptp(learned, axis=0) > 0)
        is_good = (misses.min(axis=0) <= DERIVED_TOLERANCE**2 * variances) & ~is_whole
        self.places = {name: at for name, at in evaluated.places.items() if is_good[at].all()}

    def __call__(self, points: Floats) -> dict[str, Floats]:
        numbers = self._numbers(points)
        return {
            name: numbers[:, place].reshape(len(points), *self._shapes[name])
            for name, place in self.places.items()
        }

    def _numbers(self, points: Floats) -> Floats:
        plain, by_log = self._both_ways(points)
        return np.where(self._by_log, by_log, plain)

    def _both_ways(self, points: Floats) -> Floats:
        means = self._medians + self._process.mean(self._stand_in.inputs(points))
        plain, logs = np.hsplit(means, 2)
        return np.array([plain, np.exp(logs)])
