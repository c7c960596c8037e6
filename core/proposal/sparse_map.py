"""The map y(z) in whose coordinates Hamiltonian moves run. Its cost is linear in its terms.

First w = shift + scale·(z + Σₖ stretchₖ·(uₖ·z)·uₖ), with orthonormal uₖ. Then, one coordinate after
another, x = mean + sd·w, and y = centre + width·x. Five channels, each a sum of terms in a few
earlier x, give the conditional normal:

    ω = 1 / (1 + e^−switch),    sd = e^log_sd·√(1 − ω),    mean = base + ω·pull + √(ω(1 − ω))·bump.

That is the product of two normals, of which ω is one's share of the precision. So it is exact for a
normal effect with a normal prior and likelihood, centred or not, however narrow the prior gets.
"""

import math
from typing import NamedTuple

import numpy as np

from core.arrays import Floats, Ints
from core.compiling import compiled_loop, inlined, outlined
from core.proposal.factors import widths_of
from core.vectors import dot

BASE, LOG_SD, SWITCH, PULL, BUMP = range(5)
# Of a log sd by a standardised parent, for that to count as a scale.
LEAST_SLOPE = 0.1
# Rows of the workspace: x after a leading 1, its gradient, and what each conditional left behind.
X, BY_X, SD, RESIDUAL, SHARE, BY_SWITCH, WORK_ROWS = range(7)


class SparseMap(NamedTuple):
    columns: Ints  # the coordinates that move, each after those that it depends on
    centres: Floats  # in that order, as is all that follows
    widths: Floats
    first_terms: Ints  # where each coordinate's terms begin, and where the last one's end
    terms: Ints  # (term, 3): the channel, and two factors, each a parent's place + 1, or 0 for 1
    coefficients: Floats
    shifts: Floats
    scales: Floats
    directions: Floats  # (k, ·)
    stretches: Floats


def diagonal_map(columns: Ints, centres: Floats, widths: Floats) -> SparseMap:
    dim, whole = len(columns), np.int64
    terms = np.zeros(dim + 1, dtype=whole), np.empty((0, 3), dtype=whole), np.empty(0)
    linear = np.zeros(dim), np.ones(dim), np.empty((0, dim)), np.empty(0)
    return SparseMap(columns.astype(whole), centres.copy(), widths.copy(), *terms, *linear)


def linear_map(columns: Ints, centre: Floats, factor: Floats) -> SparseMap:
    """For a normal with the covariance FᵀF."""
    widths = widths_of(factor)[columns]
    sparse = diagonal_map(columns, centre[columns], widths)
    if len(factor) == 1:
        return sparse
    _, sds, directions = np.linalg.svd(factor[:, columns] / widths, full_matrices=False)
    return sparse._replace(directions=directions.copy(), stretches=np.maximum(sds, 1e-12) - 1)


def scale_places(sparse: SparseMap) -> Ints:
    """The coordinates that scale others, each √children times."""
    channels, parents, _ = sparse.terms.T
    is_scale = (channels == LOG_SD) & (np.abs(sparse.coefficients) > LEAST_SLOPE)
    children = np.bincount(parents[is_scale], minlength=1)[1:]
    return np.repeat(np.arange(len(children)), np.ceil(np.sqrt(children)).astype(np.int64))


def map_workspace(sparse: SparseMap) -> Floats:
    return np.zeros((WORK_ROWS, len(sparse.columns) + 1))


@inlined
def _stretch(sparse: SparseMap, vector: Floats, is_inverse: bool) -> None:
    for k, stretch in enumerate(sparse.stretches):
        direction = sparse.directions[k]
        amount = (-stretch / (1 + stretch) if is_inverse else stretch) * dot(vector, direction)
        for i in range(len(vector)):
            vector[i] += amount * direction[i]


@inlined
def _conditional(sparse: SparseMap, index: int, work: Floats) -> tuple[float, float]:
    """The mean and the log sd. It leaves the sd, ω and ∂ mean / ∂ switch in `work`."""
    base = log_sd = switch = pull = bump = 0.0
    has_switch = False
    for term in range(sparse.first_terms[index], sparse.first_terms[index + 1]):
        channel, one, other = sparse.terms[term, 0], sparse.terms[term, 1], sparse.terms[term, 2]
        amount = sparse.coefficients[term] * work[X, one] * work[X, other]
        if channel == BASE:
            base += amount
        elif channel == LOG_SD:
            log_sd += amount
        elif channel == SWITCH:
            switch, has_switch = switch + amount, True
        elif channel == PULL:
            pull += amount
        else:
            bump += amount
    if has_switch:
        odds = math.exp(-abs(switch))
        share, root = (1 if switch > 0 else odds) / (1 + odds), math.sqrt(odds) / (1 + odds)
        base += share * pull + root * bump
        log_sd -= 0.5 * (max(switch, 0.0) + math.log1p(odds))
        work[SHARE, index] = share
        work[BY_SWITCH, index] = root * (root * pull + (0.5 - share) * bump)
    work[SD, index] = math.exp(log_sd) if log_sd else 1.0
    return base, log_sd


