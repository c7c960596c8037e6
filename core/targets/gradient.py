"""The forms of the word `gradient`, and of what it gives."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from core.arrays import Floats
from core.errors import DensityError, InputError
from core.targets.elements import Layout

Gradient = Callable[..., Any] | bool | str
# In messages, since a model file may have had the name before it was a word.
RENAME = "If your variable gradient means something else, rename it"


def checked_gradient(given: Any) -> Gradient:
    if given is None or isinstance(given, bool | np.bool_):
        return bool(given)
    if callable(given) or (isinstance(given, str) and given == "jax"):
        return given
    raise InputError(
        "gradient must be a function of x, True if log_density returns (value, gradient), "
        f'or "jax", not {given!r:.60}'
    )


def split_gradient(result: Any) -> tuple[Any, Any]:
    """With gradient=True: what the density would return without it, and the gradient."""
    if not (isinstance(result, tuple | list) and len(result) > 1):
        raise DensityError(
            f"with gradient=True, log_density must return (value, gradient), not {result!r:.80}"
        )
    return (result[0], *result[2:]) if len(result) > 2 else result[0], result[1]


def is_impossible(result: Any) -> bool:
    value = result[0] if isinstance(result, tuple) and result else result
    return isinstance(value, float) and not value > -np.inf


def as_vector(gradient: Any, layout: Layout, is_sampled: Callable[[str], bool]) -> Floats:
    """From an array like `x`, or a dict by name, which may leave out what is fixed or whole."""
    count = len(layout.columns)
    try:
        if not isinstance(gradient, Mapping):
            return np.asarray(gradient, dtype=float).reshape(count)
        vector = np.zeros(count)
        for name, shape in layout.shapes.items():
            if name in gradient or is_sampled(name):
                vector[layout.places[name]] = np.reshape(gradient[name], shape)
        return vector
    except KeyError as error:
        raise DensityError(f"the gradient has no entry for {error}") from None
    except (TypeError, ValueError):
        given = getattr(gradient, "shape", None)
        what = f"an array of shape {given}" if given else f"{gradient!r:.80}"
        raise DensityError(
            f"the gradient must have a number for each of the {count:,} in x, but is {what}"
        ) from None
