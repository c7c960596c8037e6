"""One mixture component of the proposal q in NumPy, with the derivatives that fitting needs."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from core.arrays import Floats, Ints
from core.constants import Tuning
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

# Columns of `Component.terms`. ONE and OTHER index the two features that a term multiplies.
COORDINATE, CHANNEL, ONE, OTHER = range(4)
CHANNELS = 4


@dataclass(frozen=True)
class Component:
    order: Ints
    centre: Floats  # in that order, as is all that follows
    whitening: Floats
    terms: Ints  # (term, column), sorted
    coefficients: Floats
    dof: float
    funnels: Ints  # the direction (±1) in which each coordinate narrows a funnel, or 0
    hinges: Floats  # (coordinate, 2, 2), as in `Maps`
    factor: Floats  # of the draws' covariance, in the target's own order
    weight: float = 1.0
    residual_sd: float = np.inf  # the sd of log π − log q where it was fitted
    beat_fresh_fit: bool = False  # in the last round, so another is unlikely to do better
    defensive_weight: float = Tuning.LAYER_WEIGHTS[0]
    defensive_width: float = Tuning.LAYER_WIDTHS[0]

    def used_hinges(self) -> Floats:
        is_used = np.isin(np.arange(FEATURES_EACH * len(self.order)) + 1, self.terms[:, ONE:])
        return self.hinges * is_used.reshape(-1, FEATURES_EACH)[:, 1:, None]


def linear_component(
    centre: Floats, factor: Floats, order: Ints, dof: float, whiten: bool
) -> Component:
    """A Student-t with scale matrix FᵀF, or without `whiten` with only its diagonal."""
    dim, widths = len(centre), widths_of(factor)[order]
    whitening = np.eye(dim)
    if whiten and len(factor) > 1:
        upper = np.asarray(np.linalg.qr(square(factor)[:, order] / widths, mode="r"))
        upper *= np.where(np.diag(upper) < 0, -1, 1)[:, None]
        whitening = np.tril(np.linalg.inv(upper + np.diag(np.diag(upper) < 1e-15) * 1e-15).T)
        # Rounding leaves tiny entries where there is no correlation. The map skips exact zeros.
        whitening[np.abs(whitening) < 1e-7 * np.diag(whitening)[:, None]] = 0
    return Component(
        order=order,
        centre=centre[order],
        whitening=whitening / widths,
        terms=np.array([(i, channel, 0, 0) for i in range(dim) for channel in (MEAN, LOG_SD)]),
        coefficients=np.zeros(2 * dim),
        dof=dof,
        funnels=np.zeros(dim, dtype=np.int64),
        hinges=np.tile(Tuning.HINGES, (dim, 1, 1)),
        factor=factor,
    )


def log_student(squares: Floats | float, dim: int, dof: float) -> Floats:
    """The log density of the standard multivariate t, at points with these |z|²."""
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
        terms=np.concatenate([each.terms[:, CHANNEL:] for each in components]).astype(np.int64),
        coefficients=np.concatenate([component.coefficients for component in components]),
        hinges=np.array([component.used_hinges() for component in components]),
    )
    weights = np.array(
        [(c.weight * (1 - c.defensive_weight), c.weight * c.defensive_weight) for c in components]
    ).ravel()
    weights /= weights.sum()
    dofs = np.array(
        [(each.dof, min(each.dof, Tuning.DEFENSIVE_DOF)) for each in components]
    ).ravel()
    widths = np.array([(1.0, component.defensive_width) for component in components]).ravel()
    constants = np.array([log_student(0.0, dim, dof) for dof in dofs])
    return Mixture(maps, weights, dofs, widths, np.log(weights) + constants - dim * np.log(widths))


def components_of(mixture: Mixture) -> list[Component]:
    """The inverse of `as_mixture`, without the fields that only a further fit would need."""
    maps, components = mixture.maps, []
    for index, firsts in enumerate(maps.first_terms):
        rows, dim = slice(firsts[0], firsts[-1]), len(firsts) - 1
        main, defensive = mixture.weights.reshape(-1, LAYERS_EACH)[index]
        components.append(
            Component(
                order=maps.orders[index],
                centre=maps.centres[index],
                whitening=maps.whitenings[index],
                terms=np.column_stack([np.arange(dim).repeat(np.diff(firsts)), maps.terms[rows]]),
                coefficients=maps.coefficients[rows],
                dof=float(mixture.dofs[LAYERS_EACH * index]),
                funnels=np.zeros(dim, dtype=np.int64),
                hinges=maps.hinges[index],
                factor=np.ones((1, dim)),
                weight=float(main + defensive),
                defensive_weight=float(defensive / (main + defensive)),
                defensive_width=float(mixture.widths[LAYERS_EACH * index + 1]),
            )
        )
    return components


def features_at(component: Component, positions: Floats) -> Floats:
    """(feature, point): 1, then each coordinate and its two hinges."""
    white = component.whitening @ (positions[:, component.order] - component.centre).T
    features = np.ones((1 + FEATURES_EACH * len(white), len(positions)))
    features[1::FEATURES_EACH] = white
    for side, (slope, intercept) in enumerate(component.hinges.transpose(1, 2, 0)[..., None]):
        t = slope * white + intercept
        features[2 + side :: FEATURES_EACH] = 0.5 * (np.maximum(t, 0) + np.log1p(np.exp(-abs(t))))
    return features


def products(features: Floats, terms: Ints) -> Floats:
    """The (term, point) design matrix: what each term's coefficient multiplies."""
    return features[terms[:, ONE]] * features[terms[:, OTHER]]


