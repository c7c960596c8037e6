"""Label and sign symmetries: chains move in one labelling, and every step proposes any other.

A group G acts on constrained points. A position y stays in the cell of points that are nearer to
`centre` than any of their images, and the density is called at g·y, with g uniform on G. That is
a Metropolis-Hastings move on (y, g), so the draws are right even where the symmetry is false.
"""

import math
from typing import NamedTuple

import numpy as np

from core.arrays import Floats, Ints, Words
from core.compiling import compiled_loop, inlined, outlined
from core.rng import uniform
from core.vectors import copy


class Symmetry(NamedTuple):
    """(g·x)ᵢ = signs[g, i]·x[orders[g, i]] + offsets[g, i]. Row 0 is the identity.

    With no rows there is no symmetry. Every image of a point within the bounds must be within them.
    """

    orders: Ints
    signs: Floats
    offsets: Floats
    centre: Floats  # of the labelling that the chains move in
    scales: Floats  # by which distances from it are measured
    lower: Floats  # the bounds, or the ends of an angle's period
    upper: Floats
    periods: Floats  # 0 for all but angles


def no_symmetry() -> Symmetry:
    table = np.empty((0, 0))
    return Symmetry(table.astype(np.int64), table, table, *np.empty((5, 0)))


@inlined
def _image(symmetry: Symmetry, g: int, x: Floats, i: int) -> float:
    image = symmetry.signs[g, i] * x[symmetry.orders[g, i]] + symmetry.offsets[g, i]
    low, period = symmetry.lower[i], symmetry.periods[i]
    if period > 0:
        return low + (image - low) % period
    return min(max(image, low), symmetry.upper[i])  # against rounding


@outlined
def nearest_labelling(symmetry: Symmetry, x: Floats) -> int:
    """The g that brings x nearest to the centre. It is 0 inside the cell."""
    best, least = 0, math.inf
    for g in range(len(symmetry.orders)):
        total = 0.0
        for i in range(len(symmetry.centre)):
            gap, period = abs(_image(symmetry, g, x, i) - symmetry.centre[i]), symmetry.periods[i]
            gap = period - gap if 0 < period < 2 * gap else gap
            total += (gap / symmetry.scales[i]) ** 2
            if total >= least:
                break
        if total < least:
            best, least = g, total
    return best


@outlined
def relabel(generator: Words, symmetry: Symmetry, x: Floats, spare: Floats) -> bool:
    """Replace the point at the start of x by a random image. False if it is outside the cell."""
    if nearest_labelling(symmetry, x):
        return False
    replace_by_image(symmetry, int(uniform(generator) * len(symmetry.orders)), x, spare)
    return True


@inlined
def replace_by_image(symmetry: Symmetry, g: int, x: Floats, spare: Floats) -> None:
    for i in range(len(spare)):
        spare[i] = _image(symmetry, g, x, i)
    copy(spare, x, len(spare))


@outlined
def gradient_before_image(symmetry: Symmetry, g: int, gradient: Floats, spare: Floats) -> None:
    """Turn a gradient by g·x into one by x, in place."""
    for i in range(len(spare)):
        spare[symmetry.orders[g, i]] = symmetry.signs[g, i] * gradient[i]
    copy(spare, gradient, len(spare))


@outlined
def labelling_of(symmetry: Symmetry, x: Floats, image: Floats) -> int:
    """The g for which g·x is that image."""
    best, least = 0, math.inf
    for g in range(len(symmetry.orders)):
        total = 0.0
        for i in range(len(symmetry.centre)):
            total += ((_image(symmetry, g, x, i) - image[i]) / symmetry.scales[i]) ** 2
        if total < least:
            best, least = g, total
    return best


@compiled_loop
def _fold(symmetry: Symmetry, points: Floats, out: Floats, labellings: Ints) -> None:
    for row in range(len(points)):
        g = labellings[row] = nearest_labelling(symmetry, points[row])
        for i in range(out.shape[1]):
            out[row, i] = _image(symmetry, g, points[row], i) if g else points[row, i]


def folded(symmetry: Symmetry, points: Floats) -> tuple[Floats, Ints]:
    """Each constrained point of (..., d) in the one labelling, and the g that took it there."""
    rows = np.array(points, dtype=float, order="C").reshape(-1, points.shape[-1])
    out, labellings = np.empty_like(rows), np.empty(len(rows), dtype=np.int64)
    _fold(symmetry, rows, out, labellings)
    return out.reshape(points.shape), labellings.reshape(points.shape[:-1])


def in_one_labelling(symmetry: Symmetry, draws: Floats) -> Floats:
    """Folds the free parameters. Columns past them stay as they are."""
    count, dim = symmetry.orders.shape
    if count < 2:
        return draws
    return np.concatenate([folded(symmetry, draws[..., :dim])[0], draws[..., dim:]], axis=-1)
