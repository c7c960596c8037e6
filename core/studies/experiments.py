"""The experiments of the scaling guide, as plain descriptions that a script or a menu can run."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from core.methods.settings import Adaptive, Fixed, Method, Tempering
from core.results.snapshot import Curve

# The number of scales that a sweep chooses, and the usual size of replicates.
SWEEP_SCALES = 24
REPLICATE_COUNT, REPLICATE_DRAWS = 1000, 2000


DEFAULT_EVALUATIONS = 200_000


@dataclass(frozen=True)
class Example:
    target: str
    dim: int
    methods: list[Method]
    evaluations: int


# The comparison that the window opens with: a step far too small. The best σ² here is about 0.2.
_SMALL_SCALE = math.sqrt(0.005)
CLASSIC = Example(
    "normal",
    30,
    [Fixed(_SMALL_SCALE), Adaptive(scale=_SMALL_SCALE), Tempering(learn=False)],
    400_000,
)


@dataclass(frozen=True)
class Experiment:
    """`kind` says which call runs it, and what its `budget` counts.

    compare         `core.compare`; evaluations for each method
    sweep           `core.sweep` in each dimension; steps at each scale
    running-mean    `core.sample` with one chain, then `run.running_mean`; draws
    replicate       `core.replicate` with `count` chains; draws in each
    """

    title: str
    look_for: str
    kind: Literal["compare", "sweep", "running-mean", "replicate"]
    target: str
    dims: tuple[int, ...]
    methods: tuple[Method, ...]
    budget: int
    starts: tuple[float, ...] = ()  # each is a point with that value in every coordinate
    count: int = 1

    def start_points(self, dim: int) -> list[list[float]] | None:
        return [[value] * dim for value in self.starts] or None


EXPERIMENTS = {
    "small-step": Experiment(
        title="Too small a step",
        look_for="With σ² = 0.005 most steps are accepted, yet the trace only creeps. With "
        "σ² = 0.2 three in four are rejected, and the chain forgets ten times as fast.",
        kind="compare",
        target=CLASSIC.target,
        dims=(CLASSIC.dim,),
        methods=(CLASSIC.methods[0], Fixed(math.sqrt(0.2))),
        budget=2_000_000,
    ),
    "dimensions": Experiment(
        title="ESJD against acceptance",
        look_for="As the dimension grows, the curves close on the limit h(ℓ) and their peaks on "
        "0.234. The top is flat, so any rate from 0.15 to 0.35 loses less than a tenth.",
        kind="sweep",
        target="normal",
        dims=(10, 30, 50, 100),
        methods=(Fixed(),),
        budget=200_000,
    ),
    "starts": Experiment(
        title="Different starts",
        look_for="Chains begin at the mode, near it and far out in the tail. After warm-up their "
        "curves coincide, since the best scale belongs to the target and not to the start.",
        kind="sweep",
        target="normal",
        dims=(30,),
        methods=(Fixed(),),
        budget=200_000,
        starts=(0.0, 1.0, 10.0),
    ),
    "independent": Experiment(
        title="Independent draws against MCMC",
        look_for="Both running means close on the true value as 1/√N. The chain's band is √τ "
        "times as wide, because each draw repeats much of the one before.",
        kind="running-mean",
        target="correlated",
        dims=(2,),
        methods=(Fixed(),),
        budget=REPLICATE_DRAWS,
    ),
    "central-limit": Experiment(
        title="The central limit theorem",
        look_for="The means of 1,000 chains follow a normal with variance τ·Var/N. Leaving τ out, "
        "as if the draws were independent, predicts a spread that is far too narrow.",
        kind="replicate",
        target="correlated",
        dims=(2,),
        methods=(Fixed(),),
        budget=REPLICATE_DRAWS,
        count=REPLICATE_COUNT,
    ),
    "carpet": Experiment(
        title="Where 0.234 misleads",
        look_for="The tuned walk reports a healthy 0.234 while its coordinates seldom change "
        "mode. Compare each histogram with the true density, and see what tempering mends.",
        kind="compare",
        target="carpet",
        dims=(50,),
        methods=(Adaptive(covariance=False), Tempering()),
        budget=1_000_000,
    ),
}


def limit_curve() -> Curve:
    """The speed h(ℓ) = 2ℓ²Φ(−ℓ/2), which is the ESJD, against the acceptance rate 2Φ(−ℓ/2)."""
    lengths = np.linspace(8, 0, 401)
    rates = np.array([math.erfc(length / math.sqrt(8)) for length in lengths])
    return Curve(rates, lengths**2 * rates)
