"""A vectorised density: the shape of what it returns, and the check that it does not pretend."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from core.arrays import Floats
from core.errors import DensityError

# Rows for the check. Sums may round otherwise in a batch, and by this much in single precision.
CHECK_ROWS, ROUNDING = 3, 1e-4


def split_derived(result: Any) -> tuple[Any, Mapping[Any, Any]]:
    """What a density returned, for one point or many, as its value and what it derived by name."""
    if not (isinstance(result, tuple) and len(result) > 1):
        return result, {}
    if len(result) == 2 and isinstance(result[1], Mapping):
        return result[0], result[1]
    return result[0], {f"blob{i}": blob for i, blob in enumerate(result[1:], 1)}  # as in emcee


def split_result(result: Any, count: int) -> tuple[Floats, dict[Any, Any]]:
    """The log densities, and each derived value as an array with a row for each point."""
    result, derived = split_derived(result)
    arrays = {name: np.asanyarray(value) for name, value in derived.items()}
    for name, array in arrays.items():
        if array.shape[:1] != (count,):
            raise _wrong_shape(f"the derived value {name!r}", array, count)
    values = np.asanyarray(result)
    if values.shape != (count,) or values.dtype.kind not in "fiub":
        raise _wrong_shape("log_density", values, count)
    return np.array(np.ma.filled(values.astype(float), np.nan)), arrays


def _wrong_shape(what: str, array: np.ndarray, count: int) -> DensityError:
    return DensityError(
        f"with vectorize=True, {what} must give a number for each row of x, but for {count} it "
        f"gave {array.dtype} of shape {array.shape}: sum over axis=1, or leave vectorize out"
    )


def only_row(result: Any) -> tuple[float, dict[Any, Any]]:
    values, derived = split_result(result, 1)
    return values.item(), {name: array[0] for name, array in derived.items()}


def check_rows_are_independent(evaluate: Callable[[Floats], Floats], points: Floats) -> int:
    """Each point must give alone what it gives among the others. Returns the evaluations."""
    together = evaluate(points)
    alone = np.concatenate([evaluate(point[None]) for point in points])
    if np.allclose(together, alone, rtol=ROUNDING, atol=ROUNDING, equal_nan=True):
        return 2 * len(points)
    if np.array_equal(together, evaluate(points), equal_nan=True):  # and so it is not noise
        worst = np.nan_to_num(np.abs(together - alone), nan=np.inf).argmax()
        raise DensityError(
            f"with vectorize=True the rows of x must not affect each other, but one point gives "
            f"{alone[worst]:.8g} alone and {together[worst]:.8g} among others: look for a sum or "
            "a mean with no axis, or leave vectorize out"
        )
    return 3 * len(points)
