"""Whether the draws end, down a neck, because the mass does or because the moves fail."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from core.arrays import Floats
from core.diagnostics.autocorrelation import mean_ess
from core.kernels.output import CANDIDATE_LEVEL, CHANCE, CURRENT_LEVEL, MOVE, Trail
from core.kernels.state import INDEPENDENT
from core.tuning.necks import necks_of

LEAST_ROWS = 200
# Where acceptance in the deepest 2% falls to this share of the usual, chains seldom get further.
STICKY = 0.35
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


def frontiers(trail: Trail, log_q: Callable[[Floats], Floats] | None = None) -> list[Frontier]:
    """One for each neck. Give `log_q` if the trail has independent draws from it."""
    dim = trail.candidates.shape[-1]
    points, notes = trail.points[:, :, 0].reshape(-1, dim), trail.notes.reshape(-1, 4)
    if len(points) < LEAST_ROWS:
        return []
    ess = np.nan_to_num(mean_ess(trail.notes[:, :, CURRENT_LEVEL, None])[0], nan=1)
    necks = necks_of(points, notes[:, CURRENT_LEVEL], np.full(len(points), ess / len(points)))
    is_drawn = (notes[:, MOVE] == INDEPENDENT) & np.isfinite(notes[:, CANDIDATE_LEVEL])
    drawn, chances = trail.candidates.reshape(-1, dim)[is_drawn], notes[:, CHANCE]
    found = []
    for index in np.flatnonzero(necks):
        side, is_uncharted = int(necks[index]), False
        depths = side * points[:, index]
        deep, last = np.quantile(depths, [0.98, 0.995])
        if log_q and len(drawn):
            ratios = notes[is_drawn, CANDIDATE_LEVEL] - log_q(drawn)
            is_uncharted = _scatters((side * drawn[:, index] - last) / depths.std(), ratios)
        is_sticky = bool(chances[depths >= deep].mean() < STICKY * chances.mean())
        found.append(Frontier(int(index), side, is_sticky, is_uncharted))
    return found


def _scatters(past: Floats, ratios: Floats) -> bool:
    """Past the draws, log π/q falls smoothly if the mass ends. It scatters if the map is wrong."""
    within, beyond = ratios[past < -1], ratios[(past > 0) & (past < 0.5)]
    if min(len(within), len(beyond)) < 10:
        return False
    (low, lower), (middle, typical), (high, higher) = np.transpose(
        [np.quantile(each, [0.16, 0.5, 0.84]) for each in (within, beyond)]
    )
    scatter = (higher - lower) / 2
    # Were the ratios log-normal, this is the log of their mean: of π's mass there, over q's.
    log_mass = typical - middle + scatter**2 / 2
    return bool(scatter > SCATTER + (high - low) / 2 and log_mass > -3)


def neck_doubts(found: list[Frontier], draws: Floats, names: list[str]) -> list[str]:
    return [
        f"The other parameters narrow into a neck at {'high' if side > 0 else 'low'} values of "
        f"{names[index]}, and the chains could not follow it, so that tail may be missing. Run "
        f"for longer or, if {names[index]} is a spread, switch between the centred and the "
        "non-centred form (effect = mean + spread × a standard normal)."
        for index, side, *_ in (each for each in found if each.is_in_doubt(draws))
    ]
