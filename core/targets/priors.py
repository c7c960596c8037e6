"""SciPy's distributions as priors: frozen, of the newer kind, discrete or multivariate.

Any other object will do for one number if it has `logpdf`, `cdf`, `ppf` and `support`.
"""

import math
from collections.abc import Callable, Mapping
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from core.arrays import Floats, Ints
from core.errors import InputError
from core.targets.elements import Layout

# Log densities up to a constant, of z = (x − loc) / scale and the shape parameters. `m` is the
# module `math` for one number, or NumPy. SciPy's own take longer than many a likelihood.
_STANDARD_FORMS: dict[str, Callable[..., Any]] = {
    "beta": lambda m, z, a, b: (a - 1) * m.log(z) + (b - 1) * m.log1p(-z),
    "cauchy": lambda m, z: -m.log1p(z * z),
    "expon": lambda m, z: -z,
    "gamma": lambda m, z, a: (a - 1) * m.log(z) - z,
    "halfcauchy": lambda m, z: -m.log1p(z * z),
    "halfnorm": lambda m, z: -0.5 * z * z,
    "invgamma": lambda m, z, a: -(a + 1) * m.log(z) - 1 / z,
    "laplace": lambda m, z: -abs(z),
    "lognorm": lambda m, z, s: -m.log(z) - 0.5 * (m.log(z) / s) ** 2,
    "loguniform": lambda m, z, a, b: -m.log(z),
    "norm": lambda m, z: -0.5 * z * z,
    "t": lambda m, z, df: -0.5 * (df + 1) * m.log1p(z * z / df),
    "truncnorm": lambda m, z, a, b: -0.5 * z * z,
    "uniform": lambda m, z: 0.0 * z,
}
# The others, such as Wishart's, live on sets that no word of a model describes.
_JOINT_FAMILIES = (
    "multivariate_normal",
    "multivariate_t",
    "matrix_normal",
    "matrix_t",
    "dirichlet",
)
# Draws that stand in for the marginals of a joint prior, which only guide the search.
MARGINAL_DRAWS = 2000


class Prior:
    """One entry of `priors`. Its methods take and give rows with a number for each of `columns`."""

    is_discrete = is_joint = is_on_simplex = False

    def __init__(self, name: str, distribution: Any, places: Ints) -> None:
        self.name, self.distribution, self.shape = name, distribution, places.shape
        self.columns = places.ravel()

    @property
    def support(self) -> Floats:
        """(low, high) for each column."""
        raise NotImplementedError

    def log_pdf(self, slots: Ints) -> Callable[[Floats], float]:
        """As a function of a point, in which the columns lie at `slots`."""
        raise NotImplementedError

    def cdf(self, rows: Floats) -> Floats:
        raise NotImplementedError

    def ppf(self, shares: Floats) -> Floats:
        raise NotImplementedError


