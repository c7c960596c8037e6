"""What is sampled: a log density, and all that its author says about its parameters."""

import contextlib
import copy
import dataclasses
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from core.arrays import Floats
from core.errors import InputError, one_of, whole_number
from core.targets.autodiff import differentiated
from core.targets.axes import Axes
from core.targets.builtin import FAMILIES, MAX_DIM, MAX_DIM_WITH_GRADIENT
from core.targets.builtin.family import Family
from core.targets.elements import Layout, checked_names, element_labels
from core.targets.free_priors import FreePriors
from core.targets.gradient import (
    Gradient,
    as_vector,
    checked_gradient,
    is_impossible,
    split_gradient,
)
from core.targets.named import columns_by_name, point_by_name
from core.targets.parameters import checked_parameters
from core.targets.priors import checked_priors, event_shape, is_joint
from core.targets.start import checked_start
from core.targets.vectorised import only_row, split_derived

Interval = tuple[Any, Any]  # each end is a number, None, or an array
Groups = Sequence[str | Sequence[str]]


class ModelSource(Protocol):
    """What a target needs of the model file that it was loaded from."""

    path: Path

    def in_model_folder(self) -> contextlib.AbstractContextManager[None]: ...
    def target(self) -> "Target": ...


class Program(Protocol):
    """Another library's model, whose data may be changed after the target is made."""

    def refresh(self) -> None: ...  # before each run
    def contents(self) -> Any: ...  # its code and data, for the fingerprint


