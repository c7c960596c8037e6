"""What a proposal is fitted to: every point that was evaluated, rejected ones included."""

from typing import NamedTuple

import numpy as np

from core.arrays import Floats
from core.diagnostics.autocorrelation import mean_ess
from core.kernels.loop import joined
from core.kernels.state import ACCEPTANCE, CANDIDATE_LOG_TARGET, CURRENT_LOG_TARGET, AdaptationTrace

# A point this far below the lowest draw says nothing about where the mass is.
HOPELESS = 6.0


class TrainingSet(NamedTuple):
    positions: Floats  # (row, d), all different
    log_targets: Floats  # their log targets
    weights: Floats  # as draws from the target; they sum to the effective number of draws
    observation_weight: float  # how much of an independent observation each level is

    def where(self, rows: np.ndarray) -> "TrainingSet":
        return TrainingSet(
            self.positions[rows],
            self.log_targets[rows],
            self.weights[rows],
            self.observation_weight,
        )


def max_rows(dim: int) -> int:
    """Enough for the terms that a map of this size may have, and quick to fit."""
    return min(2000 + 60 * dim, 6000)


def training_set(traces: list[AdaptationTrace], first_trusted: int) -> TrainingSet:
    """The trails before `first_trusted` count for their levels, but not as draws."""
    dim = traces[0].candidates.shape[-1]
    room = max_rows(dim)
    trace = joined(traces, axis=1)
    early = sum(each.notes.shape[1] for each in traces[:first_trusted])
    is_draw = np.arange(trace.notes.shape[1]) >= early
    # A step counts for its candidate by the chance of accepting it, which wastes no rejection.
    probabilities = trace.notes[:, :, ACCEPTANCE]
    weights = (np.stack([1 - probabilities, probabilities]) * is_draw).ravel()
    positions = np.stack([trace.positions[:, :, 0], trace.candidates]).reshape(-1, dim)
    log_targets = np.stack(
        [trace.notes[..., CURRENT_LOG_TARGET], trace.notes[..., CANDIDATE_LOG_TARGET]]
    ).ravel()

    lowest = trace.notes[:, early:, CURRENT_LOG_TARGET].min()
    useful = np.flatnonzero(np.isfinite(log_targets) & (log_targets >= lowest - HOPELESS))
    rows = np.ascontiguousarray(positions[useful]).view(f"V{8 * dim}").ravel()
    _, firsts, copies = np.unique(rows, return_index=True, return_inverse=True)
    unique, weights = useful[firsts], np.bincount(copies, weights[useful]).astype(float)
    distinct = weights.sum() ** 2 / np.sum(weights**2)
    # Residuals across a thin ridge mix long before the coordinates do, so the ESS is too strict.
    ess = np.nan_to_num(np.median(mean_ess(trace.positions[:, early:, 0])), nan=2)
    effective = np.sqrt(min(ess, distinct) * distinct)
    observation_weight, effective = 0.6 * effective / distinct, min(effective, room / 2)

    weights *= effective / weights.sum()
    training = TrainingSet(positions[unique], log_targets[unique], weights, observation_weight)
    if len(unique) <= room:
        return training
    # Points where a chain stuck show what the proposal lacks, so the heaviest are all kept.
    probability = np.minimum(1, 0.5 * room * (weights / effective + 1 / len(weights)))
    is_kept = np.diff(np.floor(np.cumsum(probability)), prepend=0) > 0
    return training._replace(weights=weights / probability).where(is_kept)


# Residuals this small leave nine proposals in ten accepted, and are not worth more terms.
GOOD_ENOUGH = 0.17
# Where q is too high a proposal is wasted, and no more. So those residuals count as Student-t.
DOF = 4.0


class Loss(NamedTuple):
    total: float
    offset: float  # the typical log π − log q: the log of the part's mass
    spread: float  # of the residuals about it
    gradient_terms: Floats  # −d total / d log q, at each point
    irls_weights: Floats  # the levels' share of the curvature there


def loss(training: TrainingSet, log_q: Floats, near: Loss | None = None) -> Loss:
    ratios = training.log_targets - log_q
    if not np.isfinite(ratios).all():
        return Loss(np.inf, 0.0, 1.0, ratios, ratios)
    offset, spread = (near.offset, near.spread) if near else (np.median(ratios), ratios.std() + 1)
    for _ in range(4 if near else 12):
        residuals = ratios - offset
        weights = _weights(residuals / spread)
        offset += np.vdot(weights, residuals) / weights.sum()
        spread = np.sqrt(np.vdot(weights, (ratios - offset) ** 2) / len(ratios) + GOOD_ENOUGH**2)
    t = (ratios - offset) / spread
    losses = 0.5 * np.where(t > 0, _huber(t), DOF * np.log1p(t * t / DOF))
    of_residuals = losses.sum() + len(t) * (np.log(spread) + 0.5 * (GOOD_ENOUGH / spread) ** 2)
    irls_weights = training.observation_weight * _weights(t) / spread**2
    return Loss(
        total=float(training.observation_weight * of_residuals - training.weights @ log_q),
        offset=float(offset),
        spread=float(spread),
        gradient_terms=training.weights + irls_weights * (ratios - offset),
        irls_weights=irls_weights,
    )


def _huber(t: Floats) -> Floats:
    """Where q is too low a chain sticks, so no such residual is ever written off."""
    return np.where(t < 2, t * t, 4 * t - 4)


def _weights(t: Floats) -> Floats:
    return np.where(t > 0, 2 / np.maximum(t, 2), 1 / (1 + t * t / DOF))
