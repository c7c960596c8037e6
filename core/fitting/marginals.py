"""Tabulates each marginal as a mixture of the draws, the modes and broad defensive densities."""

from functools import cache

import numpy as np

from core.arrays import Bools, Floats
from core.constants import Tuning
from core.kernels.constraints import LOGIT, SAME, Constraints, unconstrain
from core.kernels.integer_tables import no_tables
from core.proposal.factors import widths_of
from core.proposal.marginals import Marginals
from core.search.bfgs import Laplace
from core.targets.target import Target

BINS = 256  # at the centre, a bin is under 1% of the table's width
# Widths of the fixed reference. A uniform is a logistic of this sd in logit coordinates. With one
# bound, 90% lies from 0.007 to 130 beyond it. With none, half lies within ±10 and 90% within ±70.
UNIFORM_WIDTH, LOG_WIDTH, FREE_WIDTH = 1.8, 3.0, 10.0


def tabulated(
    modes: list[Laplace],
    draws: Floats | None,
    defensive_weight: float,
    priors: Floats | None = None,
) -> Marginals:
    """`defensive_weight` is the mass that does not come from the (row, coordinate) draws."""
    centres, widths = _frame(modes, draws)
    t = _edges()[1:-1]
    from_modes = np.mean(
        [
            _logistic_masses(
                t, (mode.centre - centres) / widths, 1.3 * widths_of(mode.axes) / widths
            )
            for mode in modes
        ],
        axis=0,
    )
    wide = _logistic_masses(t, np.zeros(len(centres)), np.full(len(centres), Tuning.BROAD))
    for index, column in enumerate([] if priors is None else priors.T):
        if np.isfinite(column).any():
            standardised = (column[np.isfinite(column)] - centres[index]) / widths[index]
            wide[index] = np.histogram(standardised, _edges())[0] / len(standardised)
    masses = 0.35 * from_modes + 0.35 * wide + 0.3 * _heavy_masses()
    if draws is not None:
        masses = defensive_weight * masses + (1 - defensive_weight) * _smoothed(
            (draws - centres) / widths
        )
    return _tables(centres, widths, masses)


def fixed_reference(target: Target, constraints: Constraints) -> Marginals:
    """A broad reference that owes nothing to any evaluation of the density.

    A coordinate follows its prior, or else is uniform between its bounds. With one bound it is
    log-logistic, and with none Cauchy-like about 0.
    """
    is_boxed = (constraints.kinds == LOGIT) | _is_tabled(constraints)
    is_free = (constraints.kinds == SAME) & ~is_boxed
    centres = np.zeros(target.dim)
    widths = np.where(is_free, FREE_WIDTH, np.where(is_boxed, UNIFORM_WIDTH, LOG_WIDTH))
    logistic = _logistic_masses(_edges()[1:-1], centres, np.ones(target.dim))
    masses = np.where(is_free[:, None], _heavy_masses(), logistic)
    for index, column in enumerate(prior_quantiles(target, constraints).T):
        if len(finite := np.unique(column[np.isfinite(column)])) > 1:
            low, centres[index], high = np.quantile(finite, [0.16, 0.5, 0.84])
            widths[index] = (high - low) / 2
            t = (finite - centres[index]) / widths[index]
            below = np.interp(_edges(), t, np.linspace(0, 1, len(t)))
            # Quantiles end where the prior does not, so a thin tail goes on from there.
            masses[index] = np.diff(below) + logistic[index] / BINS
    return _tables(centres, widths, masses + 1e-12)


def _heavy_masses() -> Floats:
    """Cauchy-like out to 30 widths, and thin beyond, where a user's solver may take for ever."""
    heavy = np.where(np.abs(_edges()[:-1] + _edges()[1:]) < 60, 1, 0.02)
    return heavy / heavy.sum()


def _tables(centres: Floats, widths: Floats, masses: Floats) -> Marginals:
    cumulative = np.pad(np.cumsum(masses, axis=1), [(0, 0), (1, 0)])
    cumulative /= cumulative[:, -1:]
    heights = np.diff(cumulative, axis=1) * (BINS / 2) / widths[:, None]
    return Marginals(centres, widths, cumulative, np.log(heights))


def _frame(modes: list[Laplace], draws: Floats | None) -> tuple[Floats, Floats]:
    """A centre and a width for each coordinate, which span the modes and most of the draws."""
    ends = [mode.centre + side * widths_of(mode.axes) for mode in modes for side in (-1, 1)]
    if draws is not None:
        ends += list(np.quantile(draws, [0.1, 0.9], axis=0))
    low, high = np.min(ends, axis=0), np.max(ends, axis=0)
    return (low + high) / 2, np.maximum((high - low) / 2, np.spacing(np.abs(high)))


def prior_quantiles(target: Target, constraints: Constraints) -> Floats:
    """Evenly spaced quantiles of the priors within the bounds, as unconstrained rows, or NaN."""
    shares = (np.arange(BINS if target.prior else 0) + 0.5) / BINS
    values, rules = target.prior.quantiles(np.tile(shares[:, None], target.dim)), constraints.rules
    values[:, (rules.simplex > 0) | _is_tabled(constraints)] = np.nan
    positions = unconstrain(constraints._replace(tables=no_tables()), values)
    return np.where(rules.follows, np.nan, positions)


def _is_tabled(constraints: Constraints) -> Bools:
    return constraints.rules.is_integer & (len(constraints.tables.firsts) > 0)


@cache
def _edges() -> Floats:
    v = np.linspace(-1, 1, BINS + 1)
    return v / np.maximum(1 - np.abs(v), 1e-300)


def _logistic_masses(t: Floats, centres: Floats, widths: Floats) -> Floats:
    """The mass in each bin of a logistic distribution with the given standard deviation."""
    below = 0.5 * (1 + np.tanh(0.9 * (t - centres[:, None]) / widths[:, None]))
    return np.diff(below, prepend=0, append=1, axis=1)


@cache
def _smoothers() -> Floats:
    apart = np.subtract.outer(np.arange(BINS), np.arange(BINS))
    kernels = np.exp(-0.5 * (apart / np.array(Tuning.BANDWIDTHS)[:, None, None]) ** 2)
    return kernels / kernels.sum(axis=2, keepdims=True)


def _smoothed(t: Floats) -> Floats:
    """Kernel-smoothed histograms, each with its bandwidth chosen by two-fold cross-validation."""
    dim = t.shape[1]
    bins = np.minimum((0.5 * (1 + t / (1 + np.abs(t))) * BINS).astype(int), BINS - 1)
    halves = np.array(
        [
            np.bincount(half.ravel(), minlength=dim * BINS).reshape(dim, BINS) / max(len(half), 1)
            for half in np.array_split(bins + BINS * np.arange(dim), 2)
        ]
    )
    smooth = halves[:, None] @ _smoothers()  # (half, bandwidth, coordinate, bin)
    scores = np.sum(halves[::-1, None] * np.log(smooth + 0.03 / BINS), axis=(0, 3))
    return smooth.mean(axis=0)[scores.argmax(axis=0), np.arange(dim)]
