"""Means of the draws, with their Monte Carlo errors."""

from collections.abc import Callable
from typing import Any

import numpy as np

from core.arrays import Floats
from core.diagnostics.autocorrelation import mean_ess
from core.errors import InputError
from core.results.record import Estimate, RunRecord
from core.results.snapshot import RunningMean
from core.results.summary import family_of

CURVE_POINTS = 400


def expectation(draws: Floats, h: Callable[[Floats], Any]) -> Estimate:
    """If `h` returns an array, so are the value and the error."""
    if draws.size == 0:
        raise InputError("this run has no draws to take an expectation over")
    results = np.array([[h(draw) for draw in chain] for chain in np.array(draws)])
    if results.dtype.kind not in "fiub":
        raise InputError(f"h must return real numbers, not {results.flat[0]!r:.60}")
    series = results.astype(float).reshape(*draws.shape[:2], -1)
    spread = series.std(axis=(0, 1))
    error = np.where(spread == 0, 0, spread / np.sqrt(mean_ess(series)))
    estimate = np.array([series.mean(axis=(0, 1)), error]).reshape(2, *results.shape[2:])
    return Estimate(*estimate)


def running_mean(record: RunRecord, index: int) -> RunningMean:
    """Over all chains together."""
    series = record.draws[:, :, index : index + 1]
    chains, length, _ = series.shape
    if length < 2:
        raise InputError("this run has too few draws for a running mean")
    lengths = np.unique(np.geomspace(1, length, CURVE_POINTS).round().astype(int))
    counts = chains * lengths.astype(float)

    def running(values: Floats) -> Floats:
        return np.cumsum(values.sum(axis=0))[lengths - 1] / counts

    errors = series.std() * np.sqrt(series.size / mean_ess(series)[0] / counts)
    family = family_of(record.target)
    if family is None:
        return RunningMean(counts, running(series[:, :, 0]), errors)
    rng = np.random.default_rng(record.plan["seed"])
    independent = np.concatenate([family.draw(length, rng)[:, index] for _ in range(chains)])
    return RunningMean(
        counts,
        running(series[:, :, 0]),
        errors,
        exact=family.mean(index),
        independent_means=running(independent.reshape(chains, length)),
        independent_errors=family.sd(index) / np.sqrt(counts),
    )
