"""The sparse map that minimises the Fisher divergence E‖∇ log π(z) + z‖² from a standard normal.

After Seyboldt, Carlson and Carpenter (2026). Its linear part has a closed form.
"""

from typing import NamedTuple

import numpy as np

from core.arrays import Floats
from core.constants import GradientTuning
from core.fitting.elimination import triangular_map
from core.proposal.factors import covariance_of
from core.proposal.sparse_map import SparseMap, diagonal_map, in_latent


class Fit(NamedTuple):
    sparse_map: SparseMap
    divergence: float  # at points that the linear part was not fitted to


def fitted_map(earlier: SparseMap, positions: Floats, gradients: Floats, tolerable: float) -> Fit:
    """The earlier map, as it is or with a new linear part. If not tolerable, also a fresh one."""
    misfits = divergences(earlier, positions, gradients)
    kept = Fit(earlier, float(misfits[-max(1, len(misfits) // 5) :].mean()))
    columns, count = earlier.columns, len(positions)
    plain = diagonal_map(columns, np.zeros(len(columns)), np.ones(len(columns)))
    fits = [with_linear_part(plain, positions, gradients), kept]
    if len(earlier.terms):
        triangular = {key: getattr(earlier, key) for key in SparseMap._fields[:6]}
        fits.append(with_linear_part(plain._replace(**triangular), positions, gradients))
    best = min(fits, key=_divergence)
    if count < GradientTuning.MIN_POINTS or best.divergence < max(
        tolerable, GradientTuning.GOOD_ENOUGH
    ):
        return best
    # The worst points show what the map lacks, such as the way down a funnel.
    even = np.linspace(0, count - 1, min(count, GradientTuning.MAX_POINTS)).astype(int)
    rows = np.union1d(even, np.argsort(-misfits)[: GradientTuning.MAX_POINTS // 5])
    fresh = triangular_map(earlier, positions[rows], gradients[rows])
    sparse, divergence = with_linear_part(fresh, positions, gradients)
    # It has seen the points that judge it (Craven and Wahba 1979).
    divergence /= (1 - len(fresh.terms) / len(columns) / count) ** 2
    is_better = divergence < best.divergence * (
        1 if len(best.sparse_map.terms) else GradientTuning.MARGIN
    )
    return Fit(sparse, divergence) if is_better else best


def _divergence(fit: Fit) -> float:
    return float(np.nan_to_num(fit.divergence, nan=np.inf))


def divergences(sparse: SparseMap, positions: Floats, gradients: Floats) -> Floats:
    """‖∇ + z‖² at each point."""
    return np.sum(np.add(*in_latent(sparse, positions, gradients)) ** 2, axis=1)


def with_linear_part(sparse: SparseMap, positions: Floats, gradients: Floats) -> Fit:
    """scale² = sd(w) / sd(∇), and then the directions in which the two still disagree."""
    points, slopes = in_latent(sparse, positions, gradients)
    scales = np.sqrt(points.std(axis=0) / np.maximum(slopes.std(axis=0), 1e-3 / points.std(axis=0)))
    shifts = points.mean(axis=0)
    points, slopes = (points - shifts) / scales, (slopes - slopes.mean(axis=0)) * scales
    if not np.isfinite(np.sum(points**2) + np.sum(slopes**2)):
        return Fit(sparse, np.inf)
    basis = np.eye(len(scales))
    if 2 * len(points) < len(scales):
        basis = np.linalg.qr(np.vstack([points, slopes]).T)[0]
        points, slopes = points @ basis, slopes @ basis
    shrinkage, divergence = _cross_validated(points, slopes)
    sparse = sparse._replace(shifts=shifts, scales=scales)
    if shrinkage == np.inf:
        return Fit(sparse, divergence)
    half = _Covariances(points, slopes).geometric_mean(shrinkage)[0]
    variances, axes = np.linalg.eigh(half @ half.T)
    return Fit(_stretched(sparse, variances, basis @ axes), divergence)


class _Covariances:
    def __init__(self, points: Floats, slopes: Floats) -> None:
        self._of_slopes, self._axes = np.linalg.eigh(slopes.T @ slopes / len(slopes))
        self._of_points = covariance_of(points @ self._axes) / len(points)

    def geometric_mean(self, shrinkage: float) -> tuple[Floats, Floats]:
        """Factors F·Fᵀ of Σ and of Σ⁻¹, where Σ·(Cov ∇ + λI)·Σ = Cov w + λI."""
        roots = np.sqrt(np.maximum(self._of_slopes, 0) + shrinkage)
        inner = (self._of_points + shrinkage * np.eye(len(roots))) * np.outer(roots, roots)
        values, turn = np.linalg.eigh(inner)
        powers = np.maximum(values, shrinkage**2) ** 0.25
        return (self._axes / roots) @ (turn * powers), (self._axes * roots) @ (turn / powers)


def _cross_validated(points: Floats, slopes: Floats) -> tuple[float, float]:
    """The shrinkage toward the diagonal that does best on the latest points, and how well."""
    first = len(points) - max(1, len(points) // 5)
    (points, later), (slopes, later_slopes) = np.split(points, [first]), np.split(slopes, [first])
    best = np.inf, float(np.sum((later + later_slopes) ** 2) / len(later))
    if best[1] < GradientTuning.GOOD_ENOUGH:
        return best
    covariances, cross = _Covariances(points, slopes), 2 * np.vdot(later, later_slopes)
    for shrinkage in GradientTuning.SHRINKAGES:
        half, inverse_half = covariances.geometric_mean(shrinkage)
        squares = np.sum((later_slopes @ half) ** 2) + np.sum((later @ inverse_half) ** 2)
        if not (divergence := (squares + cross) / len(later)) < best[1]:
            break
        best = shrinkage, float(divergence)
    return best


def _stretched(sparse: SparseMap, variances: Floats, axes: Floats) -> SparseMap:
    """In many dimensions each direction is dear, so it must differ more from the rest."""
    sds = np.sqrt(np.maximum(variances, 1e-24))
    usual = np.median(sds) if axes.shape[0] == axes.shape[1] else 1.0
    least = GradientTuning.LEAST_LOG_STRETCH * min(1, len(axes) / GradientTuning.SEARCHED_DIM)
    is_kept = np.abs(np.log(sds / usual)) > least
    return sparse._replace(
        scales=sparse.scales * usual,
        directions=np.array(axes.T[is_kept], order="C"),
        stretches=sds[is_kept] / usual - 1,
    )


def step_size_for(sparse: SparseMap, positions: Floats, gradients: Floats) -> float:
    """A normal with precisions λ accepts 2Φ(−ε²·√Σλ²/8), which is 0.8 at ε = 1.42 / (Σλ²)^¼.

    Σλ² is the mean of (∇ᵢ·∇ⱼ)² over pairs of points.
    """
    slopes = in_latent(sparse, positions, gradients)[1]
    slopes -= slopes.mean(axis=0)
    half = len(slopes) // 2
    squares = np.mean((slopes[:half][-100:] @ slopes[half:][-100:].T) ** 2)
    return 1.42 / max(float(squares), len(sparse.columns)) ** 0.25
