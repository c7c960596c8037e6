"""Learning Σ from few, correlated draws, with no regard to units.

Σ is only ever held as a factor F with Σ = FᵀF, or as one row if it is diagonal. Draws are first
whitened by the last estimate, so that two parameters may differ by a billionth of their sd.
"""

from dataclasses import dataclass, field

import numpy as np

from core.arrays import Floats
from core.diagnostics.autocorrelation import mean_ess
from core.proposal.factors import square, whitened, widths_of

# For cross-validation. With the default four chains, the folds are independent.
FOLDS = 4
# Below this dimension a full matrix is cheap, and too few pairs exist to judge its noise.
MIN_DIM_FOR_DIAGONAL = 12
# One update narrows no direction by more than this, next to the widest: a few steps in one
# plane say nothing about the others.
NARROWEST = 1e-8


def factor_from_cloud(positions: Floats | None, dim: int) -> Floats | None:
    """A first guess from the user's many starts, if they spread in every coordinate."""
    if positions is None or len(positions) < 2 or not np.all(np.ptp(positions, axis=0) > 0):
        return None
    widths = positions.std(axis=0)[None]
    return learned_factor(positions[None], widths) if len(positions) > 2 * dim + FOLDS else widths


def learned_factor(positions: Floats, previous: Floats, may_be_diagonal: bool = True) -> Floats:
    """A new factor from (chain, draw, d) points. Where they say little, it keeps the old shape."""
    dim = positions.shape[-1]
    # A few moves span a plane, and an estimate that is flat across it would blow up the scale.
    moves = np.count_nonzero(np.diff(positions[..., 0], axis=1))
    if positions.size < 2 * FOLDS * dim or moves < FOLDS * min(dim, FOLDS):
        return previous
    flat = (positions - positions[0, 0]).reshape(-1, dim)
    offsets = flat - flat.mean(axis=0)
    widths = np.sqrt(np.mean(offsets**2, axis=0))
    if not np.all((widths > 0) & np.isfinite(widths)):
        return previous
    if dim == 1:
        return widths[None]
    if may_be_diagonal and dim >= MIN_DIM_FOR_DIAGONAL and not _correlated(offsets / widths):
        return (_shrunk_sds(offsets / widths_of(previous)) * widths_of(previous))[None]
    white = whitened(offsets, previous)
    stretch = _shrunk_sds(white)
    if not np.all(np.isfinite(stretch) & (stretch > 0)):
        return square(widths[None])
    return _held_out_factor(white / stretch) * stretch @ square(previous)


def _fold_moments(offsets: Floats) -> Floats:
    """The second moments of each of a few runs of rows. With four chains, a fold is a chain."""
    return np.array([fold.T @ fold / len(fold) for fold in np.array_split(offsets, FOLDS)])


def _correlated(standard: Floats) -> bool:
    """Whether the correlations as a whole, or the largest of them, stand out from their noise."""
    dim = standard.shape[1]
    pairs = _fold_moments(standard)[:, *np.triu_indices(dim, 1)]
    signal = pairs.mean(axis=0) ** 2 / (pairs.var(axis=0, ddof=1).mean() / FOLDS)
    return bool(signal.mean() > 1.5 + 8 / dim or signal.max() > 12 + 4 * np.log(dim))


def _shrunk_sds(offsets: Floats) -> Floats:
    """Each column's sd, with the log variances shrunk toward their median (James-Stein)."""
    variances = np.array([np.mean(fold**2, axis=0) for fold in np.array_split(offsets, FOLDS)])
    variances += NARROWEST * variances.max()
    logs = np.log(variances.mean(axis=0))
    noise = np.mean(variances.var(axis=0, ddof=1) / variances.mean(axis=0) ** 2) / FOLDS
    apart = logs - np.median(logs)
    kept_fraction = max(0.0, 1 - noise / max(logs.var(), 1e-300))
    # An outlier is moved by no more than its noise, however alike the others are.
    shrinkage = np.clip((1 - kept_fraction) * apart, -2 * np.sqrt(noise), 2 * np.sqrt(noise))
    return np.exp(0.5 * (logs - shrinkage))


def _held_out_factor(white: Floats) -> Floats:
    """Eigenvectors from all folds but one, and the variances along them from that one (Lam 2016).

    Sample eigenvalues spread out by chance, and a walk would all but stop along the smallest.
    """
    moments = _fold_moments(white)
    total, estimate = moments.sum(axis=0), np.zeros(moments.shape[1:])
    for held_out in moments:
        axes = np.linalg.eigh(total - held_out)[1]
        estimate += axes * np.sum(axes * (held_out @ axes), axis=0) @ axes.T / FOLDS
    variances, axes = np.linalg.eigh(estimate)
    return np.sqrt(np.maximum(variances, NARROWEST * variances[-1]))[:, None] * axes.T


def stretches(old: Floats, new: Floats) -> Floats:
    """The singular values of F_new·F_old⁻¹: how many times wider the new estimate is, by axis."""
    if len(old) == len(new) == 1:
        return new[0] / old[0]
    return np.asarray(np.linalg.svd(whitened(square(new), old), compute_uv=False), dtype=float)


def matching_scale(stretch: Floats) -> float:
    """The factor on σ that keeps the acceptance rate, if the new estimate is right."""
    return float(np.sqrt(np.mean(stretch**-2.0)))


# The first third was drawn on the way to the target, or with a far worse proposal.
BURN_IN = 1 / 3
# Over all chains, for each dimension: a few times the effective draws that are ever asked for.
ROWS_PER_DIM = 100
# 64 MB of positions, which caps the rows in very many dimensions.
MAX_NUMBERS = 8e6


@dataclass
class Window:
    """The warm-up draws from which Σ is estimated: those after the burn-in."""

    rounds: list[Floats] = field(default_factory=list)  # each (chain, step, ...)
    ends: list[int] = field(default_factory=list)  # the step at which each round ended
    beginning: int = 0

    @property
    def age(self) -> int:
        return self.ends[-1] - self.beginning if self.ends else 0

    def stride(self, dim: int, chains: int) -> int:
        rows = min(2000 + ROWS_PER_DIM * dim, MAX_NUMBERS / dim)
        return max(1, dim // 4, min(int(self.age * chains / rows), self.age // 40))

    def add(self, positions: Floats, step: int) -> None:
        self.rounds.append(positions)
        self.ends.append(step)
        while self.ends[0] <= self.beginning + BURN_IN * self.age:
            del self.rounds[0], self.ends[0]

    def forget(self, step: int) -> None:
        self.rounds, self.ends, self.beginning = [], [], step

    def positions(self) -> Floats:
        return np.concatenate(self.rounds, axis=1)

    def has_ess(self, wanted: float) -> bool:
        """Counted within chains, since no warm-up would unite chains in separate modes."""
        if sum(each.shape[0] * each.shape[1] for each in self.rounds) < wanted:
            return False
        positions = self.positions()
        ess = mean_ess(positions - positions.mean(axis=1, keepdims=True))
        # The lowest of many noisy estimates would always be too low.
        return bool(np.median(ess) >= wanted and ess.min() >= 0.4 * wanted)
