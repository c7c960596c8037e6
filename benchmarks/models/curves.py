"""Nonlinear curves through noisy data."""

import numpy as np

from benchmarks.models.model import POSITIVE, Model, columns, normal
from benchmarks.models.sources import ensemble, grid


def decays(rng: np.random.Generator) -> Model:
    """A sum of two exponentials. The fast rate is the slow one plus a positive gap."""
    times = np.linspace(0, 8, 40)
    y = 2 * np.exp(-0.4 * times) + 3 * np.exp(-1.6 * times) + rng.normal(0, 0.06, 40)

    def log_density(x: np.ndarray) -> np.ndarray:
        slow_size, fast_size, rate, gap, sd = columns(x)
        curve = slow_size * np.exp(-rate * times) + fast_size * np.exp(-(rate + gap) * times)
        return normal(y - curve, sd) + normal(np.log(x), 1.5) - np.log(x).sum(axis=-1)

    names = ["slow_size", "fast_size", "rate", "gap", "sd"]
    source = ensemble([2, 3, 0.4, 1.2, 0.06], 16_000)
    return Model(names, log_density, source, dict.fromkeys(names, POSITIVE))


def growth(rng: np.random.Generator) -> Model:
    """Von Bertalanffy growth seen only in the young, so size trades against rate on a hyperbola."""
    ages = np.linspace(0.5, 5, 25)
    y = 120 * (1 - np.exp(-0.1 * (ages + 0.5))) + rng.normal(0, 2, 25)

    def log_density(x: np.ndarray) -> np.ndarray:
        size, rate, origin, sd = columns(x)
        prior = normal(size - 100, 100.0) + normal(origin, 2.0) + normal(sd, 5.0)
        return prior + normal(y - size * (1 - np.exp(-rate * (ages - origin))), sd)

    bounds = {"size": POSITIVE, "rate": (0.0, 2.0), "sd": POSITIVE}
    source = ensemble([120, 0.1, -0.5, 2], 12_000, logged=[0, 1])
    return Model(["size", "rate", "origin", "sd"], log_density, source, bounds)


def epidemic(rng: np.random.Generator) -> Model:
    """An SIR model by the midpoint rule, with the jitter that an adaptive solver leaves."""

    def infected(contact: np.ndarray, recovery: np.ndarray, seed: np.ndarray) -> np.ndarray:
        well, ill, path = 1 - seed, seed, []
        for _ in range(20):
            half_well = well - 0.5 * contact * well * ill
            half_ill = ill + 0.5 * (contact * well - recovery) * ill
            cases = contact * half_well * half_ill
            well, ill = well - cases, ill + cases - recovery * half_ill
            path.append(ill)
        return np.array(path).T

    truth = np.array([0.8, 0.25, 0.01, 0.15])
    y = np.log(infected(*truth[:3])) + rng.normal(0, truth[3], 20)

    def log_density(x: np.ndarray) -> np.ndarray:
        jitter = 0.05 * np.sin(1e7 * x.sum(axis=-1))
        return normal(y - np.log(infected(*x.T[:3])), x[..., 3:]) + jitter

    bounds = {"contact": (0.0, 1.5), "recovery": (0.0, 1.0), "seed": (0.0, 0.1), "sd": (0.0, 1.0)}
    return Model(list(bounds), log_density, ensemble(truth), bounds)


def change_point(rng: np.random.Generator) -> Model:
    """Yearly counts whose rate drops once. The density is a staircase in the year."""
    years = np.arange(1900, 1960)
    counts = rng.poisson(np.where(years < 1925, 3.2, 1.2))

    def log_density(x: np.ndarray) -> np.ndarray:
        year, before, after = columns(x)
        rates = np.where(years < year, before, after)
        return np.log(rates) @ counts - rates.sum(axis=-1) - x[..., 1:].sum(axis=-1) / 3

    bounds = {"year": (1900.0, 1960.0), "before": POSITIVE, "after": POSITIVE}
    source = grid((1900, 1960, 60), (0, 8, 160), (0, 4, 160))
    return Model(list(bounds), log_density, source, bounds, is_heavy=True)


def sinusoid(rng: np.random.Generator) -> Model:
    """Uneven times give many lesser peaks in frequency, and the phase straddles the wrap."""
    times = rng.uniform(-10, 10, 40)
    y = np.sin(2.1 * times + 0.03) + rng.normal(0, 0.5, 40)

    def log_density(x: np.ndarray) -> np.ndarray:
        size, frequency, phase, level = columns(x)
        curve = level + size * np.sin(frequency * times + phase)
        return normal(y - curve, 0.5) + normal(size, 3.0) + normal(level, 3.0)

    names, bounds = (
        ["size", "frequency", "phase", "level"],
        {"size": POSITIVE, "frequency": (0.5, 4)},
    )
    # The lesser peaks are over 20 below the highest in log density, so they weigh nothing.
    return Model(names, log_density, ensemble([1, 2.1, 0, 0]), bounds, {"phase": (0, 2 * np.pi)})
