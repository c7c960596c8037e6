"""The move probabilities, from each move's expected squared jump in its slowest coordinates."""

import numpy as np

from core.arrays import Floats
from core.diagnostics.autocorrelation import iact
from core.diagnostics.convergence import convergence
from core.kernels.moves import INDEPENDENT, MOVES
from core.kernels.state import ACCEPTANCE, MOVE, AdaptationTrace

# The score of independent draws, for which E(u′ − u)² = 2·Var u.
PERFECT = 2.0


def move_scores(trace: AdaptationTrace) -> Floats:
    """Each move's E[α·(u′ − u)²] / Var u, averaged over its lowest 1 + d//4 coordinates.

    u = tanh((y − median) / (84% − 16% quantile)) is bounded, so that no heavy tail dominates.
    """
    dim = trace.candidates.shape[-1]
    here, there = trace.positions[:, :, 0].reshape(-1, dim), trace.candidates.reshape(-1, dim)
    probabilities, moves = trace.info[..., ACCEPTANCE].ravel(), trace.info[..., MOVE].ravel()
    there = np.where(probabilities[:, None] > 0, there, here)
    low, middle, high = np.quantile(here, [0.16, 0.5, 0.84], axis=0)
    width = np.maximum(high - low, 1e-300)
    before, after = (np.tanh((positions - middle) / width) for positions in (here, there))
    jumps = probabilities[:, None] * (after - before) ** 2 / np.maximum(before.var(axis=0), 0.02)
    is_move = moves == np.arange(len(MOVES))[:, None]
    means = is_move @ jumps / np.maximum(is_move.sum(axis=1, keepdims=True), 1)
    return np.sort(means, axis=1)[:, : 1 + dim // 4].mean(axis=1)


def probabilities_from(scores: Floats, floors: Floats) -> Floats:
    """pₘ = floorₘ + (1 − Σ floor) · scoreₘ³ / Σ score³, over the moves whose floor is positive.

    The cube gives most to the best move. The floors keep the others measured, and a chain unstuck.
    """
    # A local move cannot be drawn ahead, so it must earn its share by doing clearly better.
    if floors[INDEPENDENT] and scores[INDEPENDENT]:
        merits = np.clip(2 * (scores / scores[INDEPENDENT] - 1), 0, 1)
        scores = np.where(np.arange(len(scores)) == INDEPENDENT, scores, scores * merits)
    preference = np.where(floors > 0, (scores / max(scores.max(), 1e-300)) ** 3 + 1e-9, 0)
    return floors + (1 - floors.sum()) * preference / preference.sum()


def implied_iact(scores: Floats, probabilities: Floats) -> float:
    """The IACT (1 + r) / (1 − r) of an AR(1) chain whose mean score is 2·(1 − r)."""
    return max(1.0, 2 * PERFECT / max(float(scores @ probabilities), 1e-9) - 1)


def measured_iact(trace: AdaptationTrace, stride: int) -> float:
    """The upper quartile of the coordinates' IACTs. 1 if the trace is too thinned to show it."""
    times = np.nan_to_num(iact(trace.positions[:, :, 0]), nan=trace.info.shape[1])
    slower = float(np.quantile(times, 0.75))
    return slower * stride if slower > 2 else 1.0


def min_ess(draws: Floats) -> float:
    if not draws.shape[2]:
        return np.inf
    state = convergence(draws[:, :: 1 + draws.shape[1] // 2000])
    return float(np.nan_to_num(np.minimum(state.ess_bulk, 2.5 * state.ess_tail), nan=1).min())
