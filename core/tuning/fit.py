"""Fits one part's map by Gauss-Newton, adding terms while they pay and dropping the rest."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from core.arrays import Floats, Ints
from core.kernels.transport import MEAN, RIGHT, SPREAD
from core.tuning.lesson import Lesson
from core.tuning.misfit import GOOD_ENOUGH, Misfit, misfit
from core.tuning.part import CHANNEL, ONE, OTHER, Part
from core.tuning.surface import Surface, features_at, products
from core.tuning.terms import keys, shortlist, worth_adding

# Nats that a term must gain. There are more products to choose from, so chance offers them more.
PRICE, PRODUCT_PRICE = 4.0, 7.0
# A term stays while it earns this share of its price.
DROP_PRICE = 0.4
# A prior on the coefficients of each channel. A mean is bent as far as the levels ask.
PRIOR_SPREADS = np.array([100.0, 1.5, 0.5, 0.5])
LEAST_DOF, MOST_DOF = 0.8, 2000.0
MOST_PASSES, MOST_STEPS = 6, 6
MOST_TERMS_BEYOND_THE_BASE = 500
AS_GOOD_AS_IT_GETS = 1.05 * GOOD_ENOUGH
# Terms are worth adding while they gain this much for each point.
WORTHWHILE = 0.02


class Fit(NamedTuple):
    part: Part
    design: Floats
    surface: Surface
    misfit: Misfit

    @property
    def cost(self) -> float:
        """With the prior, in nats."""
        prior = 0.5 * _precisions(self.part.terms) @ self.part.coefficients**2
        return self.misfit.total + float(prior)

    @property
    def price(self) -> float:
        """With each term's price too, so that maps of different sizes can be compared."""
        return self.cost + price_of_terms(self.part.terms)


def price_of_terms(terms: Ints) -> float:
    return float(0.5 * _prices(terms).sum())


def _prices(terms: Ints) -> Floats:
    is_base = (terms[:, ONE] == 0) & (terms[:, CHANNEL] <= SPREAD)
    return np.where(is_base, 0, np.where(terms[:, OTHER] > 0, PRODUCT_PRICE, PRICE))


def _precisions(terms: Ints) -> Floats:
    is_constant = (terms[:, ONE] == 0) & (terms[:, CHANNEL] < RIGHT)
    narrowing = np.where((terms[:, CHANNEL] > MEAN) & (terms[:, OTHER] > 0), 3, 1)
    return np.where(is_constant, 0.01, narrowing / PRIOR_SPREADS[terms[:, CHANNEL]]) ** 2


