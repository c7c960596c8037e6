"""Copies of the proposal's parts that reach past the draws, and bend there as the parts do.

A fit knows only as much of a neck or a thin ridge as the chains have seen, and they see only what
it proposes.
"""

from dataclasses import replace

import numpy as np

from core.arrays import Ints
from core.kernels.transport import FEATURES_EACH, MEAN, SPREAD
from core.tuning.part import CHANNEL, COORDINATE, ONE, OTHER, Part

MOST_NECKS = 3
# A scout is centred this many standard deviations down a neck, and is this much wider.
DEEPER, WIDER = 2.0, 1.7
# A ridge is thin if its bend is this many times its width.
THIN = 2.0


def scouts(parts: list[Part], share: float) -> list[Part]:
    found = []
    for part in parts:
        own = [_reaching(part, [neck]) for neck in np.flatnonzero(part.necks)[:MOST_NECKS]]
        if spine := [index for index in ridge_coordinates(part) if not part.necks[index]]:
            own.append(_reaching(part, spine))
        found += [replace(scout, weight=part.weight * share / len(own)) for scout in own]
    return found


def ridge_coordinates(part: Part) -> Ints:
    """Those along which another coordinate follows a thin, bent ridge, in the part's order."""
    terms = part.terms
    widths = np.exp(part.coefficients[_constants(part, SPREAD)])
    is_bend = (terms[:, OTHER] > 0) | ((terms[:, ONE] - 1) % FEATURES_EACH > 0)
    is_thin = np.abs(part.coefficients) > THIN * widths[terms[:, COORDINATE]]
    features = terms[(terms[:, CHANNEL] == MEAN) & is_bend & is_thin, ONE:]
    return np.unique((features[features > 0] - 1) // FEATURES_EACH)


def _constants(part: Part, channel: int) -> Ints:
    return np.flatnonzero((part.terms[:, CHANNEL] == channel) & (part.terms[:, ONE] == 0))


def _reaching(part: Part, coordinates: list[int]) -> Part:
    means, spreads = (_constants(part, channel)[coordinates] for channel in (MEAN, SPREAD))
    coefficients = part.coefficients.copy()
    coefficients[means] += part.necks[coordinates] * DEEPER * np.exp(coefficients[spreads])
    coefficients[spreads] += np.log(WIDER)
    return replace(part, coefficients=coefficients)
