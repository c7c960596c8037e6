"""A sweep: warm up, find the range of scales, then measure them a few at a time."""

from dataclasses import dataclass, field

import numpy as np

from core.arrays import Floats
from core.jobs.one_thread import one_thread
from core.jobs.records import target_record
from core.methods.fixed import fixed_kernel
from core.methods.gradient_proposals import (
    SHORTEST_STEP,
    TOO_LONG,
    check_gradient_near,
    with_dynamics,
)
from core.methods.settings import Fixed
from core.results.snapshot import Curve
from core.results.studies import SweepRecord
from core.scaling_laws import scaling_law
from core.studies.experiments import limit_curve
from core.studies.measure import Measurement, ScaleMeter, bracket
from core.studies.optimum import Optimum, find_optimum
from core.studies.runner import StudyRunner, find_initial_points
from core.targets.builtin.elliptical import Normal
from core.targets.target import Target

# At each scale. Fewer would hide chains that disagree, and more would be too short for an IACT.
MIN_CHAINS = 8
# Scales that run side by side, so that handing them to workers costs little.
MAX_TOGETHER = 4
# A trial for the bracket takes this share of a scale's steps, and at least this many a chain.
TRIAL_SHARE, MIN_TRIAL_STEPS = 0.05, 50
# The warm-up gives every scale its own starting points, and may cost as much as this many scales.
WARMUP_ESS, WARMUP_SCALES = 400, 10
# Past this relative error, the peak is mostly noise.
VAGUE = 0.05


@dataclass
class SweepStudy:
    runner: StudyRunner
    target: Target
    proposal: str
    scales: Floats | int  # or how many to choose
    steps: int
    starts: Floats | int  # or how many to draw
    seed: int

    phase: str = "warm-up"
    measurements: list[Measurement] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)

    @property
    def fraction(self) -> float:
        return len(self.measurements) / _how_many(self.scales)

    @property
    def _chains(self) -> int:
        """The same number from each start."""
        return _how_many(self.starts) * -(-MIN_CHAINS // _how_many(self.starts))

    @property
    def _steps_each(self) -> int:
        return -(-self.steps // self._chains)

    def work(self) -> None:
        chains, steps = self._chains, self._steps_each
        starts = None
        if not isinstance(self.starts, int):
            starts = self.starts[np.arange(chains) % len(self.starts)]
        cap = WARMUP_SCALES * self.steps
        initial = find_initial_points(self.runner, self.target, starts, self.seed, WARMUP_ESS, cap)
        self.doubts = initial.doubts

        kernel, _ = fixed_kernel(Fixed(proposal=self.proposal), self.target)
        seed = np.random.SeedSequence([self.seed, 1])  # apart from the warm-up's streams
        if scaling_law(self.proposal).uses_gradient:
            kernel, rng = with_dynamics(kernel, SHORTEST_STEP), np.random.default_rng(seed)
            point = initial.draw(1, rng)[0, : self.target.dim]
            self.runner.answer(check_gradient_near(self.target, point, rng))
        meter, scales = ScaleMeter(self.runner, initial, kernel, chains, seed), self.scales
        if isinstance(scales, int):
            self.phase = "searching"
            trial_steps = max(MIN_TRIAL_STEPS, int(TRIAL_SHARE * steps))
            low, high = bracket(meter, trial_steps, np.random.default_rng(seed))
            scales = np.geomspace(low, high, scales)

        self.phase = "sampling"
        while (done := len(self.measurements)) < len(scales):
            together = min(MAX_TOGETHER, self.runner.scheduler.affordable(chains * steps))
            self.measurements += meter.read(scales[done : done + together], steps)
            self.runner.after_chunk()

    def record(self) -> SweepRecord:
        measurements = list(self.measurements)
        with one_thread():
            optimum = find_optimum(measurements, scaling_law(self.proposal))
        starts = np.empty((0, self.target.dim)) if isinstance(self.starts, int) else self.starts

        def by_start(by_chain: list[Floats]) -> Floats:
            if not (measurements and len(starts)):
                return np.empty((len(starts), len(measurements)))
            return np.reshape(by_chain, (len(measurements), -1, len(starts))).mean(axis=1).T

        return SweepRecord(
            target=target_record(self.target),
            proposal=self.proposal,
            steps=self._chains * self._steps_each,
            seed=self.seed,
            evaluations=self.runner.evaluations,
            fraction=len(measurements) / _how_many(self.scales),
            scales=np.array([each.scale for each in measurements]),
            acceptance_rates=np.array([each.acceptance_rate.value for each in measurements]),
            acceptance_errors=np.array([each.acceptance_rate.error for each in measurements]),
            esjd=np.array([each.esjd.value for each in measurements]),
            esjd_errors=np.array([each.esjd.error for each in measurements]),
            iact=np.array([each.iact.value for each in measurements]),
            iact_errors=np.array([each.iact.error for each in measurements]),
            starts=starts,
            acceptance_by_start=by_start([each.acceptance_by_chain for each in measurements]),
            esjd_by_start=by_start([each.esjd_by_chain for each in measurements]),
            best=optimum.best,
            given_away=optimum.given_away,
            fit=optimum.fit,
            limit=self._limit(optimum),
            doubts=[*self.doubts, *self._doubts_about(optimum, len(measurements))],
        )

    def _limit(self, optimum: Optimum) -> Curve:
        limit = limit_curve(self.proposal, self.target.dim)
        if isinstance(self.target.family, Normal):
            return limit
        return Curve(limit.x, limit.y * optimum.best.esjd / limit.y.max())

    def _doubts_about(self, optimum: Optimum, count: int) -> list[str]:
        if count < _how_many(self.scales):
            return [f"The sweep has measured only {count} of its {_how_many(self.scales)} scales."]
        law, highest = (
            scaling_law(self.proposal),
            max(m.acceptance_rate.value for m in self.measurements),
        )
        if law.is_trajectory and isinstance(self.scales, int) and highest < law.rate:
            return [f"No step size had an acceptance rate of {law.rate}. {TOO_LONG}"]
        if np.isnan(optimum.best.scale):
            return ["No step was accepted at any scale: try smaller scales, or leave them out."]
        if not optimum.is_bracketed:
            return ["The ESJD is highest at an end of these scales, so the peak may lie beyond."]
        if optimum.best.esjd_error > VAGUE * optimum.best.esjd:
            return ["The peak is uncertain: take more steps. With heavy tails there may be none."]
        return []


def _how_many(given: Floats | int) -> int:
    return given if isinstance(given, int) else len(given)
