"""Defensive components: widened copies of q's components, which reach past the draws.

A fit knows only as much of a funnel or a thin ridge as the chains have seen, and they see only what
it proposes.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from core.arrays import Floats, Ints
from core.proposal.component import (
    CHANNEL,
    COORDINATE,
    DEFENSIVE_DOF,
    FIRST_DEFENSIVE_WIDTH,
    MIN_DEFENSIVE_WEIGHT,
    ONE,
    OTHER,
    Component,
    log_student,
)
from core.proposal.transport import FEATURES_EACH, LOG_SD, MEAN

# Few, since every copy is one more map to evaluate at each step.
MAX_FUNNELS, MAX_PARENTS = 3, 2
# A copy is centred this many standard deviations down a funnel, and is this much wider.
DEEPER, WIDER = 2.0, 1.7
# A ridge is thin if a nonlinear term of its mean is this many times its width.
THIN = 2.0
# A coordinate is widened if its nonlinear effects come to this many standard deviations.
STRONG = 0.4


def defensive_components(components: list[Component], relative_weight: float) -> list[Component]:
    found = []
    for component in components:
        own = [
            _widened(component, [funnel], DEEPER)
            for funnel in np.flatnonzero(component.funnels)[:MAX_FUNNELS]
        ]
        if len(parents := _parents(component)):
            own.append(_widened(component, parents, 0))
        found += [
            replace(copy, weight=component.weight * relative_weight / len(own)) for copy in own
        ]
    return found


def ridge_coordinates(component: Component) -> Ints:
    """Those along which another coordinate follows a thin, curved ridge, in the map's order."""
    terms, effects = _nonlinear_terms(component)
    features = terms[(terms[:, CHANNEL] == MEAN) & (effects > THIN), ONE:]
    return np.unique((features[features > 0] - 1) // FEATURES_EACH)


def _parents(component: Component) -> Ints:
    """The coordinates with the largest nonlinear effects, and all those along thin ridges."""
    terms, effects = _nonlinear_terms(component)
    features = terms[:, ONE:]
    owners, weights = (features - 1) // FEATURES_EACH, np.outer(effects**2, [1, 1])
    strengths = np.bincount(owners[features > 0], weights[features > 0], len(component.order))
    strongest = np.argsort(-strengths)[:MAX_PARENTS]
    return np.union1d(strongest[strengths[strongest] > STRONG**2], ridge_coordinates(component))


def _nonlinear_terms(component: Component) -> tuple[Ints, Floats]:
    """The terms that are not linear, and the size of each in standard deviations."""
    terms = component.terms
    is_mean, widths = (
        terms[:, CHANNEL] == MEAN,
        np.exp(component.coefficients[_constants(component, LOG_SD)]),
    )
    is_linear = is_mean & (terms[:, OTHER] == 0) & (terms[:, ONE] % FEATURES_EACH == 1)
    effects = np.abs(component.coefficients) / np.where(is_mean, widths[terms[:, COORDINATE]], 1)
    is_nonlinear = (terms[:, ONE] > 0) & ~is_linear
    return terms[is_nonlinear], effects[is_nonlinear]


def _constants(component: Component, channel: int) -> Ints:
    return np.flatnonzero((component.terms[:, CHANNEL] == channel) & (component.terms[:, ONE] == 0))


def _widened(component: Component, coordinates: Any, depth: float) -> Component:
    means, log_sds = (_constants(component, channel)[coordinates] for channel in (MEAN, LOG_SD))
    coefficients = component.coefficients.copy()
    coefficients[means] += component.funnels[coordinates] * depth * np.exp(coefficients[log_sds])
    coefficients[log_sds] += np.log(WIDER)
    return replace(component, coefficients=coefficients)


WIDTHS = FIRST_DEFENSIVE_WIDTH * np.array([1, 0.7, 1.6, 2.5, 5])
MAX_DEFENSIVE_WEIGHT = 0.5


def with_defensive_layer(component: Component, squares: Floats, weights: Floats) -> Component:
    """The likeliest width and weight, by EM, given the draws' squared lengths in z."""
    dim, widths = len(component.order), WIDTHS[:, None]
    log_defensive = log_student(
        squares / widths**2, dim, min(component.dof, DEFENSIVE_DOF)
    ) - dim * np.log(widths)
    odds = np.exp(np.clip(log_defensive - log_student(squares, dim, component.dof), -100, 100))
    fractions = np.full_like(widths, 0.1)
    for _ in range(6):
        fractions = (
            (fractions * odds / (1 - fractions + fractions * odds))
            @ weights[:, None]
            / weights.sum()
        )
        fractions = np.clip(fractions, MIN_DEFENSIVE_WEIGHT, MAX_DEFENSIVE_WEIGHT)
    # The usual width stays unless the draws speak clearly for another.
    best = np.argmax(
        np.log(1 - fractions + fractions * odds) @ weights + 3 * (np.arange(len(odds)) == 0)
    )
    return replace(
        component, defensive_weight=float(fractions[best, 0]), defensive_width=float(WIDTHS[best])
    )
