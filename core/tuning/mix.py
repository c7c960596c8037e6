"""Weighs the moves by how far each carries the slowest coordinates, for each evaluation."""

import numpy as np

from core.arrays import Floats
from core.diagnostics.autocorrelation import iact
from core.diagnostics.convergence import convergence
from core.kernels.output import CHANCE, MOVE, Trail
from core.kernels.state import MOVES

# Independent draws score this.
PERFECT = 2.0


def move_scores(trail: Trail) -> Floats:
    """Each move's mean squared jump in its worst coordinates, as a share of their variance.

    Jumps are measured in ranks, so that a heavy tail does not drown the rest.
    """
    dim = trail.candidates.shape[-1]
    here, there = trail.points[:, :, 0].reshape(-1, dim), trail.candidates.reshape(-1, dim)
    chances, moves = trail.notes[..., CHANCE].ravel(), trail.notes[..., MOVE].ravel()
    there = np.where(chances[:, None] > 0, there, here)
    low, middle, high = np.quantile(here, [0.16, 0.5, 0.84], axis=0)
    width = np.maximum(high - low, 1e-300)
    before, after = (np.tanh((points - middle) / width) for points in (here, there))
    jumps = chances[:, None] * (after - before) ** 2 / np.maximum(before.var(axis=0), 0.02)
    is_move = moves == np.arange(len(MOVES))[:, None]
    means = is_move @ jumps / np.maximum(is_move.sum(axis=1, keepdims=True), 1)
    return np.sort(means, axis=1)[:, : 1 + dim // 4].mean(axis=1)


def chances_from(scores: Floats, floors: Floats) -> Floats:
    """Most goes to the best move. The floors keep the others measured, and a chain unstuck."""
    favour = np.where(floors > 0, (scores / max(scores.max(), 1e-300)) ** 3 + 1e-9, 0)
    return floors + (1 - floors.sum()) * favour / favour.sum()


def steps_per_draw(scores: Floats, chances: Floats) -> float:
    """The IACT of a first-order chain with these jumps."""
    return max(1.0, 2 * PERFECT / max(float(scores @ chances), 1e-9) - 1)


def measured_slowness(trail: Trail, stride: int) -> float:
    """The IACT of the slower coordinates. 1 if the trail is too short or too thin to show it."""
    times = np.nan_to_num(iact(trail.points[:, :, 0]), nan=trail.notes.shape[1])
    slower = float(np.quantile(times, 0.75))
    return slower * stride if slower > 2 else 1.0


def least_ess(draws: Floats) -> float:
    state = convergence(draws[:, :: 1 + draws.shape[1] // 2000])
    return float(np.nan_to_num(np.minimum(state.ess_bulk, 2.5 * state.ess_tail), nan=1).min())
