"""The surrogate's part of a run's state: the evaluations, and what was learned from them."""

from dataclasses import dataclass, replace

import numpy as np

from core.jobs.config import Config, Plan
from core.jobs.one_thread import one_thread
from core.parallel.check_points import CheckPoints, check_points, kept_points
from core.surrogate.evaluated import Evaluated
from core.surrogate.learner import Learner
from core.surrogate.target import StandInTarget
from core.targets.start import Start

# A rerun evaluates so many points again, to see that the density is the same.
CHECKED_POINTS = 6
# Draws of a stand-in that passed are cheap, so there are enough to add little to its error.
EXTRA_ESS = 3000
# An sd has an error of √(kurtosis / 4·ESS), so this ESS for each unit keeps it to 4%.
ESS_FOR_KURTOSIS, MAX_EXTRA_ESS = 150, 50_000
# Calls of a stand-in for each effective draw, or twice that if it passed. More is no smooth peak.
CALLS_FOR_EACH = 25


@dataclass(frozen=True)
class Learning:
    config: Config  # the user's. While the stand-in is sampled, the state has another
    evaluated: Evaluated
    learner: Learner

    @classmethod
    def new(cls, config: Config) -> "Learning":
        return cls(config, Evaluated.empty(config.target.dim), Learner())

    @property
    def may_go_on(self) -> bool:
        return not self.learner.ending and self.evaluated.calls < self.config.cap

    def sampling_config(self) -> Config:
        """The user's plan, on the stand-in. A cap on evaluations is not a cap on its calls."""
        config, has_passed = self.config, self.learner.ending == "passed"
        assert self.learner.design
        plan, extra = config.plan, 0
        if has_passed:
            wanted = ESS_FOR_KURTOSIS * self.learner.design.kurtosis
            extra = int(np.clip(wanted, EXTRA_ESS, MAX_EXTRA_ESS))
        ess = (plan.ess or Plan().ess or 0) + extra
        steps = CALLS_FOR_EACH * (ess + 100 * plan.chains) * plan.thin
        cap = steps * (1 + has_passed) + (plan.warmup or 0) * plan.chains
        plan = replace(
            config.plan, ess=ess, max_evaluations=None if config.plan.draws else int(cap)
        )
        with one_thread():
            target = StandInTarget(config.target, self.evaluated, self.learner)
        return Config(target, config.method, plan, Start(self.learner.design.draws))

    def check_points(self) -> CheckPoints:
        """The ends of the mass, and the nearest points with no density.

        A failed call may have been chance, so it counts only if no call gave a value.
        """
        known = self.evaluated.where(self.evaluated.is_known)
        rows = np.column_stack([known.points, known.log_densities])
        if np.isfinite(known.log_densities).any():
            rows = rows[~np.isnan(known.log_densities)]
        finite, refused = kept_points(rows[:0], rows[:0], rows)
        highest = finite[np.argsort(-finite[:, -1])[: (len(finite) + 1) // 2]]
        return check_points(highest[None], finite, refused, [], False).first(CHECKED_POINTS)