class IndependentPrior(Prior):
    """A distribution of one number, which may have other arguments for each element."""

    def __init__(self, name: str, distribution: Any, places: Ints) -> None:
        super().__init__(name, distribution, places)
        kinds = {kind.__name__ for kind in type(distribution).__mro__}
        self.is_discrete = "DiscreteDistribution" in kinds or not hasattr(distribution, "logpdf")
        self._kept = np.arange(places.size)
        try:
            low, high = self.support.T
        except ValueError:
            fits = f"one for each element of {self.shape}" if self.shape else "give it a shape"
            raise InputError(
                f"the prior of {name} must have one valid value for each argument, or {fits}"
            ) from None
        if not np.all(low < high):
            raise InputError(f"the prior of {name} must have one valid value for each argument")
        values = getattr(getattr(distribution, "dist", distribution), "xk", 0)
        if self.is_discrete and (np.any(values % 1) or np.any(self.ppf(np.full((1, 1), 0.5)) % 1)):
            raise InputError(f"the prior of {name} is discrete, so its values must be whole")

    def leave_out(self, columns: Any) -> None:
        """Elements that are fixed, or have a prior of their own."""
        is_kept = ~np.isin(self.columns, columns)
        self.columns, self._kept = self.columns[is_kept], self._kept[is_kept]

    def each(self, argument: Any) -> Floats:
        return np.broadcast_to(np.asarray(argument, dtype=float), self.shape).ravel()[self._kept]

    @property
    def support(self) -> Floats:
        return np.column_stack([self.each(end) for end in self.distribution.support()])

    def _apply(self, rows: Floats, *methods: str) -> Floats:
        method = next(filter(None, (getattr(self.distribution, each, None) for each in methods)))
        whole = np.full((len(rows), math.prod(self.shape)), 0.5)
        whole[:, self._kept] = rows
        with np.errstate(all="ignore"):
            found = method(whole.reshape(len(rows), *self.shape))
        return np.asarray(found, dtype=float).reshape(whole.shape)[:, self._kept]

    def cdf(self, rows: Floats) -> Floats:
        return self._apply(np.floor(rows) if self.is_discrete else rows, "cdf")

    def sf(self, rows: Floats) -> Floats:
        if not (hasattr(self.distribution, "sf") or hasattr(self.distribution, "ccdf")):
            return 1 - self.cdf(rows)
        return self._apply(np.floor(rows) if self.is_discrete else rows, "sf", "ccdf")

    def ppf(self, shares: Floats) -> Floats:
        return self._apply(shares, "ppf", "icdf")

    def log_pdfs(self, rows: Floats) -> Floats:
        return self._apply(rows, "logpmf" if self.is_discrete else "logpdf")

    def log_pdf(self, slots: Ints) -> Callable[[Floats], float]:
        if self.is_discrete:  # the same values come again and again
            at = lru_cache(4096)(lambda key: float(self.log_pdfs(np.frombuffer(key)[None]).sum()))
            return lambda x: at(x[slots].tobytes())
        if closed_form := self._closed_form(slots):
            return closed_form
        if self.shape:
            return lambda x: float(self.log_pdfs(x[None, slots]).sum())
        logpdf, slot = self.distribution.logpdf, int(slots[0])
        return lambda x: float(logpdf(x.item(slot)))

    def _closed_form(self, slots: Ints) -> Callable[[Floats], float] | None:
        if not (standard := standard_form(self.distribution)):
            return None
        form, arguments = _STANDARD_FORMS[standard[0]], standard[1]
        median, (low, high) = self.ppf(np.full((1, 1), 0.5)), self.support.T
        *shapes, loc, scale = map(self.each, arguments)
        if not (np.isfinite(shapes).all() and np.all(median > low)):
            return None
        constant = float(np.sum(self.log_pdfs(median) - form(np, (median - loc) / scale, *shapes)))

        # The forms stay finite outside the support, where a periodic parameter can be.
        def of_array(x: Floats) -> float:
            if ((values := x[slots]) < low).any() or (values > high).any():
                return -math.inf
            return constant + form(np, (values - loc) / scale, *shapes).sum().item()

        if len(slots) > 1:
            return of_array
        place, numbers = int(slots[0]), (low, high, loc, scale, *shapes)
        least, most, shift, unit, *rest = (each.item() for each in numbers)

        def of_number(x: Floats) -> float:
            if not least <= (value := x.item(place)) <= most:
                return -math.inf
            return constant + form(math, (value - shift) / unit, *rest)

        return of_number


def standard_form(distribution: Any) -> tuple[str, list[Any]] | None:
    """The form's name, and its shape parameters, location and scale."""
    import scipy.stats

    if type(distribution) is getattr(scipy.stats, "Normal", None):
        return "norm", [distribution.mu, distribution.sigma]
    family = getattr(distribution, "dist", None)
    name = getattr(family, "name", "")
    if name not in _STANDARD_FORMS or type(family) is not type(getattr(scipy.stats, name)):
        return None
    words = [*(getattr(family, "shapes", "") or "").replace(",", " ").split(), "loc", "scale"]
    given = {"loc": 0, "scale": 1} | dict(zip(words, distribution.args, strict=False))
    return name, [(given | distribution.kwds)[word] for word in words]