@outlined
def to_position(sparse: SparseMap, latent: Floats, position: Floats, work: Floats) -> float:
    """Write y(z). Returns log |dy/dz|, up to a constant."""
    stretched, log_jacobian = work[RESIDUAL][: len(latent)], 0.0
    for i in range(len(latent)):
        stretched[i] = latent[i]
    _stretch(sparse, stretched, False)
    work[X, 0] = 1.0
    for i in range(len(latent)):
        mean, log_sd = _conditional(sparse, i, work)
        work[RESIDUAL, i] = work[SD, i] * (sparse.shifts[i] + sparse.scales[i] * stretched[i])
        work[X, i + 1], log_jacobian = mean + work[RESIDUAL, i], log_jacobian + log_sd
        position[sparse.columns[i]] = sparse.centres[i] + sparse.widths[i] * work[X, i + 1]
    return log_jacobian


@outlined
def to_latent(sparse: SparseMap, position: Floats, latent: Floats, work: Floats) -> float:
    """The inverse of `to_position`, with the same result and the same `work`."""
    work[X, 0], log_jacobian = 1.0, 0.0
    for i in range(len(latent)):
        mean, log_sd = _conditional(sparse, i, work)
        work[X, i + 1] = (position[sparse.columns[i]] - sparse.centres[i]) / sparse.widths[i]
        work[RESIDUAL, i], log_jacobian = work[X, i + 1] - mean, log_jacobian + log_sd
        latent[i] = (work[RESIDUAL, i] / work[SD, i] - sparse.shifts[i]) / sparse.scales[i]
    _stretch(sparse, latent, True)
    return log_jacobian


@outlined
def shift_one(sparse: SparseMap, place: int, amount: float, latent: Floats) -> None:
    """Move one w by so many of its sds, and no other."""
    _stretch(sparse, latent, False)
    latent[place] += amount
    _stretch(sparse, latent, True)


@outlined
def latent_gradient(sparse: SparseMap, gradient: Floats, out: Floats, work: Floats) -> None:
    """∇ [log π(y(z)) + log |dy/dz|] from ∇ log π, at the point that `work` was last used for."""
    by_x = work[BY_X]
    for i in range(len(out)):
        by_x[i + 1] = sparse.widths[i] * gradient[sparse.columns[i]]
    for i in range(len(out) - 1, -1, -1):
        by_mean, share = by_x[i + 1], work[SHARE, i]
        by_log_sd = by_mean * work[RESIDUAL, i] + 1
        out[i] = by_mean * work[SD, i] * sparse.scales[i]
        for term in range(sparse.first_terms[i], sparse.first_terms[i + 1]):
            channel, one, other = (
                sparse.terms[term, 0],
                sparse.terms[term, 1],
                sparse.terms[term, 2],
            )
            if channel == BASE:
                slope = by_mean
            elif channel == LOG_SD:
                slope = by_log_sd
            elif channel == SWITCH:
                slope = by_mean * work[BY_SWITCH, i] - 0.5 * share * by_log_sd
            elif channel == PULL:
                slope = by_mean * share
            else:
                slope = by_mean * math.sqrt(share * (1 - share))
            if one:
                by_x[one] += sparse.coefficients[term] * slope * work[X, other]
            if other:
                by_x[other] += sparse.coefficients[term] * slope * work[X, one]
    _stretch(sparse, out, False)


@compiled_loop
def _in_latent(
    sparse: SparseMap, positions: Floats, gradients: Floats, out: Floats, work: Floats
) -> None:
    for row in range(len(positions)):
        to_latent(sparse, positions[row], out[0, row], work)
        latent_gradient(sparse, gradients[row], out[1, row], work)


def in_latent(sparse: SparseMap, positions: Floats, gradients: Floats) -> tuple[Floats, Floats]:
    """Rows of z, and of the gradient there."""
    out = np.empty((2, len(positions), len(sparse.columns)))
    positions, gradients = np.array(positions, order="C"), np.array(gradients, order="C")
    _in_latent(sparse, positions, gradients, out, map_workspace(sparse))
    return out[0], out[1]
