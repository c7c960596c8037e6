"""Which variables of a model file are words of its model, and the target that they make."""

import copy
import inspect
from collections.abc import Callable
from numbers import Integral
from typing import Any

import numpy as np

from core.errors import InputError
from core.targets.builtin import MAX_DIM_WITH_GRADIENT
from core.targets.target import Target


def target_in(variables: dict[str, Any]) -> Target | None:
    """From a file's words, or the `Target` that it has made, as a bridge does."""
    made = variables.get("log_density", variables.get("target"))
    if isinstance(made, Target):
        return copy.copy(made)
    if "log_density" not in variables:
        return None
    words = {
        word: variables[word] for word in inspect.signature(Target).parameters if word in variables
    }
    old = {word: value for word, value in words.items() if word not in _FORMS}
    names = _texts_in([words.get(word) for word in ("names", "priors", "start")], depth=3)
    names += _texts_in(words["shapes"]) if _is_shapes(words.get("shapes")) else []
    if isinstance(dim := words.get("dim"), Integral) and "names" not in words:
        names += [f"x{index + 1}" for index in range(min(int(dim), MAX_DIM_WITH_GRADIENT))]
    new = {
        word: words[word]
        for word, has_form in _FORMS.items()
        if word in words and (has_form(words[word]) or _stems(names) & _stems(words[word]))
    }
    try:
        return Target(**old, **new)
    except InputError as error:
        if not (blamed := [word for word in new if word in str(error)] or [*new]) or _fails_alike(
            old, error
        ):
            raise
        raise InputError(
            f"{error}. If your variable {' or '.join(blamed)} means something else, rename it"
        ) from None


def _fails_alike(words: dict[str, Any], error: InputError) -> bool:
    try:
        Target(**words)
    except InputError as other:
        return str(other) == str(error)
    return False


def _stems(value: Any) -> set[str]:
    """The names in it, without any index."""
    return {text.partition("[")[0] for text in _texts_in(value)}


def _texts_in(value: Any, depth: int = 2) -> list[str]:
    """The strings among its items or keys."""
    if isinstance(value, np.ndarray) and value.dtype.kind == "U":
        value = value.tolist()
    if isinstance(value, list | tuple | set | dict) and depth:
        return [text for item in value for text in _texts_in(item, depth - 1)]
    return [value] if isinstance(value, str) else []


def _is_names(value: Any, depth: int = 2) -> bool:
    return isinstance(value, list | tuple) and all(
        isinstance(item, str) or (depth > 1 and _is_names(item, 1)) for item in value
    )


def _is_shapes(value: Any) -> bool:
    return isinstance(value, dict) and all(
        isinstance(name, str) and all(isinstance(length, Integral) for length in lengths)
        for name, shape in value.items()
        for lengths in [shape if isinstance(shape, tuple | list) else [shape]]
    )


def _is_gradient(value: Any) -> bool:
    if isinstance(value, str):
        return value == "jax"
    home = str(getattr(value, "__module__", "")).partition(".")[0]
    is_numpys = home in ("numpy", "jax") and getattr(value, "__name__", "") == "gradient"
    return isinstance(value, bool | np.bool_) or (callable(value) and not is_numpys)


# Files may use these names for other things, as `from numpy import *` does. So each counts only if
# its value has the word's form, or names a parameter.
_FORMS: dict[str, Callable[[Any], bool]] = {
    "shapes": _is_shapes,
    "vectorize": lambda value: isinstance(value, bool | np.bool_),
    "gradient": _is_gradient,
    **dict.fromkeys(("simplex", "ordered", "integer"), _is_names),
}
