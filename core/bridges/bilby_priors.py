"""bilby's priors as a target's: which coordinate is sampled for each, and under what prior."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy import special, stats

from core.arrays import Floats
from core.errors import InputError

# Quantiles between which a prior's density is compared with its transform: 0.01% to 99.99%.
SHARES = special.expit(np.linspace(-9, 9, 301))
# The mass that the two may place differently. An interpolated prior needs this much.
MAX_MISPLACED = 2e-3


@dataclass
class Coordinates:
    """What is sampled. A parameter in `indexed` or `rescaled` is derived from its coordinate."""

    names: dict[str, str] = field(default_factory=dict)  # of the coordinates, by parameter
    priors: dict[Any, Any] = field(default_factory=dict)
    bounds: dict[str, tuple[float, float]] = field(default_factory=dict)
    periodic: dict[str, tuple[float, float]] = field(default_factory=dict)
    constants: dict[str, Any] = field(default_factory=dict)
    indexed: dict[str, dict[int, Any]] = field(default_factory=dict)  # values, by coordinate
    rescaled: list[str] = field(default_factory=list)  # each after those that it depends on


def coordinates_of(priors: Any) -> Coordinates:
    from bilby.core import prior as kinds

    found = Coordinates()
    for key, prior in priors.items():
        if not isinstance(prior, kinds.Prior):
            raise InputError(f"the prior of {key} must be a bilby Prior or a number: {prior!r:.60}")
        if conditions(prior):
            _check_conditional(key, priors)
            _add_quantile(found, key, prior)
        elif isinstance(prior, kinds.DeltaFunction):
            found.constants[key] = prior.peak
        elif isinstance(prior, kinds.JointPrior):
            _add_joint(found, key, priors)
        elif hasattr(prior, "values") and hasattr(prior, "weights"):
            _add_discrete(found, key, prior)
        elif not isinstance(prior, kinds.Constraint):
            _add_continuous(found, key, prior)
    for key, name in found.names.items():
        if name != key and name in priors:
            raise InputError(f"{key} is sampled as {name}, which has a prior too: rename that one")
    found.rescaled.sort(key=list(getattr(priors, "sorted_keys", priors)).index)
    return found


def conditions(prior: Any) -> list[str]:
    return getattr(prior, "required_variables", [])


def _check_conditional(key: str, priors: Any) -> None:
    given = f"the prior of {key} depends on {', '.join(conditions(priors[key]))}"
    if not hasattr(priors, "sorted_keys"):
        raise InputError(f"{given}, which bilby ignores unless priors is a ConditionalPriorDict")
    if key not in priors.sorted_keys or set(conditions(priors[key])) & {*priors.constraint_keys}:
        raise InputError(f"{given}: each of those needs a prior that does not depend on {key}")
    if priors[key].is_fixed:
        raise InputError(
            f"{given}, but bilby's samplers hold a DeltaFunction at one value: compute {key} in "
            "the likelihood"
        )


def _add_quantile(found: Coordinates, key: str, prior: Any) -> None:
    """As a nested sampler does: a uniform coordinate, which the prior's `rescale` transforms."""
    name = found.names[key] = f"{key}_quantile"
    found.priors[name] = stats.uniform(0, 1)
    found.rescaled.append(key)
    if prior.boundary == "periodic":
        found.periodic[name] = (0, 1)


def _add_joint(found: Coordinates, key: str, priors: Any) -> None:
    from bilby.core.prior import MultivariateGaussianDist

    joint = priors[key].dist
    if not isinstance(joint, MultivariateGaussianDist) or joint.nmodes > 1:
        raise InputError(
            f"the joint prior of {', '.join(joint.names)} cannot carry over: only a "
            "MultivariateGaussianDist of one mode can. Give each a broad prior, and add the joint "
            "density to the likelihood"
        )
    for name in joint.names:
        other = priors.get(name)
        if getattr(other, "dist", None) != joint or other.name != name:
            raise InputError(f"{key} shares a joint prior with {name}, so {name} needs it too")
    # By its Cholesky factor, since SciPy takes a covariance of very unlike scales to be singular.
    factor = np.asarray(joint.sigmas[0])[:, None] * np.linalg.cholesky(joint.corrcoefs[0])
    covariance = stats.Covariance.from_cholesky(factor)
    found.priors[tuple(joint.names)] = stats.multivariate_normal(joint.mus[0], covariance)
    found.names[key], found.bounds[key] = key, tuple(joint.bounds[key])


