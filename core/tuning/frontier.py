"""Whether the draws end, down a neck or along a ridge, with the mass or with the moves."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from core.arrays import Floats
from core.diagnostics.autocorrelation import mean_ess
from core.diagnostics.wording import listed
from core.kernels.mixture import weigh
from core.kernels.output import CANDIDATE_LEVEL, CHANCE, CURRENT_LEVEL, MOVE, Trail
from core.kernels.state import INDEPENDENT
from core.tuning.necks import necks_of
from core.tuning.part import Part, as_mixture
from core.tuning.scouts import ridge_coordinates, scouts

LEAST_ROWS = 200
# Where acceptance in the deepest 2% falls to this share of the usual, chains seldom get further.
STICKY = 0.35
# Where no neck or ridge is known, it must fall further to be told from chance.
STUCK = 0.12
# Then the deepest 1% must hold this many effective draws, which leaves under 0.5% unseen.
DEEP_DRAWS = 10
# Added scatter of log π/q among the last few per cent of the draws. Above the first figure the
# proposal begins to lose mass there. Above the second, no length of run makes up for that.
BLURRED, LOST = 0.45, 2.0


class Frontier(NamedTuple):
    coordinate: int
    side: int
    is_sticky: bool
    scatter: float

    @property
    def is_blurred(self) -> bool:
        return self.scatter > BLURRED

    @property
    def is_lost(self) -> bool:
        return self.scatter > LOST

    def is_in_doubt(self, draws: Floats) -> bool:
        """`draws` are (chain, draw, parameter), each of which rises with its coordinate."""
        if self.is_lost or not (self.is_sticky or self.is_blurred) or draws.size == 0:
            return self.is_lost
        depths = self.side * draws[:, :, self.coordinate, None]
        deep_draws = 0.01 * mean_ess(np.where(depths >= np.quantile(depths, 0.99), 1.0, 0.0))[0]
        return not deep_draws >= DEEP_DRAWS * (1 + self.is_blurred)


def frontiers(trail: Trail, parts: Sequence[Part] = ()) -> list[Frontier]:
    """Of necks, of the parts' ridges, and of any tail where chains all but stop.

    Give `parts` if the trail has independent draws from them.
    """
    dim = trail.candidates.shape[-1]
    points, notes = trail.points[:, :, 0].reshape(-1, dim), trail.notes.reshape(-1, 4)
    if len(points) < LEAST_ROWS:
        return []
    ess = np.nan_to_num(mean_ess(trail.notes[:, :, CURRENT_LEVEL, None])[0], nan=1)
    necks = necks_of(points, notes[:, CURRENT_LEVEL], np.full(len(points), ess / len(points)))
    is_ridge = np.zeros(dim, dtype=bool)
    for part in parts:
        is_ridge[part.order[ridge_coordinates(part)]] = True
    drawn, ratios = _log_ratios(trail, parts if is_ridge.any() or necks.any() else ())
    chances, found = notes[:, CHANCE], []
    for side in (-1, 1):
        depths = side * points
        deep, last = np.quantile(depths, [0.98, 0.995], axis=0)
        ease = chances @ (depths >= deep) / np.sum(depths >= deep, axis=0) / chances.mean()
        is_narrow = is_ridge | (necks == side)
        for index in np.flatnonzero(is_narrow | (ease < STUCK)).tolist():
            past = (side * drawn[:, index] - last[index]) / depths[:, index].std()
            scatter = _added_scatter(past, ratios) if is_narrow[index] else 0.0
            found.append(Frontier(index, side, bool(ease[index] < STICKY), scatter))
    return found


def _log_ratios(trail: Trail, parts: Sequence[Part]) -> tuple[Floats, Floats]:
    """The independent proposals, but for the skirts', and log π/q at each."""
    levels = trail.notes[:, :, CANDIDATE_LEVEL]
    is_drawn = (trail.notes[:, :, MOVE] == INDEPENDENT) & np.isfinite(levels) & bool(parts)
    drawn = trail.candidates[is_drawn]
    if len(drawn) == 0:
        return drawn, np.empty(0)
    log_q, shares = weigh(as_mixture([*parts, *scouts(list(parts), 0.2)]), drawn)
    is_core = shares[:, :, 0].sum(axis=1) > 0.5
    return drawn[is_core], (levels[is_drawn] - log_q)[is_core]


def _added_scatter(past: Floats, ratios: Floats) -> float:
    """Where the mass ends, log π/q falls smoothly. Where the map is wrong, it scatters."""
    past, ratios = np.sort(past), ratios[np.argsort(past)]
    within, outer = ratios[past < -1], ratios[(past > -0.7) & (past < 0.3)]
    if min(len(within), len(outer)) < 12:
        return 0.0
    usual, scatter = (np.median(np.abs(np.diff(each))) for each in (within, outer))
    return float(scatter - 1.3 * usual)


def frontier_doubts(found: list[Frontier], draws: Floats, names: list[str]) -> list[str]:
    doubted = [each for each in found if each.is_in_doubt(draws)]
    ends = [f"{'high' if each.side > 0 else 'low'} {names[each.coordinate]}" for each in doubted]
    if not ends:
        return []
    return [
        f"The target narrows at {listed(ends)}, and the chains could not follow it, so that tail "
        "may be missing. Run for longer, or reparameterise. For a spread, switch between the "
        "centred form and the non-centred one (effect = mean + spread × a standard normal)."
    ]
