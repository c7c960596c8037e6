"""What a proposal is fitted to: every point that was evaluated, rejected ones included."""

from typing import NamedTuple

import numpy as np

from core.arrays import Floats
from core.diagnostics.autocorrelation import mean_ess
from core.kernels.advance import joined
from core.kernels.output import CANDIDATE_LEVEL, CHANCE, CURRENT_LEVEL, Trail

# A point this far below the lowest draw says nothing about where the mass is.
HOPELESS = 6.0


class Lesson(NamedTuple):
    points: Floats  # (row, d), all different
    levels: Floats  # their log targets
    weights: Floats  # as draws from the target; they sum to the effective number of draws
    trust: float  # how much of an independent observation each level is

    def where(self, rows: np.ndarray) -> "Lesson":
        return Lesson(self.points[rows], self.levels[rows], self.weights[rows], self.trust)


def most_rows(dim: int) -> int:
    """Enough for the terms that a map of this size may have, and quick to fit."""
    return min(2000 + 60 * dim, 6000)


def lesson_from(trails: list[Trail], first_trusted: int) -> Lesson:
    """The trails before `first_trusted` count for their levels, but not as draws."""
    dim = trails[0].candidates.shape[-1]
    room = most_rows(dim)
    trail = joined(trails, axis=1)
    early = sum(each.notes.shape[1] for each in trails[:first_trusted])
    is_draw = np.arange(trail.notes.shape[1]) >= early
    # A step counts for its candidate by the chance of accepting it, which wastes no rejection.
    chances = trail.notes[:, :, CHANCE]
    weights = (np.stack([1 - chances, chances]) * is_draw).ravel()
    points = np.stack([trail.points[:, :, 0], trail.candidates]).reshape(-1, dim)
    levels = np.stack([trail.notes[..., CURRENT_LEVEL], trail.notes[..., CANDIDATE_LEVEL]]).ravel()

    lowest = trail.notes[:, early:, CURRENT_LEVEL].min()
    useful = np.flatnonzero(np.isfinite(levels) & (levels >= lowest - HOPELESS))
    rows = np.ascontiguousarray(points[useful]).view(f"V{8 * dim}").ravel()
    _, firsts, copies = np.unique(rows, return_index=True, return_inverse=True)
    unique, weights = useful[firsts], np.bincount(copies, weights[useful]).astype(float)
    distinct = weights.sum() ** 2 / np.sum(weights**2)
    # Residuals across a thin ridge mix long before the coordinates do, so the ESS is too strict.
    ess = np.nan_to_num(np.median(mean_ess(trail.points[:, early:, 0])), nan=2)
    effective = np.sqrt(min(ess, distinct) * distinct)
    trust, effective = 0.6 * effective / distinct, min(effective, room / 2)

    weights *= effective / weights.sum()
    lesson = Lesson(points[unique], levels[unique], weights, trust)
    if len(unique) <= room:
        return lesson
    # Points where a chain stuck show what the proposal lacks, so the heaviest are all kept.
    chance = np.minimum(1, 0.5 * room * (weights / effective + 1 / len(weights)))
    is_kept = np.diff(np.floor(np.cumsum(chance)), prepend=0) > 0
    return lesson._replace(weights=weights / chance).where(is_kept)
