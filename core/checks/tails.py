"""Whether the draws end, in a funnel or along a ridge, where the mass does or before it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from core.arrays import Floats
from core.diagnostics.autocorrelation import mean_ess
from core.diagnostics.text import listed
from core.fitting.defensive import defensive_components, ridge_coordinates
from core.fitting.ordering import funnel_directions
from core.kernels.constraints import SAME, Constraints
from core.kernels.moves import INDEPENDENT
from core.kernels.state import (
    ACCEPTANCE,
    CANDIDATE_LOG_TARGET,
    CURRENT_LOG_TARGET,
    MOVE,
    AdaptationTrace,
)
from core.proposal.component import Component, as_mixture
from core.proposal.mixture import log_pdf

MIN_ROWS = 200
# Where acceptance in the deepest 2% falls to this fraction of the usual, chains seldom get further.
STICKY = 0.35
# Where no funnel or ridge is known, it must fall further to be told from chance.
STUCK = 0.12
# Then the deepest 1% must hold this many effective draws, which leaves under 0.5% unseen.
DEEP_DRAWS = 10
# Added scatter of log π/q among the last few per cent of the draws. Above the first figure the
# proposal begins to lose mass there. Above the second, no length of run makes up for that.
HIGH_VARIANCE, EXTREME_VARIANCE = 0.45, 2.0


class TailCheck(NamedTuple):
    coordinate: int
    side: int
    is_sticky: bool
    scatter: float

    @property
    def has_weight_variance(self) -> bool:
        return self.scatter > HIGH_VARIANCE

    @property
    def has_extreme_variance(self) -> bool:
        return self.scatter > EXTREME_VARIANCE

    def may_be_truncated(self, draws: Floats) -> bool:
        """`draws` are (chain, draw, parameter), each of which rises with its coordinate."""
        if (
            self.has_extreme_variance
            or not (self.is_sticky or self.has_weight_variance)
            or draws.size == 0
        ):
            return self.has_extreme_variance
        depths = self.side * draws[:, :, self.coordinate, None]
        deep_draws = 0.01 * mean_ess(np.where(depths >= np.quantile(depths, 0.99), 1.0, 0.0))[0]
        return not deep_draws >= DEEP_DRAWS * (1 + self.has_weight_variance)


def tail_checks(trace: AdaptationTrace, components: Sequence[Component] = ()) -> list[TailCheck]:
    """Of funnels, of the components' ridges, and of any tail where chains all but stop.

    Give `components` if the trace has independent draws from them.
    """
    dim = trace.candidates.shape[-1]
    positions, notes = trace.positions[:, :, 0].reshape(-1, dim), trace.info.reshape(-1, 4)
    if len(positions) < MIN_ROWS:
        return []
    ess = np.nan_to_num(mean_ess(trace.info[:, :, CURRENT_LOG_TARGET, None])[0], nan=1)
    funnels = funnel_directions(
        positions, notes[:, CURRENT_LOG_TARGET], np.full(len(positions), ess / len(positions))
    )
    is_ridge = np.zeros(dim, dtype=bool)
    for component in components:
        is_ridge[component.order[ridge_coordinates(component)]] = True
    drawn, ratios = _log_ratios(trace, components if is_ridge.any() or funnels.any() else ())
    probabilities, found = notes[:, ACCEPTANCE], []
    for side in (-1, 1):
        depths = side * positions
        deep, last = np.quantile(depths, [0.98, 0.995], axis=0)
        relative_rate = (
            probabilities @ (depths >= deep) / np.sum(depths >= deep, axis=0) / probabilities.mean()
        )
        is_narrow = is_ridge | (funnels == side)
        for index in np.flatnonzero(is_narrow | (relative_rate < STUCK)).tolist():
            past = (side * drawn[:, index] - last[index]) / depths[:, index].std()
            scatter = _added_scatter(past, ratios) if is_narrow[index] else 0.0
            found.append(TailCheck(index, side, bool(relative_rate[index] < STICKY), scatter))
    return found


def _log_ratios(trace: AdaptationTrace, components: Sequence[Component]) -> tuple[Floats, Floats]:
    """The independent proposals, except the defensive layers', and log π/q at each."""
    log_targets = trace.info[:, :, CANDIDATE_LOG_TARGET]
    is_drawn = (trace.info[:, :, MOVE] == INDEPENDENT) & np.isfinite(log_targets) & bool(components)
    drawn = trace.candidates[is_drawn]
    if len(drawn) == 0:
        return drawn, np.empty(0)
    log_q, responsibilities = log_pdf(
        as_mixture([*components, *defensive_components(list(components), 0.2)]), drawn
    )
    is_main = responsibilities[:, :, 0].sum(axis=1) > 0.5
    return drawn[is_main], (log_targets[is_drawn] - log_q)[is_main]


def _added_scatter(past: Floats, ratios: Floats) -> float:
    """Where the mass ends, log π/q falls smoothly. Where the map is wrong, it scatters."""
    past, ratios = np.sort(past), ratios[np.argsort(past)]
    within, outer = ratios[past < -1], ratios[(past > -0.7) & (past < 0.3)]
    if min(len(within), len(outer)) < 12:
        return 0.0
    usual, scatter = (np.median(np.abs(np.diff(each))) for each in (within, outer))
    return float(scatter - 1.3 * usual)


def tail_warnings(found: list[TailCheck], draws: Floats, names: list[str]) -> list[str]:
    truncated = [each for each in found if each.may_be_truncated(draws)]
    ends = [f"{'high' if each.side > 0 else 'low'} {names[each.coordinate]}" for each in truncated]
    if not ends:
        return []
    return [
        f"The target narrows at {listed(ends)}, and the chains could not follow it, so that tail "
        "may be missing. This is typical of a funnel or a thin ridge. Run for longer, or "
        "reparameterise. For a hierarchical scale, switch between the centred form and the "
        "non-centred one (effect = mean + scale × a standard normal)."
    ]


# Beyond any physical quantity, and well short of where a square overflows.
FARTHEST = 1e80
# The same on a log scale.
FARTHEST_LOG = 400.0


def improper_warnings(constraints: Constraints, positions: Floats, names: list[str]) -> list[str]:
    reach = np.abs(positions).reshape(-1, len(names)).max(axis=0, initial=0)
    limits = np.where(constraints.kinds == SAME, FARTHEST, FARTHEST_LOG)
    gone = [name for name, far in zip(names, reach > limits, strict=True) if far]
    if not gone:
        return []
    return [
        f"{', '.join(gone[:5])} ran away without end, so the density seems to be improper: "
        "flat or rising in that direction. Give a bound or a prior that closes it."
    ]
