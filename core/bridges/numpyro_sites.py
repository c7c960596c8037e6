"""A NumPyro model's sites: the support of each, and its plates. Call these in double precision."""

import math
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from numpyro import distributions, handlers
from numpyro.distributions import biject_to, constraints

from core.bridges.program import Outline, Support, Variable, check_names
from core.errors import InputError
from core.targets.axes import Axes
from core.targets.elements import Shape, element_names

Site = dict[str, Any]
Model = Callable[[], Any]

SUPPORTS = {
    "Real": (Support.INTERVAL, -math.inf, math.inf),
    "Circular": (Support.CIRCLE, -math.pi, math.pi),
    "Boolean": (Support.INTEGERS, 0, 1),
    "Simplex": (Support.SIMPLEX, 0, 1),
    "OrderedVector": (Support.ORDERED, -math.inf, math.inf),
    "PositiveOrderedVector": (Support.ORDERED, 0, math.inf),
}
# `obs_mask` splits a site in two, with these after its name.
OBSERVED, UNOBSERVED = "_observed", "_unobserved"


def is_latent(site: Site) -> bool:
    return site["type"] == "sample" and not site["is_observed"]


class _Latent(NamedTuple):
    """What is known of a site while it is traced. Its bounds are not."""

    name: str
    shape: Shape
    constraint: str  # the name of its class
    ranged: Support | None  # if that lies between bounds
    free_shape: Shape | None  # if it has unconstrained coordinates
    is_normalised: bool


def outline_of(model: Model) -> Outline:
    latents: list[_Latent] = []
    shapes: dict[str, Shape] = {}
    dims: dict[str, list[str | None]] = {}

    def facts(zero: Any) -> dict[str, dict[str, Any]]:
        def placeholder(site: Site) -> Any:
            _check(site)
            if not is_latent(site):
                return None
            shape = site["fn"].shape(site["kwargs"]["sample_shape"])
            return jnp.full(shape, zero, int if site["fn"].support.is_discrete else float)

        sites = handlers.trace(handlers.substitute(model, None, placeholder)).get_trace()
        has_factor = any(isinstance(_core(s.get("fn")), distributions.Unit) for s in sites.values())
        found = {name: _facts(site, sites) for name, site in sites.items() if is_latent(site)}
        latents.extend(_latent(sites[name], found[name], has_factor) for name in found)
        for name, site in sites.items():
            if name in found or site["type"] == "deterministic":
                shapes[name], dims[name] = _shape(site), _plates(site)
        return found

    known = _constant_outputs(facts)
    variables = [_variable(latent, known[latent.name]) for latent in latents]
    check_names(variables, shapes)
    sampled = {each.sampled_name for each in variables}
    derived = {name: shape for name, shape in shapes.items() if name not in sampled}
    return Outline(variables, Axes({k: v for k, v in dims.items() if any(v)}, {}, derived))


def _check(site: Site) -> None:
    name = site["name"]
    if site["type"] == "plate" and site["args"][1] not in (None, site["args"][0]):
        raise InputError(
            f"the plate {name} takes a subsample, which makes the density random: remove its "
            "subsample_size"
        )
    if site["type"] == "mutable":
        raise InputError(f"{name} is mutable, but a density may keep no state")
    if is_latent(site) and isinstance(_core(site["fn"]), distributions.Delta):
        raise InputError(f"{name} is a Delta, which has no density: use numpyro.deterministic")


def _constant_outputs(function: Callable[[Any], Any]) -> Any:
    """What it returns, with None in place of whatever is computed from its argument."""
    traced = jax.jit(function).trace(0.0)
    program = traced.jaxpr.jaxpr
    varying = {id(each) for each in program.invars}
    for equation in program.eqns:
        if any(id(each) in varying for each in equation.invars):
            varying.update(map(id, equation.outvars))
    values, tree = jax.tree.flatten(traced.lower().compile()(0.0))
    pairs = zip(program.outvars, values, strict=True)
    constants = [None if id(out) in varying else np.asarray(value) for out, value in pairs]
    return jax.tree.unflatten(tree, constants)


