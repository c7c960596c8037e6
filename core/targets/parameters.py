"""A target's parameters: names, bounds and priors, which are sampled, and the user's start."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from core.arrays import Bools, Floats, Ints
from core.errors import InputError, number_between, one_of, whole_number
from core.targets.builtin import MAX_DIM

# Ends within this fraction of a period are taken as equal, so that 3.14 may stand for π.
PERIOD_SLACK = 0.01


@dataclass(frozen=True)
class Parameters:
    names: list[str]  # all that the function takes, in its order
    template: Floats  # a point with the fixed values in their places
    slots: Ints  # where the free parameters go in it
    lower: Floats  # of the free parameters, as are the next two
    upper: Floats
    periodic: Bools

    @property
    def free(self) -> list[str]:
        return [self.names[slot] for slot in self.slots]

    def describe(self, point: Floats) -> str:
        """A point of the free parameters, exact enough to paste into a call."""
        pairs = [f"{name} = {float(value)!r}" for name, value in zip(self.free, point, strict=True)]
        return ", ".join(pairs[:50]) + (", ..." if len(pairs) > 50 else "")


def checked_names(names: Iterable[str] | None, dim: int | None) -> list[str]:
    if dim is not None:
        dim = whole_number("dim", dim, most=MAX_DIM)
    if names is None:
        if dim is None:
            raise InputError("say how many parameters the density takes: give names or dim")
        return [f"x{index + 1}" for index in range(dim)]
    if isinstance(names, str | set) or not isinstance(names, Iterable):
        raise InputError(f"names must be a list such as ['mu', 'tau'], not {names!r}")
    listed = list(names)
    for name in listed:
        if not isinstance(name, str) or not name.strip():
            raise InputError(f"each name must be some text, not {name!r}")
    for name, count in Counter(listed).items():
        if count > 1:
            raise InputError(f"the name {name!r} is given {count} times: names must differ")
    whole_number("the number of names", len(listed), most=MAX_DIM)
    if dim is not None and dim != len(listed):
        raise InputError(f"dim is {dim} but there are {len(listed)} names")
    return [str(name) for name in listed]


def by_name(word: str, given: Any, names: list[str]) -> dict[str, Any]:
    """Check that an argument of `Target` is a dict whose keys are parameters."""
    if given is None:
        return {}
    if not isinstance(given, Mapping):
        raise InputError(f"{word} must be a dict by parameter name, not {type(given).__name__}")
    return {one_of(f"parameter in {word}:", name, names): value for name, value in given.items()}


def checked_parameters(
    names: list[str], bounds: Any, periodic: Any, fixed: Any, supports: dict[str, Any]
) -> Parameters:
    """Combine the arguments of `Target`. `supports`, the priors' ranges, act as bounds too."""
    ranges = dict.fromkeys(names, (-math.inf, math.inf)) | supports
    for name, pair in by_name("bounds", bounds, names).items():
        low, high = _interval(f"the bounds of {name}", pair)
        ranges[name] = max(low, ranges[name][0]), min(high, ranges[name][1])
        if ranges[name][0] >= ranges[name][1]:
            raise InputError(f"the bounds of {name}, {pair}, lie outside its prior's range")
    periods = by_name("periodic", periodic, names)
    for name, pair in periods.items():
        low, high = _interval(f"the period of {name}", pair)
        if math.isinf(high - low):
            raise InputError(f"the period of {name} needs two finite ends, not {pair}")
        if name in (bounds or {}) and _interval(name, bounds[name]) != (low, high):
            raise InputError(f"{name} has bounds and a different period: give one of them")
        if name in supports:
            _check_prior_on_period(name, supports[name], low, high)
        ranges[name] = low, high

    template = np.zeros(len(names))
    constants = by_name("fixed", fixed, names)
    for name, value in constants.items():
        low, high = ranges[name]
        template[names.index(name)] = number_between(f"fixed {name}", value, -math.inf)
        if not low <= value <= high:
            raise InputError(f"fixed puts {name} = {value} outside its bounds ({low:g}, {high:g})")
    free = [name for name in names if name not in constants]
    if not free:
        raise InputError("every parameter is fixed, so there is nothing to sample")
    return Parameters(
        names=names,
        template=template,
        slots=np.flatnonzero([name not in constants for name in names]),
        lower=np.array([ranges[name][0] for name in free]),
        upper=np.array([ranges[name][1] for name in free]),
        periodic=np.array([name in periods for name in free]),
    )


