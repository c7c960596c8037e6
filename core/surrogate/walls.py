"""Where the density is zero or fails: P(it has a value) = Π σ(features·wₖ), over the walls k.

A wall lies across one axis, or is flat, or is bent. Scattered failures are one that is the same
everywhere. Walls are added while the evidence rises, by Laplace's approximation.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import expit, log_expit

from core.arrays import Bools, Floats
from core.surrogate.algebra import rowwise, whitening_of

# The prior sds that are tried: of a wall's slope, in log odds for a standard deviation, and of its
# bend as a share of that.
SLOPES, BENDS = (4.0, 25.0, 150.0), (0.3, 2.0)
MAX_KNOTS, MAX_WALLS = 60, 12


@dataclass(frozen=True)
class Walls:
    """In the user's coordinates, in which most walls are flat."""

    centre: Floats
    widths: Floats
    whitening: Floats
    knots: Floats
    coefficients: Floats  # (feature, wall)

    def log_open(self, points: Floats) -> Floats:
        """The log chance of a value."""
        return log_expit(rowwise(self.features(points), self.coefficients)).sum(axis=1)

    def features(self, points: Floats) -> Floats:
        """1, the coordinates scaled and then whitened, and a distance from each knot."""
        z = rowwise(offsets := points - self.centre, self.whitening)
        bends = np.sqrt(1 + cdist(z, self.knots, "sqeuclidean"))
        bends -= bends.mean(axis=1, keepdims=True)
        return np.column_stack([np.ones(len(z)), offsets / self.widths, z, bends])


class Model(NamedTuple):
    log_evidence: float
    sds: Floats  # of the prior, as (feature, wall). A wall does not use a feature whose sd is 0
    coefficients: Floats


def fitted_walls(points: Floats, is_open: Bools, cloud: Floats) -> Walls:
    """`cloud` holds points that show the shape of the mass."""
    centre, dim = cloud.mean(axis=0), points.shape[1]
    whitening = whitening_of(cloud - centre)
    some = np.unique(np.linspace(0, len(points) - 1, MAX_KNOTS).astype(int))
    knots = (points[some] - centre) @ whitening
    walls = Walls(centre, cloud.std(axis=0) + 1e-300, whitening, knots, np.empty(0))
    features = walls.features(points)

    def best_with(model: Model, priors: Iterator[Floats]) -> Model:
        models = (_with_wall(model, sds, features, is_open) for sds in priors)
        return max(models, key=lambda each: each.log_evidence)

    flat = none = Model(-np.inf, *np.empty((2, features.shape[1], 0)))
    for _ in range(MAX_WALLS):
        log_open = log_expit(features @ flat.coefficients).sum(axis=1)
        more = best_with(flat, _flat_priors(features, is_open, log_open > np.log(0.5), dim))
        if not more.log_evidence > flat.log_evidence:
            break
        flat = more
    bent = best_with(none, _bent_priors(dim, len(knots)))
    return replace(walls, coefficients=max(flat, bent, key=lambda m: m.log_evidence).coefficients)


def _flat_priors(features: Floats, is_open: Bools, seems_open: Bools, dim: int) -> Iterator[Floats]:
    """The axes are the two that would explain the most of the points that are not explained yet."""
    x, columns = features[:, 1 : 1 + dim], np.eye(features.shape[1])
    unexplained, inside = x[~is_open & seems_open], x[is_open]
    counts = np.sum((unexplained < inside.min(axis=0)) | (unexplained > inside.max(axis=0)), axis=0)
    axes = [columns[1 + axis] for axis in np.argsort(-counts, kind="stable")[:2] if counts[axis]]
    yield 3 * columns[0]
    for slope in SLOPES:
        for used in (*axes, columns[1 + dim : 1 + 2 * dim].sum(axis=0)):
            yield slope * (3 * columns[0] + used)


def _bent_priors(dim: int, knots: int) -> Iterator[Floats]:
    for slope in SLOPES:
        for bend in BENDS:
            yield slope * np.r_[3, np.zeros(dim), np.ones(dim), np.full(knots, bend / knots**0.5)]


def _with_wall(model: Model, sds: Floats, features: Floats, is_open: Bools) -> Model:
    """Fisher scoring of all the walls, in units of their priors. The new one begins level."""
    sds = np.column_stack([model.sds, sds])
    first = np.column_stack([model.coefficients, 3 * np.eye(len(sds))[0]])
    used, walls = np.nonzero(sds)
    design, w = features[:, used] * sds[used, walls], first[used, walls] / sds[used, walls]
    members = np.eye(sds.shape[1])[walls]

    def log_chances(w: Floats) -> tuple[Floats, Floats, Floats]:
        log_odds = design * w @ members
        log_open = np.minimum(log_expit(log_odds).sum(axis=1), -1e-300)
        return log_odds, log_open, np.log(-np.expm1(log_open))

    def objective(w: Floats) -> float:
        return np.where(is_open, *log_chances(w)[1:]).sum() - w @ w / 2

    for _ in range(40):
        log_odds, log_open, log_shut = log_chances(w)
        # The gradient of log P, and that times the odds: a refused point pulls on its nearest wall.
        slopes = design * expit(-log_odds)[:, walls]
        pulls = design * np.exp(log_expit(-log_odds) + (log_open - log_shut)[:, None])[:, walls]
        information = np.eye(len(w)) + slopes.T @ pulls
        gradient = is_open @ slopes - ~is_open @ pulls - w
        step = np.linalg.solve(information, gradient)
        if step @ gradient < 1e-2:
            break
        w = max((w + share * step for share in (2, 1, 0.3, 0.05, 0.005)), key=objective)
    coefficients = np.zeros(sds.shape)
    coefficients[used, walls] = w * sds[used, walls]
    return Model(objective(w) - np.linalg.slogdet(information)[1] / 2, sds, coefficients)
