"""The log evidence from a run's own proposals, by bridge sampling (Meng and Wong 1996)."""

import math

import numpy as np

from core.arrays import Floats
from core.constants import Tuning
from core.diagnostics.autocorrelation import mean_ess
from core.kernels.moves import INDEPENDENT, REFERENCE
from core.kernels.state import (
    CANDIDATE_LOG_TARGET,
    CURRENT_LOG_TARGET,
    MOVE,
    AdaptationTrace,
    Kernel,
)
from core.proposal.marginals import log_products
from core.proposal.mixture import log_pdf


def bridged_evidence(kernel: Kernel, trace: AdaptationTrace) -> dict[str, float] | None:
    """From the frozen kernel's steps, by whichever of its independence proposals does better."""
    densities = {
        INDEPENDENT: lambda rows: log_pdf(kernel.mixture, rows)[0],
        REFERENCE: lambda rows: log_products(kernel.marginals, rows),
    }
    current, found = trace.info[..., CURRENT_LOG_TARGET], []
    positions = trace.positions[:, :, 0].reshape(current.size, trace.candidates.shape[-1])
    for move, log_q in densities.items():
        if (is_drawn := trace.info[..., MOVE] == move).sum() > Tuning.FEW_DRAWS:
            log_targets = trace.info[is_drawn, CANDIDATE_LOG_TARGET]
            with np.errstate(invalid="ignore"):
                proposed = log_targets - log_q(trace.candidates[is_drawn])
            proposed = np.where(np.isfinite(proposed), proposed, -np.inf)
            found.append(_bridge(proposed, current - log_q(positions).reshape(current.shape)))
    error, value = min(found, default=(math.inf, 0.0))
    if not error < Tuning.FEW_DRAWS**-0.5:
        return None
    # The chains cover one cell of a symmetry, with the density averaged over its images.
    value += math.log(max(len(kernel.symmetry.orders), 1))
    # A light mode or the very end of a tail may be missing, which no draw shows.
    return {"value": value, "error": math.hypot(error, Tuning.LIGHT)}


def _bridge(proposed: Floats, drawn: Floats) -> tuple[float, float]:
    """The error and the value, from log π/q at draws from q, and at the (chain, step) draws.

    Z = mean_q[w / (w + kZ)] / mean_π[1 / (w + kZ)] by iteration, where w = π/q and k is the ratio
    of the two effective sizes. An accepted proposal is in both means, so their relative errors
    add in full.
    """
    value = float(np.median(drawn))
    if not np.isfinite(value) or proposed.max() == -np.inf:
        return math.inf, value
    size = _ess(np.tanh(drawn - value))
    log_k = math.log(len(proposed) / size)
    for _ in range(100):
        up = np.exp(-np.logaddexp(0, value + log_k - proposed))
        down = np.exp(-np.logaddexp(log_k, drawn - value))
        if not up.mean() * down.mean() > 0:
            return math.inf, value
        value += (change := math.log(up.mean() / down.mean()))
        if abs(change) < 1e-6:
            break
    errors = up.std() / up.mean() / len(up) ** 0.5, down.std() / down.mean() / _ess(down) ** 0.5
    return float(sum(errors)), value


def _ess(series: Floats) -> float:
    return float(np.nan_to_num(mean_ess(series[:, :, None])[0], nan=len(series)))
