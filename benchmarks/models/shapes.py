"""Posteriors with holes, walls and twin peaks."""

import numpy as np

from benchmarks.models.model import POSITIVE, Density, Model, columns, normal, numbered
from benchmarks.models.sources import SHAPE, ensemble, grid


def ring(rng: np.random.Generator) -> Model:
    """A place on a map, from ranges to one beacon and a vague guess."""
    ranges = rng.normal(5, 0.3, 6)

    def log_density(x: np.ndarray) -> np.ndarray:
        east, north = columns(x)
        return normal(ranges - np.hypot(east - 2, north + 1), 0.3) + normal(x, 5.0)

    return Model(["east", "north"], log_density, grid((-5, 9, 700), (-8, 6, 700)))


def ordered(rng: np.random.Generator) -> Model:
    """Responses that must rise with the dose. All but 1/120 of the space has no density."""
    y = rng.normal([0.2, 0.4, 0.5, 1.3, 1.4], 0.4)

    def log_density(x: np.ndarray) -> np.ndarray:
        return np.where(np.all(np.diff(x) > 0, axis=-1), normal(y - x, 0.4), -np.inf)

    def draw(log_density: Density, rng: np.random.Generator) -> np.ndarray:
        kept = np.empty((0, 5))
        while len(kept) < np.prod(SHAPE):
            tries = rng.normal(y, 0.4, (1_000_000, 5))
            kept = np.vstack([kept, tries[np.isfinite(log_density(tries))]])
        return kept[: np.prod(SHAPE)].reshape(*SHAPE, 5)

    return Model(numbered("response", 5), log_density, draw)


def labels(rng: np.random.Generator) -> Model:
    """A mixture of two normals, with two equal peaks since the parts may swap their labels."""
    y = np.where(rng.random(100) < 0.35, rng.normal(-2, 0.6, 100), rng.normal(2, 1, 100))

    def log_density(x: np.ndarray) -> np.ndarray:
        weight, mean1, mean2, sd1, sd2 = columns(x)
        first = np.log(weight / sd1) - 0.5 * ((y - mean1) / sd1) ** 2
        second = np.log((1 - weight) / sd2) - 0.5 * ((y - mean2) / sd2) ** 2
        logs = np.log(x[..., 3:])
        prior = normal(x[..., 1:3], 5.0) + normal(logs) - logs.sum(axis=-1)
        return prior + np.logaddexp(first, second).sum(axis=-1)

    def draw(log_density: Density, rng: np.random.Generator) -> np.ndarray:
        draws = ensemble([0.35, -2, 2, 0.6, 1])(log_density, rng)
        draws[::2] = draws[::2, :, [0, 2, 1, 4, 3]] * [-1, 1, 1, 1, 1] + [1, 0, 0, 0, 0]
        return draws

    bounds = {"weight": (0.0, 1.0), "sd1": POSITIVE, "sd2": POSITIVE}
    return Model(["weight", "mean1", "mean2", "sd1", "sd2"], log_density, draw, bounds)
