"""Searches for a signal in unit noise: a period, or a line at an unknown place."""

from dataclasses import replace

import numpy as np

from benchmarks.generated.problem import Problem, log_uniform
from benchmarks.generated.quadrature import Separable

LEAST_WEIGHT = 0.1  # 1,000 draws cannot be trusted to weigh a lighter peak within a factor of 1.6
NEGLIGIBLE = 1e-6  # more mass than this in far peaks, and one stray draw can spoil a sd


def period(rng: np.random.Generator) -> Problem:
    """One narrow peak among hundreds of low ones."""
    span = log_uniform(rng, 40, 600)
    t = span * (rng.random(rng.integers(30, 80)) - rng.choice([0, 0.5]))
    bounds = rng.uniform(1, 2), log_uniform(rng, 20, 150)
    return _wave(rng, t, log_uniform(rng, 2.2, 15), log_uniform(rng, 9, 25), bounds)


def aliases(rng: np.random.Generator) -> Problem:
    """Observed at nearly the same hour each night, so that f and 1 − f fit about equally well."""
    span, count, signal = rng.integers(60, 300), rng.integers(25, 60), log_uniform(rng, 9, 20)
    jitter = rng.uniform(0.2, 1) / (2 * np.pi * signal)
    t = rng.choice(span, count, replace=False) - span // 2 + rng.normal(0, jitter, count)
    return _wave(rng, t, rng.uniform(2.15, 3.2), signal, (1.1, log_uniform(rng, 10, 60)))


def phase(rng: np.random.Generator) -> Problem:
    """A period search in amplitude and phase, judged in the linear amplitudes."""
    linear = period(rng)

    def cartesian(x: np.ndarray) -> np.ndarray:
        length, amplitude, angle = x.T
        return np.array([length, amplitude * np.cos(angle), amplitude * np.sin(angle)]).T

    length, a, b = linear.draws.T
    return replace(
        linear,
        names=["period", "amplitude", "phase"],
        log_density=lambda x: linear.log_density(cartesian(x)) + np.log(x[1]),
        draws=np.column_stack([length, np.hypot(a, b), np.arctan2(b, a) % (2 * np.pi)]),
        bounds=linear.bounds | {"amplitude": (0, np.inf)},
        periodic={"phase": (0, 2 * np.pi)},
        view=cartesian,
    )


def _wave(
    rng: np.random.Generator,
    t: np.ndarray,
    length: float,
    signal: float,
    bounds: tuple[float, float],
) -> Problem:
    def basis(length: float) -> list[np.ndarray]:
        angles = 2 * np.pi / length * t
        return [np.sin(angles), np.cos(angles)]

    wave = np.sin(2 * np.pi * (t / length + rng.random()))
    y = _scaled(wave, signal) + rng.standard_normal(len(t))
    model = Separable(basis, 1, y, log_uniform(rng, 4, 20))
    draws, grid = model.solve(rng, [bounds], [20_000], in_logs=True)

    # Peaks are runs of cells, parted by more than the resolution in frequency.
    order = np.argsort(grid.points[:, 0])
    lengths, masses = grid.points[order, 0], grid.masses[order]
    peak = np.cumsum(-np.diff(1 / lengths, prepend=1 / lengths[0]) > 0.5 / np.ptp(t))
    weights = np.bincount(peak, masses)
    centres = (np.bincount(peak, masses * lengths) / weights)[weights > LEAST_WEIGHT]
    found = Problem(
        ["period", "a", "b"],
        model.log_density,
        draws,
        grid.log_integral,
        {"period": bounds},
        is_heavy=weights[weights <= LEAST_WEIGHT].sum() > NEGLIGIBLE,
    )
    if len(centres) < 2:
        return found

    def mode_of(draws: np.ndarray) -> np.ndarray:
        return np.abs(draws[:, :1] - centres).argmin(axis=1)

    return replace(found, weights=np.bincount(mode_of(grid.points), grid.masses), mode_of=mode_of)


def line(rng: np.random.Generator) -> Problem:
    """A line or a dip, normal or Lorentzian, so strong that no mass lies away from it."""
    t = np.arange(float(rng.integers(150, 700)))
    profile, ones = (_normal, _lorentzian)[rng.integers(2)], np.ones_like(t)
    place, width = rng.uniform(0.1, 0.9) * len(t), log_uniform(rng, 1, 3)
    y = _scaled(profile((t - place) / width), rng.choice([-1, 1]) * log_uniform(rng, 12, 40))
    y += rng.normal(rng.normal(0, 3), 1, len(t))
    model = Separable(lambda place, width: [profile((t - place) / width), ones], 2, y, 20)
    bounds = {"place": (0, len(t)), "width": (0.5, log_uniform(rng, 8, 30))}
    box = [(place - 4 * width, place + 4 * width), bounds["width"]]
    draws, grid = model.solve(rng, box, [24, 40])
    names = ["place", "width", "height", "level"]
    return Problem(names, model.log_density, draws, grid.log_integral, bounds)


def two_lines(rng: np.random.Generator) -> Problem:
    """Two strong lines of the instrument's width, with free labels."""
    t, width = np.arange(float(rng.integers(120, 450))), log_uniform(rng, 1, 3)
    gap = log_uniform(rng, 6 * width, 0.6 * len(t))
    places = rng.uniform(0.1 * len(t), 0.9 * len(t) - gap) + np.array([0, gap])

    def basis(*places: float) -> list[np.ndarray]:
        return [_normal((t - place) / width) for place in places]

    y = sum(_scaled(each, log_uniform(rng, 11, 35)) for each in basis(*places))
    model = Separable(basis, 2, y + rng.standard_normal(len(t)), 20)
    draws, grid = model.solve(rng, [(p - 3 * width, p + 3 * width) for p in places], [24, 24])
    return Problem(
        ["place1", "place2", "height1", "height2"],
        model.log_density,
        draws,
        grid.log_integral + np.log(2),
        dict.fromkeys(["place1", "place2"], (0, len(t))),
        blocks=[(0, 2), (1, 3)],
    )


def sign(rng: np.random.Generator) -> Problem:
    """A width that enters squared, or a sine whose rate and height can change sign together."""
    t = rng.uniform(-3, 3, rng.integers(30, 90))
    curve, flips = ((_normal, [-1, 1, 1]), (np.sin, [-1, -1, 1]))[rng.integers(2)]
    rate, limit, ones = log_uniform(rng, 0.8, 3), log_uniform(rng, 6, 40), np.ones_like(t)
    y = _scaled(curve(rate * t), log_uniform(rng, 20, 80)) + rng.normal(rng.normal(), 1, len(t))
    model = Separable(lambda rate: [curve(rate * t), ones], 1, y, 30)
    draws, grid = model.solve(rng, [(0, limit)], [4_000])
    return Problem(
        ["rate", "height", "level"],
        model.log_density,
        draws,
        grid.log_integral + np.log(2),
        {"rate": (-limit, limit)},
        view=lambda x: np.where(x[..., :1] < 0, x * flips, x),
        weights=np.full(2, 0.5),
        mode_of=lambda x: (x[:, 0] < 0).astype(int),
    )


def _scaled(curve: np.ndarray, signal_to_noise: float) -> np.ndarray:
    return curve * signal_to_noise / np.linalg.norm(curve)


def _normal(z: np.ndarray) -> np.ndarray:
    return np.exp(-0.5 * np.minimum(z * z, 200))  # since underflow is slow


def _lorentzian(z: np.ndarray) -> np.ndarray:
    return 1 / (1 + z * z)
