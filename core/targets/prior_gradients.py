"""The gradients of the priors' log densities: by formula where there is one, or by differences."""

from collections.abc import Callable
from typing import Any

import numpy as np

from core.arrays import Floats
from core.targets.priors import IndependentPrior, JointPrior, Prior, standard_form

# The derivatives by z of the standard forms.
_SLOPES: dict[str, Callable[..., Any]] = {
    "beta": lambda z, a, b: (a - 1) / z - (b - 1) / (1 - z),
    **dict.fromkeys(("cauchy", "halfcauchy"), lambda z: -2 * z / (1 + z * z)),
    "expon": lambda z: 0 * z - 1,
    "gamma": lambda z, a: (a - 1) / z - 1,
    **dict.fromkeys(("norm", "halfnorm", "truncnorm"), lambda z, *_: -z),
    "invgamma": lambda z, a: (1 / z - a - 1) / z,
    "laplace": lambda z: -np.sign(z),
    "lognorm": lambda z, s: -(1 + np.log(z) / s**2) / z,
    "loguniform": lambda z, a, b: -1 / z,
    "t": lambda z, df: -(df + 1) * z / (df + z * z),
    "uniform": lambda z: 0 * z,
}
# A central difference over this share of a prior's width is good to about nine digits.
STEP = 1e-5


def gradient_of(prior: Prior) -> Callable[[Floats], Floats]:
    """As a function of the prior's own columns."""
    if isinstance(prior, JointPrior):
        return _of_joint(prior)
    assert isinstance(prior, IndependentPrior)
    if standard := standard_form(prior.distribution):
        slope, (*shapes, loc, scale) = _SLOPES[standard[0]], map(prior.each, standard[1])
        return lambda x: slope((x - loc) / scale, *shapes) / scale
    (low, high), width = prior.support.T, _widths(prior)

    def by_differences(x: Floats) -> Floats:
        steps = STEP * np.minimum(width, np.minimum(x - low, high - x))
        ahead, behind = prior.log_pdfs(np.array([x + steps, x - steps]))
        return (ahead - behind) / (2 * steps)

    return by_differences


def _widths(prior: Prior) -> Floats:
    return np.ptp(prior.ppf(np.tile([[0.25], [0.75]], len(prior.columns))), axis=0)


def _of_joint(prior: JointPrior) -> Callable[[Floats], Floats]:
    distribution = prior.distribution
    if prior.is_on_simplex:
        return lambda x: (distribution.alpha - 1.0) / x
    if hasattr(distribution, "cov_object"):  # the multivariate normal
        precision = np.linalg.inv(distribution.cov)
        return lambda x: precision @ (distribution.mean - x)
    steps = np.diag(STEP * _widths(prior))

    def by_differences(x: Floats) -> Floats:
        points = np.vstack([x + steps, x - steps]).reshape(-1, *prior.event)
        ahead, behind = distribution.logpdf(points).reshape(2, -1)
        return (ahead - behind) / (2 * steps.diagonal())

    return by_differences
