"""One part of the learned proposal, in the form that fitting works with."""

import math
from dataclasses import dataclass

import numpy as np

from core.arrays import Floats, Ints
from core.kernels.mixture import LAYERS_EACH, Mixture
from core.kernels.transport import FEATURES_EACH, MEAN, SPREAD, Maps
from core.tuning.covariance import square, widths_of

# Columns of Part.terms.
COORDINATE, CHANNEL, ONE, OTHER = range(4)
# The skirt's tails are heavy, so that no draw's ratio π/q is far beyond the others'.
SKIRT_DOF = 3.0
LEAST_SKIRT = 0.025
FIRST_SKIRT_WIDTH = 2.0
# Slopes and intercepts that put a hinge one standard deviation out on each side.
HINGES = ((2.0, -2.0), (-2.0, -2.0))


@dataclass(frozen=True)
class Part:
    order: Ints
    centre: Floats  # in that order, as is all that follows
    whitening: Floats
    terms: Ints  # (term, column), sorted
    coefficients: Floats
    dof: float
    necks: Ints  # the direction of each coordinate's neck, or 0
    hinges: Floats  # (coordinate, 2, 2), as in `Maps`
    factor: Floats  # of the draws' covariance, in the target's own order
    weight: float = 1.0
    misfit: float = np.inf  # the spread of log π − log q where it was fitted
    was_defended: bool = False  # it beat a fresh map in the last round
    skirt: float = LEAST_SKIRT
    skirt_width: float = FIRST_SKIRT_WIDTH

    def used_hinges(self) -> Floats:
        is_used = np.isin(np.arange(FEATURES_EACH * len(self.order)) + 1, self.terms[:, ONE:])
        return self.hinges * is_used.reshape(-1, FEATURES_EACH)[:, 1:, None]


def linear_part(centre: Floats, factor: Floats, order: Ints, dof: float, whiten: bool) -> Part:
    """A Student-t with this covariance, or without `whiten` with only its diagonal."""
    dim, widths = len(centre), widths_of(factor)[order]
    whitening = np.eye(dim)
    if whiten and len(factor) > 1:
        upper = np.asarray(np.linalg.qr(square(factor)[:, order] / widths, mode="r"))
        upper *= np.where(np.diag(upper) < 0, -1, 1)[:, None]
        whitening = np.tril(np.linalg.inv(upper + np.diag(np.diag(upper) < 1e-15) * 1e-15).T)
        # Rounding leaves specks where there is no correlation, and zeros are skipped for free.
        whitening[np.abs(whitening) < 1e-7 * np.diag(whitening)[:, None]] = 0
    return Part(
        order=order,
        centre=centre[order],
        whitening=whitening / widths,
        terms=np.array([(i, channel, 0, 0) for i in range(dim) for channel in (MEAN, SPREAD)]),
        coefficients=np.zeros(2 * dim),
        dof=dof,
        necks=np.zeros(dim, dtype=np.int64),
        hinges=np.tile(HINGES, (dim, 1, 1)),
        factor=factor,
    )


def log_student(squares: Floats | float, dim: int, dof: float) -> Floats:
    """The standard multivariate t, at points of these squared lengths."""
    constant = math.lgamma((dof + dim) / 2) - math.lgamma(dof / 2)
    return constant - dim / 2 * math.log(dof * math.pi) - (dof + dim) / 2 * np.log1p(squares / dof)


def as_mixture(parts: list[Part]) -> Mixture:
    dim = len(parts[0].order)
    offsets = np.cumsum([0, *(len(part.terms) for part in parts)])
    whitenings = np.array([part.whitening for part in parts])
    maps = Maps(
        orders=np.array([part.order for part in parts], dtype=np.int64),
        centres=np.array([part.centre for part in parts]),
        whitenings=whitenings,
        first_columns=(whitenings != 0).argmax(axis=2).astype(np.int64),
        log_determinants=np.log(whitenings.diagonal(axis1=1, axis2=2)).sum(axis=1),
        first_terms=np.array(
            [
                offset + np.searchsorted(part.terms[:, COORDINATE], np.arange(dim + 1))
                for part, offset in zip(parts, offsets, strict=False)
            ],
            dtype=np.int64,
        ),
        terms=np.concatenate([part.terms[:, CHANNEL:] for part in parts]).astype(np.int64),
        coefficients=np.concatenate([part.coefficients for part in parts]),
        hinges=np.array([part.used_hinges() for part in parts]),
    )
    weights = np.array([(p.weight * (1 - p.skirt), p.weight * p.skirt) for p in parts]).ravel()
    weights /= weights.sum()
    dofs = np.array([(part.dof, min(part.dof, SKIRT_DOF)) for part in parts]).ravel()
    widths = np.array([(1.0, part.skirt_width) for part in parts]).ravel()
    peaks = np.array([log_student(0.0, dim, dof) for dof in dofs])
    return Mixture(maps, weights, dofs, widths, np.log(weights) + peaks - dim * np.log(widths))


def parts_of(mixture: Mixture) -> list[Part]:
    """The inverse of `as_mixture`, but for what only a further fit would need."""
    maps, parts = mixture.maps, []
    for index, firsts in enumerate(maps.first_terms):
        own, dim = slice(firsts[0], firsts[-1]), len(firsts) - 1
        core, skirt = mixture.weights.reshape(-1, LAYERS_EACH)[index]
        parts.append(
            Part(
                order=maps.orders[index],
                centre=maps.centres[index],
                whitening=maps.whitenings[index],
                terms=np.column_stack([np.arange(dim).repeat(np.diff(firsts)), maps.terms[own]]),
                coefficients=maps.coefficients[own],
                dof=float(mixture.dofs[LAYERS_EACH * index]),
                necks=np.zeros(dim, dtype=np.int64),
                hinges=maps.hinges[index],
                factor=np.ones((1, dim)),
                weight=float(core + skirt),
                skirt=float(skirt / (core + skirt)),
                skirt_width=float(mixture.widths[LAYERS_EACH * index + 1]),
            )
        )
    return parts
