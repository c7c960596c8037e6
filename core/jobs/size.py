"""How large a run may be, checked before it takes any memory. docs/limits.md states the limits."""

from collections.abc import Collection

from core.errors import InputError
from core.jobs.plan import Plan
from core.methods.settings import MOST_RUNGS, Method

# In the draws of one run or comparison: 4 GB.
MOST_NUMBERS = 500_000_000
# In the points on all rungs of all chains. A round holds some twenty arrays of that size.
MOST_ON_LADDERS = 20_000_000
# A rung's scales, tallies and replica history weigh as much as this many parameters.
RUNG_OVERHEAD = 100
# A study holds its draws, their block means, and copies of both as it joins and measures them.
STUDY_COPIES = 8


def check_size(plan: Plan, columns: int, methods: Collection[Method]) -> None:
    """For one run of each method, whose draws have `columns` parameters and derived numbers."""
    width = columns + 1
    kept = plan.draws or plan.capacity(width, is_warmup=False)
    draws = max(kept, plan.capacity(width, is_warmup=True))
    if (numbers := len(methods) * plan.chains * draws * width) > MOST_NUMBERS:
        runs = "this run" if len(methods) == 1 else f"these {len(methods)} runs"
        is_asked_for = draws > Plan(plan.chains, ess=1).capacity(width, is_warmup=False)
        advice = "fewer draws or a lower ess (thin takes more steps), or " if is_asked_for else ""
        raise InputError(
            f"{runs} would keep {numbers:,} numbers, and the limit is {MOST_NUMBERS:,}: "
            f"ask for {advice}fewer chains"
        )
    rungs = max(getattr(method, "rungs", 1) or MOST_RUNGS for method in methods)
    if plan.chains > (most := MOST_ON_LADDERS // (rungs * (columns + RUNG_OVERHEAD))):
        raise InputError(
            f"with {columns:,} numbers a draw and up to {rungs} rungs the limit is {most:,} "
            f"chains, not {plan.chains:,}: ask for fewer chains or rungs"
        )


def most_chains(dim: int, draws: int) -> int:
    """In a study that keeps `draws` of each chain."""
    return MOST_NUMBERS // (STUDY_COPIES * draws * (dim + 1))
