"""One part of the learned proposal, in the form that fitting works with."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from core.arrays import Floats, Ints
from core.proposal.factors import square, widths_of
from core.proposal.mixture import LAYERS_EACH, Mixture
from core.proposal.transport import (
    FEATURES_EACH,
    LOG_SD,
    LOG_SD_LIMIT,
    MEAN,
    TAIL_POWER_LIMIT,
    Maps,
)

# Columns of Part.terms.
COORDINATE, CHANNEL, ONE, OTHER = range(4)
# The skirt's tails are heavy, so that no draw's ratio π/q is far beyond the others'.
DEFENSIVE_DOF = 3.0
MIN_DEFENSIVE_WEIGHT = 0.025
FIRST_DEFENSIVE_WIDTH = 2.0
# Slopes and intercepts that put a hinge one standard deviation out on each side.
HINGES = ((2.0, -2.0), (-2.0, -2.0))


@dataclass(frozen=True)
class Component:
    order: Ints
    centre: Floats  # in that order, as is all that follows
    whitening: Floats
    terms: Ints  # (term, column), sorted
    coefficients: Floats
    dof: float
    funnels: Ints  # the direction of each coordinate's neck, or 0
    hinges: Floats  # (coordinate, 2, 2), as in `Maps`
    factor: Floats  # of the draws' covariance, in the target's own order
    weight: float = 1.0
    residual_sd: float = np.inf  # the spread of log π − log q where it was fitted
    was_defended: bool = False  # it beat a fresh map in the last round
    defensive_weight: float = MIN_DEFENSIVE_WEIGHT
    defensive_width: float = FIRST_DEFENSIVE_WIDTH

    def used_hinges(self) -> Floats:
        is_used = np.isin(np.arange(FEATURES_EACH * len(self.order)) + 1, self.terms[:, ONE:])
        return self.hinges * is_used.reshape(-1, FEATURES_EACH)[:, 1:, None]


def linear_component(
    centre: Floats, factor: Floats, order: Ints, dof: float, whiten: bool
) -> Component:
    """A Student-t with this covariance, or without `whiten` with only its diagonal."""
    dim, widths = len(centre), widths_of(factor)[order]
    whitening = np.eye(dim)
    if whiten and len(factor) > 1:
        upper = np.asarray(np.linalg.qr(square(factor)[:, order] / widths, mode="r"))
        upper *= np.where(np.diag(upper) < 0, -1, 1)[:, None]
        whitening = np.tril(np.linalg.inv(upper + np.diag(np.diag(upper) < 1e-15) * 1e-15).T)
        # Rounding leaves specks where there is no correlation, and zeros are skipped for free.
        whitening[np.abs(whitening) < 1e-7 * np.diag(whitening)[:, None]] = 0
    return Component(
        order=order,
        centre=centre[order],
        whitening=whitening / widths,
        terms=np.array([(i, channel, 0, 0) for i in range(dim) for channel in (MEAN, LOG_SD)]),
        coefficients=np.zeros(2 * dim),
        dof=dof,
        funnels=np.zeros(dim, dtype=np.int64),
        hinges=np.tile(HINGES, (dim, 1, 1)),
        factor=factor,
    )


def log_student(squares: Floats | float, dim: int, dof: float) -> Floats:
    """The standard multivariate t, at points of these squared lengths."""
    constant = math.lgamma((dof + dim) / 2) - math.lgamma(dof / 2)
    return constant - dim / 2 * math.log(dof * math.pi) - (dof + dim) / 2 * np.log1p(squares / dof)


def as_mixture(components: list[Component]) -> Mixture:
    dim = len(components[0].order)
    offsets = np.cumsum([0, *(len(component.terms) for component in components)])
    whitenings = np.array([component.whitening for component in components])
    maps = Maps(
        orders=np.array([component.order for component in components], dtype=np.int64),
        centres=np.array([component.centre for component in components]),
        whitenings=whitenings,
        first_columns=(whitenings != 0).argmax(axis=2).astype(np.int64),
        log_determinants=np.log(whitenings.diagonal(axis1=1, axis2=2)).sum(axis=1),
        first_terms=np.array(
            [
                offset + np.searchsorted(component.terms[:, COORDINATE], np.arange(dim + 1))
                for component, offset in zip(components, offsets, strict=False)
            ],
            dtype=np.int64,
        ),
        terms=np.concatenate([component.terms[:, CHANNEL:] for component in components]).astype(
            np.int64
        ),
        coefficients=np.concatenate([component.coefficients for component in components]),
        hinges=np.array([component.used_hinges() for component in components]),
    )
    weights = np.array(
        [(p.weight * (1 - p.defensive_weight), p.weight * p.defensive_weight) for p in components]
    ).ravel()
    weights /= weights.sum()
    dofs = np.array(
        [(component.dof, min(component.dof, DEFENSIVE_DOF)) for component in components]
    ).ravel()
    widths = np.array([(1.0, component.defensive_width) for component in components]).ravel()
    peaks = np.array([log_student(0.0, dim, dof) for dof in dofs])
    return Mixture(maps, weights, dofs, widths, np.log(weights) + peaks - dim * np.log(widths))


def components_of(mixture: Mixture) -> list[Component]:
    """The inverse of `as_mixture`, but for what only a further fit would need."""
    maps, components = mixture.maps, []
    for index, firsts in enumerate(maps.first_terms):
        own, dim = slice(firsts[0], firsts[-1]), len(firsts) - 1
        core, defensive_weight = mixture.weights.reshape(-1, LAYERS_EACH)[index]
        components.append(
            Component(
                order=maps.orders[index],
                centre=maps.centres[index],
                whitening=maps.whitenings[index],
                terms=np.column_stack([np.arange(dim).repeat(np.diff(firsts)), maps.terms[own]]),
                coefficients=maps.coefficients[own],
                dof=float(mixture.dofs[LAYERS_EACH * index]),
                funnels=np.zeros(dim, dtype=np.int64),
                hinges=maps.hinges[index],
                factor=np.ones((1, dim)),
                weight=float(core + defensive_weight),
                defensive_weight=float(defensive_weight / (core + defensive_weight)),
                defensive_width=float(mixture.widths[LAYERS_EACH * index + 1]),
            )
        )
    return components


CHANNELS = 4


def features_at(component: Component, positions: Floats) -> Floats:
    """(feature, point): 1, then each coordinate and its two hinges."""
    white = component.whitening @ (positions[:, component.order] - component.centre).T
    features = np.ones((1 + FEATURES_EACH * len(white), len(positions)))
    features[1::FEATURES_EACH] = white
    for side, (slopes, intercepts) in enumerate(component.hinges.transpose(1, 2, 0)[..., None]):
        t = slopes * white + intercepts
        features[2 + side :: FEATURES_EACH] = 0.5 * (np.maximum(t, 0) + np.log1p(np.exp(-abs(t))))
    return features


def products(features: Floats, terms: Ints) -> Floats:
    """(term, point): what each term's coefficient multiplies."""
    return features[terms[:, ONE]] * features[terms[:, OTHER]]


