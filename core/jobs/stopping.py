"""When a run that stops by itself has enough, and when to look again."""

import numpy as np

from core.arrays import Floats
from core.diagnostics.autocorrelation import mean_ess
from core.diagnostics.convergence import MAX_RHAT, MIN_ESS_PER_CHAIN, convergence
from core.jobs.config import Plan
from core.methods.settings import Method
from core.targets.target import Target

# The default cap. A well-tuned walk needs 3,000 evaluations a dimension for an ESS of 1,000.
CAP_PER_DIM = 100_000
MIN_CAP = 2_000_000
# A look costs milliseconds, and each is a chance to stop on a lucky estimate.
MIN_GROWTH = 1.06
MAX_GROWTH = 2.0
# This many draws for each effective one show the ESS to within a tenth, at a fraction of the cost.
GLANCE = 3
# Squared deviations need this share of the ESS. They may have no variance, so not for ever.
SPREAD_SHARE, HEAVY_TAILS = 0.55, 4


def evaluation_cap(plan: Plan, target: Target, method: Method) -> float:
    if plan.max_evaluations or plan.draws or plan.ess is None:
        return plan.max_evaluations or np.inf
    demand = max(1, plan.ess / 1000, plan.chains / 10) * plan.thin
    cap = max(MIN_CAP, CAP_PER_DIM * target.dim) * method.patience * demand
    return int(cap * (10 if target.family else 1))


def first_check(plan: Plan) -> int:
    """The steps that independent draws would need."""
    return int(max((plan.ess or 0) / plan.chains, MIN_ESS_PER_CHAIN)) * plan.thin


def shortfall(draws: Floats, dim: int, ess: float) -> float:
    """About how many times longer the run must be. At most 1 if it is long enough.

    Columns past `dim` are derived. They count unless they are constant or not finite.
    """
    stride = int(draws.shape[0] * draws.shape[1] / (GLANCE * max(ess, 250 * len(draws))))
    if stride > 1 and (missing := shortfall(draws[:, ::stride], dim, ess)) > 1.15:
        return missing / 1.05
    state = convergence(draws)
    judged = np.isfinite(state.ess_bulk) | (np.arange(draws.shape[2]) < dim)
    needs = np.array(
        [
            max(ess, state.min_ess) / state.ess_bulk,
            state.min_ess / state.ess_tail,
            np.nextafter((state.rhat - 1) / (MAX_RHAT - 1), np.inf),
        ]
    )
    missing = float(np.nan_to_num(needs[:, judged], nan=np.inf).max())
    if missing > 1 or state.ess_bulk[judged].min() > HEAVY_TAILS * ess:
        return missing
    # Ranks hide a chain that stuck far out for a while, and that inflates a standard deviation.
    free = draws[:, :, :dim]
    of_spreads = mean_ess((free - free.mean(axis=(0, 1))) ** 2)
    return max(missing, float(np.nan_to_num(SPREAD_SHARE * ess / of_spreads).max()))


def next_check(steps: int, missing: float) -> int:
    """Aim a little short, since the estimate is noisy and a step too many cannot be taken back."""
    return int(steps * np.clip(missing**0.75, MIN_GROWTH, MAX_GROWTH)) + 1
