"""A PyMC model's free variables: the support of each, and whether its prior is normalised."""

import math
from typing import Any

import numpy as np
import pytensor
import pytensor.tensor as pt
from pymc.distributions import transforms
from pymc.logprob.transforms import CircularTransform, IntervalTransform, LogTransform
from pytensor.graph.traversal import ancestors

from core.bridges.program import Support, Variable
from core.errors import InputError

# By the name of a discrete distribution's op, from its parameters.
INTEGER_RANGES: dict[str, Any] = {
    "bernoulli": lambda p: (0, 1),
    "beta_binomial": lambda n, alpha, beta: (0, n),
    "betabinom": lambda n, alpha, beta: (0, n),
    "binomial": lambda n, p: (0, n),
    "discrete_uniform": lambda lower, upper: (lower, upper),
    "discrete_weibull": lambda q, beta: (0, None),
    "geometric": lambda p: (1, None),
    "hypergeometric": lambda good, bad, n: (0, n),
    "negative_binomial": lambda n, p: (0, None),
    "poisson": lambda mu: (0, None),
}
RANGES = {
    type(None): (-math.inf, math.inf),
    LogTransform: (0, math.inf),
    transforms.LogExpM1: (0, math.inf),
    type(transforms.logodds): (0, 1),
}
# The classes of ops whose densities are improper, or not known to integrate to 1.
UNNORMALISED = ("FlatRV", "HalfFlatRV", "ICARRV", "CARRV", "CustomDistRV", "_LKJ", "LKJ")
POINT_MASSES = ("CensoredRV", "DiracDeltaRV", "_HurdleRV")


def interpreted() -> Any:
    """A context for what is evaluated only once, which then needs no compiler."""
    return pytensor.config.change_flags(mode="FAST_COMPILE", cxx="")


def check_kinds(model: Any) -> None:
    for each in [*model.basic_RVs, *model.deterministics, *model.potentials]:
        if not isinstance(each.type, pt.TensorType):
            raise InputError(
                f"{each.name} is not a plain tensor, as those of pymc.dims are not: write it with "
                "pymc's own distributions and dims="
            )
    for each in model.free_RVs:
        if each.dtype == "float32":
            raise InputError(f"{each.name} is in single precision: set PyTensor's floatX=float64")


def variable_of(
    model: Any, rv: Any, shape: tuple[int, ...], free_shape: tuple[int, ...]
) -> Variable:
    """`free_shape` is that of PyMC's unconstrained coordinates."""
    is_normalised = _is_normalised(model, rv)
    if np.dtype(rv.dtype).kind != "f":
        ends = _integer_range(model, rv)
        return Variable(rv.name, shape, Support.INTEGERS, *ends, is_normalised=is_normalised)
    if is_made_of(model, rv, POINT_MASSES):
        raise InputError(
            f"{rv.name} is continuous but has a point mass, which no chain would land on: sample "
            "a variable that has none, and make this one a Deterministic of it"
        )
    if (found := _support(model, rv, shape)) is None:
        return Variable(rv.name, free_shape, Support.OTHER, is_normalised=is_normalised)
    return Variable(rv.name, shape, *found, is_normalised=is_normalised)


def _support(model: Any, rv: Any, shape: tuple[int, ...]) -> tuple[Support, Any, Any] | None:
    """The image of its transform, if a target has a word for that."""
    transform = model.rvs_to_transforms[rv]
    steps = [type(step) for step in getattr(transform, "transform_list", [transform])]
    last = getattr(transform, "transform_list", [transform])[-1]
    if len(steps) == 1 and steps[0] in RANGES:
        return Support.INTERVAL, *RANGES[steps[0]]
    if steps == [CircularTransform]:
        return Support.CIRCLE, -math.pi, math.pi
    if steps == [type(transforms.simplex)] and shape[-1] > 1:
        return Support.SIMPLEX, 0, 1
    if isinstance(transform, IntervalTransform):
        ends = transform.args_fn(*rv.owner.inputs)
        if not any(_varies(model, end) for end in ends):
            return Support.INTERVAL, _value(ends[0], -math.inf), _value(ends[1], math.inf)
    if steps[-1] is transforms.Ordered and last.ascending:
        if len(steps) == 1:
            return Support.ORDERED, 0 if last.positive else -math.inf, math.inf
        if len(steps) == 2 and steps[0] in RANGES and not last.positive:
            return Support.ORDERED, *RANGES[steps[0]]
    return None


def _integer_range(model: Any, rv: Any) -> tuple[Any, Any]:
    """An end that depends on other variables is left to the density, which is zero beyond it."""
    op = rv.owner.op
    if (name := getattr(op, "name", None)) not in [*INTEGER_RANGES, "categorical"]:
        raise InputError(
            f"{rv.name} is discrete, and the support of its distribution ({name or op}) is not a "
            "known range of whole numbers: sum it out, or give it a DiscreteUniform prior and its "
            "own as a Potential"
        )
    parameters = op.dist_params(rv.owner)
    if name == "categorical":  # their number does not depend on their values
        return 0, _value(parameters[0].shape[-1] - 1, math.inf)
    low, high = (None if _varies(model, end) else end for end in INTEGER_RANGES[name](*parameters))
    return _value(low, -math.inf), _value(high, math.inf)


def _varies(model: Any, end: Any) -> bool:
    return isinstance(end, pt.TensorVariable) and not {*model.basic_RVs}.isdisjoint(
        ancestors([end])
    )


def _value(end: Any, default: float) -> Any:
    if end is None:
        return default
    with interpreted():
        return pytensor.function([], pt.as_tensor(end))()


def is_made_of(model: Any, rv: Any, prefixes: tuple[str, ...]) -> bool:
    """Whether its own distribution, or a part of that, has an op of a class that begins so."""
    others = [each for each in model.basic_RVs if each is not rv]
    ops = [each.owner.op for each in ancestors([rv], others) if each.owner and each not in others]
    return any(kind.__name__.startswith(prefixes) for op in ops for kind in type(op).__mro__)


def _is_normalised(model: Any, rv: Any) -> bool:
    """A transform of the user's may cut the prior, as an ordering does, and so may a Potential."""
    if is_made_of(model, rv, UNNORMALISED):
        return False
    if rv in ancestors(model.potentials, model.basic_RVs):
        return False
    given = model.rvs_to_transforms[rv]
    return given is None or _kind(given) == _kind(transforms._default_transform(rv.owner.op, rv))


def _kind(transform: Any) -> tuple[type, Any]:
    return type(transform), getattr(getattr(transform, "args_fn", None), "__code__", None)
