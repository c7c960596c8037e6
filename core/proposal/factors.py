"""A covariance Σ as a factor F with Σ = FᵀF, or as one row of sds if it is diagonal."""

import numpy as np

from core.arrays import Floats


def square(factor: Floats) -> Floats:
    return np.diag(factor[0]) if len(factor) == 1 else factor


def covariance_of(factor: Floats) -> Floats:
    return square(factor).T @ square(factor)


def widths_of(factor: Floats) -> Floats:
    """The marginal standard deviations, √diag Σ."""
    return np.hypot.reduce(np.abs(factor), axis=0)


def whitened(offsets: Floats, factor: Floats) -> Floats:
    """offsets @ F⁻¹."""
    if len(factor) == 1:
        return offsets / factor[0]
    widths = widths_of(factor)
    flat = (offsets / widths).reshape(-1, len(factor))
    try:
        white = np.linalg.solve((factor / widths).T, flat.T)
    except np.linalg.LinAlgError:  # F is singular, so only standardise
        white = flat.T
    return np.asarray(white.T.reshape(offsets.shape), dtype=float)


def factor_of(covariance: Floats) -> Floats:
    """By eigendecomposition, since Cholesky fails for a matrix that is singular to rounding."""
    widths = np.sqrt(np.diag(covariance))
    if np.count_nonzero(covariance) == len(covariance):
        return widths[None]
    variances, axes = np.linalg.eigh(covariance / np.outer(widths, widths))
    return np.sqrt(np.maximum(variances, 1e-18))[:, None] * axes.T * widths


def simplest(factor: Floats) -> Floats:
    """The diagonal alone, if the correlations are only rounding."""
    widths = widths_of(factor)
    correlation = covariance_of(factor / widths)
    return widths[None] if np.allclose(correlation, np.eye(len(widths)), atol=1e-3) else factor


def stacked(factors: list[Floats]) -> Floats:
    """Factors in one array, which holds diagonals only if all are."""
    is_diagonal = all(len(factor) == 1 for factor in factors)
    return np.array(factors if is_diagonal else [square(factor) for factor in factors], order="C")