def _add_discrete(found: Coordinates, key: str, prior: Any) -> None:
    """Consecutive whole numbers are sampled as they are, and other values by their index."""
    weights: dict[Any, float] = {}
    for value, weight in zip(prior.values, prior.weights, strict=True):
        if weight > 0:
            weights[value] = weights.get(value, 0.0) + weight
    values = sorted(weights)
    if len(values) == 1:
        found.constants[key] = values[0]
        return
    is_range = values[0] % 1 == 0 and np.all(np.diff(values) == 1)
    numbers = np.arange(len(values)) + (int(values[0]) if is_range else 0)
    name = found.names[key] = key if is_range else f"{key}_index"
    found.priors[name] = stats.rv_discrete(values=(numbers, [weights[each] for each in values]))
    found.indexed[key] = dict(zip(numbers.tolist(), values, strict=True))


def _add_continuous(found: Coordinates, key: str, prior: Any) -> None:
    if (distribution := _in_scipy(prior) or _by_density(key, prior)) is None:
        _add_quantile(found, key, prior)
        return
    found.names[key], found.priors[key] = key, distribution
    if prior.boundary == "periodic" and math.isfinite(prior.maximum - prior.minimum):
        found.periodic[key] = (prior.minimum, prior.maximum)


def _in_scipy(prior: Any) -> Any:
    """The commonest priors, since the target has faster formulas for SciPy's."""
    from bilby.core import prior as kinds

    if type(prior) is kinds.Uniform:
        return stats.uniform(prior.minimum, prior.maximum - prior.minimum)
    if type(prior) is kinds.LogUniform:
        return stats.loguniform(prior.minimum, prior.maximum)
    if type(prior) in (kinds.Gaussian, kinds.Normal):
        return stats.norm(prior.mu, prior.sigma)
    return None


@dataclass
class _Continuous:
    """A bilby prior with SciPy's methods."""

    prior: Any
    quantiles: Floats  # at SHARES
    log_total: float  # of `prob`, which for Sine and Cosine is 1 only over their default range

    def support(self) -> tuple[float, float]:
        return self.prior.minimum, self.prior.maximum

    def logpdf(self, x: Any) -> Any:
        ln_prob = self.prior.ln_prob
        return (ln_prob(x) if isinstance(x, float) else _each(ln_prob, x)) - self.log_total

    def ppf(self, shares: Floats) -> Floats:
        return _each(self.prior.rescale, shares)

    def cdf(self, x: Floats) -> Floats:
        """Interpolated, since a user's prior need not have one."""
        return np.interp(x, self.quantiles, SHARES, left=0, right=1)


def _each(function: Callable[[float], Any], values: Floats) -> Floats:
    """One at a time, since a user's prior need not take arrays."""
    found = [function(value) for value in np.ravel(values).tolist()]
    return np.array(found, dtype=float).reshape(np.shape(values))


def _by_density(key: str, prior: Any) -> _Continuous | None:
    """None unless its density and bounds describe the distribution that `rescale` draws from.

    They do not for a spike, for SymmetricLogUniform, or for a class with `rescale` alone.
    """
    with np.errstate(all="ignore"):
        edges = _each(prior.rescale, SHARES)
        if not np.isfinite(edges).all():
            raise InputError(f"the prior of {key} needs a rescale method that gives finite values")
        widths = np.diff(edges)
        is_inside = prior.minimum <= edges[0] and edges[-1] <= prior.maximum
        if getattr(prior, "spike_height", 0) or not (is_inside and np.all(widths > 0)):
            return None
        nodes = np.polynomial.legendre.leggauss(2)[0]
        points = edges[:-1, None] + widths[:, None] * (1 + nodes) / 2
        masses = widths * np.exp(_each(prior.ln_prob, points)).mean(axis=1)
        total = masses.sum() / (SHARES[-1] - SHARES[0])
        misplaced = np.abs(masses / total - np.diff(SHARES)).sum() / 2
    return _Continuous(prior, edges, math.log(total)) if misplaced < MAX_MISPLACED else None
