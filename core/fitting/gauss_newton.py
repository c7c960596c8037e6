"""Fits one component's map by Gauss-Newton on `objective.loss`, with stepwise choice of terms."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from core.arrays import Floats, Ints
from core.constants import Tuning
from core.fitting.basis import forward_selection, keys, screened_terms
from core.fitting.objective import Loss, TrainingSet, loss
from core.proposal.component import (
    CHANNEL,
    COORDINATE,
    ONE,
    OTHER,
    Component,
    LogPdfTerms,
    features_at,
    log_student,
    products,
)
from core.proposal.transport import LOG_SD, MEAN, RIGHT


class Fit(NamedTuple):
    component: Component
    design: Floats
    pdf: LogPdfTerms
    loss: Loss

    @property
    def cost(self) -> float:
        """The loss plus the negative log prior of the coefficients, in nats."""
        prior = 0.5 * _precisions(self.component.terms) @ self.component.coefficients**2
        return self.loss.total + float(prior)

    @property
    def penalised_loss(self) -> float:
        """The cost plus half of each term's penalty, to compare maps of different sizes."""
        return self.cost + penalty_of_terms(self.component.terms)


def penalty_of_terms(terms: Ints) -> float:
    return float(0.5 * _penalties(terms).sum())


def _penalties(terms: Ints) -> Floats:
    is_base = (terms[:, ONE] == 0) & (terms[:, CHANNEL] <= LOG_SD)
    return np.where(
        is_base, 0, np.where(terms[:, OTHER] > 0, Tuning.PRODUCT_PENALTY, Tuning.PENALTY)
    )


def _precisions(terms: Ints) -> Floats:
    is_constant = (terms[:, ONE] == 0) & (terms[:, CHANNEL] < RIGHT)
    narrowing = np.where((terms[:, CHANNEL] > MEAN) & (terms[:, OTHER] > 0), 3, 1)
    return (
        np.where(is_constant, 0.01, narrowing / np.take(Tuning.PRIOR_SDS, terms[:, CHANNEL])) ** 2
    )


