"""Spaces the rungs so that every swap is rejected equally often (Syed et al. 2022)."""

import math

import numpy as np

from core.arrays import Floats
from core.kernels.state import REJECTION, SWAPS

# The target, the reference and one between. The cap bounds the cost of a step.
MIN_RUNGS = 3
MAX_CHOSEN_RUNGS = 64


def first_ladder(rungs: int) -> Floats:
    return np.linspace(1, 0, rungs) ** 2


def rejection_rates(pairs: Floats) -> Floats:
    """From swap statistics (..., rung, column). Their sum is the communication barrier Λ."""
    sums = pairs.reshape(-1, *pairs.shape[-2:]).sum(axis=0)[:-1]
    return sums[:, REJECTION] / np.maximum(sums[:, SWAPS], 1)


def wanted_rungs(rates: Floats) -> int:
    return min(max(MIN_RUNGS, math.ceil(2 * rates.sum()) + 1), MAX_CHOSEN_RUNGS)


def respaced(betas: Floats, rates: Floats, rungs: int) -> Floats:
    """β at equal steps of the cumulative barrier, interpolated between the present rungs."""
    barrier = np.concatenate([[0], np.cumsum(rates + 1e-3)])
    # Geometric between rungs. The step to β = 0 is nearly so if it is nearly always rejected.
    offset = betas[-2] * max(1 - rates[-1], 0.01) ** 2
    wanted = np.linspace(0, barrier[-1], rungs)[1:-1]
    inner = np.exp(np.interp(wanted, barrier, np.log(betas + offset))) - offset
    return np.concatenate([[1.0], np.maximum(inner, 1e-300), [0.0]])
