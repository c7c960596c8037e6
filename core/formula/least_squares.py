"""The cost of a curve, and Levenberg-Marquardt descents from many points at once.

The cost is −log likelihood at the best noise, plus z²/2 for each prior that the user gave, where
z = Φ⁻¹(F(θ)). Parameters that enter linearly are solved for at every step (variable projection),
so that they need no guess and long valleys are short.
"""

import copy
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.special import ndtr

from core.arrays import Bools, Floats, Ints
from core.formula.expression import differentiate, linear_parameters
from core.formula.families import DOF, NOISE
from core.formula.model import Model
from core.targets.target import Target

# Student's degrees of freedom during the search: low enough to ignore outliers.
SEARCH_DOF = 4.0
# Below this share of a count the Poisson log likelihood goes on as a line, so that a curve which
# dips under zero has a slope to follow.
LEAST_MEAN = 1e-3
# Of the data's spread and size: scatter below this is the rounding of doubles.
LEAST_NOISE, ROUNDING = 1e-10, 1e-14
# Keeps a singular system solvable, for columns of unit length.
RIDGE = 1e-13
# Numbers in the arrays of one batch.
BATCH = 100_000
# Values of z at which the priors' quantiles are tabulated.
SCORES = np.linspace(-6, 6, 97)


class Points(NamedTuple):
    theta: Floats  # (point, parameter of the curve)
    costs: Floats

    def ranked(self) -> "Points":
        order = np.argsort(self.costs, kind="stable")[: np.isfinite(self.costs).sum()]
        return Points(self.theta[order], self.costs[order])

    def joined(self, other: "Points") -> "Points":
        return Points(np.vstack([self.theta, other.theta]), np.append(self.costs, other.costs))