class LogPdfTerms:
    """`transport.forward` and the main layer's log q for many points, as (coordinate, point)."""

    def __init__(self, component: Component, features: Floats, design: Floats) -> None:
        self.component, dim = component, len(component.order)
        channels = np.zeros((CHANNELS, dim, features.shape[1]))
        slots = component.terms[:, COORDINATE] * CHANNELS + component.terms[:, CHANNEL]
        firsts = np.flatnonzero(np.diff(slots, prepend=-1)).tolist()
        for first, last in zip(firsts, [*firsts[1:], len(slots)], strict=True):
            coordinate, channel = divmod(slots[first], CHANNELS)
            rows = slice(first, last)
            np.dot(component.coefficients[rows], design[rows], channels[channel, coordinate])

        log_sd = np.clip(channels[1], -LOG_SD_LIMIT, LOG_SD_LIMIT)
        self.inverse_sd = np.exp(-log_sd)
        r = self._r = (features[1::FEATURES_EACH] - channels[0]) * self.inverse_sd
        a, b = self._powers = np.exp(np.clip(channels[2:], -TAIL_POWER_LIMIT, TAIL_POWER_LIMIT))
        self._cosh = np.sqrt(1 + r * r)
        u = self._u = np.arcsinh(r)
        self._up, self._down, self._over = np.exp(a * u), np.exp(-b * u), 1 / (a + b)
        self._z = (self._up - self._down) * self._over
        self._slope = (a * self._up + b * self._down) * self._over

        self.squares = np.einsum("ip,ip->p", self._z, self._z)
        log_derivatives = (np.log(self._slope / self._cosh) - log_sd).sum(axis=0)
        self.log_jacobian = log_derivatives + np.log(component.whitening.diagonal()).sum()
        self.log_q = log_student(self.squares, dim, component.dof) + self.log_jacobian

    @cached_property
    def derivatives(self) -> Floats:
        """(channel, coordinate, point): ∂ log q / ∂ channel."""
        (a, b), u, up, down, over = self._powers, self._u, self._up, self._down, self._over
        r, z, slope, dof = self._r, self._z, self._slope, self.component.dof
        by_z = -z * ((dof + len(z)) / (dof + self.squares))
        rising, falling = a * up * over / slope, b * down * over / slope
        by_r = (by_z * slope + a * rising - b * falling - r / self._cosh) / self._cosh
        derivatives = np.empty((CHANNELS, *r.shape))
        derivatives[0], derivatives[1] = -self.inverse_sd * by_r, -1 - r * by_r
        derivatives[2] = a * over * (by_z * (u * up - z) - 1) + rising * (1 + a * u)
        derivatives[3] = b * over * (by_z * (u * down - z) - 1) + falling * (1 - b * u)
        return derivatives

    def tail_derivative(self) -> Floats:
        """∂ log q / ∂(1/ν), by a finite difference. In 1/ν the normal is a finite step away."""
        dim, dof = len(self._z), self.component.dof
        nearby = 1 / (1 / dof + 1e-5)
        return (log_student(self.squares, dim, nearby) - self.log_q + self.log_jacobian) / 1e-5

    def jacobian(self, terms: Ints, design: Floats) -> Floats:
        """(term, point): ∂ log q / ∂ coefficient."""
        return self.derivatives[terms[:, CHANNEL], terms[:, COORDINATE]] * design
