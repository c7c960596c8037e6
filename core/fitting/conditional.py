"""One conditional of the sparse map, and its coefficients by regression on the gradient.

If x is normal given its parents, then r = sd·∂ log π/∂x + (x − mean)/sd is 0 at every point,
wherever the points came from. The mean of r² is that coordinate's part of the Fisher divergence.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dposv
from scipy.special import expit

from core.arrays import Bools, Floats, Ints
from core.constants import GradientTuning
from core.proposal.sparse_map import BASE, BUMP, LOG_SD, PULL, SWITCH

# Columns of the terms. Each multiplies two features, of which number 0 is the constant.
CHANNEL, ONE, OTHER = range(3)
CHANNELS = np.arange(5)[:, None]


class Data(NamedTuple):
    features: Floats  # (1 + coordinate, point): 1, and each coordinate standardised
    own: int  # the feature that is x
    gradient: Floats  # by x
    screened: np.ndarray  # the features and then their squares, in single precision, of unit length
    may_be_parent: Bools
    hubs: Ints  # features that are parents of many
    least_gain: float  # in the loss, for a term to be worth its cost
    outlying: float = GradientTuning.ROBUST_SQUARE  # a squared residual above it counts less


class Conditional:
    """Terms and coefficients, and how they fit."""

    def __init__(
        self, data: Data, terms: Ints, coefficients: Floats, design: Floats | None = None
    ) -> None:
        self.data, self.terms, self.coefficients = data, terms, coefficients
        self.design = design = design_of(data, terms) if design is None else design
        self.has_switch = bool(terms[:, CHANNEL].max() > LOG_SD)
        channels = ((terms[:, CHANNEL] == CHANNELS) * coefficients) @ design
        mean, sd = channels[BASE], np.exp(channels[LOG_SD])
        if self.has_switch:
            share, rest = expit(channels[SWITCH]), expit(-channels[SWITCH])
            root, pull, bump = np.sqrt(share * rest), channels[PULL], channels[BUMP]
            mean, sd = mean + share * pull + root * bump, sd * np.sqrt(rest)
            self._switch = share, root, root * (root * pull + (0.5 - share) * bump)
        self.offsets, self.sd = data.features[data.own] - mean, sd
        self._parts = sd * data.gradient, self.offsets / sd
        self.residuals = self._parts[0] + self._parts[1]
        # Cauchy's loss, so that a few points far down a funnel do not choose the terms.
        self._ratios = 1 + self.residuals**2 / data.outlying
        self.loss = data.outlying * np.log(self._ratios).sum() / len(sd)

    @cached_property
    def parents(self) -> Ints:
        return np.flatnonzero(np.bincount(self.terms[:, ONE:].ravel())[1:]) + 1

    def by_channel(self, by_mean: Floats, by_log_sd: Floats) -> Floats:
        """The chain rule from the mean and the log sd to the channels."""
        if not self.has_switch:
            return np.array([by_mean, by_log_sd])
        share, root, slope = self._switch
        by_switch = by_mean * slope - 0.5 * share * by_log_sd
        return np.array([by_mean, by_log_sd, by_switch, by_mean * share, by_mean * root])

    @cached_property
    def linearised(self) -> tuple[Floats, Floats, Floats]:
        """The residuals, and their derivatives by channel and by term, with robust weights."""
        weights = self._ratios**-0.5
        slopes = self.by_channel(-weights / self.sd, weights * (self._parts[0] - self._parts[1]))
        return weights * self.residuals, slopes, slopes[self.terms[:, CHANNEL]] * self.design

    def moved(self, change: Floats) -> "Conditional":
        return Conditional(self.data, self.terms, self.coefficients + change, self.design)

    def with_terms(self, terms: Ints) -> "Conditional":
        coefficients = np.append(self.coefficients, np.zeros(len(terms)))
        return Conditional(self.data, np.vstack([self.terms, terms]), coefficients)

    @cached_property
    def scales(self) -> Ints:
        """The parents that change the sd."""
        return self.terms[(self.terms[:, CHANNEL] == LOG_SD) & (self.terms[:, ONE] > 0), ONE]

    @property
    def least_gain(self) -> float:
        """Down a funnel the sd shrinks and an error in the mean does not, so it must be tiny."""
        return self.data.least_gain * (GradientTuning.FUNNEL_PRECISION if len(self.scales) else 1)

    def worthwhile(self, penalty: float) -> float:
        """The least fall in the loss that is neither chance nor negligible."""
        return max(penalty * self.loss / len(self.sd), self.least_gain)


def design_of(data: Data, terms: Ints) -> Floats:
    return data.features[terms[:, ONE]] * data.features[terms[:, OTHER]]


def solved(gram: Floats, right: Floats, damping: float = 1e-10) -> Floats:
    damped = gram.copy()
    damped.flat[:: len(gram) + 1] *= 1 + damping
    return dposv(damped, right)[1]


def unconditional(data: Data) -> Conditional:
    """sd² = sd(x) / sd(gradient), which is the best constant."""
    log_sd = -0.25 * np.log(data.gradient.var() + 1e-300)
    terms = np.array([(BASE, 0, 0), (LOG_SD, 0, 0)])
    return Conditional(data, terms, np.array([0.0, log_sd]))


def _newton_step(fit: Conditional, is_free: Bools | slice) -> tuple[Floats, float]:
    """The change in those coefficients, and the fall in the loss that it promises.

    A weak prior keeps a switch from running off to where only a huge pull makes up for it.
    """
    residuals, _, jacobian = fit.linearised
    jacobian, change = jacobian[is_free], np.zeros(len(fit.terms))
    prior = fit.loss / GradientTuning.PRIOR_SD**2 * (fit.terms[is_free, CHANNEL] > LOG_SD)
    slopes = jacobian @ residuals + prior * fit.coefficients[is_free]
    change[is_free] = -solved(jacobian @ jacobian.T + np.diag(prior), slopes)
    return change, -float(change[is_free] @ slopes) / len(residuals)


def with_best_mean(fit: Conditional) -> Conditional:
    """The residuals are linear in the mean's terms, which must follow any change of the switch."""
    of_mean = (fit.terms[:, CHANNEL] != LOG_SD) & (fit.terms[:, CHANNEL] != SWITCH)
    return fit.moved(_newton_step(fit, of_mean)[0])


def optimised(fit: Conditional) -> Conditional:
    """By Gauss-Newton, with a step that is shortened until the loss falls."""
    for _ in range(GradientTuning.MAX_ITERATIONS):
        change, promise = _newton_step(fit, slice(None))
        # To the last digit, since a parent's gradient inherits the error many times over.
        if not promise > max(fit.loss / len(fit.sd), GradientTuning.EXACT):
            break
        for length in GradientTuning.STEP_LENGTHS:
            trial = fit.moved(length * change)
            if fit.has_switch and not trial.loss < fit.loss - promise / 2:
                trial = with_best_mean(trial)
            if trial.loss < fit.loss:
                break
        if not trial.loss < GradientTuning.CRAWL * fit.loss:
            return trial if trial.loss < fit.loss else fit
        fit = trial
    return fit
