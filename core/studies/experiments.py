"""The experiments of the scaling guide, as plain descriptions that a script or a menu can run."""

import math
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from core.errors import one_of, whole_number
from core.methods.settings import Adaptive, Auto, Fixed, Method, Tempering
from core.results.snapshot import Curve
from core.scaling_laws import scaling_law
from core.shapes import PROPOSALS, WITH_GRADIENT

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
    [Fixed(_SMALL_SCALE), Adaptive(scale=_SMALL_SCALE), Tempering(learn=False), Auto()],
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
    options: dict[str, float] = field(default_factory=dict, hash=False)  # of the target
    why: str = ""  # the reason for what `look_for` describes

    def start_points(self, dim: int) -> list[list[float]] | None:
        return [[value] * dim for value in self.starts] or None


EXPERIMENTS = {
    "race": Experiment(
        title="A race of four methods",
        look_for="The fixed walk accepts most of its steps, yet creeps. Adaptive and tempering "
        "tune their acceptance to 0.234, and auto gains independent draws (ESS) fastest.",
        why="Even a tuned walk takes about 3d steps to cross the target, and tempering pays for "
        "every rung. auto learns the target's shape, and crosses it in one step.",
        kind="compare",
        target=CLASSIC.target,
        dims=(CLASSIC.dim,),
        methods=tuple(CLASSIC.methods),
        budget=CLASSIC.evaluations,
    ),
    "small-step": Experiment(
        title="Too small a step",
        look_for="With σ = 0.071 most steps are accepted, yet the trace only creeps. With "
        "σ = 0.45 three in four are rejected, and the autocorrelation falls ten times as fast.",
        why="A walk spreads at σ² times its acceptance rate, so a few long steps beat many "
        "short ones.",
        kind="compare",
        target=CLASSIC.target,
        dims=(CLASSIC.dim,),
        methods=(CLASSIC.methods[0], Fixed(math.sqrt(0.2))),
        budget=200_000,
    ),
    "dimensions": Experiment(
        title="ESJD against acceptance",
        look_for="As the dimension grows, the curves close on the limit h(ℓ) and their peaks on "
        "0.234. The top is flat, so any rate from 0.15 to 0.35 loses less than a tenth.",
        why="Short steps go nowhere and long ones are rejected. In many dimensions the best "
        "balance is at σ = 2.38/√d.",
        kind="sweep",
        target="normal",
        dims=(10, 30, 50, 100),
        methods=(Fixed(),),
        budget=200_000,
    ),
    "starts": Experiment(
        title="Different starts",
        look_for="Chains begin at the mode, near it and far out in the tail. After warm-up their "
        "three curves lie on top of one another.",
        why="A chain forgets where it began, so the best scale belongs to the target and not to "
        "the start.",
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
        "times as wide, where τ is its autocorrelation time.",
        why="Each draw repeats much of the one before, so N draws are worth N/τ independent ones.",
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
        why="The variance of a mean sums the covariances of all pairs of draws, and τ is that sum "
        "over its value for independent draws.",
        kind="replicate",
        target="correlated",
        dims=(2,),
        methods=(Fixed(),),
        budget=REPLICATE_DRAWS,
        count=REPLICATE_COUNT,
    ),
    "carpet": Experiment(
        title="Where 0.234 misleads",
        look_for="Both methods accept a healthy 0.234. Yet the adaptive walk's trace stays in one "
        "of the three modes and its histogram is wrong, while tempering finds all three.",
        why="The acceptance rate, and even the ESS, describe the modes that the chains have seen, "
        "and say nothing of the others.",
        kind="compare",
        target="carpet",
        dims=(10,),
        methods=(Adaptive(covariance=False), Tempering()),
        budget=400_000,
        options={"spacing": 12.0},
    ),
}


GRADIENT_EXPERIMENTS = {
    "langevin": Experiment(
        title="Langevin steps",
        look_for="The peaks close on an acceptance rate of 0.574, not 0.234. The best ESJD grows "
        "as d^(2/3), where a walk's stays level.",
        why="A step that drifts up the gradient is rejected less, so σ need only shrink as "
        "d^(−1/6).",
        kind="sweep",
        target="normal",
        dims=(10, 100, 1000),
        methods=(Fixed(proposal="langevin"),),
        budget=10_000,
        options={"gradient": True},
    ),
    "hamiltonian": Experiment(
        title="Hamiltonian trajectories",
        look_for="For each evaluation, the squared jump peaks near an acceptance rate of 0.651 "
        "once d is large, and its best grows as d^(3/4).",
        why="Every trajectory goes equally far. Short leapfrog steps waste evaluations, and long "
        "ones miss the energy and are rejected. The balance is at σ = 1.90/d^(1/4).",
        kind="sweep",
        target="normal",
        dims=(10, 100, 1000),
        methods=(Fixed(proposal="hamiltonian"),),
        budget=10_000,
        options={"gradient": True},
    ),
    "gradient-race": Experiment(
        title="A race with gradients",
        look_for="The walk, Langevin and Hamiltonian proposals each tune to their own dashed line. "
        "For the same evaluations, those that follow the gradient gain far more ESS.",
        why="An independent draw costs a walk about d evaluations, Langevin steps d^(1/3) and "
        "trajectories d^(1/4). auto uses NUTS, which finds the length of each trajectory itself.",
        kind="compare",
        target="normal",
        dims=(100,),
        methods=(
            *(Adaptive(covariance=False, proposal=name) for name in ("normal", *WITH_GRADIENT)),
            Auto(),
        ),
        budget=100_000,
        options={"gradient": True},
    ),
}

# The limit is drawn down to the acceptance rate of a walk with ℓ = 8.
LOWEST_RATE = scaling_law().acceptance_rate(8)


def limit_curve(proposal: str = "normal", dim: int = 1) -> Curve:
    """The ESJD of an evaluation on N(0, I), h(ℓ)·d^growth, against the acceptance rate.

    For a walk that is 2ℓ²Φ(−ℓ/2) against 2Φ(−ℓ/2), in any dimension.
    """
    law = scaling_law(one_of("proposal", proposal, PROPOSALS))
    lengths = np.linspace(law.length_at(LOWEST_RATE), 0, 401)
    rates, speeds = np.transpose([(law.acceptance_rate(x), law.speed(x)) for x in lengths.tolist()])
    return Curve(rates.copy(), speeds * whole_number("dim", dim) ** float(law.growth))