def _facts(site: Site, sites: dict[str, Site]) -> dict[str, Any]:
    """Its bounds and, if it stands for the missing values of data, which of them are known."""
    support = _elementwise(site["fn"].support)
    found = {
        end: jnp.asarray(getattr(support, f"{end}_bound", default), float)
        for end, default in (("lower", -math.inf), ("upper", math.inf))
    }
    partner = sites.get(site["name"].removesuffix(UNOBSERVED) + OBSERVED)
    if site["name"].endswith(UNOBSERVED) and partner and (masks := _masks(partner["fn"])):
        is_known = jnp.all(jnp.array(jnp.broadcast_arrays(*masks)), axis=0)
        is_known = is_known.reshape(is_known.shape + (1,) * site["fn"].event_dim)
        found |= {"is_known": is_known, "data": jnp.asarray(partner["value"], float)}
    return found


def _latent(site: Site, facts: dict[str, Any], has_factor: bool) -> _Latent:
    """A factor may be a part of any prior, so with one none is known to be normalised."""
    distribution, shape, scale = site["fn"], _shape(site), site["scale"]
    constraint, ranged, free_shape = _elementwise(distribution.support), None, None
    if not constraint.event_dim and any(
        hasattr(constraint, f"{e}_bound") for e in ("lower", "upper")
    ):
        ranged = Support.INTEGERS if constraint.is_discrete else Support.INTERVAL
    with suppress(NotImplementedError):
        free_shape = tuple(biject_to(distribution.support).inverse_shape(shape))
    is_scaled = not (scale is None or (np.isscalar(scale) and scale == 1))
    is_flat = isinstance(_core(distribution), distributions.ImproperUniform)
    is_masked = len(_masks(distribution)) > ("is_known" in facts)
    is_normalised = not (has_factor or is_scaled or is_flat or is_masked)
    kind = type(constraint).__name__.strip("_")
    return _Latent(site["name"], shape, kind, ranged, free_shape, is_normalised)


def _variable(latent: _Latent, facts: dict[str, Any]) -> Variable:
    name, shape, kind, support, free_shape, is_normalised = latent
    lower, upper = facts["lower"], facts["upper"]
    if kind in SUPPORTS and not (kind == "Simplex" and shape[-1] == 1):
        support, lower, upper = SUPPORTS[kind]
    if support is Support.INTEGERS:  # the density checks an end that varies
        lower, upper = -math.inf if lower is None else lower, math.inf if upper is None else upper
    if support and lower is not None and upper is not None:
        known = _known(name, shape, facts)
        return Variable(name, shape, support, lower, upper, is_normalised, known)
    if free_shape is None:
        raise InputError(
            f"{name} has the support {kind}, which is no range of numbers and has no "
            "unconstrained form: reparameterise it, or sum it out"
        )
    if "is_known" in facts:
        raise InputError(
            f"{name} has a support that obs_mask cannot carry over: give the missing values a "
            "site of their own"
        )
    return Variable(name, free_shape, Support.OTHER, is_normalised=is_normalised)


def _known(name: str, shape: Shape, facts: dict[str, Any]) -> dict[str, float]:
    """NumPyro has a latent value for each observed one too, on which nothing depends."""
    if "is_known" not in facts:
        return {}
    if facts["is_known"] is None or facts["data"] is None:
        raise InputError(f"the obs and obs_mask of {name} must be constants, outside any scan")
    is_known, data = (np.broadcast_to(facts[key], shape).flat for key in ("is_known", "data"))
    elements = zip(element_names(name, shape), is_known, data, strict=True)
    return {element: float(value) for element, known, value in elements if known}


def _shape(site: Site) -> Shape:
    return tuple(np.shape(site["value"]))


def _plates(site: Site) -> list[str | None]:
    """A deterministic site does not say which of its axes are an event's, so it may have none."""
    shape, frames = _shape(site), site.get("cond_indep_stack", [])
    dims: list[str | None] = [None] * len(shape)
    if is_latent(site):
        batch = len(shape) - site["fn"].event_dim
    elif (batch := max((-frame.dim for frame in frames), default=0)) != len(shape):
        return dims
    for frame in frames:
        if batch + frame.dim >= 0 and shape[batch + frame.dim] == frame.size:
            dims[batch + frame.dim] = frame.name
    return dims


def _elementwise(constraint: Any) -> Any:
    while isinstance(constraint, constraints.independent):
        constraint = constraint.base_constraint
    return constraint


def _layers(distribution: Any) -> list[Any]:
    """It, and each distribution that it wraps."""
    inner = getattr(distribution, "base_dist", None)
    return [distribution, *([] if inner is None else _layers(inner))]


def _core(distribution: Any) -> Any:
    return _layers(distribution)[-1]


def _masks(distribution: Any) -> list[Any]:
    layers = _layers(distribution)
    return [each._mask for each in layers if isinstance(each, distributions.MaskedDistribution)]
