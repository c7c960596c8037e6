"""Latent effects whose spread is itself unknown."""

import numpy as np

from benchmarks.models.model import POSITIVE, Model, columns, normal, numbered
from benchmarks.models.sources import conditionally_normal, ensemble


def hierarchical(rng: np.random.Generator) -> Model:
    """Twenty group means with known errors, in the centred form."""
    errors = rng.uniform(0.6, 1.6, 20)
    y = rng.normal(rng.normal(4, 1.5, 20), errors)
    contrasts = np.hstack([-np.ones((20, 1)), np.eye(20)])

    def log_density(x: np.ndarray) -> np.ndarray:
        tau, mu, effects = x[..., :1], x[..., 1:2], x[..., 2:]
        prior = normal(tau, 5.0) + normal(mu, 10.0) + normal(effects - mu, tau)
        return prior + normal(y - effects, errors)

    def canonical(scales: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        precision = contrasts.T @ contrasts / scales[0] ** 2 + np.diag([1 / 100, *errors**-2])
        return precision, np.array([0, *y / errors**2])

    names, source = (
        ["tau", "mu", *numbered("theta", 20)],
        conditionally_normal([(-8, 3, 2000)], canonical),
    )
    return Model(names, log_density, source, {"tau": POSITIVE}, logged=("tau",), is_heavy=True)


def variance_components(rng: np.random.Generator) -> Model:
    """Six operators each measure eight parts once. The effects are integrated out."""
    y = 10 + rng.normal(0, 0.4, (6, 1)) + rng.normal(0, 2, 8) + rng.normal(0, 1, (6, 8))
    rows, parts = y.mean(axis=1, keepdims=True) - y.mean(), y.mean(axis=0) - y.mean()
    left = y - y.mean() - rows - parts
    squares = [8 * np.sum(rows**2), 6 * np.sum(parts**2), np.sum(left**2)]

    def log_density(x: np.ndarray) -> np.ndarray:
        operator, part, noise = x.T[1:] ** 2
        variances = [noise + 8 * operator, noise + 6 * part, noise]
        strata = zip((5, 7, 35), squares, variances, strict=True)
        overall = noise + 8 * operator + 6 * part
        deviance = sum(count * np.log(v) + square / v for count, square, v in strata)
        deviance = deviance + np.log(overall) + 48 * (y.mean() - x[..., 0]) ** 2 / overall
        return normal(x[..., :1], 20.0) + normal(x[..., 1:], 3.0) - deviance / 2

    names = ["mean", "operator_sd", "part_sd", "noise_sd"]
    return Model(names, log_density, ensemble([10, 0.4, 2, 1]), dict.fromkeys(names[1:], POSITIVE))


def gaussian_process(rng: np.random.Generator) -> Model:
    """Twelve noisy values of a Matérn process, whitened: the ridge bends in every coordinate."""
    sites = np.linspace(0, 10, 12)
    distances = 3**0.5 * np.abs(sites - sites[:, None])

    def root(scales: np.ndarray) -> np.ndarray:
        size, length = scales.T[..., None, None]
        kernel = (1 + distances / length) * np.exp(-distances / length)
        return size * np.linalg.cholesky(kernel + 1e-8 * np.eye(12))

    y = root(np.array([1.5, 3.0])) @ rng.normal(size=12) + rng.normal(0, 0.4, 12)

    def log_density(x: np.ndarray) -> np.ndarray:
        logs, whitened = np.log(x[..., :2]), x[..., 2:]
        values = (root(x[..., :2]) @ whitened[..., None])[..., 0]
        prior = normal(logs - [0, 1], 0.6) - logs.sum(axis=-1) + normal(whitened)
        return prior + normal(y - values, 0.4)

    def canonical(scales: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        design = root(scales) / 0.4
        return np.eye(12) + design.T @ design, design.T @ y / 0.4

    source = conditionally_normal([(-3, 3, 150), (-2, 4, 150)], canonical)
    scales = ("size", "length")
    bounds = dict.fromkeys(scales, POSITIVE)
    return Model([*scales, *numbered("z", 12)], log_density, source, bounds, logged=scales)


def volatility(rng: np.random.Generator) -> Model:
    """Stochastic volatility: the log variance of 37 returns is AR(1), given by its shocks."""
    days = 37

    def log_variances(x: np.ndarray) -> np.ndarray:
        level, memory, sd = columns(x[..., :3])
        path = (x[..., 3:] * sd).T.copy()
        path[0] /= np.sqrt(1 - x[..., 1] ** 2)
        for day in range(1, days):
            path[day] += memory.T[0] * path[day - 1]
        return level + path.T

    truth = np.array([-1, 0.8, 0.6, *rng.normal(size=days)])
    squares = np.exp(log_variances(truth)) * rng.normal(size=days) ** 2

    def log_density(x: np.ndarray) -> np.ndarray:
        h, memory = log_variances(x), x[..., 1]
        prior = normal(x[..., :1], 2.0) + 8 * np.log1p(memory) + np.log1p(-memory)
        return prior + normal(x[..., 2:]) - 0.5 * (h + squares * np.exp(-h)).sum(axis=-1)

    names = ["level", "memory", "sd", *numbered("shock", days)]
    bounds = {"memory": (-1.0, 1.0), "sd": POSITIVE}
    return Model(names, log_density, ensemble(truth, 160_000), bounds)
