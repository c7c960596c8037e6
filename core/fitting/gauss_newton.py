"""Fits one part's map by Gauss-Newton, adding terms while they pay and dropping the rest."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from core.arrays import Floats, Ints
from core.fitting.basis import keys, screened_terms, worth_adding
from core.fitting.objective import GOOD_ENOUGH, Loss, TrainingSet, loss
from core.proposal.component import (
    CHANNEL,
    COORDINATE,
    ONE,
    OTHER,
    Component,
    LogDensityTerms,
    features_at,
    log_student,
    products,
)
from core.proposal.transport import LOG_SD, MEAN, RIGHT

# Nats that a term must gain. There are more products to choose from, so chance offers them more.
PENALTY, PRODUCT_PENALTY = 4.0, 7.0
# A term stays while it earns this share of its price.
DROP_PENALTY = 0.4
# A prior on the coefficients of each channel. A mean is bent as far as the levels ask.
PRIOR_SPREADS = np.array([100.0, 1.5, 0.5, 0.5])
MIN_DOF, MAX_DOF = 0.8, 2000.0
MAX_PASSES, MAX_STEPS = 6, 6
MAX_TERMS_BEYOND_THE_BASE = 500
AS_GOOD_AS_IT_GETS = 1.05 * GOOD_ENOUGH
# Terms are worth adding while they gain this much for each point.
WORTHWHILE = 0.02


class Fit(NamedTuple):
    component: Component
    design: Floats
    surface: LogDensityTerms
    loss: Loss

    @property
    def cost(self) -> float:
        """With the prior, in nats."""
        prior = 0.5 * _precisions(self.component.terms) @ self.component.coefficients**2
        return self.loss.total + float(prior)

    @property
    def penalised_loss(self) -> float:
        """With each term's price too, so that maps of different sizes can be compared."""
        return self.cost + penalty_of_terms(self.component.terms)


def penalty_of_terms(terms: Ints) -> float:
    return float(0.5 * _penalties(terms).sum())


def _penalties(terms: Ints) -> Floats:
    is_base = (terms[:, ONE] == 0) & (terms[:, CHANNEL] <= LOG_SD)
    return np.where(is_base, 0, np.where(terms[:, OTHER] > 0, PRODUCT_PENALTY, PENALTY))


def _precisions(terms: Ints) -> Floats:
    is_constant = (terms[:, ONE] == 0) & (terms[:, CHANNEL] < RIGHT)
    narrowing = np.where((terms[:, CHANNEL] > MEAN) & (terms[:, OTHER] > 0), 3, 1)
    return np.where(is_constant, 0.01, narrowing / PRIOR_SPREADS[terms[:, CHANNEL]]) ** 2


