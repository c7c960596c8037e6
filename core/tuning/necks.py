"""Finds necks: directions in which the density rises because the other coordinates narrow."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from core.arrays import Floats, Ints
from core.diagnostics.autocorrelation import mean_ess
from core.kernels.output import CANDIDATE_LEVEL, CHANCE, CURRENT_LEVEL, MOVE, Trail
from core.kernels.state import INDEPENDENT
from core.tuning.part import COORDINATE, ONE, Part

# Nats of log density for each standard deviation of the coordinate. Skew alone gives under 1.
STEEP = 1.2
MOST_NECKS = 3
# A copy for a neck is centred this many standard deviations down it, and is this much wider.
DEEPER, WIDER = 2.0, 1.7
# Signs that the draws stop short: acceptance in the deepest 2% falls to this share of the usual,
# or log π/q just past them scatters by this much more than it does among them.
STUCK = 0.2
SCATTER = 1.5
LEAST_ROWS = 200


def necks_of(points: Floats, levels: Floats, weights: Floats) -> Ints:
    """For each coordinate: −1 if there is a neck toward low values, 1 toward high, or 0.

    The weights sum to the effective number of draws.
    """
    size, weights = weights.sum(), weights / weights.sum()
    offsets, rises = points - weights @ points, levels - weights @ levels
    places = offsets / np.sqrt(weights @ offsets**2 + 1e-300)
    necks = np.zeros(points.shape[1], dtype=np.int64)
    # One at a time, so that a coordinate which only follows a neck is not taken for one.
    for _ in range(len(necks)):
        slopes = (weights * rises) @ places
        steepest = int(np.abs(slopes).argmax())
        slope = slopes[steepest]
        noise = np.sqrt(max(weights @ rises**2 - slope**2, 0) / size)
        if not abs(slope) > max(STEEP, 4 * noise) or necks[steepest]:
            break
        necks[steepest] = np.sign(slope)
        rises = rises - slope * places[:, steepest]
    return necks


def down_the_necks(parts: list[Part], share: float) -> list[Part]:
    """Copies of the parts that reach further down their necks, and bend as the parts do.

    A fit knows only as much of a neck as the chains have seen, and they see what it proposes.
    """
    copies = []
    for part in parts:
        necks = np.flatnonzero(part.necks)[:MOST_NECKS]
        for neck in necks:
            is_constant = (part.terms[:, COORDINATE] == neck) & (part.terms[:, ONE] == 0)
            mean, spread = np.flatnonzero(is_constant)[:2]
            coefficients = part.coefficients.copy()
            coefficients[mean] += part.necks[neck] * DEEPER * np.exp(coefficients[spread])
            coefficients[spread] += np.log(WIDER)
            weight = part.weight * share / len(necks)
            copies.append(replace(part, coefficients=coefficients, weight=weight))
    return copies


def unexplored_necks(trail: Trail, log_q: Callable[[Floats], Floats] | None = None) -> list[int]:
    """Coordinates whose draws may end where the moves fail, and not where the mass does.

    Give `log_q` if the trail has independent draws from it.
    """
    dim = trail.candidates.shape[-1]
    points, notes = trail.points[:, :, 0].reshape(-1, dim), trail.notes.reshape(-1, 4)
    if len(points) < LEAST_ROWS:
        return []
    ess = np.nan_to_num(mean_ess(trail.notes[:, :, CURRENT_LEVEL, None])[0], nan=1)
    necks = necks_of(points, notes[:, CURRENT_LEVEL], np.full(len(points), ess / len(points)))
    is_drawn = (notes[:, MOVE] == INDEPENDENT) & np.isfinite(notes[:, CANDIDATE_LEVEL])
    drawn = trail.candidates.reshape(-1, dim)[is_drawn]
    unexplored = []
    for index in np.flatnonzero(necks):
        depths, drawn_depths = necks[index] * points[:, index], necks[index] * drawn[:, index]
        deep, frontier = np.quantile(depths, [0.98, 0.995])
        chances = notes[:, CHANCE]
        is_stuck = chances[depths >= deep].mean() < STUCK * chances.mean()
        if log_q and not is_stuck:
            ratios = notes[is_drawn, CANDIDATE_LEVEL] - log_q(drawn)
            is_stuck = _fit_ends_at(frontier, depths.std(), drawn_depths, ratios)
        if is_stuck:
            unexplored.append(int(index))
    return unexplored


def _fit_ends_at(frontier: float, spread: float, depths: Floats, ratios: Floats) -> bool:
    """Past the draws, log π/q falls smoothly if the mass ends. It scatters if the map is wrong."""
    within, past = ratios[depths < frontier], (depths > frontier) & (depths < frontier + spread)
    if past.sum() < 8 or len(within) < 8:
        return False
    low, middle, high = np.quantile(within, [0.16, 0.5, 0.84])
    line = np.polynomial.Polynomial.fit(depths[past], ratios[past], 1)
    scatter = np.quantile(np.abs(ratios[past] - line(depths[past])), 0.68)
    # Were the ratios log-normal, this is the log of their mean: of π's mass there, over q's.
    log_mass = np.median(ratios[past]) - middle + scatter**2 / 2
    return bool(scatter > SCATTER + (high - low) / 2 and log_mass > -3)


def neck_doubts(indices: list[int], names: list[str]) -> list[str]:
    return [
        f"The other parameters narrow into a neck at one end of {names[index]}, and the chains "
        f"could not follow it, so that tail of {names[index]} may be missing. If {names[index]} "
        "is a spread, use the non-centred form: effect = mean + spread × a standard normal."
        for index in indices
    ]