class Problem:
    """Over the curve's free parameters. `given` is the target with only the user's words."""

    def __init__(self, model: Model, given: Target, fixed: Mapping[str, float]) -> None:
        self.model, self.columns, self.y = model, model.columns, model.y
        self.errors = np.ones(len(self.y)) if model.errors is None else model.errors
        self.fixed = {name: np.float64(value) for name, value in fixed.items()}
        self.names = [name for name in model.right.parameters if name not in fixed]
        self.dim, limits = len(self.names), given.parameters
        self.lower, self.upper = limits.lower[: self.dim], limits.upper[: self.dim]
        self.is_periodic, self.is_integer = limits.periodic[: self.dim], limits.integer[: self.dim]
        self.orderings = [group[group < self.dim] for group in limits.orderings]
        self.is_linear = np.isin(self.names, linear_parameters(model.right, self.names))
        self.is_free = np.ones(self.dim, dtype=bool)
        self.dof = fixed.get(DOF, SEARCH_DOF) if model.family.own_parameters else None
        self.least_mean = LEAST_MEAN * np.clip(self.y.mean(), 1 / len(self.y), 1)

        quantiles = given.prior.quantiles(np.tile(ndtr(SCORES)[:, None], given.dim))
        self.quantiles = {
            int(at): quantiles[:, at] for at in np.flatnonzero(given.prior.has_prior[: self.dim])
        }
        self.noise_floor = max(LEAST_NOISE * self.y.std(), ROUNDING * np.abs(self.y).max()) or 1e-14
        self.noise_range = (fixed.get(NOISE, 1.0),) * 2
        if NOISE in given.names:
            at = given.names.index(NOISE)
            ends = quantiles[np.abs(SCORES) == 2, at]
            low, high = ends if given.prior.has_prior[at] else (limits.lower[at], limits.upper[at])
            self.noise_range = (max(low, self.noise_floor), max(high, self.noise_floor))

    def on_rows(self, rows: Ints) -> Self:
        part = copy.copy(self)
        part.columns = {name: column[rows] for name, column in self.columns.items()}
        part.y, part.errors = self.y[rows], self.errors[rows]
        return part

    def holding(self, is_held: Bools) -> Self:
        part = copy.copy(self)
        part.is_free, part.is_linear = self.is_free & ~is_held, self.is_linear & ~is_held
        return part

    def values(self, theta: Floats) -> dict[str, Any]:
        return self.columns | self.fixed | dict(zip(self.names, theta.T[:, :, None], strict=True))

    def curves(self, theta: Floats, wanted: Sequence[int] | Ints = ()) -> tuple[Floats, Floats]:
        """As (point, row), and their derivatives as (point, wanted parameter, row)."""
        names, shape = [self.names[at] for at in wanted], (len(theta), len(self.y))
        value, gradient = differentiate(self.model.right, self.values(theta), names)
        slopes = np.empty((shape[0], len(names), shape[1]))
        for at, name in enumerate(names):
            slopes[:, at] = gradient[name]
        slopes[~np.isfinite(slopes)] = 0  # 0·∞, where the curve has levelled off
        return np.broadcast_to(value, shape), slopes

    def allowed(self, theta: Floats) -> Floats:
        wrapped = self.lower + (theta - self.lower) % (self.upper - self.lower)
        theta = np.where(self.is_periodic, wrapped, theta)
        for group in self.orderings:
            theta[:, group] = np.sort(theta[:, group])
        return np.clip(theta, self.lower, self.upper)

    def noise(self, curves: Floats) -> Floats:
        """The best for each curve, as a column. For Student's t, by a few steps of EM."""
        squares = ((self.y - curves) / self.errors) ** 2
        variance = squares.mean(axis=1, keepdims=True)
        if self.dof and self.noise_range[0] < self.noise_range[1]:
            variance = np.median(squares, axis=1, keepdims=True) + 1e-4 * variance + 1e-300
            for _ in range(6):
                weights = 1 / (self.dof + squares / variance)
                variance = (weights * squares).sum(1, keepdims=True) / weights.sum(1, keepdims=True)
                variance += 1e-300
        return np.clip(np.sqrt(variance), *self.noise_range)

    def weighted(self, curves: Floats) -> tuple[Floats, Floats]:
        """The square roots of the IRLS weights, and the working residuals times them."""
        if not self.model.family.has_scale:
            mean = np.maximum(curves, self.least_mean)
            return mean**-0.5, (self.y - mean * np.where(curves < 0, -1, 1)) * mean**-0.5
        roots = 1 / (self.errors * self.noise(curves))
        if self.dof:
            roots = roots * np.sqrt((self.dof + 1) / (self.dof + ((self.y - curves) * roots) ** 2))
        return roots, (self.y - curves) * roots

    def prior_scores(self, theta: Floats) -> tuple[Floats, Floats]:
        """z and its slope, which go on as a line beyond the table. Zero without a prior."""
        scores, slopes = np.zeros((2, *theta.shape))
        for at, quantiles in self.quantiles.items():
            knots, first = np.unique(quantiles, return_index=True)
            if len(knots) > 1:
                cell = np.clip(np.searchsorted(knots, theta[:, at]) - 1, 0, len(knots) - 2)
                slopes[:, at] = (np.diff(SCORES[first]) / np.diff(knots))[cell]
                scores[:, at] = SCORES[first][cell] + slopes[:, at] * (theta[:, at] - knots[cell])
        return scores, slopes

    def costs(self, theta: Floats, curves: Floats | None = None) -> Floats:
        curves = self.curves(theta)[0] if curves is None else curves
        if self.model.family.has_scale:
            scales = self.errors * self.noise(curves)
            total = -self.model.family.log_kernel(self.y, curves, scales, self.dof).sum(axis=1)
        else:
            mean = np.maximum(curves, self.least_mean)
            total = np.sum(np.abs(curves) - self.y * (np.log(mean) + curves / mean - 1), axis=1)
        if self.quantiles:
            total = total + 0.5 * np.sum(self.prior_scores(theta)[0] ** 2, axis=1)
        return np.where(np.isfinite(total), total, np.inf)

    def projected(self, theta: Floats, roots: Floats | None = None) -> Points:
        """With the linear parameters solved for, under these weights or else first guesses."""
        linear = np.flatnonzero(self.is_linear)
        if not len(linear):
            return Points(theta, self.costs(theta))
        offsets, basis = self.curves(np.where(self.is_linear, 0, theta), linear)
        passes = 3 if roots is None and self.dof else 1
        if roots is None:
            roots = 1 / (self.errors if self.model.family.has_scale else np.sqrt(self.y + 1))[None]
        theta = theta.copy()
        for left in reversed(range(passes)):
            theta[:, linear] = solved(basis * roots[:, None], (self.y - offsets) * roots, RIDGE)
            curves = offsets + (theta[:, None, linear] @ basis)[:, 0]
            roots = self.weighted(curves)[0] if left else roots
        allowed = self.allowed(theta)
        return Points(allowed, self.costs(allowed, curves if np.all(allowed == theta) else None))

    def screened(self, theta: Floats) -> Points:
        parts = [self.projected(batch) for batch in self._batches(theta)]
        return Points(*map(np.concatenate, zip(*parts, strict=True)))

    def _batches(self, theta: Floats) -> list[Floats]:
        return np.array_split(theta, np.clip(len(theta) * len(self.y) // BATCH, 1, len(theta) or 1))

    def linearised(self, theta: Floats) -> tuple[Floats, Floats, Floats]:
        """The weighted Jacobian and residuals, with a row for each prior, and the roots."""
        curves, slopes = self.curves(theta, np.arange(self.dim))
        roots, residuals = self.weighted(curves)
        scores, prior_slopes = self.prior_scores(theta)
        prior_rows = prior_slopes[:, :, None] * np.eye(self.dim)
        jacobian = np.concatenate([slopes * roots[:, None], prior_rows], axis=2)
        return jacobian, np.hstack([residuals, -scores]), roots

    def descended(self, theta: Floats, steps: int, tolerance: float = 1e-3) -> Points:
        """Each goes on until a step that is hardly damped gains less than `tolerance`."""
        parts = [self._descended(each.copy(), steps, tolerance) for each in self._batches(theta)]
        return Points(*map(np.concatenate, zip(*parts, strict=True)))

    def _descended(self, theta: Floats, steps: int, tolerance: float) -> Points:
        costs, damping = self.costs(theta), np.full(len(theta), 0.1)
        active = np.flatnonzero(np.isfinite(costs))
        for _ in range(steps):
            if not len(active):
                break
            here = theta[active]
            jacobian, residuals, roots = self.linearised(here)
            pull = (jacobian @ residuals[:, :, None])[:, :, 0]
            is_stopped = np.where(pull < 0, here <= self.lower, here >= self.upper)
            jacobian[is_stopped | ~self.is_free] = 0
            # Linear parameters are all but undamped, or their valley would seem as steep as ever.
            ridges = damping[active, None] * np.where(self.is_linear, 1e-4, 1) + RIDGE
            trial = self.allowed(here + solved(jacobian, residuals, ridges) * self.is_free)
            best = Points(trial, self.costs(trial))
            if self.is_linear.any():  # which knows nothing of priors, so may be the worse
                other = self.projected(trial, roots)
                is_better = other.costs < best.costs
                trial[is_better], best.costs[is_better] = (each[is_better] for each in other)
            gains = costs[active] - best.costs
            theta[active[gains > 0]], costs[active[gains > 0]] = (each[gains > 0] for each in best)
            is_level = (np.abs(gains) < tolerance) & (damping[active] < 1e-4)
            damping[active] *= np.where(gains > -tolerance / 1000, 0.25, 3)
            active = active[~is_level & (damping[active] < 1e4)]
        return Points(theta, costs)


def solved(columns: Floats, residuals: Floats, ridges: Any) -> Floats:
    """argmin |columnsᵀ·x − residuals|² + Σ (ridge·|column|·x)² for each point, by QR."""
    count, width, length = columns.shape
    peaks = np.abs(columns).max(axis=2)  # taken out first, since the squares may overflow
    peaks = np.where(peaks > 1e-300, peaks, np.inf)
    system = np.zeros((count, width + 1, length + width))
    body = system[:, :width, :length]
    np.divide(columns, peaks[:, :, None], out=body)
    lengths = np.maximum(np.sqrt(np.einsum("pkn,pkn->pk", body, body)), 1)
    system[:, width, :length] = residuals
    system[~np.isfinite(system.sum(axis=(1, 2)))] = 0
    system[:, np.arange(width), length + np.arange(width)] = ridges * np.nan_to_num(lengths, nan=1)
    factor: Any = np.linalg.qr(system.transpose(0, 2, 1), mode="r")
    return np.linalg.solve(factor[:, :width, :width], factor[:, :width, width:])[:, :, 0] / peaks
