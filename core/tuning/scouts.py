"""Copies of the proposal's parts that reach past the draws, and bend there as the parts do.

A fit knows only as much of a neck or a thin ridge as the chains have seen, and they see only what
it proposes.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from core.arrays import Floats, Ints
from core.kernels.transport import FEATURES_EACH, MEAN, SPREAD
from core.tuning.part import CHANNEL, COORDINATE, ONE, OTHER, Part

MOST_NECKS, MOST_PARENTS = 3, 2
# A scout is centred this many standard deviations down a neck, and is this much wider.
DEEPER, WIDER = 2.0, 1.7
# A ridge is thin if its bend is this many times its width.
THIN = 2.0
# A coordinate is worth scouting if it bends the others by this many standard deviations in all.
STRONG = 0.4


def scouts(parts: list[Part], share: float) -> list[Part]:
    found = []
    for part in parts:
        own = [_reaching(part, [neck], DEEPER) for neck in np.flatnonzero(part.necks)[:MOST_NECKS]]
        if len(parents := _parents(part)):
            own.append(_reaching(part, parents, 0))
        found += [replace(scout, weight=part.weight * share / len(own)) for scout in own]
    return found


def ridge_coordinates(part: Part) -> Ints:
    """Those along which another coordinate follows a thin, bent ridge, in the part's order."""
    terms, effects = _bends(part)
    features = terms[(terms[:, CHANNEL] == MEAN) & (effects > THIN), ONE:]
    return np.unique((features[features > 0] - 1) // FEATURES_EACH)


def _parents(part: Part) -> Ints:
    """The coordinates that bend the others most, and all those along thin ridges."""
    terms, effects = _bends(part)
    features = terms[:, ONE:]
    owners, weights = (features - 1) // FEATURES_EACH, np.outer(effects**2, [1, 1])
    strengths = np.bincount(owners[features > 0], weights[features > 0], len(part.order))
    strongest = np.argsort(-strengths)[:MOST_PARENTS]
    return np.union1d(strongest[strengths[strongest] > STRONG**2], ridge_coordinates(part))


def _bends(part: Part) -> tuple[Ints, Floats]:
    """The terms that are not linear, and the size of each in standard deviations."""
    terms = part.terms
    is_mean, widths = terms[:, CHANNEL] == MEAN, np.exp(part.coefficients[_constants(part, SPREAD)])
    is_linear = is_mean & (terms[:, OTHER] == 0) & (terms[:, ONE] % FEATURES_EACH == 1)
    effects = np.abs(part.coefficients) / np.where(is_mean, widths[terms[:, COORDINATE]], 1)
    is_bend = (terms[:, ONE] > 0) & ~is_linear
    return terms[is_bend], effects[is_bend]


def _constants(part: Part, channel: int) -> Ints:
    return np.flatnonzero((part.terms[:, CHANNEL] == channel) & (part.terms[:, ONE] == 0))


def _reaching(part: Part, coordinates: Any, depth: float) -> Part:
    means, spreads = (_constants(part, channel)[coordinates] for channel in (MEAN, SPREAD))
    coefficients = part.coefficients.copy()
    coefficients[means] += part.necks[coordinates] * depth * np.exp(coefficients[spreads])
    coefficients[spreads] += np.log(WIDER)
    return replace(part, coefficients=coefficients)
