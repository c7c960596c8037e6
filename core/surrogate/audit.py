"""The audit: how wrong a stand-in is, from a batch of points that it has not learned from.

The points are a random sample of the population with known chances, so sums over the stand-in have
unbiased estimates (Horvitz and Thompson 1952), however far the chances lean to where it may fail.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtri, softmax, stdtrit

from core.arrays import Floats, Ints
from core.surrogate.ends import END_SHARE, UNSEEN, Ends, heavy_end, standard_scores
from core.surrogate.population import Population

# The shares of a batch that go by the stand-in's mass, by the mass that it may have wrong, evenly
# to the heated draws, and to the far ends of each parameter.
SHARES = (0.35, 0.35, 0.15, 0.15)
CONFIDENCE = 0.975
KEPT_DRAWS, GUIDE_POWER = 1000, 0.6
# Fewer finite values than this may agree with the stand-in by chance.
MIN_VALUES = 8


@dataclass(frozen=True)
class Design:
    """What is settled before an audit's points are evaluated."""

    predicted: Floats  # their log densities
    weights: Floats  # as draws from the stand-in
    scores: Floats  # each parameter, in the stand-in's standard deviations from its mean
    abruptness: Floats  # the factor on each one's error
    draws: Floats  # of the stand-in, as the audit saw it
    guide: Floats  # rows of a wider draw and its log density, so that q has the far tails too
    open_end: float  # the error if the mass goes on where the stand-in is cut short
    sds: Floats  # of each parameter, with angles unwrapped
    kurtosis: float  # the largest


@dataclass(frozen=True)
class Audit:
    """Errors are in standard deviations of the stand-in, and limits are upper confidence limits."""

    error: float  # the largest in any parameter's mean or standard deviation
    limit: float
    rms: float  # of π/π̂ − 1, which by Cauchy-Schwarz bounds the error in any function's mean
    rms_limit: float
    points: int


def designed(
    population: Population, values: Floats, size: int, rng: np.random.Generator
) -> tuple[Ints, Design]:
    """`values` are the population's points with angles unwrapped. Returns the rows to evaluate."""
    weights, prediction = population.weights, population.prediction
    scores, ends = standard_scores(values, weights), Ends(population)
    abruptness = ends.abruptness()
    leverages = abruptness * (1 + np.max(scores**2, axis=1) / 2)
    # About |π/π̂ − 1|, if the process were one sd too low, or a wall were not where it seems.
    hoped = np.expm1(np.minimum(prediction.penalty + prediction.sd.clip(max=3), 30))
    doubts = np.sqrt(hoped**2 + np.expm1(np.minimum(-prediction.log_open, 30)))
    ranks = scores.argsort(axis=0).argsort(axis=0) / (len(scores) - 1)
    is_end = np.minimum(ranks, 1 - ranks).min(axis=1) < END_SHARE
    masses = weights * leverages
    kinds = (
        np.array([masses, masses * doubts, np.ones(len(masses)), is_end * weights**0.5]) + 1e-300
    )
    chances = SHARES / kinds.sum(axis=1) @ kinds
    for _ in range(20):
        chances = np.minimum(chances * size / chances.sum(), 1)

    # Systematic sampling, from the tails inward.
    order = np.argsort(weights, kind="stable")
    picks = order[np.diff(np.floor(rng.random() + np.cumsum(chances[order])), prepend=0) > 0]
    draws = population.points[rng.choice(len(weights), KEPT_DRAWS, p=weights)]
    wider = rng.choice(
        len(weights), KEPT_DRAWS, p=weights**GUIDE_POWER / np.sum(weights**GUIDE_POWER)
    )
    shares = weights[picks] / chances[picks] + 1e-300
    return picks, Design(
        predicted=prediction.log_densities[picks],
        weights=shares / shares.sum(),
        scores=scores[picks],
        abruptness=abruptness[picks],
        draws=draws,
        guide=np.column_stack([population.points, prediction.log_densities])[wider],
        open_end=UNSEEN * max(ends.cut_short(), ends.unsure(), heavy_end(scores, weights)),
        sds=np.sqrt(weights @ (values - weights @ values) ** 2),
        kurtosis=float(np.nan_to_num(weights @ scores**4).max()),
    )


def audited(design: Design, log_densities: Floats, far_error: float) -> Audit:
    """Reweights the points from the stand-in to the density, and sees how far the moments move.

    A failed call says nothing of the density, and is left out. `far_error` is what the probes
    show of mass beyond all of these.
    """
    rows = ~np.isnan(log_densities)
    misses, weights = (log_densities - design.predicted)[rows], design.weights[rows]
    if np.isfinite(misses).sum() < MIN_VALUES:
        return Audit(np.inf, np.inf, np.inf, np.inf, len(misses))
    weights, scores = weights / weights.sum(), design.scores[rows]
    true = softmax(misses + np.log(weights))
    gaps, effective = true - weights, 1 / np.sum(weights**2)
    # Over the mean of both densities, so that one point cannot make the estimate infinite.
    rms = np.sqrt(np.sum(2 * gaps**2 / (true + weights)))
    terms = (design.abruptness[rows] * gaps)[:, None] * np.hstack([scores, (scores**2 - 1) / 2])
    errors, dof = np.abs(terms.sum(axis=0)), max(effective - 1, 1)
    # So few points can understate a standard error, so the rms sets a floor.
    spreads = np.maximum(np.sqrt(np.sum(terms**2, axis=0)), 0.7 * rms / effective**0.5)
    limit = max(
        np.max(errors + stdtrit(dof, CONFIDENCE) * spreads), design.open_end, UNSEEN * far_error
    )
    rms_limit = max(rms * np.sqrt(dof / chdtri(dof, CONFIDENCE)), limit)
    return Audit(float(errors.max()), float(limit), float(rms), float(rms_limit), len(misses))
