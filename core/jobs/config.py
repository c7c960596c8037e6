"""What defines a run: its target, method, chains and seed, when it stops, and its largest size."""

import math
import secrets
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from core.errors import InputError, number_between, whole_number
from core.methods.settings import MAX_RUNGS, Method, Proposal
from core.targets.fingerprint import fingerprint
from core.targets.start import Start
from core.targets.target import Target

MAX_CHAINS = 10_000
# Years of a compiled density, and well within the loop's 64-bit counts.
MAX_STEPS = 10**15
# Changing these, and nothing else, goes on with the same run.
STOP_WORDS = ("draws", "ess", "max_evaluations", "max_time")


def _option(default: Any, kind: type, text: str) -> Any:
    return field(default=default, metadata={"help": text, "type": kind})


@dataclass(frozen=True)
class Plan:
    """With neither `draws` nor `ess`, a run spends its caps, and at most half on warm-up."""

    chains: int = _option(4, int, "Number of chains")
    seed: int | None = _option(None, int, "Seed; chosen at random and recorded if left out")
    draws: int | None = _option(None, int, "Keep exactly this many draws a chain")
    thin: int = _option(1, int, "Steps from one kept draw to the next")
    warmup: int | None = _option(None, int, "Warm-up steps a chain; chosen if left out")
    ess: float | None = _option(1000, float, "Stop at this bulk ESS, once R-hat is good")
    max_evaluations: int | None = _option(None, int, "Stop after this many calls of the density")
    max_time: float | None = _option(None, float, "Stop after this many seconds")

    def __post_init__(self) -> None:
        def keep(name: str, value: Any) -> None:
            object.__setattr__(self, name, value)

        keep("chains", whole_number("chains", self.chains, most=MAX_CHAINS))
        keep("thin", whole_number("thin", self.thin, most=10**9))
        for name, check, low, high in (
            ("seed", whole_number, 0, math.inf),
            ("draws", whole_number, 1, MAX_STEPS),
            ("warmup", whole_number, 0, MAX_STEPS),
            ("max_evaluations", whole_number, 1, math.inf),
            ("ess", number_between, 0, MAX_STEPS),
            ("max_time", number_between, 0, math.inf),
        ):
            if getattr(self, name) is not None:
                keep(name, check(name, getattr(self, name), low, high))
        if not any(getattr(self, word) for word in STOP_WORDS):
            raise InputError("say when to stop: give draws, ess, max_evaluations or max_time")

    @property
    def spends_budget(self) -> bool:
        return self.draws is None and self.ess is None

    def capacity(self, width: int, is_warmup: bool) -> int:
        """How many draws a chain's store holds before it thins itself."""
        usual = min(max(2**21 // (self.chains * width), 1024), 2**15)
        if is_warmup:
            return 2 * (max(usual // 4, min(self.warmup or 0, usual) + 2) // 2)
        if self.draws:
            return self.draws + 1
        # Half of a full store must be able to show the ESS that was asked for.
        return 2 * math.ceil(max(usual, 8 * (self.ess or 0) / self.chains) / 2)


def fresh_seed() -> int:
    """Small enough to survive JSON readers and spreadsheets."""
    return secrets.randbelow(2**48)


# In the draws of one run or comparison: 4 GB.
MAX_NUMBERS = 500_000_000
# In the points on all rungs of all chains. A round holds some twenty arrays of that size.
MAX_ON_LADDERS = 20_000_000
# A rung's scales, tallies and replica history weigh as much as this many parameters.
RUNG_OVERHEAD = 100
# A study holds its draws, their block means, and copies of both as it joins and measures them.
STUDY_COPIES = 8


def check_size(plan: Plan, columns: int, methods: Collection[Method]) -> None:
    """For one run of each method, whose draws have `columns` parameters and derived numbers."""
    width = columns + 1
    kept = plan.draws or plan.capacity(width, is_warmup=False)
    draws = max(kept, plan.capacity(width, is_warmup=True))
    if (numbers := len(methods) * plan.chains * draws * width) > MAX_NUMBERS:
        runs = "this run" if len(methods) == 1 else f"these {len(methods)} runs"
        is_asked_for = draws > Plan(plan.chains, ess=1).capacity(width, is_warmup=False)
        advice = "fewer draws or a lower ess (thin takes more steps), or " if is_asked_for else ""
        raise InputError(
            f"{runs} would keep {numbers:,} numbers, and the limit is {MAX_NUMBERS:,}: "
            f"ask for {advice}fewer chains"
        )
    rungs = max(getattr(method, "rungs", 1) or MAX_RUNGS for method in methods)
    if plan.chains > (most := MAX_ON_LADDERS // (rungs * (columns + RUNG_OVERHEAD))):
        raise InputError(
            f"with {columns:,} numbers a draw and up to {rungs} rungs the limit is {most:,} "
            f"chains, not {plan.chains:,}: ask for fewer chains or rungs"
        )


def most_chains(dim: int, draws: int) -> int:
    """In a study that keeps `draws` of each chain."""
    return MAX_NUMBERS // (STUDY_COPIES * draws * (dim + 1))


# The default cap. A well-tuned walk needs 3,000 evaluations a dimension for an ESS of 1,000.
CAP_PER_DIM = 100_000
MIN_CAP = 2_000_000


def evaluation_cap(plan: Plan, target: Target, method: Method) -> float:
    if plan.max_evaluations or plan.draws or plan.ess is None:
        return plan.max_evaluations or np.inf
    demand = max(1, plan.ess / 1000, plan.chains / 10) * plan.thin
    cap = max(MIN_CAP, CAP_PER_DIM * target.dim) * method.patience * demand
    return int(cap * (10 if target.family else 1))


@dataclass(frozen=True)
class Config:
    target: Target
    method: Method
    plan: Plan
    start: Start | None

    def __post_init__(self) -> None:
        check_size(self.plan, self.target.dim, [self.method])

    @property
    def proposal(self) -> Any:
        """The user's own, which goes to workers with the target."""
        proposal = getattr(self.method, "proposal", None)
        return proposal if isinstance(proposal, Proposal) else None

    @cached_property
    def cap(self) -> float:
        return evaluation_cap(self.plan, self.target, self.method)

    @property
    def fingerprint(self) -> str:
        return "" if self.target.family else fingerprint(self.target)

    def seeds(self) -> list[np.random.SeedSequence]:
        """One for the search, then one for each chain."""
        return np.random.SeedSequence(self.plan.seed).spawn(self.plan.chains + 1)
