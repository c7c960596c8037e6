"""Finds necks: directions in which the density rises because the other coordinates narrow."""

from dataclasses import replace

import numpy as np

from core.arrays import Bools, Floats, Ints
from core.tuning.part import Part

# Nats of log density for each standard deviation of the coordinate. Skew alone gives under 1.
STEEP = 1.2


def necks_of(points: Floats, levels: Floats, weights: Floats) -> Ints:
    """For each coordinate: −1 if there is a neck toward low values, 1 toward high, or 0.

    The weights sum to the effective number of draws.
    """
    size, weights = weights.sum(), weights / weights.sum()
    offsets, rises = points - weights @ points, levels - weights @ levels
    places = offsets / np.sqrt(weights @ offsets**2 + 1e-300)
    necks = np.zeros(points.shape[1], dtype=np.int64)
    # One at a time, so that a coordinate which only follows a neck is not taken for one.
    for _ in range(len(necks)):
        slopes = (weights * rises) @ places
        steepest = int(np.abs(slopes).argmax())
        slope = slopes[steepest]
        noise = np.sqrt(max(weights @ rises**2 - slope**2, 0) / size)
        if not abs(slope) > max(STEEP, 5 * noise) or necks[steepest]:
            break
        necks[steepest] = np.sign(slope)
        rises = rises - slope * places[:, steepest]
    return necks


def with_necks(part: Part, necks: Ints, is_positive: Bools) -> Part:
    """Prepare a new map for necks, down which the other coordinates' means must level off.

    So they are not whitened against it, and both of its hinges fade into it. For a spread τ they
    fade as τ², as the means of a normal hierarchy do.
    """
    necks, hinges = necks[part.order], part.hinges.copy()
    for index in np.flatnonzero(necks):
        is_spread = is_positive[part.order[index]] and necks[index] < 0
        rate = min(2 / part.whitening[index, index], 2.5) if is_spread else 2.0
        hinges[index] = [(-necks[index] * rate, intercept) for intercept in (-2, 1)]
    whitening = np.where((necks != 0) & ~np.eye(len(necks), dtype=bool), 0, part.whitening)
    return replace(part, necks=necks, hinges=hinges, whitening=whitening)
