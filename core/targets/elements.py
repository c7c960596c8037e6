"""Arrays as columns of draws: `z` of shape (8, 2) is `z[0,0]`, `z[0,1]` and so on, in C order."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any

import numpy as np

from core.arrays import Ints
from core.errors import InputError, one_of, whole_number
from core.targets.builtin import MAX_DIM, MAX_DIM_WITH_GRADIENT

Shape = tuple[int, ...]


def element_names(name: str, shape: Iterable[int]) -> list[str]:
    """A scalar, whose shape is (), keeps its name."""
    indices = (",".join(map(str, index)) for index in np.ndindex(*shape))
    return [f"{name}[{index}]" if index else name for index in indices]


def element_labels(labels: Mapping[str, str], shapes: Mapping[str, Any]) -> dict[str, str]:
    """Each element of a labelled array gets that label with a subscript, unless it has its own."""
    implied = {
        element: f"{{{labels[name].strip().strip('$')}}}_{{{element[len(name) + 1 : -1]}}}"
        for name, shape in shapes.items()
        if name in labels and shape and "$" not in labels[name].strip().strip("$")
        for element in element_names(name, shape)
    }
    return implied | dict(labels)


class Layout:
    """The parameters as the user names them, and where their elements lie in `x`."""

    def __init__(self, names: list[str], shapes: Any) -> None:
        if not isinstance(shapes, Mapping | None):
            raise InputError(f"shapes must be a dict by parameter name, not {shapes!r:.60}")
        self.shapes: dict[str, Shape] = dict.fromkeys(names, ())
        for name, shape in (shapes or {}).items():
            self.shapes[one_of("parameter in shapes:", name, names)] = _shape(name, shape)
        if (count := sum(map(math.prod, self.shapes.values()))) > MAX_DIM_WITH_GRADIENT:
            largest = max(self.shapes, key=lambda name: math.prod(self.shapes[name]))
            raise InputError(
                f"with the shape of {largest} there are {count:,} numbers to sample, and the "
                f"limit is {MAX_DIM:,}, or with a gradient {MAX_DIM_WITH_GRADIENT:,}"
            )
        self.columns = [each for pair in self.shapes.items() for each in element_names(*pair)]
        for name, times in Counter(self.columns).items():
            if times > 1:
                raise InputError(f"{name} is both a name and an element of an array: rename it")

    @property
    def arrays(self) -> dict[str, Shape]:
        return {name: shape for name, shape in self.shapes.items() if shape}

    @cached_property
    def places(self) -> dict[str, Ints]:
        """Indices into `x`, in the shape of each parameter, row such as `z[0]`, and element."""
        found, first = {}, 0
        for name, shape in self.shapes.items():
            whole = found[name] = first + np.arange(math.prod(shape)).reshape(shape)
            for depth in range(1, len(shape) + 1):
                parts = whole.reshape(-1, *shape[depth:])
                found |= dict(zip(element_names(name, shape[:depth]), parts, strict=True))
            first += whole.size
        return {name: np.asarray(places) for name, places in found.items()}

    def find(self, word: str, key: Any) -> Ints:
        """The places of a name, or of a tuple of names, that the argument `word` mentions."""
        if isinstance(key, tuple | list) and key:
            return np.concatenate([self.find(word, each).ravel() for each in key])
        if isinstance(key, str) and key not in self.places and key.replace(" ", "") in self.places:
            key = key.replace(" ", "")
        return self.places[one_of(f"parameter in {word}:", key, self.places)]

    def entries(self, word: str, given: Any) -> list[tuple[str, Ints, Any]]:
        """A dict's names, places and values. Elements come last, so that they override arrays."""
        if not isinstance(given, Mapping | None):
            raise InputError(f"{word} must be a dict by parameter name, not {type(given).__name__}")
        found = [
            (title_of(key), self.find(word, key), value) for key, value in (given or {}).items()
        ]
        return sorted(found, key=lambda entry: -entry[1].size)


def title_of(key: Any) -> str:
    return f"({', '.join(map(str, key))})" if isinstance(key, tuple | list) else str(key)


def _shape(name: str, given: Any) -> Shape:
    lengths = given if isinstance(given, tuple | list) else [given]
    return tuple(whole_number(f"each length in the shape of {name}", each) for each in lengths)


def checked_names(names: Iterable[str] | None, dim: int | None) -> list[str]:
    if names is None:
        if dim is None:
            raise InputError("say how many parameters the density takes: give names or dim")
        return [
            f"x{index + 1}" for index in range(whole_number("dim", dim, most=MAX_DIM_WITH_GRADIENT))
        ]
    if isinstance(names, str | set) or not isinstance(names, Iterable):
        raise InputError(f"names must be a list such as ['mu', 'tau'], not {names!r}")
    listed = list(names)
    for name in listed:
        if not isinstance(name, str) or not name.strip():
            raise InputError(f"each name must be some text, not {name!r}")
    for name, count in Counter(listed).items():
        if count > 1:
            raise InputError(f"the name {name!r} is given {count} times: names must differ")
    whole_number("the number of names", len(listed), most=MAX_DIM_WITH_GRADIENT)
    return [str(name) for name in listed]
