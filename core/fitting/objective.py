"""The loss that q is fitted by, and its training set: every evaluated point, even if rejected."""

from typing import NamedTuple

import numpy as np

from core.arrays import Floats
from core.constants import Tuning
from core.diagnostics.autocorrelation import mean_ess
from core.kernels.advance import joined
from core.kernels.state import ACCEPTANCE, CANDIDATE_LOG_TARGET, CURRENT_LOG_TARGET, AdaptationTrace


class TrainingSet(NamedTuple):
    positions: Floats  # (row, d), all different
    log_targets: Floats  # log π, Jacobian included
    weights: Floats  # as draws from the target; they sum to the effective number of draws
    observation_weight: float  # λ in `loss`: below 1, since the points are correlated

    def where(self, rows: np.ndarray) -> "TrainingSet":
        subset = self.positions[rows], self.log_targets[rows], self.weights[rows]
        return TrainingSet(*subset, self.observation_weight)


def max_rows(dim: int) -> int:
    """Enough for the terms that a map of this size may have, and quick to fit."""
    return min(2000 + 60 * dim, 6000)


def training_set(traces: list[AdaptationTrace], first_draws: int) -> TrainingSet:
    """Traces before `first_draws` are burn-in: they enter the regression, but not as draws."""
    dim = traces[0].candidates.shape[-1]
    limit = max_rows(dim)
    trace = joined(traces, axis=1)
    early = sum(each.info.shape[1] for each in traces[:first_draws])
    is_draw = np.arange(trace.info.shape[1]) >= early
    # Rao-Blackwellised: a step gives weight α to its candidate and 1 − α to its current point.
    probabilities = trace.info[:, :, ACCEPTANCE]
    weights = (np.stack([1 - probabilities, probabilities]) * is_draw).ravel()
    positions = np.stack([trace.positions[:, :, 0], trace.candidates]).reshape(-1, dim)
    log_targets = np.stack(
        [trace.info[..., CURRENT_LOG_TARGET], trace.info[..., CANDIDATE_LOG_TARGET]]
    ).ravel()

    lowest = trace.info[:, early:, CURRENT_LOG_TARGET].min()
    useful = np.flatnonzero(
        np.isfinite(log_targets) & (log_targets >= lowest - Tuning.MAX_LOG_TARGET_DROP)
    )
    rows = np.ascontiguousarray(positions[useful]).view(f"V{8 * dim}").ravel()
    _, firsts, copies = np.unique(rows, return_index=True, return_inverse=True)
    unique, weights = useful[firsts], np.bincount(copies, weights[useful]).astype(float)
    kish_size = weights.sum() ** 2 / np.sum(weights**2)
    # Residuals across a thin ridge mix long before the coordinates do, so the ESS is too strict.
    # Take its geometric mean with Kish's size, which ignores autocorrelation.
    ess = np.nan_to_num(np.median(mean_ess(trace.positions[:, early:, 0])), nan=2)
    effective = np.sqrt(min(ess, kish_size) * kish_size)
    observation_weight, effective = 0.6 * effective / kish_size, min(effective, limit / 2)
    # The regression cannot see q's mass beyond a wall. There it must not outweigh the likelihood.
    walled = np.mean(~(trace.info[:, early:, CANDIDATE_LOG_TARGET] > lowest - Tuning.HUGE))
    observation_weight *= (kish_size / len(unique)) ** min(1, 5 * walled) * (1 - walled) ** 2

    weights *= effective / weights.sum()
    training = TrainingSet(positions[unique], log_targets[unique], weights, observation_weight)
    if len(unique) <= limit:
        return training
    # Systematic resampling. It keeps all the heaviest points, where q is too low and chains stuck.
    probability = np.minimum(1, 0.5 * limit * (weights / effective + 1 / len(weights)))
    is_kept = np.diff(np.floor(np.cumsum(probability)), prepend=0) > 0
    return training._replace(weights=weights / probability).where(is_kept)


class Loss(NamedTuple):
    total: float
    offset: float  # c, which estimates the log of the target's normalising constant
    residual_sd: float  # s
    gradient_terms: Floats  # −d total / d log q, at each point
    irls_weights: Floats  # λ·ρ′(t) / (t·s²): the regression's weight in the curvature


def loss(training: TrainingSet, log_q: Floats, warm_start: Loss | None = None) -> Loss:
    """L = −Σ wᵢ·log q(yᵢ) + λ·Σ [ρ(tᵢ) + log s + s₀²/(2s²)],  tᵢ = (log π(yᵢ) − log q(yᵢ) − c) / s.

    The first sum is the negative log likelihood of the weighted draws. The second is a robust
    regression of log π on log q, as an independence sampler always accepts if π/q is constant.
    Its offset c and scale s are profiled out by IRLS, and s₀ is the least residual sd.

        ρ(t) = t²/2 for 0 < t < 2, and 2t − 2 above (Huber);  2·log(1 + t²/4) for t ≤ 0 (Student-t).
    """
    ratios = training.log_targets - log_q
    if not np.isfinite(ratios).all():
        return Loss(np.inf, 0.0, 1.0, ratios, ratios)
    if warm_start:
        offset, sd = warm_start.offset, warm_start.residual_sd
    else:
        offset, sd = float(np.median(ratios)), float(ratios.std()) + 1
    for _ in range(4 if warm_start else 12):
        residuals = ratios - offset
        weights = _irls_weights(residuals / sd)
        offset += np.vdot(weights, residuals) / weights.sum()
        sd = np.sqrt(
            np.vdot(weights, (ratios - offset) ** 2) / len(ratios) + Tuning.MIN_RESIDUAL_SD**2
        )
    t = (ratios - offset) / sd
    losses = 0.5 * np.where(
        t > 0, _huber(t), Tuning.RESIDUAL_DOF * np.log1p(t * t / Tuning.RESIDUAL_DOF)
    )
    of_residuals = losses.sum() + len(t) * (np.log(sd) + 0.5 * (Tuning.MIN_RESIDUAL_SD / sd) ** 2)
    irls_weights = training.observation_weight * _irls_weights(t) / sd**2
    return Loss(
        total=float(training.observation_weight * of_residuals - training.weights @ log_q),
        offset=float(offset),
        residual_sd=float(sd),
        gradient_terms=training.weights + irls_weights * (ratios - offset),
        irls_weights=irls_weights,
    )


def _huber(t: Floats) -> Floats:
    """Twice Huber's loss. Where q is too low a chain sticks, so the influence never falls to 0."""
    return np.where(t < 2, t * t, 4 * t - 4)


def _irls_weights(t: Floats) -> Floats:
    """ρ′(t) / t."""
    return np.where(t > 0, 2 / np.maximum(t, 2), 1 / (1 + t * t / Tuning.RESIDUAL_DOF))
