"""What PyMC and NumPyro share: a model's variables, in the words of a target."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any

import numpy as np

from core.errors import InputError
from core.targets.axes import Axes
from core.targets.elements import Shape, element_names
from core.targets.free_priors import Normalisation
from core.targets.target import Target


class Support(Enum):
    INTERVAL = auto()
    CIRCLE = auto()
    INTEGERS = auto()
    SIMPLEX = auto()  # along the last axis, as is the next
    ORDERED = auto()
    OTHER = auto()  # the library's unconstrained coordinates are sampled, and the value is derived


@dataclass(frozen=True)
class Variable:
    name: str
    shape: Shape  # of what is sampled
    support: Support
    lower: Any = -math.inf  # a number, or an array that broadcasts to the shape
    upper: Any = math.inf
    is_normalised: bool = True  # its prior is known to integrate to 1
    fixed: dict[str, float] = field(default_factory=dict)  # by element

    @property
    def sampled_name(self) -> str:
        return f"{self.name}_unconstrained" if self.support is Support.OTHER else self.name

    def ranges(self) -> dict[str, tuple[float, float]]:
        """One for all of it, or else one for each element."""
        lower, upper = (np.broadcast_to(end, self.shape) for end in (self.lower, self.upper))
        if self.support is Support.INTEGERS:  # bounds must differ, and the density rejects the rest
            upper = np.maximum(upper, lower + 1)
        pairs = [
            (float(low), float(high)) for low, high in zip(lower.flat, upper.flat, strict=True)
        ]
        if len(set(pairs)) == 1:
            return {self.sampled_name: pairs[0]}
        return dict(zip(element_names(self.sampled_name, self.shape), pairs, strict=True))


@dataclass(frozen=True)
class Outline:
    """All that a target knows of a model besides its density."""

    variables: list[Variable]  # in the order of `x`
    axes: Axes

    def parts(self, x: Any) -> list[Any]:
        """Each variable's share of `x`, which may be symbolic."""
        ends = np.cumsum([0, *(math.prod(each.shape) for each in self.variables)]).tolist()
        spans = zip(self.variables, ends, ends[1:], strict=False)
        return [x[a:b].reshape(each.shape) if each.shape else x[a] for each, a, b in spans]

    def words(self) -> dict[str, Any]:
        words: dict[str, Any] = {word: {} for word in ("shapes", "bounds", "periodic", "fixed")}
        words |= {word: [] for word in ("names", "integer", "simplex", "ordered")}
        for each in self.variables:
            name, shape = each.sampled_name, each.shape
            if 0 in shape:
                continue
            words["names"].append(name)
            words["shapes"] |= {name: shape} if shape else {}
            words["periodic" if each.support is Support.CIRCLE else "bounds"] |= each.ranges()
            words["fixed"] |= each.fixed
            rows = element_names(name, shape[:-1]) if shape and shape[-1] > 1 else []
            words["integer"] += [name] * (each.support is Support.INTEGERS)
            words["simplex"] += rows * (each.support is Support.SIMPLEX)
            words["ordered"] += rows * (each.support is Support.ORDERED)
        return words

    def check_same(self, now: "Outline", bridge: str) -> None:
        """A target follows new data, but its parameters are settled when it is made."""
        before, after = (each.words() | vars(each.axes) for each in (self, now))
        for word in before:
            if repr(before[word]) != repr(after[word]):
                raise InputError(
                    f"the model's {word.replace('_', ' ')} have changed since this target was "
                    f"made: call core.{bridge} again"
                )


def check_names(variables: list[Variable], taken: Iterable[str]) -> None:
    if not any(math.prod(each.shape) for each in variables):
        raise InputError("the model has no free variable, so there is nothing to sample")
    for each in variables:
        if each.support is Support.OTHER and each.sampled_name in taken:
            raise InputError(
                f"{each.name} is sampled as {each.sampled_name}, which the model has too: rename "
                "that one"
            )


def derived_keys(shapes: Mapping[str, Shape]) -> dict[str, str]:
    """An array of one number is returned as that element, and an empty one is left out."""
    return {
        name: name if math.prod(shape) > 1 else element_names(name, shape)[0]
        for name, shape in shapes.items()
        if 0 not in shape
    }


def program_target(program: Any, outline: Outline, title: str, **words: Any) -> Target:
    """`program` is the log joint density, so the priors are in it."""
    target = Target(program, **outline.words(), **words)
    target.title, target.program, target.axes = title, program, outline.axes
    sizes = [math.prod(each.shape) for each in outline.variables]
    is_normalised = np.repeat([each.is_normalised for each in outline.variables], sizes)
    target.prior.is_normalised = is_normalised[target.parameters.slots]
    target.prior.normalisation = Normalisation(log_volume=0 if is_normalised.all() else math.inf)
    return target