def _check_prior_on_period(name: str, support: Any, low: float, high: float) -> None:
    """A prior is cut at the ends of a period. Refuse one that was plainly meant to wrap round."""
    first, last = support
    slack = PERIOD_SLACK * (high - low)
    sticks_out = first < low - slack or last > high + slack
    leaves_gap = first > low + slack or last < high - slack
    if first >= high or last <= low or (sticks_out and leaves_gap and math.isfinite(last - first)):
        raise InputError(
            f"the prior of {name} covers ({first:g}, {last:g}), which runs past its period "
            f"({low:g}, {high:g}), and priors do not wrap: shift the period so that it holds "
            "the prior"
        )


def _interval(what: str, pair: Any) -> tuple[float, float]:
    try:
        low, high = pair
        low = -math.inf if low is None else float(low)
        high = math.inf if high is None else float(high)
    except (TypeError, ValueError):
        raise InputError(f"{what} must be a pair (low, high), not {pair!r}") from None
    if not low < high:
        raise InputError(f"{what} must have low below high, not {pair!r}")
    return low, high


@dataclass(frozen=True)
class Start:
    points: Floats  # (point, free parameter)
    # An earlier run's `best` and `flat` carry derived numbers, whose names only a call reveals.
    extra_names: list[str] = field(default_factory=list)
    spare_columns: int = 0

    def check_extra_names(self, free: list[str], derived: list[str]) -> None:
        for name in self.extra_names:
            one_of("parameter in start:", name, free + derived)
        if self.spare_columns not in (0, len(derived)):
            raise _wrong_length(len(free) + self.spare_columns, free)


def checked_start(given: Any, parameters: Parameters) -> Start:
    free = parameters.free
    if isinstance(given, Mapping):
        if missing := [name for name in free if name not in given]:
            raise InputError(f"start gives no value for {', '.join(missing[:5])}")
        spare = [name for name in given if name not in parameters.names]
        start = Start(_numbers([[_scalar(name, given[name]) for name in free]]), spare)
    else:
        start = _from_rows(_numbers(given), parameters)
    points = start.points
    inside = (points >= parameters.lower) & (points <= parameters.upper)
    for row, column in np.argwhere(~(inside & np.isfinite(points))):
        low, high = parameters.lower[column], parameters.upper[column]
        if parameters.periodic[column] and np.isfinite(points[row, column]):
            points[row, column] = low + (points[row, column] - low) % (high - low)
            continue
        raise InputError(
            f"start puts {free[column]} = {points[row, column]:g} outside its bounds "
            f"({low:g}, {high:g})"
        )
    return start


def _scalar(name: str, value: Any) -> Any:
    values = np.array(value, dtype=object)
    if values.size != 1:
        raise InputError(
            f"start gives {values.size} values for {name}, but a parameter is one number. "
            f"For an array parameter, name each element, as in '{name}[0]', '{name}[1]'. "
            "For several starts, give an (n, d) array with a row for each"
        )
    return values.item()


def _numbers(given: Any) -> Floats:
    try:
        numbers = np.array(given, dtype=float)
    except (TypeError, ValueError):
        raise InputError(f"start must hold numbers, not {given!r:.80}") from None
    if numbers.ndim > 2 or numbers.size == 0:
        raise InputError(f"start must be one point or (n, d) points, not of shape {numbers.shape}")
    return numbers


def _from_rows(numbers: Floats, parameters: Parameters) -> Start:
    rows, dim = np.atleast_2d(numbers), len(parameters.slots)
    width = rows.shape[1]
    if width == len(parameters.names):
        constants = np.delete(rows - parameters.template, parameters.slots, axis=1)
        if numbers.ndim < 2 or not constants.any():
            return Start(rows[:, parameters.slots])
    if width == dim or (width > dim and numbers.ndim == 2):
        return Start(rows[:, :dim], spare_columns=width - dim)
    raise _wrong_length(width, parameters.free)


def _wrong_length(length: int, free: list[str]) -> InputError:
    listed = ", ".join(free[:10]) + (", ..." if len(free) > 10 else "")
    return InputError(f"start has {length} values a point, but needs {len(free)}: {listed}")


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


def closed_form_logpdf(prior: Any) -> Callable[[float], float]:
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
    # The closed forms stay finite outside the support, where a periodic parameter can be.
    return lambda x: constant + form((x - loc) / scale, *shapes) if low <= x <= high else -math.inf
