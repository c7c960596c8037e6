"""Learning Σ from few, correlated draws, with no regard to units.

Σ is only ever held as a factor F with Σ = FᵀF, or as one row if it is diagonal. Draws are first
whitened by the last estimate, so that two parameters may differ by a billionth of their spread.
"""

import numpy as np

from core.arrays import Floats

FOLDS = 4
# Below this dimension a full matrix is cheap, and too few pairs exist to judge its noise.
LEAST_DIM_FOR_DIAGONAL = 12
# One update narrows no direction by more than this, next to the widest: a few steps in one
# plane say nothing about the others.
NARROWEST = 1e-8


def square(factor: Floats) -> Floats:
    return np.diag(factor[0]) if len(factor) == 1 else factor


def covariance_of(factor: Floats) -> Floats:
    return square(factor).T @ square(factor)


def widths_of(factor: Floats) -> Floats:
    return np.hypot.reduce(np.abs(factor), axis=0)


def whitened(offsets: Floats, factor: Floats) -> Floats:
    """offsets @ F⁻¹."""
    if len(factor) == 1:
        return offsets / factor[0]
    widths = widths_of(factor)
    flat = (offsets / widths).reshape(-1, len(factor))
    try:
        white = np.linalg.solve((factor / widths).T, flat.T)
    except np.linalg.LinAlgError:  # two axes have become one, and the widths are all that is left
        white = flat.T
    return np.asarray(white.T.reshape(offsets.shape), dtype=float)


def factor_of(covariance: Floats) -> Floats:
    """Works where Cholesky would fail, for a matrix that is singular but for rounding."""
    widths = np.sqrt(np.diag(covariance))
    if np.count_nonzero(covariance) == len(covariance):
        return widths[None]
    variances, axes = np.linalg.eigh(covariance / np.outer(widths, widths))
    return np.sqrt(np.maximum(variances, 1e-18))[:, None] * axes.T * widths


def factor_from_cloud(points: Floats | None, dim: int) -> Floats | None:
    """A first guess from the user's many starts, if they spread in every coordinate."""
    if points is None or len(points) < 2 or not np.all(np.ptp(points, axis=0) > 0):
        return None
    widths = points.std(axis=0)[None]
    return learned_factor(points[None], widths) if len(points) > 2 * dim + FOLDS else widths


def learned_factor(points: Floats, previous: Floats, may_be_diagonal: bool = True) -> Floats:
    """A new factor from (chain, draw, d) points. Where they say little, it keeps the old shape."""
    dim = points.shape[-1]
    if points.size < 2 * FOLDS * dim:
        return previous
    flat = (points - points[0, 0]).reshape(-1, dim)
    offsets = flat - flat.mean(axis=0)
    widths = np.sqrt(np.mean(offsets**2, axis=0))
    if not np.all((widths > 0) & np.isfinite(widths)):
        return previous
    if dim == 1:
        return widths[None]
    if may_be_diagonal and dim >= LEAST_DIM_FOR_DIAGONAL and not _correlated(offsets / widths):
        return (_steadied_widths(offsets / widths_of(previous)) * widths_of(previous))[None]
    white = whitened(offsets, previous)
    stretch = _steadied_widths(white)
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


def _steadied_widths(offsets: Floats) -> Floats:
    """Each column's spread, drawn toward their common level by its noise (James-Stein)."""
    variances = np.array([np.mean(fold**2, axis=0) for fold in np.array_split(offsets, FOLDS)])
    variances += NARROWEST * variances.max()
    logs = np.log(variances.mean(axis=0))
    noise = np.mean(variances.var(axis=0, ddof=1) / variances.mean(axis=0) ** 2) / FOLDS
    apart = logs - np.median(logs)
    trust = max(0.0, 1 - noise / max(logs.var(), 1e-300))
    # An outlier is moved by no more than its noise, however alike the others are.
    pull = np.clip((1 - trust) * apart, -2 * np.sqrt(noise), 2 * np.sqrt(noise))
    return np.exp(0.5 * (logs - pull))


def _held_out_factor(white: Floats) -> Floats:
    """Axes from some folds, and the spread along them from another (Lam 2016).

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
    """How many times wider the new estimate is, along each of the axes that the two share."""
    if len(old) == len(new) == 1:
        return new[0] / old[0]
    return np.asarray(np.linalg.svd(whitened(square(new), old), compute_uv=False), dtype=float)


def matching_scale(stretch: Floats) -> float:
    """The factor on σ that keeps the acceptance rate, if the new estimate is right."""
    return float(np.sqrt(np.mean(stretch**-2.0)))


def simplest(factor: Floats) -> Floats:
    """The diagonal alone, if the correlations are only rounding."""
    widths = widths_of(factor)
    correlation = covariance_of(factor / widths)
    return widths[None] if np.allclose(correlation, np.eye(len(widths)), atol=1e-3) else factor


def stacked(factors: list[Floats]) -> Floats:
    """Factors in one array, which holds diagonals only if all are."""
    is_diagonal = all(len(factor) == 1 for factor in factors)
    return np.array(factors if is_diagonal else [square(factor) for factor in factors], order="C")
