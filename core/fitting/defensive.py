"""Copies of the proposal's parts that reach past the draws, and bend there as the parts do.

A fit knows only as much of a neck or a thin ridge as the chains have seen, and they see only what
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

MAX_FUNNELS, MAX_PARENTS = 3, 2
# A scout is centred this many standard deviations down a neck, and is this much wider.
DEEPER, WIDER = 2.0, 1.7
# A ridge is thin if its bend is this many times its width.
THIN = 2.0
# A coordinate is worth scouting if it bends the others by this many standard deviations in all.
STRONG = 0.4


def defensive_components(components: list[Component], share: float) -> list[Component]:
    found = []
    for component in components:
        own = [
            _reaching(component, [funnel], DEEPER)
            for funnel in np.flatnonzero(component.funnels)[:MAX_FUNNELS]
        ]
        if len(parents := _parents(component)):
            own.append(_reaching(component, parents, 0))
        found += [replace(copy, weight=component.weight * share / len(own)) for copy in own]
    return found


def ridge_coordinates(component: Component) -> Ints:
    """Those along which another coordinate follows a thin, bent ridge, in the part's order."""
    terms, effects = _bends(component)
    features = terms[(terms[:, CHANNEL] == MEAN) & (effects > THIN), ONE:]
    return np.unique((features[features > 0] - 1) // FEATURES_EACH)


def _parents(component: Component) -> Ints:
    """The coordinates that bend the others most, and all those along thin ridges."""
    terms, effects = _bends(component)
    features = terms[:, ONE:]
    owners, weights = (features - 1) // FEATURES_EACH, np.outer(effects**2, [1, 1])
    strengths = np.bincount(owners[features > 0], weights[features > 0], len(component.order))
    strongest = np.argsort(-strengths)[:MAX_PARENTS]
    return np.union1d(strongest[strengths[strongest] > STRONG**2], ridge_coordinates(component))


def _bends(component: Component) -> tuple[Ints, Floats]:
    """The terms that are not linear, and the size of each in standard deviations."""
    terms = component.terms
    is_mean, widths = (
        terms[:, CHANNEL] == MEAN,
        np.exp(component.coefficients[_constants(component, LOG_SD)]),
    )
    is_linear = is_mean & (terms[:, OTHER] == 0) & (terms[:, ONE] % FEATURES_EACH == 1)
    effects = np.abs(component.coefficients) / np.where(is_mean, widths[terms[:, COORDINATE]], 1)
    is_bend = (terms[:, ONE] > 0) & ~is_linear
    return terms[is_bend], effects[is_bend]


def _constants(component: Component, channel: int) -> Ints:
    return np.flatnonzero((component.terms[:, CHANNEL] == channel) & (component.terms[:, ONE] == 0))


def _reaching(component: Component, coordinates: Any, depth: float) -> Component:
    means, spreads = (_constants(component, channel)[coordinates] for channel in (MEAN, LOG_SD))
    coefficients = component.coefficients.copy()
    coefficients[means] += component.funnels[coordinates] * depth * np.exp(coefficients[spreads])
    coefficients[spreads] += np.log(WIDER)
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
    shares = np.full_like(widths, 0.1)
    for _ in range(6):
        shares = (shares * odds / (1 - shares + shares * odds)) @ weights[:, None] / weights.sum()
        shares = np.clip(shares, MIN_DEFENSIVE_WEIGHT, MAX_DEFENSIVE_WEIGHT)
    # The usual width stays unless the draws speak clearly for another.
    best = np.argmax(np.log(1 - shares + shares * odds) @ weights + 3 * (np.arange(len(odds)) == 0))
    return replace(
        component, defensive_weight=float(shares[best, 0]), defensive_width=float(WIDTHS[best])
    )
