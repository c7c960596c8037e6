"""Checks draws that come from outside."""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from core.arrays import Floats
from core.errors import InputError

EXPECTED = "draws must be an array of real numbers with the shape (chain, draw, parameter)"


def checked_draws(draws: ArrayLike, names: Sequence[str] | None) -> tuple[Floats, list[str]]:
    try:
        array = np.asarray(draws)
    except ValueError:
        raise InputError(f"{EXPECTED}: cut the chains to one length") from None
    if array.dtype.kind not in "biuf":
        raise InputError(f"{EXPECTED}, not {type(draws).__name__} holding {array.dtype}")
    if array.ndim != 3 or array.shape[2] == 0:
        hints = {
            1: ": for one chain of one parameter pass draws[None, :, None]",
            2: ": pass draws[None] for one chain, or draws[:, :, None] for one parameter",
        }
        raise InputError(f"{EXPECTED}, not {array.shape}{hints.get(array.ndim, '')}")
    return array.astype(float, copy=False), _column_names(names, array.shape[2])


def checked_weights(weights: ArrayLike, shape: tuple[int, ...]) -> Floats:
    """As (chain, draw), with a sum of 1. They may come flat."""
    array = np.asarray(weights)
    if array.dtype.kind not in "biuf" or array.shape not in (shape, (shape[0] * shape[1],)):
        raise InputError(
            f"weights must be a real number for each draw, in the shape {shape}, "
            f"not {array.dtype} in the shape {array.shape}"
        )
    if len(faulty := array[~(np.isfinite(array) & (array >= 0))]):
        raise InputError(
            f"weights must be finite and not negative, and one is {faulty[0]:g}: "
            "if they are logarithms, give exp(w - max(w))"
        )
    if not array.any():
        raise InputError("every weight is zero")
    scaled = array.reshape(shape).astype(float) / array.max()
    return scaled / scaled.sum()


def _column_names(names: Sequence[str] | None, dim: int) -> list[str]:
    """Unlike a target, a table of draws may have any number of columns."""
    if names is None:
        return [f"x{index + 1}" for index in range(dim)]
    if isinstance(names, str | set) or not isinstance(names, Iterable):
        raise InputError(f"names must be a list such as ['mu', 'tau'], not {names!r}")
    given = [str(name) for name in names]
    if len(given) != dim:
        raise InputError(f"there are {len(given)} names for draws of {dim} parameters")
    name, times = Counter(given).most_common(1)[0]
    if times > 1:
        raise InputError(f"the name {name!r} is given {times} times: names must differ")
    return given
