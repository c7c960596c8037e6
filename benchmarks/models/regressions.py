"""Linear predictors under several likelihoods."""

import numpy as np

from benchmarks.models.model import POSITIVE, Density, Model, normal, numbered
from benchmarks.models.sources import SHAPE, ensemble


def _design(rng: np.random.Generator, rows: int, dim: int, correlation: float) -> np.ndarray:
    shared, own = rng.normal(size=(rows, 1)), rng.normal(size=(rows, dim - 1))
    return np.hstack(
        [np.ones((rows, 1)), correlation**0.5 * shared + (1 - correlation) ** 0.5 * own]
    )


def logistic(rng: np.random.Generator) -> Model:
    design, truth = _design(rng, 150, 10, 0.3), rng.normal(size=10)
    signs = np.where(rng.logistic(size=150) < design @ truth, 1.0, -1.0)
    signed = (design * signs[:, None]).T

    def log_density(x: np.ndarray) -> np.ndarray:
        return normal(x, 2.5) - np.logaddexp(0, -x @ signed).sum(axis=-1)

    return Model(numbered("b", 10), log_density, ensemble(truth))


def poisson(rng: np.random.Generator) -> Model:
    """The predictors' correlation is 0.995."""
    design, truth = _design(rng, 120, 7, 0.995), np.array([1, 0.4, -0.3, 0.2, 0.3, -0.2, 0.1])
    counts = rng.poisson(np.exp(design @ truth))

    def log_density(x: np.ndarray) -> np.ndarray:
        log_rates = x @ design.T
        return normal(x, 5.0) + log_rates @ counts - np.exp(log_rates).sum(axis=-1)

    return Model(numbered("b", 7), log_density, ensemble(truth))


def quantile(rng: np.random.Generator) -> Model:
    """The 0.8 quantile by an asymmetric Laplace likelihood, with a kink at every datum."""
    design, truth = _design(rng, 40, 5, 0.2), np.array([3, 1, -2, 0, 0.5])
    y = design @ truth + rng.standard_t(3, 40)

    def log_density(x: np.ndarray) -> np.ndarray:
        slopes, scale = x[..., :5], x[..., 5]
        residuals = y - slopes @ design.T
        loss = (residuals * (0.8 - (residuals < 0))).sum(axis=-1)
        return normal(slopes, 10.0) - loss / scale - len(y) * np.log(scale) - scale

    names = [*numbered("b", 5), "scale"]
    return Model(names, log_density, ensemble([*truth, 0.5]), {"scale": POSITIVE})


def nonnegative(rng: np.random.Generator) -> Model:
    """Six overlapping spectral lines, of which three are absent: the peak lies on the bounds."""
    lines = np.exp(-0.5 * ((np.linspace(0, 7, 60) - np.arange(1, 7)[:, None]) / 0.6) ** 2)
    truth = np.array([2, 0, 0, 1, 0, 3.0])
    y = truth @ lines + rng.normal(-0.05, 0.2, 60)

    def log_density(x: np.ndarray) -> np.ndarray:
        return normal(y - x @ lines, 0.2) - x.sum(axis=-1) / 5

    names = numbered("flux", 6)
    return Model(names, log_density, ensemble(truth + 0.05), dict.fromkeys(names, POSITIVE))


def conjugate(rng: np.random.Generator) -> Model:
    """σ² ~ InvGamma(3, 2) and b ~ N(0, 25σ²), with every constant kept, for the evidence."""
    from scipy.special import gammaln

    rows, dim, shape, rate, spread = 50, 5, 3.0, 2.0, 5.0
    design = _design(rng, rows, dim, 0.5)
    y = design @ rng.normal(0, 2, dim) + rng.normal(size=rows)
    precision = design.T @ design + np.eye(dim) / spread**2
    mean = np.linalg.solve(precision, design.T @ y)
    new_shape, new_rate = shape + rows / 2, rate + (y @ y - mean @ precision @ mean) / 2
    constant = shape * np.log(rate) - gammaln(shape) - rows / 2 * np.log(2 * np.pi)

    def log_density(x: np.ndarray) -> np.ndarray:
        slopes, variance, sd = x[..., :dim], x[..., dim], x[..., dim:] ** 0.5
        prior = normal(slopes, spread * sd) - (shape + 1) * np.log(variance) - rate / variance
        return constant - dim / 2 * np.log(2 * np.pi) + prior + normal(y - slopes @ design.T, sd)

    def draw(_: Density, rng: np.random.Generator) -> np.ndarray:
        variances = new_rate / rng.gamma(new_shape, size=(*SHAPE, 1))
        noise = rng.multivariate_normal(np.zeros(dim), np.linalg.inv(precision), SHAPE)
        return np.concatenate([mean + variances**0.5 * noise, variances], axis=-1)

    shrinkage = np.linalg.slogdet(precision * spread**2)[1] / 2
    evidence = constant - shrinkage + gammaln(new_shape) - new_shape * np.log(new_rate)
    names = [*numbered("b", dim), "variance"]
    return Model(names, log_density, draw, {"variance": POSITIVE}, log_evidence=float(evidence))
