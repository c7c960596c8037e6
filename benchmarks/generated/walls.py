"""Normal posteriors in the unit box, behind a likelihood that is floored, penalised or noisy."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy.special import gammaln
from scipy.stats import special_ortho_group

from benchmarks.generated.problem import DRAWS, Problem, log_uniform
from benchmarks.models.model import numbered


def floor(rng: np.random.Generator) -> Problem:
    """log max(likelihood, tiny), which is flat on all but 0.01% to 3% of the box."""
    dim, level = rng.integers(2, 6), np.log(rng.choice([1e-30, 1e-100, 1e-300]))
    log_ball = dim / 2 * np.log(-2 * level * np.pi) - gammaln(dim / 2 + 1)
    width = np.exp((np.log(log_uniform(rng, 1e-4, 0.03)) - log_ball) / dim)
    plain = _normal(rng, rng.uniform(0.15, 0.85, dim), width)
    return replace(plain, log_density=lambda x: max(plain.log_density(x), level))


def penalty(rng: np.random.Generator) -> Problem:
    """A huge penalty, flat or sloped, outside a window on a weighted sum that cuts the peak."""
    dim, width = rng.integers(2, 7), log_uniform(rng, 0.01, 0.05)
    centre, shares = rng.uniform(0.05, 0.5, dim), rng.dirichlet(np.full(dim, 4))
    middle, reach = centre @ shares + width * rng.normal(0, 0.2), width * log_uniform(rng, 0.2, 1)
    size, slope = rng.choice([1e10, 1e30, 1e100, 1e300]), rng.integers(2)
    plain = _normal(rng, centre, width, lambda x: np.abs(x @ shares - middle) < reach)

    def log_density(x: np.ndarray) -> float:
        miss = abs(x @ shares - middle)
        return plain.log_density(x) if miss < reach else -size * (1 + slope * miss)

    return replace(plain, log_density=log_density)


def noisy(rng: np.random.Generator) -> Problem:
    """Times a lognormal of mean 1, whose log has a sd of 0.5 to 1.6 that varies over the box."""
    plain = _normal(rng, rng.uniform(0.2, 0.8, rng.integers(2, 6)), log_uniform(rng, 0.02, 0.12))
    typical, tilt = rng.uniform(0.65, 1.25), rng.uniform(-0.5, 0.5)

    def log_density(x: np.ndarray) -> float:
        sd = typical * (1 + tilt * (x[0] - 0.5))
        return plain.log_density(x) + sd * rng.standard_normal() - sd**2 / 2

    return replace(plain, log_density=log_density)


def _normal(
    rng: np.random.Generator,
    centre: np.ndarray,
    width: float,
    is_allowed: Callable[[np.ndarray], np.ndarray | bool] = lambda x: True,
) -> Problem:
    """Turned at random, and drawn by rejection. `width` is the geometric mean of its axes."""
    dim, logs = len(centre), rng.uniform(-1, 1, len(centre))
    root = special_ortho_group.rvs(dim, random_state=rng) * width * np.exp(logs - logs.mean())
    whiten, names, kept = np.linalg.inv(root), numbered("x", dim), []

    def log_density(x: np.ndarray) -> float:
        z = whiten @ (x - centre)
        return -0.5 * (z @ z)

    while sum(map(len, kept)) < DRAWS:
        x = centre + rng.standard_normal((DRAWS, dim)) @ root.T
        kept.append(x[np.all((x > 0) & (x < 1), axis=1) & is_allowed(x)])
    draws = np.concatenate(kept)
    log_volume = dim * np.log(np.sqrt(2 * np.pi) * width)
    log_evidence = log_volume + np.log(len(draws) / (DRAWS * len(kept)))
    return Problem(names, log_density, draws, log_evidence, dict.fromkeys(names, (0, 1)))
