"""Triangular transport maps z = T(y), after Parno and Marzouk (2018).

A map first whitens: w = A·(y[order] − centre). Then, one coordinate after another,

    u = asinh((w − mean) / exp(log_sd)),    z = (e^au − e^−bu) / (a + b),

a sinh-arcsinh transform with the tail powers a = exp(right) and b = exp(left). Each of the four
channels (mean, log_sd, right, left) is a sum of terms: a coefficient times two features of earlier
coordinates. The features are 1, each w, and two softplus hinges of it, which are flat on one side.
"""

import math
from typing import NamedTuple

import numpy as np

from core.arrays import Floats, Ints
from core.compiling import inlined, outlined
from core.vectors import dot

MEAN, LOG_SD, RIGHT, LEFT = range(4)
FEATURES_EACH = 3  # for each coordinate: w and its two hinges
# Far from the draws a polynomial can be anything. These limits keep the map finite there.
LOG_SD_LIMIT = 30.0
TAIL_POWER_LIMIT = 1.5


class Maps(NamedTuple):
    """Each array has one row for each mixture component, except the shared list of terms."""

    orders: Ints
    centres: Floats
    whitenings: Floats  # A, lower triangular
    first_columns: Ints  # where each row of A stops being zero
    log_determinants: Floats
    first_terms: Ints  # (component, coordinate + 1): where each coordinate's terms begin
    terms: Ints  # (term, 3): channel, feature, feature
    coefficients: Floats
    hinges: Floats  # (component, coordinate, 2, 2): the slope and the intercept inside each


def no_maps() -> Maps:
    whole, real = np.empty((0, 0), dtype=np.int64), np.empty((0, 0))
    flat, deep, deeper = np.empty(0), np.empty((0, 0, 0)), np.empty((0, 0, 2, 2))
    return Maps(whole, real, deep, whole, flat, whole, whole, flat, deeper)


@inlined
def _set_features(maps: Maps, component: int, index: int, w: float, features: Floats) -> None:
    """A hinge is ½·log(1 + eᵗ). One that no term uses has slope 0, and is skipped."""
    first = 1 + FEATURES_EACH * index
    features[first] = w
    for side in range(2):
        hinge = maps.hinges[component, index, side]
        if hinge[0] != 0:
            t = hinge[0] * w + hinge[1]
            features[first + 1 + side] = 0.5 * (max(t, 0.0) + math.log1p(math.exp(-abs(t))))


@inlined
def _channels(
    maps: Maps, component: int, index: int, features: Floats
) -> tuple[float, float, float, float]:
    """The conditional mean and log sd, and the powers of the right and left tails."""
    mean = log_sd = right = left = 0.0
    for term in range(maps.first_terms[component, index], maps.first_terms[component, index + 1]):
        channel, one, other = maps.terms[term, 0], maps.terms[term, 1], maps.terms[term, 2]
        amount = maps.coefficients[term] * features[one] * features[other]
        if channel == MEAN:
            mean += amount
        elif channel == LOG_SD:
            log_sd += amount
        elif channel == RIGHT:
            right += amount
        else:
            left += amount
    return (
        mean,
        min(max(log_sd, -LOG_SD_LIMIT), LOG_SD_LIMIT),
        math.exp(min(max(right, -TAIL_POWER_LIMIT), TAIL_POWER_LIMIT)) if right else 1.0,
        math.exp(min(max(left, -TAIL_POWER_LIMIT), TAIL_POWER_LIMIT)) if left else 1.0,
    )


@inlined
def _row_times(maps: Maps, component: int, row: int, offsets: Floats) -> float:
    """That row of A, as far as `offsets` go."""
    first = maps.first_columns[component, row]
    return dot(offsets[first:], maps.whitenings[component, row][first:])


@inlined
def _sinh_arcsinh(u: float, a: float, b: float) -> tuple[float, float]:
    """(e^au − e^−bu) / (a + b) and its derivative. With u = asinh r and a = b = 1 it is r."""
    up, down = math.exp(a * u), math.exp(-b * u)
    return (up - down) / (a + b), (a * up + b * down) / (a + b)


@inlined
def _inverse_sinh_arcsinh(z: float, a: float, b: float) -> float:
    """Newton's method, from a bound on the root that is tight in the tails."""
    u = math.copysign(math.log1p((a + b) * abs(z)) / (a if z > 0 else b), z)
    for _ in range(50):
        value, slope = _sinh_arcsinh(u, a, b)
        change = (value - z) / slope
        u -= change
        if not abs(change) > 1e-9:
            break
    return math.sinh(u)


@outlined
def forward(maps: Maps, component: int, position: Floats, latent: Floats, work: Floats) -> float:
    """Write z = T(y) to `latent`. Returns log |dz/dy|. `work` holds 4d + 1 numbers."""
    dim = len(position)
    offsets, features = work[:dim], work[dim:]
    features[0] = 1.0
    log_jacobian = maps.log_determinants[component]
    for i in range(dim):
        offsets[i] = position[maps.orders[component, i]] - maps.centres[component, i]
        w = _row_times(maps, component, i, offsets[: i + 1])
        _set_features(maps, component, i, w, features)
        mean, log_sd, a, b = _channels(maps, component, i, features)
        r = (w - mean) * math.exp(-log_sd)
        log_jacobian -= log_sd
        if a == 1 and b == 1:
            latent[i] = r
        else:
            latent[i], slope = _sinh_arcsinh(math.asinh(r), a, b)
            log_jacobian += math.log(slope / math.hypot(1.0, r))
    return log_jacobian


@outlined
def inverse(maps: Maps, component: int, latent: Floats, position: Floats, work: Floats) -> None:
    """Write y = T⁻¹(z) to `position`, by forward substitution."""
    dim = len(position)
    offsets, features = work[:dim], work[dim:]
    features[0] = 1.0
    for i in range(dim):
        mean, log_sd, a, b = _channels(maps, component, i, features)
        r = latent[i] if a == 1 and b == 1 else _inverse_sinh_arcsinh(latent[i], a, b)
        w = mean + r * math.exp(log_sd)
        _set_features(maps, component, i, w, features)
        w -= _row_times(maps, component, i, offsets[:i])
        offsets[i] = w / maps.whitenings[component, i, i]
        position[maps.orders[component, i]] = maps.centres[component, i] + offsets[i]
