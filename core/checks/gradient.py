"""The user's gradient against central differences of the log density."""

import numpy as np

from core.arrays import Floats, Ints
from core.diagnostics.text import listed
from core.errors import DensityError
from core.kernels.constraints import Constraints, constrain
from core.search.ask_tell import Search, WithGradients
from core.targets.gradient import RENAME
from core.targets.target import Target

# Relative to a coordinate's size. All are tried only for the few that the first leaves in doubt.
FIRST_STEP, STEPS = 1e-6, np.geomspace(1e-9, 1e-1, 9)
MAX_SUSPECTS = 6
# A derivative is right within this share. A gradient that is nearly right costs nothing.
TOLERANCE = 0.01
# Differences that are this small a share of the log density are mostly its rounding.
ROUNDING = 1e-13


def check_gradient(target: Target, constraints: Constraints, position: Floats) -> Search[None]:
    """It is wrong where two differences agree with each other and none with it.

    Noise, rounding or a kink makes differences disagree, and so shows nothing.
    """
    point = constrain(constraints, position[None])[0]
    answer = (yield point.view(WithGradients))[0]
    columns, level, gradient = np.flatnonzero(~target.parameters.integer), answer[0], answer[1:]
    if not np.isfinite(level):
        return
    names, place = np.array(target.names), target.parameters.describe(point[0])
    if len(broken := columns[~np.isfinite(gradient[columns])]):
        raise _refusal(target, f"it is not finite for {listed(names[broken].tolist())} at {place}")
    gradient = np.where(target.parameters.integer, 0, gradient)
    steps = np.full(len(columns), FIRST_STEP)
    found, given = yield from _slopes(constraints, position, level, gradient, columns, steps)
    misses = np.nan_to_num(np.abs(found - given) / (np.abs(found) + np.abs(given)), nan=TOLERANCE)
    worst = np.argsort(-misses, kind="stable")[:MAX_SUSPECTS]
    for column in np.sort(columns[worst[misses[worst] >= TOLERANCE / 2]])[::-1]:
        each = np.full(len(STEPS), column)
        found, given = yield from _slopes(constraints, position, level, gradient, each, STEPS)
        gaps = np.abs(found - given)
        is_steady = np.abs(np.diff(found)) < TOLERANCE * gaps[1:]
        if is_steady.any() and not np.any(gaps <= TOLERANCE * np.abs(found)):
            at, priors = is_steady.argmax() + 1, ", priors included," * bool(target.prior)
            raise _refusal(
                target,
                f"along {names[column]} it gives{priors} {given[at]:.6g}, and finite differences "
                f"give {found[at]:.6g}, at {place}",
            )


def _slopes(
    constraints: Constraints,
    position: Floats,
    level: float,
    gradient: Floats,
    columns: Ints,
    steps: Floats,
) -> Search[tuple[Floats, Floats]]:
    """Along these coordinates in the user's units: by differences, and by the gradient."""
    found, given = np.full((2, len(columns)), np.nan)
    for rows in np.array_split(np.arange(len(columns)), 1 + len(columns) * len(position) // 10**6):
        at, moves = (np.arange(len(rows)), columns[rows]), np.zeros((len(rows), len(position)))
        moves[at] = steps[rows] * np.maximum(np.abs(position[columns[rows]]), 1e-3)
        points, log_jacobians = constrain(constraints, position + np.vstack([moves, -moves]))
        values, is_inside = np.full(len(points), np.nan), log_jacobians > -np.inf
        values[is_inside] = yield points[is_inside]
        rises, runs = np.subtract(*values.reshape(2, -1)), np.subtract(*np.split(points, 2))
        expected = runs @ gradient
        is_clear = np.maximum(np.abs(rises), np.abs(expected)) * TOLERANCE > ROUNDING * abs(level)
        found[rows] = np.where(is_clear & np.isfinite(rises), rises / runs[at], np.nan)
        given[rows] = expected / runs[at]
    return found, given


def _refusal(target: Target, cause: str) -> DensityError:
    if target.gradient == "jax":
        advice = "JAX differentiates both branches of a where, so keep each finite"
    else:
        advice = f"Mend it, or leave it out. {RENAME * bool(target.model_file)}".rstrip(". ")
    return DensityError(f"the gradient is wrong: {cause}. {advice}")
