"""A realistic posterior, with a way to draw from it that owes nothing to our samplers."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

Density = Callable[[np.ndarray], np.ndarray]  # of one point, or of (n, d) points at once
Source = Callable[[Density, np.random.Generator], np.ndarray]  # gives (step, chain, d) draws
POSITIVE = (0.0, np.inf)


@dataclass(frozen=True)
class Model:
    names: list[str]
    log_density: Density
    source: Source
    bounds: dict[str, tuple[float, float]] = field(default_factory=dict)
    periodic: dict[str, tuple[float, float]] = field(default_factory=dict)
    logged: tuple[str, ...] = ()  # judged on a log scale, where a narrow neck shows
    is_heavy: bool = False
    log_evidence: float | None = None

    def view(self, draws: np.ndarray) -> np.ndarray:
        """Draws in the answer's terms. Angles gather at the wrap, so they get half a turn."""
        draws = np.array(draws)
        for i, name in enumerate(self.names):
            if name in self.logged:
                draws[..., i] = np.log(draws[..., i])
            elif name in self.periodic:
                low, high = self.periodic[name]
                draws[..., i] = (draws[..., i] - (low + high) / 2) % (high - low)
        return draws

    def bounded_density(self, points: np.ndarray) -> np.ndarray:
        lower, upper = np.array([self.bounds.get(n, (-np.inf, np.inf)) for n in self.names]).T
        inside = np.all((points > lower) & (points < upper), axis=1)
        values = np.full(len(points), -np.inf)
        values[inside] = self.log_density(points[inside])
        return values


def columns(x: np.ndarray) -> np.ndarray:
    """Each parameter, shaped to broadcast against a row of data."""
    return x.T[..., None]


def normal(residuals: np.ndarray, sd: np.ndarray | float = 1.0) -> np.ndarray:
    """Σ log N(residual; 0, sd²) over the last axis, without the constant."""
    return -(0.5 * (residuals / sd) ** 2 + np.log(sd)).sum(axis=-1)


def numbered(stem: str, count: int) -> list[str]:
    return [f"{stem}{i + 1}" for i in range(count)]