class Target:
    """A log density, known up to a constant, and its parameters.

    `log_density(x, *args, **kwargs)` returns a number, or `(number, {name: derived value})`.
    With `named=True` it gets a dict in place of the array `x`. With `priors` it is the log
    likelihood. It is called only where `bounds`, `simplex`, `ordered` and `integer` allow.
    With `vectorize=True` it takes (n, d) and returns (n,). `gradient` is a function with the same
    arguments, True if the density returns `(value, gradient)`, or "jax".
    """

    family: Family | None = None  # a built-in's exact answers
    model_file: ModelSource | None = None
    fit: dict[str, Any] | None = None  # a formula and its data, from which it can be made again
    program: Program | None = None
    axes = Axes()

    def __init__(
        self,
        log_density: Callable[..., Any],
        names: Sequence[str] | None = None,
        *,
        dim: int | None = None,
        shapes: Mapping[str, int | Sequence[int]] | None = None,
        bounds: Mapping[str, Interval] | Sequence[Interval] | None = None,
        periodic: Mapping[str, Interval] | None = None,
        simplex: Groups = (),
        ordered: Groups = (),
        integer: Sequence[str] = (),
        fixed: Mapping[str, Any] | None = None,
        priors: Mapping[Any, Any] | None = None,
        start: Any = None,
        args: Sequence[Any] = (),
        kwargs: Mapping[str, Any] | None = None,
        named: bool = False,
        vectorize: bool = False,
        gradient: Gradient | None = None,
        labels: Mapping[str, str] | None = None,
    ) -> None:
        if not callable(log_density):
            raise InputError(f"log_density must be a function, not {log_density!r:.60}")
        if not isinstance(args, tuple | list):
            raise InputError(f"args must be a tuple, such as (data,), not {type(args).__name__}")
        if not isinstance(kwargs, Mapping | None):
            raise InputError(f"kwargs must be a dict, not {type(kwargs).__name__}")
        self.function, self.args, self.kwargs = log_density, tuple(args), dict(kwargs or {})
        if not isinstance(vectorize, bool | np.bool_):
            raise InputError(f"vectorize must be True or False, not {vectorize!r:.60}")
        self.named, self.gradient = bool(named), checked_gradient(gradient)
        # JAX would compile again for each number of rows.
        self._takes_rows, self.vectorize = vectorize, bool(vectorize) and self.gradient != "jax"
        self.title: str = getattr(log_density, "__name__", type(log_density).__name__)

        if not isinstance(priors, Mapping | None):
            raise InputError(
                f"priors must be a dict by parameter name, not {type(priors).__name__}"
            )
        self.priors = dict(priors or {})
        layout = _layout(names, dim, shapes, self.priors, start, fixed, bounds)
        _check_size(len(layout.columns), self.gradient)
        checked = self._checked_priors = checked_priors(self.priors, layout)
        rules = {"simplex": simplex, "ordered": ordered, "integer": integer, "fixed": fixed}
        self.parameters = checked_parameters(
            layout, checked, bounds=bounds, periodic=periodic, **rules
        )
        self.prior = FreePriors(checked, self.parameters)
        self.start = None if start is None else checked_start(start, self.parameters)
        if not isinstance(labels, Mapping | None):
            raise InputError(f"labels must be a dict by name, not {type(labels).__name__}")
        given = {str(name): str(label) for name, label in (labels or {}).items()}
        self.labels = element_labels(given, layout.arrays)

    @property
    def names(self) -> list[str]:
        """The numbers that are sampled: scalars, and the elements of arrays."""
        return self.parameters.free

    @property
    def dim(self) -> int:
        return len(self.parameters.slots)

    @property
    def needs_python(self) -> bool:
        """Whether a compiled function needs Python around it."""
        return bool(self.prior or self.named or self.kwargs or self.vectorize or self.gradient)

    def log_density(self, x: Any) -> float:
        """The value at a point of the free parameters, priors included."""
        point = np.array(x, dtype=float).reshape(self.dim)
        limits = self.parameters
        if np.any((point < limits.lower) | (point > limits.upper)) or limits.violation(point[None]):
            return -np.inf
        with np.errstate(all="ignore"):
            log_prior = self.prior.log_pdf(point)
        with self.in_model_folder():
            result = self.bound_function()(point)
        value: Any = np.ma.asarray(result[0] if isinstance(result, tuple) else result, dtype=float)
        return log_prior + value.filled(np.nan).item()

    def continuous_part(self) -> "Target":
        """For a search among the parameters that are not integers. It cannot be called."""
        part = copy.copy(self)
        part.parameters, part.gradient = self.parameters.without_integers(), False
        part.prior = FreePriors(self._checked_priors, part.parameters)
        return part

    def in_model_folder(self) -> contextlib.AbstractContextManager[None]:
        """A model file's function is called in that file's folder, with its own imports."""
        return self.model_file.in_model_folder() if self.model_file else contextlib.nullcontext()

    def bound_function(self) -> Callable[[Floats], Any]:
        """The user's function of one point of the free parameters."""
        function = self.bound_as_written()
        return (lambda x: only_row(function(x[None]))) if self.vectorize else function

    def bound_as_written(self) -> Callable[[Floats], Any]:
        """Of one point, or with `vectorize` of rows. It is wrapped no more than it needs."""
        if self.gradient == "jax":
            both = self.bound_with_gradient()
            return lambda x: both(x)[0]
        function = self._bound(self.function)
        return (lambda x: split_gradient(function(x))[0]) if self.gradient is True else function

    def bound_with_gradient(self) -> Callable[[Floats], tuple[Any, Floats]]:
        """Of one point: the function's result, and its gradient by the free parameters."""
        if self.gradient == "jax":
            return differentiated(self, self._traceable())
        limits, function = self.parameters, self._bound(self.function)
        gradient = self._bound(self.gradient) if callable(self.gradient) else None
        moving = limits.slots[~limits.integer]
        slots = slice(None) if len(limits.slots) == len(limits.names) else limits.slots

        def is_sampled(name: str) -> bool:
            return bool(np.isin(limits.layout.places[name], moving).any())

        def with_gradient(x: Floats) -> tuple[Any, Floats]:
            x = x[None] if self.vectorize else x
            result, found = (function(x.copy()), None) if gradient else split_gradient(function(x))
            result = only_row(result) if self.vectorize else result
            if is_impossible(result):  # where a gradient need not exist
                return result, np.zeros(self.dim)
            found = gradient(x) if gradient else found
            return result, as_vector(found, limits.layout, is_sampled)[slots]

        return with_gradient

    def _bound(self, function: Callable[..., Any]) -> Callable[[Floats], Any]:
        args, kwargs, named, parameters = self.args, self.kwargs, self.named, self.parameters
        names, template, slots = parameters.names, parameters.template, parameters.slots
        if len(slots) == len(names) and not named:
            return (lambda x: function(x, *args, **kwargs)) if args or kwargs else function

        by_name = point_by_name(parameters)

        def with_fixed(x: Floats) -> Any:
            full = template.copy()
            full[slots] = x
            return function(by_name(full) if named else full, *args, **kwargs)

        def of_rows(x: Floats) -> Any:
            full = np.tile(template, (len(x), 1))
            full[:, slots] = x
            return function(columns_by_name(parameters, full) if named else full, *args, **kwargs)

        return of_rows if self.vectorize else with_fixed

    def _traceable(self) -> Callable[[Any], Any]:
        """Of one point, as an array of JAX's. It does not refer to the target, which keeps it."""
        function, args, kwargs, named = self.function, self.args, self.kwargs, self.named
        parameters, takes_rows = self.parameters, self._takes_rows

        def of_point(x: Any) -> Any:
            if len(parameters.slots) < len(parameters.names):
                x = x.__array_namespace__().asarray(parameters.template).at[parameters.slots].set(x)
            x = x[None] if takes_rows else x
            result = function(columns_by_name(parameters, x) if named else x, *args, **kwargs)
            value, derived = split_derived(result)
            return value, {name: each[0] if takes_rows else each for name, each in derived.items()}

        return of_point

    def __reduce_ex__(self, protocol: Any) -> Any:
        """A model file is pickled as its source, since a module loaded by path cannot be."""
        if self.model_file is not None:
            return self.model_file.__class__.target, (self.model_file,)
        return super().__reduce_ex__(protocol)

    def __repr__(self) -> str:
        return f"<Target {self.title}, d={self.dim}>"


