"""Parameters that the data barely tell apart: bent ridges, shelves and funnels."""

from dataclasses import replace

import numpy as np

from benchmarks.generated.problem import DRAWS, Problem, in_order, log_uniform
from benchmarks.generated.quadrature import Separable, integrate
from benchmarks.models.model import POSITIVE, numbered


def decays(rng: np.random.Generator) -> Problem:
    """A sum of two exponentials, of the same or opposite signs, with free labels."""
    t = np.linspace(rng.uniform(0, 0.7), log_uniform(rng, 8, 30), rng.integers(40, 120))
    times = log_uniform(rng, 0.8, 2.5) * np.array([1, log_uniform(rng, 3, 10)])
    heights = log_uniform(rng, 20, 150) * np.array([1, rng.choice([-1, 1]) * rng.uniform(0.5, 2)])

    def basis(*times: float) -> list[np.ndarray]:
        return [np.exp(t / -time) for time in times]

    y = heights @ basis(*times) + rng.standard_normal(len(t))
    model = Separable(basis, 2, y, np.abs(heights).max() * rng.uniform(1.5, 4))
    bounds = dict.fromkeys(["time1", "time2"], (0.1, log_uniform(rng, 40, 150)))
    draws, grid = model.solve(rng, list(bounds.values()), [120, 120], in_logs=True)
    return Problem(
        [*bounds, "height1", "height2"],
        model.log_density,
        draws,
        grid.log_integral,
        bounds,
        logged=tuple(bounds),
        blocks=[(0, 2), (1, 3)],
    )


def ordered_decays(rng: np.random.Generator) -> Problem:
    """The same, kept in order by returning -inf."""
    free = decays(rng)
    return replace(
        free,
        log_density=lambda x: free.log_density(x) if x[0] < x[1] else -np.inf,
        draws=in_order(free.draws, free.blocks),
        log_evidence=free.log_evidence - np.log(2),
        blocks=(),
    )


def product(rng: np.random.Generator) -> Problem:
    """Only ab or a/b is measured, and up to three more parameters follow log a."""
    power, precision = rng.choice([-1, 1]), log_uniform(rng, 0.003, 0.05)
    bounds = {name: (1 / log_uniform(rng, 2, 30), log_uniform(rng, 2, 30)) for name in "ab"}
    slopes = rng.normal(0, 2, rng.integers(4))

    def log_density(x: np.ndarray) -> float:
        others = x[2:] - slopes * np.log(x[0])
        return -0.5 * (((x[0] * x[1] ** power - 1) / precision) ** 2 + others @ others)

    def straightened(points: np.ndarray) -> np.ndarray:
        """Of log a and the measured value."""
        a, measured = np.exp(points[:, 0]), points[:, 1]
        b = (measured / a) ** power
        levels = np.log(a * b / measured) - 0.5 * ((measured - 1) / precision) ** 2
        return np.where((bounds["b"][0] < b) & (b < bounds["b"][1]), levels, -np.inf)

    box = [np.log(bounds["a"]), (1 - 6 * precision, 1 + 6 * precision)]
    grid = integrate(straightened, box, [1500, 30])
    log_a, measured = grid.draws(rng).T
    others = rng.normal(log_a[:, None] * slopes)
    return Problem(
        ["a", "b", *numbered("c", len(slopes))],
        log_density,
        np.column_stack([np.exp(log_a), (measured / np.exp(log_a)) ** power, others]),
        grid.log_integral + len(slopes) * np.log(2 * np.pi) / 2,
        bounds,
        logged=("a", "b"),
    )


def bound(rng: np.random.Generator) -> Problem:
    """Michaelis-Menten far from saturation: V/K is known, and the ridge runs into K's bound."""
    doses = rng.uniform(0.05, 1, rng.integers(12, 50))
    half, slope = log_uniform(rng, 4, 30), log_uniform(rng, 15, 100)
    bounds, ones = {"K": (0.01, half * log_uniform(rng, 2, 20))}, np.ones_like(doses)
    y = slope * half * doses / (half + doses) + rng.standard_normal(len(doses))
    model = Separable(lambda k: [doses / (k + doses), ones], 1, y, 2 * slope * bounds["K"][1])
    draws, grid = model.solve(rng, [bounds["K"]], [8_000], in_logs=True)
    return Problem(["K", "V", "level"], model.log_density, draws, grid.log_integral, bounds)


def shelf(rng: np.random.Generator) -> Problem:
    """A rise that is nearly over by the first observation, so that any faster rate fits too."""
    t, height = np.linspace(1, 10, rng.integers(10, 40)), log_uniform(rng, 8, 60)
    noise = np.append(0, rng.standard_normal(len(t) - 1))  # the first point sets the shelf's level
    rate = np.log(height / rng.uniform(2, 4))
    y = -height * np.expm1(-rate * t) + noise
    model = Separable(lambda log_rate: [-np.expm1(-np.exp(log_rate) * t)], 1, y, 3 * height)
    bounds = {"log_rate": (-rng.uniform(3, 8), rng.uniform(4, 14))}
    draws, grid = model.solve(rng, [bounds["log_rate"]], [8_000])
    return Problem(["log_rate", "height"], model.log_density, draws, grid.log_integral, bounds)


def funnel(rng: np.random.Generator) -> Problem:
    """A centred normal hierarchy, with μ ~ N(0, 25) and a half-Cauchy τ."""
    count, scale = rng.integers(4, 11), log_uniform(rng, 0.5, 3)
    errors = log_uniform(rng, 0.6, 1.6, count)
    y = rng.normal(rng.normal(0, 2), np.hypot(errors, log_uniform(rng, 0.2, 2)))

    def log_density(x: np.ndarray) -> float:
        mu, tau, effects = x[0], x[1], x[2:]
        spread, misses = (effects - mu) / tau, (y - effects) / errors
        prior = -np.log1p((tau / scale) ** 2) - count * np.log(tau) - mu**2 / 50
        return prior - 0.5 * (spread @ spread + misses @ misses)

    def given(tau: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The precision of each y about μ, then μ's precision and mean."""
        weights = 1 / (errors**2 + tau**2)
        precision = 1 / 25 + weights.sum(axis=1)
        return weights, precision, weights @ y / precision

    def log_marginal(log_tau: np.ndarray) -> np.ndarray:
        weights, precision, mean = given(np.exp(log_tau))
        volume = np.log(2 * np.pi * weights * errors**2).sum(1) + np.log(2 * np.pi / precision)
        prior = log_tau - np.log1p((np.exp(log_tau) / scale) ** 2)
        return prior[:, 0] + 0.5 * (volume + precision * mean**2 - weights @ y**2)

    grid = integrate(log_marginal, [(-20, 10)], [10_000])
    tau = np.exp(grid.draws(rng))
    _, precision, mean = given(tau)
    mu, variances = rng.normal(mean, precision**-0.5, DRAWS), 1 / (errors**-2 + tau**-2)
    effects = rng.normal(variances * (y / errors**2 + mu[:, None] / tau**2), variances**0.5)
    return Problem(
        ["mu", "tau", *numbered("effect", count)],
        log_density,
        np.column_stack([mu, tau, effects]),
        grid.log_integral,
        {"tau": POSITIVE},
        logged=("tau",),
    )
