"""The stopping rule: when a run has enough, and when to check again."""

import numpy as np

from core.arrays import Bools, Floats
from core.diagnostics.autocorrelation import mean_ess
from core.diagnostics.convergence import MAX_RHAT, MIN_ESS_PER_CHAIN, convergence
from core.jobs.config import Plan
from core.jobs.state import Running, RunState

# A convergence check costs milliseconds, and each is a chance to stop on a lucky estimate.
MIN_GROWTH = 1.06
MAX_GROWTH = 2.0
# A thinned pre-check, with this many draws for each effective one, shows the ESS to within a tenth.
PRECHECK_DRAWS = 3
# Squared deviations need this share of the ESS. They may have no variance, so not for ever.
SPREAD_SHARE, HEAVY_TAILS = 0.55, 4
# A probability near ½ needs so many times the ESS, which by default gives it an error of 0.011.
COIN_FACTOR = 2


def ending(state: RunState) -> str | None:
    """Why the run is over, if it is."""
    plan = state.config.plan
    if state.finished and state.finished.plan_is_unchanged:
        return state.finished.record.ending
    if state.has_converged:
        return "converged"
    if plan.draws and state.trace.kept.count >= plan.draws:
        return "draws"
    if isinstance(state, Running) and state.tuner.improper and not plan.draws:
        return "hopeless"
    calls = state.most_calls_per_step if isinstance(state, Running) else state.min_calls
    if state.attempts + calls > state.config.cap:
        return "max_evaluations"
    return "max_time" if state.seconds >= (plan.max_time or np.inf) else None


def first_check(plan: Plan) -> int:
    """The steps that independent draws would need."""
    return int(max((plan.ess or 0) / plan.chains, MIN_ESS_PER_CHAIN)) * plan.thin


def shortfall(draws: Floats, is_integer: Bools, ess: float) -> float:
    """About how many times longer the run must be. It stops once this is at most 1:

        max(ess / bulk ESS, 100·chains / tail ESS, (R̂ − 1) / 0.01, 0.55·ess / ESS of (x − x̄)²)

    Columns past the free parameters are derived. They count unless they are constant or not
    finite, and so do integers.
    """
    dim = len(is_integer)
    stride = int(draws.shape[0] * draws.shape[1] / (PRECHECK_DRAWS * max(ess, 250 * len(draws))))
    if stride > 1 and (missing := shortfall(draws[:, ::stride], is_integer, ess)) > 1.15:
        return missing / 1.05
    state = convergence(draws)
    judged = np.isfinite(state.ess_bulk)
    judged[:dim] |= np.logical_not(is_integer) | (np.ptp(draws[:, :, :dim], axis=(0, 1)) > 0)
    if not judged.any():
        return 1.0
    wanted = np.full(draws.shape[2], float(ess))
    for index in np.flatnonzero(is_integer):
        share = np.unique(draws[:, :, index], return_counts=True)[1].max() / draws[:, :, 0].size
        wanted[index] *= max(1, COIN_FACTOR * 4 * share * (1 - share))
    needs = np.array(
        [
            np.maximum(wanted, state.min_ess) / state.ess_bulk,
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