class LogDensityTerms:
    """Arrays are (coordinate, point)."""

    def __init__(self, component: Component, features: Floats, design: Floats) -> None:
        self.component, dim = component, len(component.order)
        channels = np.zeros((CHANNELS, dim, features.shape[1]))
        slots = component.terms[:, COORDINATE] * CHANNELS + component.terms[:, CHANNEL]
        firsts = np.flatnonzero(np.diff(slots, prepend=-1)).tolist()
        for first, last in zip(firsts, [*firsts[1:], len(slots)], strict=True):
            coordinate, channel = divmod(slots[first], CHANNELS)
            np.dot(
                component.coefficients[first:last],
                design[first:last],
                channels[channel, coordinate],
            )

        spread = np.clip(channels[1], -LOG_SD_LIMIT, LOG_SD_LIMIT)
        self.shrink = np.exp(-spread)
        r = self._r = (features[1::FEATURES_EACH] - channels[0]) * self.shrink
        a, b = self._powers = np.exp(np.clip(channels[2:], -TAIL_POWER_LIMIT, TAIL_POWER_LIMIT))
        self._cosh = np.sqrt(1 + r * r)
        u = self._u = np.arcsinh(r)
        self._up, self._down, self._over = np.exp(a * u), np.exp(-b * u), 1 / (a + b)
        self._z = (self._up - self._down) * self._over
        self._slope = (a * self._up + b * self._down) * self._over

        self.squares = np.einsum("ip,ip->p", self._z, self._z)
        log_slopes = (np.log(self._slope / self._cosh) - spread).sum(axis=0)
        self.log_jacobian = log_slopes + np.log(component.whitening.diagonal()).sum()
        self.log_q = log_student(self.squares, dim, component.dof) + self.log_jacobian

    @cached_property
    def slopes(self) -> Floats:
        """(channel, coordinate, point)."""
        (a, b), u, up, down, over = self._powers, self._u, self._up, self._down, self._over
        r, z, slope, dof = self._r, self._z, self._slope, self.component.dof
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
        dim, dof = len(self._z), self.component.dof
        nearby = 1 / (1 / dof + 1e-5)
        return (log_student(self.squares, dim, nearby) - self.log_q + self.log_jacobian) / 1e-5

    def jacobian(self, terms: Ints, design: Floats) -> Floats:
        """(term, point): the slope of log q in each term's coefficient."""
        return self.slopes[terms[:, CHANNEL], terms[:, COORDINATE]] * design
