"""Learned proposals that are made up, and rough on purpose: a move must be exact with any."""

import numpy as np
from scipy.special import gammaln

from core.proposal.marginals import Marginals
from core.proposal.mixture import Mixture
from core.proposal.transport import FEATURES_EACH, LEFT, LOG_SD, MEAN, RIGHT, Maps

BINS = 12


def rough_marginals(positions, rng):
    probabilities = rng.uniform(0.4, 1.6, (positions.shape[1], BINS))
    probabilities /= probabilities.sum(axis=1, keepdims=True)
    cumulative = np.pad(np.cumsum(probabilities, axis=1), [(0, 0), (1, 0)])
    centres, widths = positions.mean(axis=0) + 0.3 * positions.std(axis=0), positions.std(axis=0)
    return Marginals(
        centres, widths, cumulative, np.log(probabilities * BINS / 2 / widths[:, None])
    )


def rough_maps(positions, rng, components=2, strength=0.12):
    """Every coordinate has a constant, a linear and a product term in each of the channels."""
    dim, spreads = positions.shape[1], positions.std(axis=0)
    orders = np.array([np.roll(np.arange(dim), component) for component in range(components)])
    centres = (positions.mean(axis=0) + 0.5 * spreads * rng.normal(size=(components, dim)))[
        np.arange(components)[:, None], orders
    ]
    first_columns = np.tile(np.maximum(np.arange(dim) - 1, 0), (components, 1))
    band = np.eye(dim) + np.eye(dim, k=-1) * rng.uniform(-0.5, 0.5, (components, dim, 1))
    whitenings = band * rng.uniform(0.8, 1.3, (components, dim, 1)) / spreads[orders][:, None]

    terms, first_terms = [], np.zeros((components, dim + 1), dtype=np.int64)
    for component, index in np.ndindex(components, dim):
        first_terms[component, index] = len(terms)
        for channel in (MEAN, LOG_SD, RIGHT, LEFT):
            terms.append((channel, 0, 0))
            if index:
                one, two, three = rng.integers(1, 1 + FEATURES_EACH * index, 3)
                terms += [(channel, one, 0), (channel, two, three)]
        first_terms[component, index + 1] = len(terms)
    return Maps(
        orders=orders,
        centres=centres,
        whitenings=whitenings,
        first_columns=first_columns,
        log_determinants=np.linalg.slogdet(whitenings)[1],
        first_terms=first_terms,
        terms=np.array(terms, dtype=np.int64),
        coefficients=strength * rng.normal(size=len(terms)),
        hinges=np.tile([[2.0, -2.0], [-2.0, -2.0]], (components, dim, 1, 1)),
    )


def student_mixture(maps, weights, dofs, widths):
    dim, (weights, dofs, widths) = maps.orders.shape[1], np.array([weights, dofs, widths])
    log_factors = gammaln((dofs + dim) / 2) - gammaln(dofs / 2) + np.log(weights)
    log_factors -= dim * np.log(np.sqrt(np.pi * dofs) * widths)
    return Mixture(maps, weights, dofs, widths, log_factors)


def rough_mixture(positions, rng):
    """Two components, each with a main layer and a defensive one."""
    return student_mixture(
        rough_maps(positions, rng, components=2),
        weights=[0.5, 0.15, 0.25, 0.1],
        dofs=[9.0, 3.0, 30.0, 1.5],
        widths=[1.0, 2.5, 0.8, 2.0],
    )