class Fitting:
    def __init__(self, part: Part, lesson: Lesson) -> None:
        self._lesson, self._features = lesson, features_at(part, lesson.points)
        self._fits_tails = True
        self.fit = self._tried(part, products(self._features, part.terms), None)

    def improve(self, passes: int = MOST_PASSES, fit_tails: bool = True) -> Fit:
        """Each pass revises the terms, and then steps until little is left to gain.

        Heavy tails can stand in for a missing term, so a new map leaves them alone at first.
        """
        lesson = self._lesson
        enough = WORTHWHILE * max(lesson.trust * len(lesson.levels), lesson.weights.sum())
        self._fits_tails = fit_tails
        if self.fit.cost == np.inf:
            return self.fit
        if fit_tails:  # a wrong scale or tail would make hundreds of terms look useful
            self._descend(np.inf, enough)
        for _ in range(passes):
            before = self.fit.cost
            if self.fit.misfit.spread < AS_GOOD_AS_IT_GETS and lesson.trust > 1e-6:
                break
            self._descend(self._step(revise=True), enough)
            if not before - self.fit.cost > 2 * enough:
                break
        return self.fit

    def _descend(self, gain: float, enough: float) -> None:
        for _ in range(MOST_STEPS):
            if 0 < gain < 2 * enough or not (gain := self._step(revise=False)) > 0:
                break

    def _tried(self, part: Part, design: Floats, near: Misfit | None) -> Fit:
        surface = Surface(part, self._features, design)
        return Fit(part, design, surface, misfit(self._lesson, surface.log_q, near))

    def _step(self, revise: bool) -> float:
        part, design, surface, state = self.fit
        terms, count = part.terms, len(part.terms)
        if revise:
            terms = np.concatenate([terms, self._candidates()])
            design = np.concatenate([design, products(self._features, terms[count:])])
        # The last row is for the tails' weight 1/ν.
        jacobian = np.vstack([surface.jacobian(terms, design), surface.slope_in_tail()])
        coefficients = np.pad(part.coefficients, (0, len(terms) - count + 1))
        precisions = np.append(_precisions(terms), 1.0)
        gradient = jacobian @ state.pulls - precisions * coefficients
        if not self._fits_tails or (part.dof > 0.99 * MOST_DOF and gradient[-1] < 0):
            gradient[-1] = jacobian[-1] = 0
        curvature = self._curvature(terms, design, jacobian)
        curvature[np.diag_indices(len(gradient))] += precisions + 1e-9 * curvature.diagonal()
        if not np.isfinite(curvature).all():
            return 0.0

        used = np.append(np.arange(count), -1)
        if revise:
            used = self._revised(terms, count, curvature, gradient, coefficients)
        # The terms that stay make up for those that go.
        dropped = np.setdiff1d(np.arange(count), used)
        forces = [gradient[used], curvature[np.ix_(used, dropped)] @ coefficients[dropped]]
        change, amends = _solved(curvature[np.ix_(used, used)], np.transpose(forces)).T
        start = np.append(coefficients[used[:-1]], 1 / part.dof) + amends
        part, design = replace(part, terms=terms[used[:-1]]), design[used[:-1]]

        def moved(share: float) -> Fit:
            *values, tail = start + share * change
            dof = 1 / np.clip(tail, 1 / MOST_DOF, 1 / LEAST_DOF)
            return self._tried(replace(part, coefficients=np.array(values), dof=dof), design, state)

        before = self.fit.cost
        to_beat = before + DROP_PRICE * _prices(terms[dropped]).sum()
        self.fit = _line_search(moved, to_beat, gradient[used] @ change) or self.fit
        return max(0.0, before - self.fit.cost)

    def _information(self) -> tuple[Floats, Floats]:
        """Slopes by channel and weights by point, whose squares and products give the curvature."""
        return self.fit.surface.slopes, self.fit.misfit.stiffness + self._lesson.weights

    def _candidates(self) -> Ints:
        part, _, surface, state = self.fit
        roots, weights = self._information()
        forces, masses = surface.slopes[: len(roots)] * state.pulls, roots**2 * weights
        found = shortlist(self._features, forces, masses, part.necks)
        numbers, firsts = np.unique(keys(found), return_index=True)
        return found[firsts[~np.isin(numbers, keys(part.terms))]]

    def _curvature(self, terms: Ints, design: Floats, jacobian: Floats) -> Floats:
        """Gauss-Newton's, with the offset of the residuals projected out."""
        stiffness = self.fit.misfit.stiffness
        shift = jacobian @ stiffness
        jacobian *= np.sqrt(self._information()[1])
        return jacobian @ jacobian.T - np.outer(shift, shift / stiffness.sum())

    def _revised(
        self, terms: Ints, count: int, curvature: Floats, gradient: Floats, coefficients: Floats
    ) -> Ints:
        """The rows of the terms to go on with, in order, and last the tails' row."""
        held, offered = np.append(np.arange(count), -1), np.arange(count, len(terms))
        inverse = _solved(curvature[np.ix_(held, held)], np.eye(count + 1))
        shared = curvature[np.ix_(offered, held)]
        projector = shared @ inverse
        room = 4 * len(self.fit.part.order) + MOST_TERMS_BEYOND_THE_BASE - count
        chosen = worth_adding(
            curvature[np.ix_(offered, offered)] - projector @ shared.T,
            gradient[offered] - projector @ gradient[held],
            _prices(terms[offered]),
            max(0, min(room, len(self._lesson.levels) // 4 - count)),
        )
        # Two terms may each stand in for the other, so only one in each channel goes at a time.
        best = coefficients[held] + inverse @ gradient[held]
        losses = (0.5 * best**2 / inverse.diagonal())[:-1] - DROP_PRICE * _prices(terms[:count])
        idle = np.argsort(losses)[: np.sum(losses < 0)]
        idle = idle[np.unique(keys(terms[idle]) >> 40, return_index=True)[1]]
        used = np.concatenate([np.setdiff1d(np.arange(count), idle), offered[chosen]])
        return np.append(used[np.argsort(keys(terms[used]))], -1)


def _line_search(moved: Callable[[float], Fit], to_beat: float, slope: float) -> Fit | None:
    """Outliers inflate the curvature, so a step that does better than promised is lengthened."""
    for share in (1, 0.35, 0.1, 0.02):
        if (fit := moved(share)).cost < to_beat:
            while share in (1, 3) and to_beat - fit.cost > 0.7 * share * slope > 1:
                share *= 3
                fit = min(fit, moved(share), key=lambda each: each.cost)
            return fit
    return None


def _solved(matrix: Floats, right: Floats) -> Floats:
    sizes = np.sqrt(np.abs(matrix.diagonal()))
    return (np.linalg.solve(matrix / np.outer(sizes, sizes), (right.T / sizes).T).T / sizes).T
