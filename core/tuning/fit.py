"""Fits one part's map by Gauss-Newton, adding terms while they pay and dropping the rest."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from core.arrays import Floats, Ints
from core.kernels.transport import MEAN, RIGHT, SPREAD
from core.tuning.lesson import Lesson
from core.tuning.misfit import Misfit, misfit
from core.tuning.part import CHANNEL, ONE, OTHER, Part
from core.tuning.surface import Surface, features_at, products
from core.tuning.terms import keys, shortlist, worth_adding

# Nats that a term must gain. There are more products to choose from, so chance offers them more.
PRICE, PRODUCT_PRICE = 4.0, 7.0
# A prior on the coefficients of each channel. A mean is bent as far as the levels ask.
PRIOR_SPREADS = np.array([100.0, 1.5, 0.5, 0.5])
LEAST_DOF, MOST_DOF = 0.8, 2000.0
MOST_PASSES = 6
MOST_TERMS_BEYOND_THE_BASE = 500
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
        return self.misfit.total + 0.5 * _precisions(self.part.terms) @ self.part.coefficients**2

    @property
    def price(self) -> float:
        """With each term's price too, so that maps of different sizes can be compared."""
        return self.cost + 0.5 * _prices(self.part.terms).sum()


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
        self.fit = self._tried(part, products(self._features, part.terms), None)

    def improve(self, passes: int = MOST_PASSES) -> Fit:
        """Each pass revises the terms, and then steps until little is left to gain."""
        enough = WORTHWHILE * self._lesson.trust * len(self._lesson.levels)
        for _ in range(passes if self.fit.cost < np.inf else 0):
            before = self.fit.cost
            gain = self._step(revise=True)
            for _ in range(6):
                if not gain > 2 * enough:
                    break
                gain = self._step(revise=False)
            if not before - self.fit.cost > 3 * enough:
                break
        return self.fit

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
        if 1 / part.dof <= 1 / MOST_DOF and gradient[-1] < 0:
            gradient[-1] = jacobian[-1] = 0
        curvature = self._curvature(jacobian, state, precisions)
        if not np.isfinite(curvature).all():
            return 0.0

        used = np.append(np.arange(count), -1)
        if revise:
            used = self._revised(terms, count, curvature, gradient, coefficients)
        # Dropping a term is a step to zero, which the others make up for.
        dropped = np.setdiff1d(np.arange(count), used)
        force = gradient[used] + curvature[np.ix_(used, dropped)] @ coefficients[dropped]
        change = _solved(curvature[np.ix_(used, used)], force)
        terms, design, start = terms[used[:-1]], design[used[:-1]], coefficients[used[:-1]]
        before = self.fit
        for share in (1, 0.4, 0.15, 0.04):
            tail = np.clip(1 / part.dof + share * change[-1], 1 / MOST_DOF, 1 / LEAST_DOF)
            moved = replace(part, terms=terms, coefficients=start + share * change[:-1], dof=1 / tail)
            if (tried := self._tried(moved, design, state)).price < before.price:
                self.fit = tried
                break
        return before.cost - self.fit.cost

    def _candidates(self) -> Ints:
        part, _, surface, state = self.fit
        stiffness, most = state.stiffness + self._lesson.weights, min(40 + 8 * len(part.order), 300)
        found = shortlist(self._features, surface.slopes, state.pulls, stiffness, most)
        numbers, firsts = np.unique(keys(found), return_index=True)
        return found[firsts[~np.isin(numbers, keys(part.terms))]]

    def _curvature(self, jacobian: Floats, state: Misfit, precisions: Floats) -> Floats:
        """Gauss-Newton's, with the offset of the residuals projected out."""
        shift = jacobian @ state.stiffness
        jacobian *= np.sqrt(state.stiffness + self._lesson.weights)
        curvature = jacobian @ jacobian.T - np.outer(shift, shift / state.stiffness.sum())
        curvature[np.diag_indices(len(shift))] += precisions + 1e-9 * curvature.diagonal()
        return curvature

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
        losses = (0.5 * best**2 / inverse.diagonal())[:-1] - 0.4 * _prices(terms[:count])
        idle = np.argsort(losses)[: np.sum(losses < 0)]
        idle = idle[np.unique(keys(terms[idle]) >> 40, return_index=True)[1]]
        used = np.concatenate([np.setdiff1d(np.arange(count), idle), offered[chosen]])
        return np.append(used[np.argsort(keys(terms[used]))], -1)


def _solved(matrix: Floats, right: Floats) -> Floats:
    sizes = np.sqrt(np.abs(matrix.diagonal()))
    return (np.linalg.solve(matrix / np.outer(sizes, sizes), (right.T / sizes).T).T / sizes).T
