"""Where a study's chains begin: at exact draws, or else at the draws of a warm-up run."""

from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from core.arrays import Floats
from core.errors import DensityError
from core.jobs.plan import Plan
from core.jobs.remarks import assessment
from core.jobs.setup import Setup
from core.methods.settings import DEFAULT_METHOD, Adaptive, as_method
from core.studies.bench import Bench, Work
from core.targets.builtin import Family
from core.targets.start import Start
from core.targets.target import Target

# However small the study, its warm-up may spend this many evaluations. Most need far fewer.
LEAST_CAP = 200_000


class Origins(Protocol):
    doubts: list[str]

    def draw(self, count: int, rng: np.random.Generator) -> Floats:
        """Rows of a chain's values: the point, its derived numbers and its log density."""


@dataclass
class ExactOrigins:
    family: Family
    bench: Bench
    doubts: list[str] = field(default_factory=list)

    def draw(self, count: int, rng: np.random.Generator) -> Floats:
        points = self.family.draw(count, rng)
        return np.column_stack([points, self.bench.evaluate(points)])


@dataclass
class SampledOrigins:
    """Row i comes from the warm-up's chain i, and so from the start that this chain had."""

    values: Floats  # (chain, draw, value)
    doubts: list[str]

    def draw(self, count: int, rng: np.random.Generator) -> Floats:
        chains, length, _ = self.values.shape
        return self.values[np.arange(count) % chains, rng.integers(length, size=count)]


def find_origins(
    bench: Bench, target: Target, starts: Floats | None, seed: int, ess: float, cap: int
) -> Work[Origins]:
    """`starts` has a row for each chain of the warm-up, which runs to `ess` or its `cap`."""
    if target.family and starts is None:
        return ExactOrigins(target.family, bench)
    chains = Plan.chains if starts is None else len(starts)
    plan = Plan(chains=chains, seed=seed, ess=ess, max_evaluations=max(cap, LEAST_CAP))
    if starts is None:
        setup = Setup(target, as_method(DEFAULT_METHOD), plan, target.start)
    else:  # the default method would only take them as hints
        setup = Setup(target, Adaptive(), plan, Start(starts))
    sampler = yield from bench.sample(setup)
    values = sampler.tracks.best_store().values
    if not values.size:
        raise DensityError(
            f"the warm-up found no place to begin in {sampler.evaluations:,} evaluations: "
            "give a start at which log_density is finite"
        )
    if not sampler.has_converged:
        doubts = [
            f"The warm-up had not converged after {sampler.evaluations:,} evaluations, so these "
            "figures may describe only part of the target. Sample it first, to see why.",
            *(sampler.tuner.hopeless if sampler.tuner else []),
        ]
    else:
        doubts = assessment(sampler, "converged").doubts
    return SampledOrigins(values, doubts)
