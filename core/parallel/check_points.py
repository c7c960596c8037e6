"""The evaluated points that a run keeps, by which its density can be recognised later."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import zip_longest

import numpy as np

from core.arrays import Bools, Floats

# Proposals kept of each kind: with a density, and refused.
KEPT_POINTS = 100
# Beyond this drop in log density, plus 10 a dimension, a value is a penalty that refuses its point.
PENALTY = 1000.0
# A value this far below the lowest draw holds no mass, so it does not matter what it is.
NEGLIGIBLE = 15.0


@dataclass(frozen=True)
class CheckPoints:
    """Rows of a point, its derived numbers (NaN where unknown) and its log density."""

    rows: Floats  # the most telling first
    is_proposal: Bools  # kept whatever its value, which noise has therefore not biased
    derived: list[str]
    floor: float  # log densities below this count as equal
    is_noisy: bool

    @property
    def points(self) -> Floats:
        return self.rows[:, : self.rows.shape[1] - len(self.derived) - 1]

    def first(self, count: int) -> "CheckPoints":
        return replace(self, rows=self.rows[:count], is_proposal=self.is_proposal[:count])


def proposals(points: Floats, log_densities: Floats) -> CheckPoints:
    """Of points just evaluated, those with a density."""
    rows = np.column_stack([points, log_densities])[np.isfinite(log_densities)]
    return CheckPoints(rows, np.ones(len(rows), dtype=bool), [], -np.inf, is_noisy=False)


def kept_points(finite: Floats, refused: Floats, fresh: Floats) -> tuple[Floats, Floats]:
    """Add evaluated proposals to those kept. Rows are a point and its log density."""
    dim, values = fresh.shape[1] - 1, fresh[:, -1]
    top = np.fmax.reduce(values, initial=finite[:, -1].max(initial=-np.inf))
    has_density = values > top - PENALTY - 10 * dim
    finite = np.concatenate([finite, fresh[has_density]])
    if not has_density.all():
        refused = np.concatenate([refused, fresh[~has_density]])
        refused = _nearest_first(refused, finite)[:KEPT_POINTS]
    return finite[-KEPT_POINTS:].copy(), refused


def _nearest_first(refused: Floats, finite: Floats) -> Floats:
    """For each side of each coordinate in turn, the point that is least far beyond the finite ones.

    Every third is simply one of the latest, for cuts that follow no axis.
    """
    if len(finite) == 0:
        return refused[::-1]
    points, low, high = refused[:, :-1], finite[:, :-1].min(axis=0), finite[:, :-1].max(axis=0)
    with np.errstate(all="ignore"):
        beyond = np.hstack([low - points, points - high]) / np.tile(high - low + 1e-300, 2)
    sides = beyond.argmax(axis=1)
    order = np.lexsort([beyond.max(axis=1), sides])
    ranks = np.arange(len(order)) - np.searchsorted(sides[order], sides[order])
    nearest = order[np.argsort(ranks, kind="stable")][:KEPT_POINTS].tolist()
    latest = range(len(refused))[::-1][:KEPT_POINTS]
    return refused[list(dict.fromkeys(_in_turn(nearest[::2], nearest[1::2], latest)))]


def check_points(
    draws: Floats, finite: Floats, refused: Floats, derived: list[str], is_noisy: bool
) -> CheckPoints:
    """From (chain, draw, value) draws and the kept proposals.

    The extreme draws show a narrowed cut, and the refused points a widened one.
    """
    dim = finite.shape[1] - 1
    extremes, floor = np.empty((0, dim + len(derived) + 1)), -np.inf
    if draws.size:
        ends = []
        for pick in (np.argmax, np.argmin):
            best = np.array([chain[pick(chain, axis=0)] for chain in draws])
            ends.append(best[pick(best.diagonal(axis1=1, axis2=2), axis=0), range(best.shape[1])])
        extremes = np.stack(ends, axis=1)[[-1, *range(dim)]].reshape(-1, draws.shape[2])
        floor = extremes[:, -1].min() - NEGLIGIBLE
    if not is_noisy:
        finite = finite[finite[:, -1] > floor]
    padded = [np.insert(rows, [dim] * len(derived), np.nan, axis=1) for rows in (finite, refused)]
    rows = np.concatenate([padded[0][::-1], extremes, padded[1]])
    proposals, of_draws, of_refused = np.split(
        np.arange(len(rows)), np.cumsum([len(finite), len(extremes)])
    )
    # Noise needs many proposals to see through. Without it, the ends of the draws say most.
    if is_noisy:
        order = _in_turn(*(proposals[first::8] for first in range(8)), of_draws, of_refused)
    else:
        order = _in_turn(of_draws[::2], of_refused, of_draws[1::2], proposals)
    is_proposal = np.array(order, dtype=int) < len(finite)
    return CheckPoints(rows[order], is_proposal, derived, floor, is_noisy)


def _in_turn(*sequences: Iterable[int]) -> list[int]:
    return [int(item) for items in zip_longest(*sequences) for item in items if item is not None]