class JointPrior(Prior):
    is_joint = True

    def __init__(self, name: str, distribution: Any, places: Ints) -> None:
        super().__init__(name, distribution, places)
        self.is_on_simplex = _family(distribution) == "dirichlet"
        self.event = event_shape(distribution)
        if math.prod(self.event) != places.size or len(places.shape) > max(len(self.event), 1):
            has = f"the shape {places.shape}" if places.shape else "no entry in shapes"
            raise InputError(f"the prior of {name} is of shape {self.event}, but {name} has {has}")
        if getattr(getattr(distribution, "cov_object", None), "rank", places.size) < places.size:
            raise InputError(f"the prior of {name} has a singular covariance, and so no density")

    @property
    def support(self) -> Floats:
        return np.tile([0, 1] if self.is_on_simplex else [-np.inf, np.inf], (len(self.columns), 1))

    def draws(self, count: int) -> Floats:
        """The same each time."""
        return np.reshape(self.distribution.rvs(size=count, random_state=0), (count, -1))

    @cached_property
    def _sorted_draws(self) -> Floats:
        return np.sort(self.draws(MARGINAL_DRAWS), axis=0)

    def cdf(self, rows: Floats) -> Floats:
        pairs = zip(self._sorted_draws.T, rows.T, strict=True)
        return np.column_stack([np.searchsorted(*pair) for pair in pairs]) / MARGINAL_DRAWS

    def ppf(self, shares: Floats) -> Floats:
        grid, pairs = (
            np.linspace(0, 1, MARGINAL_DRAWS),
            zip(shares.T, self._sorted_draws.T, strict=True),
        )
        return np.column_stack([np.interp(column, grid, draws) for column, draws in pairs])

    def log_pdf(self, slots: Ints) -> Callable[[Floats], float]:
        logpdf, event = self.distribution.logpdf, self.event
        if not self.is_on_simplex:
            return lambda x: float(logpdf(x[slots].reshape(event)))
        powers, mean = self.distribution.alpha - 1.0, self.distribution.mean()
        constant = float(logpdf(mean) - powers @ np.log(mean))
        return lambda x: constant + float(powers @ np.log(x[slots]))


def _family(distribution: Any) -> str:
    return type(distribution).__name__.removesuffix("_frozen")


def is_joint(distribution: Any) -> bool:
    return _family(distribution) in _JOINT_FAMILIES


def event_shape(distribution: Any) -> tuple[int, ...]:
    """Of a joint prior."""
    return np.shape(distribution.rvs(size=2, random_state=0))[1:]


def _is_independent(distribution: Any) -> bool:
    import scipy.stats

    def has(*methods: str) -> bool:
        return any(hasattr(distribution, method) for method in methods)

    is_family = isinstance(distribution, scipy.stats.rv_continuous | scipy.stats.rv_discrete)
    has_own_data = has("xk") or isinstance(distribution, scipy.stats.rv_histogram)
    if isinstance(distribution, type) or (is_family and not has_own_data):
        return False
    return has("logpdf", "logpmf") and has("ppf", "icdf") and has("cdf") and has("support")


def checked_priors(given: Mapping[Any, Any], layout: Layout) -> list[Prior]:
    priors: list[Prior] = []
    for name, places, distribution in layout.entries("priors", given):
        if not (is_joint(distribution) or _is_independent(distribution)):
            raise InputError(
                f"the prior of {name} must be a SciPy distribution with its arguments, such as "
                "scipy.stats.norm(0, 1), or a multivariate normal, Student-t or Dirichlet, not "
                f"{distribution!r:.60}"
            )
        for earlier in priors if len(layout.columns) > len(layout.shapes) or places.shape else []:
            _override(earlier, places, name)
        priors.append(
            (JointPrior if is_joint(distribution) else IndependentPrior)(name, distribution, places)
        )
    return priors


def _override(earlier: Prior, places: Ints, name: str) -> None:
    if len(earlier.columns) and set(earlier.columns.tolist()).intersection(places.flat):
        if not isinstance(earlier, IndependentPrior):
            raise InputError(f"{name} has a prior, and so has {earlier.name}: give one of them")
        earlier.leave_out(places)
