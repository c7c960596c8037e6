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
# Just past the draws, log π/q may scatter by this much more than it does among them.
SCATTER = 1.5


class Frontier(NamedTuple):
    index: int  # of the coordinate
    side: int
    is_sticky: bool
    is_uncharted: bool  # the learned proposal is wrong just past the draws

    def is_in_doubt(self, draws: Floats) -> bool:
        """`draws` are (chain, draw, parameter), each of which rises with its coordinate."""
        if self.is_uncharted or not self.is_sticky or draws.size == 0:
            return self.is_uncharted
        depths = self.side * draws[:, :, self.index, None]
        return not 0.01 * mean_ess(1.0 * (depths >= np.quantile(depths, 0.99)))[0] >= DEEP_DRAWS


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
            is_uncharted = bool(is_narrow[index]) and _scatters(past, ratios)
            found.append(Frontier(index, side, bool(ease[index] < STICKY), is_uncharted))
    return found


def _log_ratios(trail: Trail, parts: Sequence[Part]) -> tuple[Floats, Floats]:
    """The independent proposals, but for the skirts', and log π/q at each."""
    levels = trail.notes[:, :, CANDIDATE_LEVEL]
    is_drawn = (trail.notes[:, :, MOVE] == INDEPENDENT) & np.isfinite(levels) & bool(parts)
    drawn = trail.candidates[is_drawn]
    if len(drawn) == 0:
        return drawn, np.empty(0)
    log_q, shares = weigh(as_mixture([*parts, *scouts(parts, 0.2)]), drawn)
    is_core = shares[:, :, 0].sum(axis=1) > 0.5
    return drawn[is_core], (levels[is_drawn] - log_q)[is_core]


def _scatters(past: Floats, ratios: Floats) -> bool:
    """Past the draws, log π/q falls smoothly if the mass ends. It scatters if the map is wrong."""
    past, ratios = np.sort(past), ratios[np.argsort(past)]
    within, beyond = ratios[past < -1], ratios[(past > 0) & (past < 0.5)]
    if min(len(within), len(beyond)) < 10:
        return False
    usual, scatter = (np.median(np.abs(np.diff(each))) for each in (within, beyond))
    # Were the ratios log-normal, this is the log of their mean: of π's mass there, over q's.
    log_mass = np.median(beyond) - np.median(within) + scatter**2 / 2
    return bool(scatter > SCATTER + usual and log_mass > -3)


def frontier_doubts(found: list[Frontier], draws: Floats, names: list[str]) -> list[str]:
    doubted = [each for each in found if each.is_in_doubt(draws)]
    ends = [f"{'high' if each.side > 0 else 'low'} {names[each.index]}" for each in doubted]
    if not ends:
        return []
    return [
        f"The target narrows at {listed(ends)}, and the chains could not follow it, so that tail "
        "may be missing. Run for longer, or reparameterise. For a spread, switch between the "
        "centred form and the non-centred one (effect = mean + spread × a standard normal)."
    ]
