"""Spaces the rungs so that every swap is rejected equally often (Syed et al. 2022)."""

import math

import numpy as np

from core.arrays import Floats, Ints
from core.kernels.state import REJECTION, SWAPS, Kernel
from core.proposal.factors import simplest, square

# The cap bounds the cost of a step.
MAX_CHOSEN_RUNGS = 64


def legs(kernel: Kernel) -> list[Ints]:
    """The rungs of each leg, from the target to its reference. `leg[1:] - 1` are its pairs."""
    rungs = np.arange(len(kernel.betas))
    first, second = np.split(rungs, [len(rungs) - kernel.fixed_rungs])
    return [first, np.append(0, second)] if kernel.fixed_rungs else [first]


def first_ladder(rungs: int) -> Floats:
    return np.linspace(1, 0, rungs) ** 2


def rejection_rates(pairs: Floats, leg: Ints) -> Floats:
    """From swap statistics (..., rung, column). Their sum is the communication barrier Λ."""
    sums = pairs.reshape(-1, *pairs.shape[-2:]).sum(axis=0)[leg[1:] - 1]
    return sums[:, REJECTION] / np.maximum(sums[:, SWAPS], 1)


def wanted_rungs(barrier: float) -> int:
    """⌈2Λ⌉ + 1, at which a round trip takes the fewest evaluations."""
    return min(max(2, math.ceil(2 * barrier) + 1), MAX_CHOSEN_RUNGS)


def respaced(betas: Floats, rates: Floats, rungs: int) -> Floats:
    """β at equal steps of the cumulative barrier, interpolated between the present rungs."""
    barrier = np.concatenate([[0], np.cumsum(rates + 1e-3)])
    # Geometric between rungs. The step to β = 0 is nearly so if it is nearly always rejected.
    offset = betas[-2] * max(1 - rates[-1], 0.01) ** 2
    wanted = np.linspace(0, barrier[-1], rungs)[1:-1]
    inner = np.exp(np.interp(wanted, barrier, np.log(betas + offset))) - offset
    return np.concatenate([[1.0], np.maximum(inner, 1e-300), [0.0]])


def respaced_leg(
    kernel: Kernel, pairs: Floats, leg: Ints, rungs: int | None = None
) -> tuple[Floats, Ints]:
    """The leg's new β, and for each the present rung that is nearest to it."""
    old, rates = kernel.betas[leg], rejection_rates(pairs, leg)
    betas = respaced(old, rates, rungs or wanted_rungs(rates.sum()))
    # The hottest rung may be where the target is zero, so no other is copied from it.
    logs = np.log(np.maximum(betas, old[-2]))
    return betas, leg[np.abs(logs[:, None] - np.log(old[:-1])).argmin(axis=1)]


class NormalPath:
    """The ladder that would suit a normal target and a normal reference with the same centre.

    Along the axes that diagonalise both, rung β has the precisions p = β·a + 1 − β. The barrier
    grows at the rate sd(log π/ρ)/√π, where that variance is ½·Σ((a − 1)/p)².
    """

    def __init__(self, factor: Floats, reference_widths: Floats) -> None:
        _, widths, axes = np.linalg.svd(square(factor) / reference_widths)
        self._precisions = np.clip(widths, 1e-100, 1e100) ** -2
        self._axes = axes * reference_widths
        self._grid = np.append(np.geomspace(1, 0.01 / max(self._precisions.max(), 1), 400), 0)
        ratios = (self._precisions - 1) / self._at((self._grid[1:] + self._grid[:-1]) / 2)
        rates = np.hypot.reduce(np.abs(ratios), axis=1) / math.sqrt(2 * math.pi)
        self._cumulative = np.append(0, np.cumsum((rates + 1e-9) * -np.diff(self._grid)))
        self.barrier = float(self._cumulative[-1])

    def _at(self, betas: Floats) -> Floats:
        return np.outer(betas, self._precisions) + 1 - betas[:, None]

    def betas(self) -> Floats:
        steps = np.linspace(0, self.barrier, wanted_rungs(self.barrier))
        return np.interp(steps, self._cumulative, self._grid)

    def factors(self, betas: Floats) -> list[Floats]:
        """Of the covariance at each β."""
        return [simplest(self._axes / np.sqrt(row)[:, None]) for row in self._at(betas)]
