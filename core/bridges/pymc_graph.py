"""A PyMC model's graph: its outline, and one compiled function of a target's coordinates."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import pytensor
import pytensor.tensor as pt
from pymc.logprob.basic import transformed_conditional_logp
from pymc.logprob.utils import replace_rvs_by_values
from pymc.pytensorf import rewrite_pregrad
from pytensor.compile.sharedvalue import SharedVariable
from pytensor.gradient import NullTypeGradError
from pytensor.graph.basic import Constant
from pytensor.graph.replace import clone_replace
from pytensor.graph.traversal import ancestors
from pytensor.tensor.random.type import RandomType

from core.arrays import Floats
from core.bridges.program import Outline, Support, check_names
from core.bridges.pymc_variables import check_kinds, interpreted, variable_of
from core.diagnostics.text import listed
from core.errors import InputError
from core.targets.axes import Axes, coordinate


def outline_of(model: Any) -> tuple[Outline, Floats]:
    """With the model's initial point, as `x`."""
    check_kinds(model)
    free = model.free_RVs
    named = [*free, *model.deterministics]
    inputs = [model.rvs_to_values[rv] for rv in free]
    with interpreted(), np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
        initial = model.initial_point(random_seed=0) if free else {}
        # Equal values under an ordering are at −∞.
        point = [np.nan_to_num(initial[each.name], posinf=0, neginf=0) for each in inputs]
        outputs = model.replace_rvs_by_values(named)
        found = pytensor.function(inputs, outputs, on_unused_input="ignore")(*point)
    values = {each.name: value for each, value in zip(named, found, strict=True)}
    variables = [
        variable_of(model, rv, values[rv.name].shape, np.shape(unconstrained))
        for rv, unconstrained in zip(free, point, strict=True)
    ]
    check_names(variables, model.named_vars)
    start = [
        np.ravel(unconstrained if each.support is Support.OTHER else values[each.name])
        for each, unconstrained in zip(variables, point, strict=True)
    ]
    sampled = {each.sampled_name for each in variables}
    shapes = {name: value.shape for name, value in values.items() if name not in sampled}
    dims = {
        name: [None if dim is None else str(dim) for dim in given]
        for name, given in model.named_vars_to_dims.items()
        if name in values
    }
    coords = {
        str(dim): coordinate(labels)
        for dim, labels in model.coords.items()
        if labels is not None and any(str(dim) in each for each in dims.values())
    }
    return Outline(variables, Axes(dims, coords, shapes)), np.concatenate(start, dtype=float)


def contents_of(model: Any) -> list[Any]:
    """Its operations, constants and data as they are now."""
    observed = [model.rvs_to_values[rv] for rv in model.observed_RVs]
    found: list[Any] = [[type(each).__name__ for each in model.rvs_to_transforms.values()]]
    for each in ancestors([*model.basic_RVs, *model.potentials, *model.deterministics, *observed]):
        if each.owner:
            found.append(f"{each.name} {each.owner.op}")
        elif isinstance(each, SharedVariable) and not isinstance(each.type, RandomType):
            found.append(each.get_value(borrow=True))
        elif isinstance(each, Constant):
            found.append(each.data)
    return [*found, repr(model.coords)]


def compiled(model: Any, outline: Outline) -> tuple[Callable[[Floats], Floats], bool]:
    """x → the log density, any gradient and the derived values, end to end; and if it has one."""
    values, transforms = dict(model.rvs_to_values), dict(model.rvs_to_transforms)
    for rv, variable in zip(model.free_RVs, outline.variables, strict=True):
        if variable.support is not Support.OTHER:
            values[rv], transforms[rv] = rv.type(name=rv.name), None
    maps = {"rvs_to_values": values, "rvs_to_transforms": transforms}
    try:
        terms = transformed_conditional_logp(model.basic_RVs, **maps)
    except (NotImplementedError, RuntimeError, ValueError) as error:
        raise InputError(f"PyMC has no log density for this model: {error}") from None
    terms += replace_rvs_by_values(model.potentials, **maps)
    derived = replace_rvs_by_values([model[name] for name in outline.axes.derived_shapes], **maps)
    log_density = rewrite_pregrad(pt.sum([term.sum().astype("float64") for term in terms]))
    inputs = [values[rv] for rv in model.free_RVs]
    gradient = _gradient(log_density, inputs)
    flat = pt.concatenate([e.ravel().astype("float64") for e in [log_density, *gradient, *derived]])

    x = pt.tensor(
        "x", dtype="float64", shape=(sum(int(np.prod(v.shape)) for v in outline.variables),)
    )
    parts = zip(inputs, outline.parts(x), strict=True)
    flat = clone_replace(
        flat, {old: old.type.filter_variable(new.astype(old.dtype)) for old, new in parts}
    )
    # Numba needs no C compiler. A parameter out of its range gives −∞, as in PyMC's own samplers.
    mode = pytensor.compile.get_mode("NUMBA").including("local_check_parameter_to_ninf_switch")
    with exact_sums(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Numba will use object mode|.*link to a BLAS")
        function = pytensor.function([x], flat, mode=mode, on_unused_input="ignore")
    if _is_random(function.maker.fgraph.outputs):
        names = [each.name for each in [*model.basic_RVs, *model.potentials]]
        graphs = zip([*names, *outline.axes.derived_shapes], [*terms, *derived], strict=True)
        raise InputError(
            f"random numbers go into {listed([n for n, graph in graphs if _is_random([graph])])}, "
            "as with a Minibatch, a Simulator or a .dist(): each must be a function of the "
            "model's variables and all of its data"
        )
    function.trust_input = True
    return function, bool(gradient)


def exact_sums() -> Any:
    """A context to compile in. Reordered sums may round otherwise when loaded from a cache."""
    return pytensor.config.change_flags(numba__fastmath=False)


def _gradient(log_density: Any, inputs: list[Any]) -> list[Any]:
    """Empty if every variable is discrete, or some operation has no derivative."""
    if not (continuous := [each for each in inputs if each.dtype == "float64"]):
        return []
    try:
        slopes = pt.grad(log_density, continuous, disconnected_inputs="ignore")
    except (NotImplementedError, NullTypeGradError):
        return []
    found = dict(zip(continuous, slopes, strict=True))
    return [found.get(each, pt.zeros_like(each)) for each in inputs]


def _is_random(graphs: list[Any]) -> bool:
    return any(isinstance(each.type, RandomType) for each in ancestors(graphs))
