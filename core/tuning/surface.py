"""log q of one part at many points at once, with its slopes in every channel.

This is `kernels.transport` in array form, since fitting needs derivatives and the loop does not.
"""

from functools import cached_property

import numpy as np

from core.arrays import Floats, Ints
from core.kernels.transport import FEATURES_EACH, SPREAD_LIMIT, WARP_LIMIT
from core.tuning.part import CHANNEL, COORDINATE, ONE, OTHER, Part, log_student

CHANNELS = 4


def features_at(part: Part, points: Floats) -> Floats:
    """(feature, point): 1, then each coordinate and its two hinges."""
    white = part.whitening @ (points[:, part.order] - part.centre).T
    features = np.ones((1 + FEATURES_EACH * len(white), len(points)))
    features[1::FEATURES_EACH] = white
    for side, (slopes, intercepts) in enumerate(part.hinges.transpose(1, 2, 0)[..., None]):
        t = slopes * white + intercepts
        features[2 + side :: FEATURES_EACH] = 0.5 * (np.maximum(t, 0) + np.log1p(np.exp(-abs(t))))
    return features


def products(features: Floats, terms: Ints) -> Floats:
    """(term, point): what each term's coefficient multiplies."""
    return features[terms[:, ONE]] * features[terms[:, OTHER]]


class Surface:
    """Arrays are (coordinate, point)."""

    def __init__(self, part: Part, features: Floats, design: Floats) -> None:
        self.part, dim = part, len(part.order)
        channels = np.zeros((CHANNELS, dim, features.shape[1]))
        slots = part.terms[:, COORDINATE] * CHANNELS + part.terms[:, CHANNEL]
        firsts = np.flatnonzero(np.diff(slots, prepend=-1)).tolist()
        for first, last in zip(firsts, [*firsts[1:], len(slots)], strict=True):
            coordinate, channel = divmod(slots[first], CHANNELS)
            np.dot(part.coefficients[first:last], design[first:last], channels[channel, coordinate])

        spread = np.clip(channels[1], -SPREAD_LIMIT, SPREAD_LIMIT)
        self.shrink = np.exp(-spread)
        r = self._r = (features[1::FEATURES_EACH] - channels[0]) * self.shrink
        a, b = self._powers = np.exp(np.clip(channels[2:], -WARP_LIMIT, WARP_LIMIT))
        self._cosh = np.sqrt(1 + r * r)
        u = self._u = np.arcsinh(r)
        self._up, self._down, self._over = np.exp(a * u), np.exp(-b * u), 1 / (a + b)
        self._z = (self._up - self._down) * self._over
        self._slope = (a * self._up + b * self._down) * self._over

        self.squares = np.einsum("ip,ip->p", self._z, self._z)
        log_slopes = (np.log(self._slope / self._cosh) - spread).sum(axis=0)
        self.log_jacobian = log_slopes + np.log(part.whitening.diagonal()).sum()
        self.log_q = log_student(self.squares, dim, part.dof) + self.log_jacobian

    @cached_property
    def slopes(self) -> Floats:
        """(channel, coordinate, point)."""
        (a, b), u, up, down, over = self._powers, self._u, self._up, self._down, self._over
        r, z, slope, dof = self._r, self._z, self._slope, self.part.dof
        by_z = -z * ((dof + len(z)) / (dof + self.squares))
        rising, falling = a * up * over / slope, b * down * over / slope
        by_r = (by_z * slope + a * rising - b * falling - r / self._cosh) / self._cosh
        slopes = np.empty((CHANNELS, *r.shape))
        slopes[0], slopes[1] = -self.shrink * by_r, -1 - r * by_r
        slopes[2] = a * over * (by_z * (u * up - z) - 1) + rising * (1 + a * u)
        slopes[3] = b * over * (by_z * (u * down - z) - 1) + falling * (1 - b * u)
        return slopes

    def slope_in_tail(self) -> Floats:
        """With respect to 1/ν, in which the step to a normal is a finite one."""
        dim, dof = len(self._z), self.part.dof
        nearby = 1 / (1 / dof + 1e-5)
        return (log_student(self.squares, dim, nearby) - self.log_q + self.log_jacobian) / 1e-5

    def jacobian(self, terms: Ints, design: Floats) -> Floats:
        """(term, point): the slope of log q in each term's coefficient."""
        return self.slopes[terms[:, CHANNEL], terms[:, COORDINATE]] * design
