"""Several peaks: the labellings of a mixture's means, and targets that are mixtures themselves."""

from collections.abc import Callable
from math import factorial
from typing import NamedTuple

import numpy as np
from scipy.special import gammaln

from benchmarks.generated.problem import DRAWS, Problem, log_uniform
from benchmarks.generated.quadrature import integrate
from benchmarks.models.model import numbered

FREEDOM = 4  # of a heavy-tailed peak
LIMIT = 15


def means(rng: np.random.Generator) -> Problem:
    """Of 2 to 4 unit normals, so far apart that each mean keeps to one cluster."""
    count, size = rng.integers(2, 5), rng.integers(16, 26)
    centres = np.cumsum(log_uniform(rng, 5, 16, count))
    clusters = rng.normal(centres - centres.mean() + rng.normal(0, 4), 1, (size, count))
    y, prior_sd, names = clusters.ravel(), log_uniform(rng, 15, 50), numbered("mean", count)

    def log_density(x: np.ndarray) -> np.ndarray:
        likelihoods = np.logaddexp.reduce(-0.5 * (x[..., None] - y) ** 2, axis=-2)
        return likelihoods.sum(axis=-1) - 0.5 * (x * x).sum(axis=-1) / prior_sd**2

    box = clusters.mean(axis=0)[:, None] + np.array([-5.5, 5.5]) / np.sqrt(size)
    grid = integrate(log_density, box, [14] * count)
    return Problem(
        names,
        log_density,
        grid.draws(rng),
        grid.log_integral + np.log(factorial(count)),
        dict.fromkeys(names, (-60, 60)) if rng.random() < 0.5 else {},
        blocks=[(i,) for i in range(count)],
    )


class Shape(NamedTuple):
    """A peak of unit width at the origin. Its density is normalised over the last axis."""

    log_density: Callable[[np.ndarray], np.ndarray]
    draw: Callable[[np.random.Generator, tuple[int, int]], np.ndarray]


def _student(z: np.ndarray) -> np.ndarray:
    dim, power = z.shape[-1], (FREEDOM + z.shape[-1]) / 2
    constant = gammaln(power) - gammaln(FREEDOM / 2) - dim / 2 * np.log(FREEDOM * np.pi)
    return constant - power * np.log1p((z * z).sum(axis=-1) / FREEDOM)


SHAPES = {
    "normal": Shape(
        lambda z: -0.5 * ((z * z).sum(axis=-1) + z.shape[-1] * np.log(2 * np.pi)),
        lambda rng, size: rng.standard_normal(size),
    ),
    "skewed": Shape(
        lambda z: -(z + np.exp(-z)).sum(axis=-1),
        lambda rng, size: rng.gumbel(size=size),
    ),
    "heavy": Shape(
        _student,
        lambda rng, size: (
            rng.standard_normal(size) / np.sqrt(rng.chisquare(FREEDOM, (size[0], 1)) / FREEDOM)
        ),
    ),
}


def mixture(rng: np.random.Generator, shape: str) -> Problem:
    """2 to 4 round peaks in 2 to 8 dimensions: normal, Gumbel in each coordinate, or Student's."""
    count, dim, peak = rng.integers(2, 5), rng.integers(2, 9), SHAPES[shape]
    centres = rng.uniform(-10, 10, (count, dim))
    widths = rng.uniform(0.3, 0.5) * 3 ** rng.random(count)
    weights = 0.1 + (1 - 0.1 * count) * rng.dirichlet(np.ones(count))
    scales = widths[:, None] * rng.choice([-1, 1], (count, dim))  # the sign turns a skew
    heights, names = np.log(weights) - dim * np.log(widths), numbered("x", dim)

    def components(x: np.ndarray) -> np.ndarray:
        return heights + peak.log_density((x[..., None, :] - centres) / scales)

    def mode_of(draws: np.ndarray) -> np.ndarray:
        return components(draws).argmax(axis=-1)

    picks = rng.choice(count, DRAWS, p=weights)
    draws = centres[picks] + scales[picks] * peak.draw(rng, (DRAWS, dim))
    draws = draws[np.abs(draws).max(axis=1) < LIMIT]
    return Problem(
        names,
        lambda x: np.logaddexp.reduce(components(x)),
        draws,
        np.log(len(draws) / DRAWS),
        dict.fromkeys(names, (-LIMIT, LIMIT)),
        weights=np.bincount(mode_of(draws), minlength=count) / len(draws),
        mode_of=mode_of,
    )
