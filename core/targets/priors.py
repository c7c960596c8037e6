"""Priors given as frozen SciPy distributions, whose `logpdf` is too slow to call at each step."""

import math
from collections.abc import Callable, Mapping
from typing import Any

from core.errors import InputError

# Log densities up to a constant, of z = (x − loc) / scale and the shape parameters.
_STANDARD_FORMS: dict[str, Callable[..., float]] = {
    "beta": lambda z, a, b: (a - 1) * math.log(z) + (b - 1) * math.log1p(-z),
    "cauchy": lambda z: -math.log1p(z * z),
    "expon": lambda z: -z,
    "gamma": lambda z, a: (a - 1) * math.log(z) - z,
    "halfcauchy": lambda z: -math.log1p(z * z),
    "halfnorm": lambda z: -0.5 * z * z,
    "invgamma": lambda z, a: -(a + 1) * math.log(z) - 1 / z,
    "laplace": lambda z: -abs(z),
    "lognorm": lambda z, s: -math.log(z) - 0.5 * (math.log(z) / s) ** 2,
    "loguniform": lambda z, a, b: -math.log(z),
    "norm": lambda z: -0.5 * z * z,
    "t": lambda z, df: -0.5 * (df + 1) * math.log1p(z * z / df),
    "truncnorm": lambda z, a, b: -0.5 * z * z,
    "uniform": lambda z: 0.0,
}


def checked_priors(priors: Any) -> dict[str, Any]:
    if not isinstance(priors, Mapping | None):
        raise InputError(f"priors must be a dict by parameter name, not {type(priors).__name__}")
    for name, prior in (priors or {}).items():
        if not all(hasattr(prior, word) for word in ("dist", "logpdf", "ppf", "support")):
            raise InputError(
                f"the prior of {name} must be a frozen continuous SciPy distribution, "
                f"such as scipy.stats.norm(0, 1), not {prior!r:.60}"
            )
        low, high = prior.support()
        if getattr(low, "ndim", 0) or not low < high:
            raise InputError(f"the prior of {name} must have one valid value for each argument")
    return dict(priors or {})


def quick_logpdf(prior: Any) -> Callable[[float], float]:
    """The prior's `logpdf`, in closed form for the common families."""
    import scipy.stats

    family = prior.dist
    form = _STANDARD_FORMS.get(family.name)
    if form is None or type(family) is not type(getattr(scipy.stats, family.name)):
        return prior.logpdf
    words = [*(family.shapes or "").replace(",", " ").split(), "loc", "scale"]
    given = {"loc": 0, "scale": 1} | dict(zip(words, prior.args, strict=False)) | prior.kwds
    *shapes, loc, scale = (float(given[word]) for word in words)
    median = float(prior.ppf(0.5))
    low, high = map(float, prior.support())
    if not all(map(math.isfinite, shapes)) or not median > low:
        return prior.logpdf
    constant = float(prior.logpdf(median)) - form((median - loc) / scale, *shapes)
    # The forms go on outside the support, where a periodic parameter can be.
    return lambda x: constant + form((x - loc) / scale, *shapes) if low <= x <= high else -math.inf
