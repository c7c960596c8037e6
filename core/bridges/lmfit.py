"""An lmfit residual and its `Parameters`, with the density that lmfit's own `emcee` samples."""

import ast
import graphlib
import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from core.arrays import Floats
from core.bridges.foreign import ForeignDensity, foreign_target
from core.errors import InputError, library
from core.targets.target import Target

LOG_NOISE = "__lnsigma"  # lmfit's name for it
# A start on a bound moves in by this share of the range, since many models are singular there.
INSET = 1e-3


def from_lmfit(
    residual: Callable[..., Any],
    params: Any,
    args: Sequence[Any] = (),
    kws: Mapping[str, Any] | None = None,
    weighted: bool = True,
) -> Target:
    """The target −½ Σ r², where r = `residual(params, *args, **kws)`, flat within the bounds.

    With `weighted=False` the residuals share an unknown sd, whose log is the parameter `__lnsigma`.
    Parameters that have an `expr` become derived values.
    """
    _check_arguments(residual, params, args, kws)
    args, kws = tuple(args), dict(kws or {})
    expressions = _in_order_of_use(params)
    params = params.copy()
    free = {name: each for name, each in params.items() if each.vary and name not in expressions}
    constants = {
        name: each.value for name, each in params.items() if not (name in free or each.expr)
    }
    start = {name: _start(each) for name, each in free.items()}
    build = partial(_Residuals, residual, params, args, kws, list(free), expressions, weighted)
    first = build(0).residuals(list(start.values()))
    _check_residuals(first)
    if not weighted and LOG_NOISE not in params:
        start[LOG_NOISE] = math.log(np.sqrt(np.mean(first**2)) or 1.0)

    rules = [(params[name].expr, params[name].min, params[name].max) for name in expressions]
    sources = [residual, *args, *kws.values(), rules, weighted]
    return foreign_target(
        ForeignDensity(partial(build, first.size), len(start), sources),
        getattr(residual, "__name__", "lmfit"),
        list(start),
        constants,
        bounds={name: (each.min, each.max) for name, each in free.items()},
        start=start,
        labels={LOG_NOISE: r"\ln\sigma"} if LOG_NOISE in start else {},
    )


class _Residuals:
    def __init__(
        self,
        residual: Callable[..., Any],
        params: Any,
        args: tuple[Any, ...],
        kws: dict[str, Any],
        free: list[str],
        expressions: list[str],
        is_weighted: bool,
        size: int,
    ) -> None:
        params = params.copy()
        self._residual = partial(residual, params, *args, **kws)
        self._free = [params[name] for name in free]
        self._expressions = [params[name] for name in expressions]
        self._is_weighted, self._log_noise, self._size = is_weighted, params.get(LOG_NOISE), size
        self._derived: dict[str, float] = {}

    def residuals(self, values: list[float]) -> Floats:
        """As one row. A complex residual counts as two, and a masked one as NaN."""
        for parameter, value in zip(self._free, values, strict=False):  # the noise may follow
            parameter.value = value
        self._derived = {each.name: _evaluated(each) for each in self._expressions}
        found = self._residual()
        if isinstance(found, np.ma.MaskedArray):
            found = np.where(found.mask, np.nan, found.data)
        found = np.asarray(found).ravel()
        if found.dtype.kind == "c":
            return found.astype(complex).view(float)
        return found.astype(float, copy=False)

    def __call__(self, values: list[float]) -> Any:
        try:
            residuals = self.residuals(values)
        except ValueError as error:
            if "generated NaN" not in str(error):  # from a Model with nan_policy="raise"
                raise
            return math.nan
        if residuals.size != self._size:  # fewer terms would be taken for a better fit
            raise ArithmeticError(
                f"there are {residuals.size} residuals here, and {self._size} at the start"
            )
        log_density = -0.5 * float(residuals @ residuals)
        if not self._is_weighted:
            log_noise = values[-1] if self._log_noise is None else self._log_noise.value
            log_density *= np.exp(-2 * log_noise)
            log_density -= self._size * (log_noise + 0.5 * math.log(2 * math.pi))
        return (log_density, self._derived) if self._derived else log_density


def _evaluated(parameter: Any) -> float:
    """Reading a value evaluates its expression, and clips the result to its bounds."""
    try:
        return float(parameter.value)
    except (ArithmeticError, RuntimeError, TypeError) as error:  # a huge or a complex power
        raise ArithmeticError(f"{parameter.name} = {parameter.expr} has no value here") from error


def _check_arguments(residual: Any, params: Any, args: Any, kws: Any) -> None:
    lmfit = library("lmfit")
    if isinstance(residual, lmfit.Model | lmfit.Minimizer):
        raise InputError(
            f"residual must be a function, not a {type(residual).__name__}. After fit = "
            "model.fit(...), give fit.userfcn, fit.params, fit.userargs and fit.userkws"
        )
    if not callable(residual):
        raise InputError(f"residual must be a function, not {residual!r:.60}")
    if not isinstance(params, lmfit.Parameters):
        raise InputError(f"params must be lmfit.Parameters, not {type(params).__name__}")
    if not isinstance(args, tuple | list):
        raise InputError(f"args must be a tuple, such as (data,), not {type(args).__name__}")
    if not isinstance(kws, Mapping | None):
        raise InputError(f"kws must be a dict, not {type(kws).__name__}")


def _in_order_of_use(params: Any) -> list[str]:
    """The parameters that have expressions, each after those that it uses."""
    trees = {name: ast.parse(each.expr.strip()) for name, each in params.items() if each.expr}
    uses = {
        name: [node.id for node in ast.walk(tree) if isinstance(node, ast.Name)]
        for name, tree in trees.items()
    }
    try:
        return [name for name in graphlib.TopologicalSorter(uses).static_order() if name in trees]
    except graphlib.CycleError as error:
        circle = ", ".join(error.args[1][1:])
        raise InputError(f"the expressions of {circle} are circular: free one of them") from None


def _start(parameter: Any) -> float:
    """lmfit puts a parameter that was given no value on its lower bound, which may be −∞."""
    value, low, high = parameter.value, parameter.min, parameter.max
    if not math.isfinite(value):
        raise InputError(f"{parameter.name} varies but has the value {value}: give it a start")
    inset = INSET * (high - low if math.isfinite(high - low) else abs(value) or 1.0)
    return float(value + inset * (value <= low) - inset * (value >= high))


def _check_residuals(residuals: Floats) -> None:
    if residuals.size < 2:
        raise InputError(
            "residual must return an array of residuals. lmfit reads one number as χ² in some "
            "methods and as a log density in others: write that log density as a core.Target"
        )
    if len(bad := np.flatnonzero(~np.isfinite(residuals))):
        raise InputError(
            f"at the start {len(bad)} of {residuals.size} residuals are masked or not finite, the "
            f"first at index {bad[0]}: drop missing values from the data, or give another start"
        )
