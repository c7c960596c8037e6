"""Where a run stands between two pieces of work."""

import numpy as np

from core.arrays import Floats
from core.jobs import stopping
from core.jobs.check_points import CheckPoints, check_points
from core.jobs.course import Course
from core.jobs.setup import Setup
from core.kernels.advance import joined
from core.kernels.output import Trail
from core.kernels.state import EVALUATIONS, INVALID
from core.methods.tuner import Seen, Tuner
from core.results.store import DrawStore
from core.results.tracks import Tracks

# NaN at a smaller share of the points than this may be passing failures, and shows no cut.
RARE_FAILURES = 0.03


class Standing:
    def __init__(
        self,
        setup: Setup,
        course: Course | None = None,
        tuner: Tuner | None = None,
        tracks: Tracks | None = None,
    ) -> None:
        plan, dim = setup.plan, setup.target.dim
        self.setup, self.course, self.tuner = setup, course or Course(), tuner
        self.tracks = tracks or Tracks.empty(plan.chains, dim, dim + 1, plan.thin)
        self.cap = stopping.evaluation_cap(plan, setup.target, setup.method)
        self.has_converged = False
        self.has_shown_draws = False  # before it was interrupted
        if not self.course.finite_points.shape[1]:
            self.course.finite_points = self.course.refused_points = np.empty((0, dim + 1))

    @property
    def is_sampling(self) -> bool:
        return self.tuner is not None and self.tuner.settled

    @property
    def calls_per_step(self) -> int:
        return self.setup.plan.chains * (len(self.tuner.kernel.betas) if self.tuner else 1)

    @property
    def totals(self) -> Floats:
        """Over all chains and steps."""
        course = self.course
        latest = course.tallies.totals.sum(axis=0) if course.tallies else 0
        return course.warmup_totals + course.kept_totals + latest

    @property
    def evaluations(self) -> int:
        return self.course.search_evaluations + int(self.totals[EVALUATIONS])

    @property
    def store(self) -> DrawStore:
        return self.tracks.kept if self.is_sampling else self.tracks.warmup

    @property
    def capacity(self) -> int:
        usual = self.setup.plan.capacity(self.store.values.shape[2], not self.is_sampling)
        return max(usual, self.course.min_capacity * self.is_sampling)

    def check_points(self) -> CheckPoints:
        course, refused = self.course, self.course.refused_points
        if self.totals[INVALID] + course.search_invalid < RARE_FAILURES * self.evaluations:
            refused = refused[~np.isnan(refused[:, -1])]
        draws = self.tracks.best_store().values
        if course.chains and not draws.size:
            draws = course.chains.values[:, :1]
        return check_points(draws, course.finite_points, refused, course.derived, course.is_noisy)

    def seen(self) -> Seen:
        chains, tallies = self.course.chains, self.course.tallies
        assert chains
        assert tallies
        count, rungs, dim = chains.points.shape
        nothing = Trail(*(np.empty((count, 0, *shape)) for shape in ((rungs, dim), (dim,), (4,))))
        trail = joined([nothing, *self.course.trails], axis=1)
        return Seen(trail, self.course.round.stride, tallies, self.tracks.kept.values[:, :, :dim])
