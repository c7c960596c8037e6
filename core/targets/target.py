"""What is sampled: a log density, and all that its author says about its parameters."""

import contextlib
import dataclasses
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from core.arrays import Floats
from core.errors import InputError, one_of
from core.targets.builtin import FAMILIES
from core.targets.builtin.family import Family
from core.targets.parameters import (
    by_name,
    checked_names,
    checked_parameters,
    checked_priors,
    checked_start,
    closed_form_logpdf,
)

Interval = tuple[float | None, float | None]


class ModelSource(Protocol):
    """What a target needs of the model file that it was loaded from."""

    path: Path

    def in_model_folder(self) -> contextlib.AbstractContextManager[None]: ...
    def target(self) -> "Target": ...


class Target:
    """A log density, known up to a constant, and its parameters.

    `log_density(x, *args, **kwargs)` returns a number, or `(number, {name: derived number})`.
    With `named=True` it gets a dict in place of the array `x`. With `priors` it is the log
    likelihood. It is never called outside `bounds`.
    """

    family: Family | None = None  # a built-in's exact answers
    model_file: ModelSource | None = None

    def __init__(
        self,
        log_density: Callable[..., Any],
        names: Sequence[str] | None = None,
        *,
        dim: int | None = None,
        bounds: Mapping[str, Interval] | None = None,
        periodic: Mapping[str, Interval] | None = None,
        fixed: Mapping[str, float] | None = None,
        priors: Mapping[str, Any] | None = None,
        start: Any = None,
        args: Sequence[Any] = (),
        kwargs: Mapping[str, Any] | None = None,
        named: bool = False,
        labels: Mapping[str, str] | None = None,
    ) -> None:
        if not callable(log_density):
            raise InputError(f"log_density must be a function, not {log_density!r:.60}")
        if not isinstance(args, tuple | list):
            raise InputError(f"args must be a tuple, such as (data,), not {type(args).__name__}")
        if not isinstance(kwargs, Mapping | None):
            raise InputError(f"kwargs must be a dict, not {type(kwargs).__name__}")
        self.function, self.args, self.kwargs = log_density, tuple(args), dict(kwargs or {})
        self.named = bool(named)
        self.title: str = getattr(log_density, "__name__", type(log_density).__name__)

        priors = checked_priors(priors)
        if names is None and (priors or isinstance(start, Mapping)):
            implied = {**(priors or start), **(fixed if isinstance(fixed, Mapping) else {})}
            names = list(implied) if dim in (None, len(implied)) else None
        elif names is None and dim is None and start is not None:
            dim = np.atleast_1d(np.array(start, dtype=object)).shape[-1]
        names = checked_names(names, dim)
        priors = by_name("priors", priors, names)
        supports = {name: tuple(map(float, prior.support())) for name, prior in priors.items()}
        self.parameters = checked_parameters(names, bounds, periodic, fixed, supports)
        self.priors = {name: priors[name] for name in self.names if name in priors}
        self.start = None if start is None else checked_start(start, self.parameters)
        if not isinstance(labels, Mapping | None):
            raise InputError(f"labels must be a dict by name, not {type(labels).__name__}")
        self.labels = {str(name): str(label) for name, label in (labels or {}).items()}

    @property
    def names(self) -> list[str]:
        """The parameters that are sampled."""
        return self.parameters.free

    @property
    def dim(self) -> int:
        return len(self.parameters.slots)

    def log_density(self, x: Any) -> float:
        """The value at a point of the free parameters, priors included."""
        point = np.array(x, dtype=float).reshape(self.dim)
        if np.any((point < self.parameters.lower) | (point > self.parameters.upper)):
            return -np.inf
        log_prior = self.log_prior(point)
        with self.in_model_folder():
            result = self.bound_function()(point)
        value: Any = np.ma.asarray(result[0] if isinstance(result, tuple) else result, dtype=float)
        return log_prior + value.filled(np.nan).item()

    def in_model_folder(self) -> contextlib.AbstractContextManager[None]:
        """A model file's function is called in that file's folder, with its own imports."""
        return self.model_file.in_model_folder() if self.model_file else contextlib.nullcontext()

    def bound_function(self) -> Callable[[Floats], Any]:
        """The user's function of the free parameters alone, wrapped no more than it needs."""
        function, args, kwargs, named = self.function, self.args, self.kwargs, self.named
        parameters = self.parameters
        names, template, slots = parameters.names, parameters.template, parameters.slots
        if len(slots) == len(names) and not named:
            return (lambda x: function(x, *args, **kwargs)) if args or kwargs else function

        def with_fixed(x: Floats) -> Any:
            full = template.copy()
            full[slots] = x
            given = dict(zip(names, full.tolist(), strict=True)) if named else full
            return function(given, *args, **kwargs)

        return with_fixed

    @cached_property
    def log_prior(self) -> Callable[[Floats], float]:
        terms = [(self.names.index(name), closed_form_logpdf(p)) for name, p in self.priors.items()]

        def log_prior(x: Floats) -> float:
            try:
                return sum([logpdf(x.item(index)) for index, logpdf in terms])
            except (ValueError, ArithmeticError):  # on the very edge of a prior's range
                return -np.inf

        return log_prior

    def __reduce_ex__(self, protocol: Any) -> Any:
        """A model file is pickled as its source, since a module loaded by path cannot be."""
        if self.model_file is not None:
            return self.model_file.__class__.target, (self.model_file,)
        return super().__reduce_ex__(protocol)

    def __repr__(self) -> str:
        return f"<Target {self.title}, d={self.dim}>"


def target(name: str, dim: int = 2, **options: float) -> Target:
    """A built-in target, such as `target("carpet", dim=50, spacing=15)`."""
    kind = FAMILIES[one_of("target", name, FAMILIES)]
    known = [field.name for field in dataclasses.fields(kind)]
    for option in options:
        one_of(f"option of {name}:", option, known)
    family = kind(dim=dim, **options)
    names = checked_names(None, family.dim)
    builtin = Target(
        family.log_density,
        names,
        bounds=dict.fromkeys(names, family.support),
        args=(family.constants(),),
    )
    builtin.family, builtin.title = family, name
    return builtin
