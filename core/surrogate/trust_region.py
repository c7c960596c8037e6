"""One step toward a peak: a Gaussian process on the nearest points, trusted within an ellipsoid."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from core.arrays import Floats
from core.constants import Tuning
from core.surrogate.evaluations import Evaluations
from core.surrogate.gaussian_process import GaussianProcess, Inputs, fitted, quadratic_features
from core.surrogate.walls import fitted_walls

# Steps of these lengths are tried at once, in place of a line search. Lengths are in axes.
RADII = (0.6, 1.5, 3.5)
# Probes lie this far from the middle of the second step.
PROBE_RADIUS = 0.5
# One step's curvatures are rough, so the axes follow them only so far, and by this factor at most.
DAMPING, MAX_STRETCH = 0.8, 1.7
# An axis grows, by this factor at most, to so many standard deviations. Noise is small there.
MAX_GROWTH, LEAST_SDS = 3.0, 2.0
# The process learns from three points for each term of a quadratic, and from so many at most.
MAX_NEAR = 300

Function = Callable[[Floats], Floats]


class Step(NamedTuple):
    positions: Floats
    axes: Floats  # for the next step, as rows
    promise: float  # the gain that the process expects
    deviations: Floats | None  # Laplace's axes, if the region has about their size


def next_step(seen: Evaluations, axes: Floats, size: int, rng: np.random.Generator) -> Step:
    z = (seen.positions - seen.centre) @ np.linalg.inv(axes)
    rise, log_open, doubt, unit = _local_model(z, seen.depths)
    steps: list[Floats] = []
    step = origin = np.zeros(seen.dim)
    for radius in RADII:
        step = _highest(lambda z: rise(z) + log_open(z), step, radius)
        if not steps or np.linalg.norm(step - steps[-1]) > RADII[0] / 4:
            steps.append(step)
    middle = steps[:2][-1] / 2

    curvatures, directions = np.linalg.eigh(_hessian(rise, middle / 2))
    sds = (np.abs(curvatures) * unit + 1e-12) ** -0.5
    stretch = _balanced(np.clip(_balanced(sds) ** DAMPING, 1 / MAX_STRETCH, MAX_STRETCH))
    turned = np.maximum(stretch, np.minimum(LEAST_SDS * sds, MAX_GROWTH))[:, None] * directions.T

    ways = rng.standard_normal((40 * seen.dim, seen.dim))
    ways /= np.linalg.norm(ways, axis=1, keepdims=True)
    probes = middle + PROBE_RADIUS * ways @ turned
    picks = _spread_out(ways, doubt(probes) * np.exp(log_open(probes)), size - len(steps))
    return Step(
        positions=seen.centre + np.vstack([*steps, probes[picks]]) @ axes,
        axes=turned @ axes,
        promise=unit * float(np.diff(rise(np.array([origin, step])))[0]),
        deviations=sds[:, None] * directions.T @ axes if 0.1 < min(sds) <= max(sds) < 3 else None,
    )


def _local_model(z: Floats, depths: Floats) -> tuple[Function, Function, Function, float]:
    """The rise, the log chance of a value, the rise's sd, and the rise's unit in log density.

    Far from the mass the depths are of any size. Those beyond the usual count by their logs.
    """
    dim, distances = z.shape[1], np.linalg.norm(z, axis=1)
    near = np.argsort(distances)
    near = near[(depths[near] < np.inf) & (distances[near] < 100)]
    unit = max(float(np.median(depths[near[: 2 * dim + 2]])), 0.1)
    knee = 8 * unit + 10
    is_open = depths < Tuning.HUGE * knee
    near = near[is_open[near]][: min(int(1.5 * (dim + 1) * (dim + 2)) + 6, MAX_NEAR)]
    y = -knee * np.log1p(depths[near] / knee) / unit
    noises = np.array([np.full(len(y), 0.01), 0.003 * distances[near] ** 3, 0.01 * y**2])

    def inputs(z: Floats) -> Inputs:
        return Inputs(z, quadratic_features(z))

    process = GaussianProcess(inputs(z[near]), y, noises, fitted(inputs(z[near]), y, noises))
    used = distances < np.where(is_open, 6, 2) * RADII[-1]
    walls = None
    if not is_open[used].all():
        walls = fitted_walls(
            z[used], is_open[used], dim**0.5 * np.vstack([np.eye(dim), -np.eye(dim)])
        )
    return (
        lambda z: process.mean(inputs(z)),
        lambda z: walls.log_open(z) if walls else np.zeros(len(z)),
        lambda z: process.sd(inputs(z)),
        unit,
    )


def _balanced(factors: Floats) -> Floats:
    return factors / np.exp(np.log(factors).mean())


def _highest(height: Function, guess: Floats, radius: float) -> Floats:
    """Within a ball."""
    dim, span = len(guess), 1e-3
    shifts = span * np.vstack([np.zeros(dim), np.eye(dim), -np.eye(dim)])

    def loss(z: Floats) -> tuple[float, Floats]:
        values = -height(z + shifts)
        return values[0], (values[1 : 1 + dim] - values[1 + dim :]) / (2 * span)

    ball = {"type": "ineq", "fun": lambda z: radius**2 - z @ z, "jac": lambda z: -2 * z}
    options = {"maxiter": 30, "ftol": 1e-5}
    found = minimize(loss, guess, jac=True, constraints=ball, options=options).x
    return found * radius / max(radius, np.linalg.norm(found))


def _hessian(function: Function, z: Floats, span: float = 0.3) -> Floats:
    steps = span * np.eye(len(z))
    sums, differences = steps[:, None] + steps, steps[:, None] - steps
    corners = np.array([sums, -sums, differences, -differences])
    values = function(z + corners.reshape(-1, len(z))).reshape(corners.shape[:-1])
    return (values[0] + values[1] - values[2] - values[3]) / (2 * span) ** 2


def _spread_out(ways: Floats, worth: Floats, count: int) -> list[int]:
    """The worthiest of these unit vectors, each far from the span of those before it."""
    picks: list[int] = []
    while len(picks) < count:
        rest = ways
        for _ in range(min(ways.shape[1], count - len(picks))):
            picks.append(pick := int(np.argmax(worth * np.sum(rest**2, axis=1))))
            worth = worth * (1 - np.clip(ways @ ways[pick], 0, 1) ** 2)
            rest = rest - np.outer(rest @ rest[pick], rest[pick]) / (rest[pick] @ rest[pick])
    return picks