def _check_size(count: int, gradient: Gradient) -> None:
    if count > MAX_DIM and not gradient:
        raise InputError(
            f"there are {count:,} numbers to sample, and the limit is {MAX_DIM:,}, or with a "
            f"gradient {MAX_DIM_WITH_GRADIENT:,}"
        )


def _layout(
    names: Any, dim: Any, shapes: Any, priors: dict[Any, Any], start: Any, fixed: Any, bounds: Any
) -> Layout:
    """Where the names or a shape are left out, the other arguments may imply them."""
    if isinstance(shapes, Mapping | None):
        joint = {key: prior for key, prior in priors.items() if isinstance(key, str)}
        implied = {key: event_shape(prior) for key, prior in joint.items() if is_joint(prior)}
        shapes = {key: s for key, s in implied.items() if "[" not in key} | dict(shapes or {})
    if names is None and (
        priors or isinstance(start, Mapping) or (isinstance(shapes, dict) and shapes)
    ):
        keys = [*(priors or (start if isinstance(start, Mapping) else shapes))]
        keys += [*fixed] if isinstance(fixed, Mapping) else []
        parts = [part for key in keys for part in (key if isinstance(key, tuple) else [key])]
        stems = [str(part).partition("[")[0] for part in parts]
        names = [*dict.fromkeys(s if s in shapes else p for s, p in zip(stems, parts, strict=True))]
        names = names if shapes or dim in (None, len(names)) else None
    elif names is None and dim is None and start is not None:
        dim = np.atleast_1d(np.array(start, dtype=object)).shape[-1]
    elif names is None and dim is None and isinstance(bounds, list | tuple | np.ndarray):
        dim = len(bounds)
    layout = Layout(checked_names(names, dim), shapes)
    if dim is not None and whole_number("dim", dim) != len(layout.columns):
        what = "numbers in those shapes" if layout.arrays else "names"
        raise InputError(f"dim is {dim} but there are {len(layout.columns)} {what}")
    return layout


def target(name: str, dim: int = 2, *, gradient: bool = False, **options: float) -> Target:
    """A built-in target, such as `target("carpet", dim=50, spacing=15)`."""
    kind = FAMILIES[one_of("target", name, FAMILIES)]
    known = [field.name for field in dataclasses.fields(kind)]
    for option in options:
        one_of(f"option of {name}:", option, known)
    if not isinstance(gradient, bool | np.bool_):
        raise InputError(f"a built-in target takes gradient=True or False, not {gradient!r:.60}")
    most = MAX_DIM_WITH_GRADIENT if gradient else MAX_DIM
    whole_number(f"the dimension of {name}", dim, kind.min_dim, most)
    family = kind(dim=dim, **options)
    names = checked_names(None, family.dim)
    builtin = Target(
        family.log_density,
        names,
        bounds=dict.fromkeys(names, family.support),
        args=(family.constants(),),
        gradient=gradient and family.gradient_at,
    )
    builtin.family, builtin.title = family, name
    return builtin
