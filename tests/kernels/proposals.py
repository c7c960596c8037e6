"""Learned proposals that are made up, and rough on purpose: a move must be exact with any."""

import numpy as np
from scipy.special import gammaln

from core.kernels.marginals import Marginals
from core.kernels.mixture import Mixture
from core.kernels.transport import FEATURES_EACH, LEFT, MEAN, RIGHT, SPREAD, Maps

BINS = 12


def rough_marginals(points, rng):
    chances = rng.uniform(0.4, 1.6, (points.shape[1], BINS))
    chances /= chances.sum(axis=1, keepdims=True)
    cumulative = np.pad(np.cumsum(chances, axis=1), [(0, 0), (1, 0)])
    centres, widths = points.mean(axis=0) + 0.3 * points.std(axis=0), points.std(axis=0)
    return Marginals(centres, widths, cumulative, np.log(chances * BINS / 2 / widths[:, None]))


def rough_maps(points, rng, parts=2, strength=0.12):
    """Every coordinate has a constant, a linear and a product term in each of the channels."""
    dim, spreads = points.shape[1], points.std(axis=0)
    orders = np.array([np.roll(np.arange(dim), part) for part in range(parts)])
    centres = (points.mean(axis=0) + 0.5 * spreads * rng.normal(size=(parts, dim)))[
        np.arange(parts)[:, None], orders
    ]
    first_columns = np.tile(np.maximum(np.arange(dim) - 1, 0), (parts, 1))
    band = np.eye(dim) + np.eye(dim, k=-1) * rng.uniform(-0.5, 0.5, (parts, dim, 1))
    whitenings = band * rng.uniform(0.8, 1.3, (parts, dim, 1)) / spreads[orders][:, None]

    terms, first_terms = [], np.zeros((parts, dim + 1), dtype=np.int64)
    for part, index in np.ndindex(parts, dim):
        first_terms[part, index] = len(terms)
        for channel in (MEAN, SPREAD, RIGHT, LEFT):
            terms.append((channel, 0, 0))
            if index:
                one, two, three = rng.integers(1, 1 + FEATURES_EACH * index, 3)
                terms += [(channel, one, 0), (channel, two, three)]
        first_terms[part, index + 1] = len(terms)
    return Maps(
        orders=orders,
        centres=centres,
        whitenings=whitenings,
        first_columns=first_columns,
        log_determinants=np.linalg.slogdet(whitenings)[1],
        first_terms=first_terms,
        terms=np.array(terms, dtype=np.int64),
        coefficients=strength * rng.normal(size=len(terms)),
        hinges=np.tile([[2.0, -2.0], [-2.0, -2.0]], (parts, dim, 1, 1)),
    )


def student_mixture(maps, weights, dofs, widths):
    dim, (weights, dofs, widths) = maps.orders.shape[1], np.array([weights, dofs, widths])
    log_factors = gammaln((dofs + dim) / 2) - gammaln(dofs / 2) + np.log(weights)
    log_factors -= dim * np.log(np.sqrt(np.pi * dofs) * widths)
    return Mixture(maps, weights, dofs, widths, log_factors)


def rough_mixture(points, rng):
    """Two parts, each with a core and a skirt."""
    return student_mixture(
        rough_maps(points, rng, parts=2),
        weights=[0.5, 0.15, 0.25, 0.1],
        dofs=[9.0, 3.0, 30.0, 1.5],
        widths=[1.0, 2.5, 0.8, 2.0],
    )
