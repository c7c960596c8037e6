"""A profile is the Laplace approximation at given integers. A line has them along one integer."""

from dataclasses import dataclass, replace

import numpy as np

from core.arrays import Floats
from core.constants import Tuning
from core.proposal.factors import whitened
from core.search.bfgs import Laplace


@dataclass(frozen=True)
class Profile:
    integers: Floats
    mode: Laplace  # of the continuous coordinates
    log_widths: Floats  # of each, with the rest held

    @classmethod
    def of(cls, integers: Floats, mode: Laplace) -> "Profile":
        dim = len(mode.centre)
        precisions = np.linalg.norm(whitened(np.eye(dim), mode.axes), axis=1) if dim else np.ones(0)
        return cls(integers, mode, -np.log(precisions))

    @property
    def log_mass(self) -> float:
        mass = self.mode.evidence if len(self.log_widths) else self.mode.log_target
        return float(np.nan_to_num(mass, nan=-np.inf))

    def moved(self, centre: Floats, log_widths: Floats) -> "Profile":
        """A guess, with the same correlations."""
        axes = self.mode.axes * np.exp(log_widths - self.log_widths)
        return Profile(self.integers, replace(self.mode, centre=centre, axes=axes), log_widths)

    def at(self, n: int, value: float) -> "Profile":
        return replace(
            self, integers=np.where(np.arange(len(self.integers)) == n, value, self.integers)
        )


@dataclass(frozen=True)
class Line:
    """Along one integer, with the others held."""

    n: int
    knots: list[Profile]  # where a climb was made, in order
    values: Floats  # all that were tried, in order
    log_masses: Floats

    def between_knots(self, table: Floats, values: Floats) -> Floats:
        """Interpolate a table that has a row for each knot."""
        places = [knot.integers[self.n] for knot in self.knots]
        steps = np.interp(values, places, np.arange(len(places)))
        below, shares = np.floor(steps).astype(int), (steps % 1)[:, None]
        return table[below] * (1 - shares) + table[np.ceil(steps).astype(int)] * shares

    def interpolated(self, values: Floats) -> tuple[Floats, Floats, Floats]:
        """The centres, the log widths, and the log mass less the log target."""
        rows = [[*k.mode.centre, *k.log_widths, k.log_mass - k.mode.log_target] for k in self.knots]
        found, dim = self.between_knots(np.array(rows), values), len(self.knots[0].log_widths)
        return found[:, :dim], found[:, dim:-1], found[:, -1]

    def guess(self, value: float) -> Profile:
        centres, log_widths, _ = self.interpolated(np.array([value]))
        nearest = min(self.knots, key=lambda knot: abs(knot.integers[self.n] - value))
        return nearest.moved(centres[0], log_widths[0]).at(self.n, value)

    def log_masses_at(self, values: Floats) -> Floats:
        """Interpolated, and far below all others where nothing is known."""
        floor = self.log_masses.max() - Tuning.HUGE
        return np.interp(values, self.values, self.log_masses.clip(floor), floor, floor)

    def with_knot(self, knot: Profile) -> "Line":
        return replace(self, knots=sorted([*self.knots, knot], key=lambda k: k.integers[self.n]))


def has_hessian(mode: Laplace) -> bool:
    """Whether one is worth its d²/2 evaluations at each heavy profile."""
    return 1 < len(mode.centre) <= Tuning.MANY_DIMS and mode.is_maximum
