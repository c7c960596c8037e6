"""Gaussian process regression, fitted by its marginal likelihood (Rasmussen and Williams 2006).

    cov(y, y′) = s²·(1 + |(z − z′)·M|²/4)⁻² + Σ aᵢ²·φᵢ(z)·φᵢ(z′) + Σ bⱼ²·noiseⱼ²·δ

The first term is the rational quadratic, and each φᵢ is a group of features. s, M, a and b are
learned. M is a full matrix, since few directions hold most of what a quadratic misses.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.linalg import blas, cho_solve, lapack
from scipy.optimize import minimize
from scipy.spatial.distance import cdist

from core.arrays import Floats
from core.surrogate.algebra import rowwise, squared_norms

# Of each variance, so that rounding cannot make the covariance indefinite.
JITTER = 1e-11
# Hyperparameters are fitted to so many points at most, in so many tries. Each costs the cube.
MAX_FITTED, MAX_TRIES = 600, 25
# Their priors are normal: on the logs of the lengths and scales, and on the shear in M.
LOG_LENGTH_SD, LOG_SCALE_SD, SHEAR_SD = 1.0, 2.5, 0.4


class Inputs(NamedTuple):
    z: Floats
    features: list[Floats]  # each group is (point, feature), times a guess of its scale

    def where(self, rows: np.ndarray) -> "Inputs":
        return Inputs(self.z[rows], [group[rows] for group in self.features])


def quadratic_features(z: Floats) -> list[Floats]:
    """Those of a round peak at any place and height, and those of any other quadratic."""
    rows, columns = np.triu_indices(z.shape[1])
    round_peak = np.column_stack([np.ones(len(z)), z, squared_norms(z) / 2])
    return [round_peak, z[:, rows] * z[:, columns]]


class GaussianProcess:
    """`noises` is (kind, point), a guess of each sd. `y` may have several columns."""

    def __init__(self, inputs: Inputs, y: Floats, noises: Floats, hyperparameters: Floats) -> None:
        self._metric, scales = _unpacked(hyperparameters, inputs.z.shape[1])
        self._variance, self._scales = scales[0] ** 2, scales[1 : -len(noises)]
        self._z, self._features = z, features = self._scaled(inputs)
        covariance = self._smooth(z) + features @ features.T
        self._factor = _factor(covariance, scales[-len(noises) :] ** 2 @ noises**2)
        self._alpha = np.ascontiguousarray(cho_solve((self._factor, True), y, check_finite=False))
        self._coefficients = features.T @ self._alpha

    def mean(self, inputs: Inputs) -> Floats:
        z, features = self._scaled(inputs)
        return rowwise(self._smooth(z), self._alpha) + rowwise(features, self._coefficients)

    def sd(self, inputs: Inputs, is_rowwise: bool = False) -> Floats:
        z, features = self._scaled(inputs)
        if is_rowwise:
            white = rowwise(self._smooth(z) + rowwise(features, self._features.T), self._inverse.T)
        else:
            covariances = self._smooth(z) + features @ self._features.T
            white = blas.dtrmm(1, self._inverse, covariances.T, lower=True, overwrite_b=True).T
        prior = self._variance + squared_norms(features)
        return np.sqrt(np.maximum(prior - squared_norms(white), JITTER * prior))

    @cached_property
    def _inverse(self) -> Floats:
        return lapack.dtrtri(self._factor, lower=True)[0]

    def _scaled(self, inputs: Inputs) -> tuple[Floats, Floats]:
        groups = [scale * each for scale, each in zip(self._scales, inputs.features, strict=True)]
        return rowwise(inputs.z, self._metric), np.hstack(groups)

    def _smooth(self, z: Floats) -> Floats:
        return self._variance * _root_kernel(z, self._z) ** 2


def fitted(inputs: Inputs, y: Floats, noises: Floats, guess: Floats | None = None) -> Floats:
    """The most probable hyperparameters, each in standard deviations of its prior."""
    rows = np.unique(np.linspace(0, len(y) - 1, MAX_FITTED).astype(int))
    (z, features), y, noises = inputs.where(rows), y[rows], noises[:, rows] ** 2
    grams, dim = [group @ group.T for group in features], z.shape[1]

    def loss(hyperparameters: Floats) -> tuple[float, Floats]:
        metric, scales = _unpacked(hyperparameters, dim)
        variances, scaled = scales**2, z @ metric
        root = _root_kernel(scaled, scaled)
        parts = [root**2, *grams]
        covariance = np.tensordot(variances[: len(parts)], parts, 1)
        factor = _factor(covariance, variances[len(parts) :] @ noises)
        alpha = cho_solve((factor, True), y, check_finite=False)
        value = (y @ alpha + hyperparameters @ hyperparameters) / 2 + np.log(np.diag(factor)).sum()

        lower = lapack.dpotri(factor, lower=True, overwrite_c=True)[0]
        pull = lower + lower.T - np.outer(alpha, alpha)  # twice ∂loss/∂covariance
        pull[np.diag_indices(len(y))] -= lower.diagonal()
        by_scale = variances * [*(np.vdot(pull, part) for part in parts), *noises @ np.diag(pull)]
        pull *= parts[0] * root
        by_metric = variances[0] * z.T @ (pull @ scaled - pull.sum(axis=1)[:, None] * scaled)
        by_shape = SHEAR_SD * by_metric * metric.diagonal()
        np.fill_diagonal(by_shape, -LOG_LENGTH_SD * (by_metric * metric).sum(axis=0))
        return value, hyperparameters + np.append(by_shape, LOG_SCALE_SD * by_scale)

    # From the guess alone it can stay where all is put down to noise.
    size, options = dim**2 + 1 + len(grams) + len(noises), {"maxfun": MAX_TRIES, "ftol": 1e-5}
    fits = [
        minimize(loss, first, jac=True, bounds=[(-4, 4)] * size, options=options)
        for first in (np.zeros(size), guess)
        if first is not None
    ]
    return min(fits, key=lambda fit: fit.fun).x


def for_smooth_function(like: Floats, dim: int, noises: int) -> Floats:
    """Hyperparameters that are not fitted: long lengths, and large s and a, so noise is slight."""
    return np.r_[np.eye(dim).ravel(), np.full(len(like) - dim**2 - noises, 2.0), np.zeros(noises)]


def _unpacked(hyperparameters: Floats, dim: int) -> tuple[Floats, Floats]:
    """M, and the scales s, a and b."""
    shape = hyperparameters[: dim**2].reshape(dim, dim)
    metric = SHEAR_SD * shape
    np.fill_diagonal(metric, 1)
    lengths = dim**0.5 * np.exp(LOG_LENGTH_SD * shape.diagonal())
    return metric / lengths, np.exp(LOG_SCALE_SD * hyperparameters[dim**2 :])


def _root_kernel(one: Floats, other: Floats) -> Floats:
    squares = cdist(one, other, "sqeuclidean")
    squares += 4
    return np.divide(4, squares, out=squares)


def _factor(covariance: Floats, noise_variances: Floats) -> Floats:
    """Cholesky's, of the lower kind."""
    diagonal = covariance.diagonal().copy()
    for jitter in JITTER * 100.0 ** np.arange(4):
        np.fill_diagonal(covariance, diagonal * (1 + jitter) + noise_variances)
        factor, has_failed = lapack.dpotrf(covariance.T, lower=True)
        if not has_failed:
            return factor
    raise np.linalg.LinAlgError("the covariance is not positive definite")