class Fitting:
    def __init__(self, component: Component, training: TrainingSet) -> None:
        self._training, self._features = training, features_at(component, training.positions)
        self._fits_tails = True
        self.fit = self._tried(component, products(self._features, component.terms), None)

    def improve(self, passes: int = MAX_PASSES, fit_tails: bool = True) -> Fit:
        """Each pass revises the terms, and then steps until little is left to gain.

        Heavy tails can stand in for a missing term, so a new map leaves them alone at first.
        """
        training = self._training
        enough = WORTHWHILE * max(
            training.observation_weight * len(training.log_targets), training.weights.sum()
        )
        self._fits_tails = fit_tails
        if self.fit.cost == np.inf:
            return self.fit
        if fit_tails:  # a wrong scale or tail would make hundreds of terms look useful
            self._descend(np.inf, enough)
        for _ in range(passes):
            before = self.fit.cost
            if self.fit.loss.spread < AS_GOOD_AS_IT_GETS and training.observation_weight > 1e-6:
                break
            self._descend(self._step(revise=True), enough)
            if not before - self.fit.cost > 2 * enough:
                break
        return self.fit

    def _descend(self, gain: float, enough: float) -> None:
        for _ in range(MAX_STEPS):
            if 0 < gain < 2 * enough or not (gain := self._step(revise=False)) > 0:
                break

    def _tried(self, component: Component, design: Floats, near: Loss | None) -> Fit:
        surface = LogDensityTerms(component, self._features, design)
        return Fit(component, design, surface, loss(self._training, surface.log_q, near))

    def _step(self, revise: bool) -> float:
        component, design, surface, state = self.fit
        terms, count = component.terms, len(component.terms)
        if revise:
            terms = np.concatenate([terms, self._candidates()])
            design = np.concatenate([design, products(self._features, terms[count:])])
        # The last row is for the tails' weight 1/ν.
        jacobian = np.vstack([surface.jacobian(terms, design), surface.slope_in_tail()])
        coefficients = np.pad(component.coefficients, (0, len(terms) - count + 1))
        precisions = np.append(_precisions(terms), 1.0)
        gradient = jacobian @ state.gradient_terms - precisions * coefficients
        if not self._fits_tails or (component.dof > 0.99 * MAX_DOF and gradient[-1] < 0):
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
        gradient_terms = [gradient[used], curvature[np.ix_(used, dropped)] @ coefficients[dropped]]
        change, amends = _solved(curvature[np.ix_(used, used)], np.transpose(gradient_terms)).T
        start = np.append(coefficients[used[:-1]], 1 / component.dof) + amends
        component, design = replace(component, terms=terms[used[:-1]]), design[used[:-1]]

        def moved(share: float) -> Fit:
            *values, tail = start + share * change
            dof = 1 / np.clip(tail, 1 / MAX_DOF, 1 / MIN_DOF)
            return self._tried(
                replace(component, coefficients=np.array(values), dof=dof), design, state
            )

        before = self.fit.cost
        to_beat = before + DROP_PENALTY * _penalties(terms[dropped]).sum()
        self.fit = _line_search(moved, to_beat, gradient[used] @ change) or self.fit
        return max(0.0, before - self.fit.cost)

    def _information(self) -> tuple[Floats, Floats]:
        """Slopes by channel and weights by point, whose squares and products give the curvature."""
        return self.fit.surface.slopes, self.fit.loss.irls_weights + self._training.weights

    def _candidates(self) -> Ints:
        component, _, surface, state = self.fit
        roots, weights = self._information()
        gradient_terms, masses = (
            surface.slopes[: len(roots)] * state.gradient_terms,
            roots**2 * weights,
        )
        found = screened_terms(self._features, gradient_terms, masses, component.funnels)
        numbers, firsts = np.unique(keys(found), return_index=True)
        return found[firsts[~np.isin(numbers, keys(component.terms))]]

    def _curvature(self, terms: Ints, design: Floats, jacobian: Floats) -> Floats:
        """Gauss-Newton's, with the offset of the residuals projected out."""
        irls_weights = self.fit.loss.irls_weights
        shift = jacobian @ irls_weights
        jacobian *= np.sqrt(self._information()[1])
        return jacobian @ jacobian.T - np.outer(shift, shift / irls_weights.sum())

    def _revised(
        self, terms: Ints, count: int, curvature: Floats, gradient: Floats, coefficients: Floats
    ) -> Ints:
        """The rows of the terms to go on with, in order, and last the tails' row."""
        held, offered = np.append(np.arange(count), -1), np.arange(count, len(terms))
        inverse = _solved(curvature[np.ix_(held, held)], np.eye(count + 1))
        shared = curvature[np.ix_(offered, held)]
        projector = shared @ inverse
        room = 4 * len(self.fit.component.order) + MAX_TERMS_BEYOND_THE_BASE - count
        chosen = worth_adding(
            curvature[np.ix_(offered, offered)] - projector @ shared.T,
            gradient[offered] - projector @ gradient[held],
            _penalties(terms[offered]),
            max(0, min(room, len(self._training.log_targets) // 4 - count)),
        )
        # Two terms may each stand in for the other, so only one in each channel goes at a time.
        best = coefficients[held] + inverse @ gradient[held]
        losses = (0.5 * best**2 / inverse.diagonal())[:-1] - DROP_PENALTY * _penalties(
            terms[:count]
        )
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


PASSES = 4


def initial_fit(component: Component, training: TrainingSet) -> Component:
    # The draws count for more than they are worth here. Terms that do not pay go later.
    draws = training._replace(
        weights=training.weights * 0.5 / training.observation_weight, observation_weight=1e-12
    )
    draws = draws.where(training.weights > 0.02 * training.weights.mean())
    return _Scoring(component, draws).improve(PASSES, fit_tails=False).component


class _Scoring(Fitting):
    """Fisher's scoring of means and spreads.

    Gauss-Newton takes a missing bend for outliers, and would see little to gain from it.
    """

    def _information(self) -> tuple[Floats, Floats]:
        shrink = self.fit.surface.shrink
        return np.array([shrink, np.full_like(shrink, np.sqrt(2))]), self._training.weights

    def _candidates(self) -> Ints:
        terms = super()._candidates()
        # Hinges can mimic a parabola among the draws, and then part from it beyond them.
        is_smooth = np.append(
            True, (self.fit.component.funnels[:, None] != 0) | [True, False, False]
        )
        is_smooth_mean = (terms[:, CHANNEL] == MEAN) & is_smooth[terms[:, ONE:]].all(axis=1)
        return terms[is_smooth_mean | (terms[:, CHANNEL] == LOG_SD)]

    def _curvature(self, terms: Ints, design: Floats, jacobian: Floats) -> Floats:
        roots, weights = self._information()
        rows = roots[terms[:, CHANNEL], terms[:, COORDINATE]] * design * np.sqrt(weights)
        slots, curvature = keys(terms) >> 40, np.zeros((len(jacobian), len(jacobian)))
        for slot in np.unique(slots):
            own = np.flatnonzero(slots == slot)
            curvature[np.ix_(own, own)] = rows[own] @ rows[own].T
        return curvature


DOFS = (1.5, 3, 6, 12, 30, 100, 1000)
# As factors on the width that gives the draws their median squared length.
WIDTHS = (0.6, 0.8, 1, 1.25)


def with_radial_fit(fit: Fit, training: TrainingSet) -> Component:
    component, squares, dim = fit.component, fit.surface.squares, len(fit.component.order)
    order = np.argsort(squares)
    middle = np.searchsorted(np.cumsum(training.weights[order]), training.weights.sum() / 2)
    typical = np.sqrt(squares[order[middle]] / dim)

    def cost(dof: float, width: float) -> float:
        log_q = log_student(squares / width**2, dim, dof) - dim * np.log(width)
        return loss(training, log_q + fit.surface.log_jacobian).total

    tries = [(component.dof, 1.0), *((dof, typical * width) for dof in DOFS for width in WIDTHS)]
    dof, width = min(tries, key=lambda each: cost(*each))
    is_width = (component.terms[:, CHANNEL] == LOG_SD) & (component.terms[:, ONE] == 0)
    return replace(
        component, dof=dof, coefficients=component.coefficients + is_width * np.log(width)
    )