class Fitting:
    def __init__(self, component: Component, training: TrainingSet) -> None:
        self._training, self._features = training, features_at(component, training.positions)
        self._fits_tails = True
        self.fit = self._evaluated(component, products(self._features, component.terms), None)

    def improve(self, passes: int = Tuning.MAX_PASSES, fit_tails: bool = True) -> Fit:
        """Each pass adds and drops terms, then takes Gauss-Newton steps until the gain is small.

        Heavy tails can mask a missing term, so a new map keeps ν fixed at first (`fit_tails`).
        """
        training = self._training
        observations = training.observation_weight * len(training.log_targets)
        tolerance = Tuning.MIN_GAIN_PER_POINT * max(observations, training.weights.sum())
        self._fits_tails = fit_tails
        if self.fit.cost == np.inf:
            return self.fit
        if fit_tails:  # a wrong scale or tail would make hundreds of terms look useful
            self._descend(np.inf, tolerance)
        for _ in range(passes):
            before = self.fit.cost
            # So near its floor, the residual sd leaves nothing for more terms to explain.
            if (
                self.fit.loss.residual_sd < 1.05 * Tuning.MIN_RESIDUAL_SD
                and training.observation_weight > 1e-6
            ):
                break
            self._descend(self._step(revise=True), tolerance)
            if not before - self.fit.cost > 2 * tolerance:
                break
        return self.fit

    def _descend(self, gain: float, tolerance: float) -> None:
        for _ in range(Tuning.MAX_PASSES):
            if 0 < gain < 2 * tolerance or not (gain := self._step(revise=False)) > 0:
                break

    def _evaluated(self, component: Component, design: Floats, warm_start: Loss | None) -> Fit:
        pdf = LogPdfTerms(component, self._features, design)
        return Fit(component, design, pdf, loss(self._training, pdf.log_q, warm_start))

    def _step(self, revise: bool) -> float:
        """One Gauss-Newton step, which with `revise` also changes the terms. Returns the gain."""
        component, design, pdf, current = self.fit
        terms, count = component.terms, len(component.terms)
        if revise:
            terms = np.concatenate([terms, self._candidates()])
            design = np.concatenate([design, products(self._features, terms[count:])])
        # The last row is for 1/ν.
        jacobian = np.vstack([pdf.jacobian(terms, design), pdf.tail_derivative()])
        coefficients = np.pad(component.coefficients, (0, len(terms) - count + 1))
        precisions = np.append(_precisions(terms), 1.0)
        gradient = jacobian @ current.gradient_terms - precisions * coefficients
        if not self._fits_tails or (component.dof > 0.99 * Tuning.MAX_DOF and gradient[-1] < 0):
            gradient[-1] = jacobian[-1] = 0
        curvature = self._curvature(terms, design, jacobian)
        curvature[np.diag_indices(len(gradient))] += precisions + 1e-9 * curvature.diagonal()
        if not np.isfinite(curvature).all():
            return 0.0

        used = np.append(np.arange(count), -1)
        if revise:
            used = self._revised(terms, count, curvature, gradient, coefficients)
        # The second solution moves the remaining coefficients to compensate for dropped terms.
        dropped = np.setdiff1d(np.arange(count), used)
        right_sides = [gradient[used], curvature[np.ix_(used, dropped)] @ coefficients[dropped]]
        change, compensation = _solved(curvature[np.ix_(used, used)], np.transpose(right_sides)).T
        start = np.append(coefficients[used[:-1]], 1 / component.dof) + compensation
        component, design = replace(component, terms=terms[used[:-1]]), design[used[:-1]]

        def moved(length: float) -> Fit:
            *values, tail = start + length * change
            dof = 1 / np.clip(tail, 1 / Tuning.MAX_DOF, 1 / Tuning.MIN_DOF)
            stepped = replace(component, coefficients=np.array(values), dof=dof)
            return self._evaluated(stepped, design, current)

        before = self.fit.cost
        to_beat = before + Tuning.DROP_PENALTY * _penalties(terms[dropped]).sum()
        self.fit = _line_search(moved, to_beat, gradient[used] @ change) or self.fit
        return max(0.0, before - self.fit.cost)

    def _information(self) -> tuple[Floats, Floats]:
        """Derivatives J by channel and weights W by point, of which the curvature is J·W·Jᵀ."""
        return self.fit.pdf.derivatives, self.fit.loss.irls_weights + self._training.weights

    def _candidates(self) -> Ints:
        component, _, pdf, current = self.fit
        roots, weights = self._information()
        gradient_terms = pdf.derivatives[: len(roots)] * current.gradient_terms
        found = screened_terms(
            self._features, gradient_terms, roots**2 * weights, component.funnels
        )
        numbers, firsts = np.unique(keys(found), return_index=True)
        return found[firsts[~np.isin(numbers, keys(component.terms))]]

    def _curvature(self, terms: Ints, design: Floats, jacobian: Floats) -> Floats:
        """J·W·Jᵀ, with the residuals' offset profiled out."""
        irls_weights = self.fit.loss.irls_weights
        shift = jacobian @ irls_weights
        jacobian *= np.sqrt(self._information()[1])
        return jacobian @ jacobian.T - np.outer(shift, shift / irls_weights.sum())

    def _revised(
        self, terms: Ints, count: int, curvature: Floats, gradient: Floats, coefficients: Floats
    ) -> Ints:
        """The rows of the terms to keep or add, in order, and last the row of 1/ν."""
        held, offered = np.append(np.arange(count), -1), np.arange(count, len(terms))
        inverse = _solved(curvature[np.ix_(held, held)], np.eye(count + 1))
        shared = curvature[np.ix_(offered, held)]
        projector = shared @ inverse
        room = 4 * len(self.fit.component.order) + Tuning.MAX_EXTRA_TERMS - count
        chosen = forward_selection(
            curvature[np.ix_(offered, offered)] - projector @ shared.T,
            gradient[offered] - projector @ gradient[held],
            _penalties(terms[offered]),
            max(0, min(room, len(self._training.log_targets) // 4 - count)),
        )
        # Of two collinear terms each looks redundant, so drop only one in a channel at a time.
        best = coefficients[held] + inverse @ gradient[held]
        wald = (0.5 * best**2 / inverse.diagonal())[:-1]  # the rise in the loss without each term
        losses = wald - Tuning.DROP_PENALTY * _penalties(terms[:count])
        redundant = np.argsort(losses)[: np.sum(losses < 0)]
        redundant = redundant[np.unique(keys(terms[redundant]) >> 40, return_index=True)[1]]
        used = np.concatenate([np.setdiff1d(np.arange(count), redundant), offered[chosen]])
        return np.append(used[np.argsort(keys(terms[used]))], -1)


def _line_search(moved: Callable[[float], Fit], to_beat: float, slope: float) -> Fit | None:
    """Backtrack, or lengthen a step that beats its prediction: outliers inflate the curvature."""
    for length in (1, 0.35, 0.1, 0.02):
        if (fit := moved(length)).cost < to_beat:
            while length in (1, 3) and to_beat - fit.cost > 0.7 * length * slope > 1:
                length *= 3
                fit = min(fit, moved(length), key=lambda each: each.cost)
            return fit
    return None


def _solved(matrix: Floats, right: Floats) -> Floats:
    sizes = np.sqrt(np.abs(matrix.diagonal()))
    return (np.linalg.solve(matrix / np.outer(sizes, sizes), (right.T / sizes).T).T / sizes).T


def initial_fit(component: Component, training: TrainingSet) -> Component:
    """Maximum likelihood on the draws alone, as a starting point for the full loss."""
    # The draws are overweighted, so as to admit terms freely. The full loss prunes them later.
    draws = training._replace(
        weights=training.weights * 0.5 / training.observation_weight, observation_weight=1e-12
    )
    draws = draws.where(training.weights > 0.02 * training.weights.mean())
    return _FisherScoring(component, draws).improve(fit_tails=False).component


class _FisherScoring(Fitting):
    """Fisher scoring of the conditional means and log sds, as for a normal.

    Gauss-Newton takes a missing nonlinear term for outliers, and sees little to gain from it.
    """

    def _information(self) -> tuple[Floats, Floats]:
        inverse_sd = self.fit.pdf.inverse_sd
        return np.array([inverse_sd, np.full_like(inverse_sd, np.sqrt(2))]), self._training.weights

    def _candidates(self) -> Ints:
        terms = super()._candidates()
        # Hinges can mimic a parabola among the draws, but extrapolate differently.
        is_funnel = self.fit.component.funnels[:, None] != 0
        is_smooth = np.append(True, is_funnel | [True, False, False])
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


def with_radial_fit(fit: Fit, training: TrainingSet) -> Component:
    """ν and a common width by grid search. In many dimensions Gauss-Newton finds them slowly."""
    component, squares, dim = fit.component, fit.pdf.squares, len(fit.component.order)
    order = np.argsort(squares)
    middle = np.searchsorted(np.cumsum(training.weights[order]), training.weights.sum() / 2)
    typical = np.sqrt(squares[order[middle]] / dim)

    def cost(dof: float, width: float) -> float:
        log_q = log_student(squares / width**2, dim, dof) - dim * np.log(width)
        return loss(training, log_q + fit.pdf.log_jacobian).total

    tries = [
        (component.dof, 1.0),
        *((dof, typical * width) for dof in Tuning.RADIAL_DOFS for width in Tuning.RADIAL_WIDTHS),
    ]
    dof, width = min(tries, key=lambda each: cost(*each))
    is_width = (component.terms[:, CHANNEL] == LOG_SD) & (component.terms[:, ONE] == 0)
    coefficients = component.coefficients + is_width * np.log(width)
    return replace(component, dof=dof, coefficients=coefficients)
