"""Tails in which the chains all but stop, and tails without end."""

from collections.abc import Collection

import numpy as np

from core.arrays import Floats, Ints
from core.constants import GradientTuning, Tuning
from core.diagnostics.autocorrelation import mean_ess
from core.diagnostics.text import listed
from core.fitting.ordering import funnel_directions
from core.kernels.constraints import SAME, Constraints, unconstrain
from core.kernels.integer_tables import no_tables
from core.kernels.state import (
    ACCEPTANCE,
    CURRENT_LOG_TARGET,
    LOG_TARGET,
    AdaptationTrace,
    ChainState,
)


def trace_funnels(trace: AdaptationTrace) -> Ints:
    """For each coordinate, the side on which the steps show a funnel to narrow, or 0."""
    log_targets = trace.info[..., CURRENT_LOG_TARGET]
    positions = trace.positions[:, :, 0].reshape(log_targets.size, -1)
    ess = np.nan_to_num(mean_ess(log_targets[..., None])[0], nan=1)
    weights = np.full(len(positions), ess / len(positions))
    return funnel_directions(positions, log_targets.ravel(), weights)


def _sticky_ends(trace: AdaptationTrace) -> list[tuple[int, int]]:
    """Each coordinate and side where acceptance, in the deepest 2% of the steps, is far lower."""
    positions = trace.positions[:, :, 0].reshape(-1, trace.candidates.shape[-1])
    if 0.05 * len(positions) < Tuning.FEW_DRAWS:
        return []
    rates, funnels, found = trace.info[..., ACCEPTANCE].ravel(), trace_funnels(trace), []
    for side in (-1, 1):
        is_deep = side * positions >= np.quantile(side * positions, 0.98, axis=0)
        relative_rate = rates @ is_deep / is_deep.sum(axis=0) / rates.mean()
        # Where no funnel is known, it must fall further to be told from chance.
        limits = np.where(funnels == side, Tuning.STICKY, Tuning.STICKY**2)
        found += [(index, side) for index in np.flatnonzero(relative_rate < limits).tolist()]
    return found


def tail_warnings(
    trace: AdaptationTrace, draws: Floats, names: list[str], integers: Collection[int] = ()
) -> list[str]:
    """A sticky tail must hold a few effective draws in its last 1%, which leaves 0.5% unseen.

    `draws` are (chain, draw, parameter), each of which rises with its coordinate.
    """
    ends = []
    for index, side in _sticky_ends(trace) if draws.size else []:
        if index in integers:  # whose moves jump
            continue
        depths = side * draws[:, :, index, None]
        is_deep = np.where(depths >= np.quantile(depths, 0.99), 1.0, 0.0)
        if not 0.01 * mean_ess(is_deep)[0] >= Tuning.FEW_DRAWS:
            ends.append(f"{'high' if side > 0 else 'low'} {names[index]}")
    if not ends:
        return []
    return [
        f"The target narrows at {listed(ends)}, as a funnel or a thin ridge does, and the chains "
        "could not follow it, so that tail may be missing. Reparameterise: for a hierarchical "
        "scale, switch between the centred form and the non-centred one (effect = mean + scale × "
        "a standard normal)."
    ]


def has_doubtful_sd(constraints: Constraints, draws: Floats) -> bool:
    """Whether more draws would settle an sd, whose error is √((kurtosis − 1) / ESS) / 2.

    A scale is also judged by its log, whose tail is the neck of a funnel.
    """
    if draws[..., 0].size > GradientTuning.DRAWS_FOR_AN_SD:
        return False
    positions = unconstrain(constraints._replace(tables=no_tables()), draws)
    draws = np.concatenate([draws, positions[..., constraints.kinds != SAME]], axis=-1)
    lowest, low, middle, high, highest = np.quantile(draws, [0.05, 0.25, 0.5, 0.75, 0.95], (0, 1))
    can_settle = np.maximum(highest - middle, middle - lowest) < GradientTuning.HEAVY * (high - low)
    squares = (draws - draws.mean(axis=(0, 1))) ** 2
    errors = squares.std(axis=(0, 1)) / squares.mean(axis=(0, 1)) / np.sqrt(mean_ess(squares)) / 2
    return bool(np.any(can_settle & (errors > GradientTuning.SD_ERROR)))


def improper_warnings(constraints: Constraints, chains: ChainState, names: list[str]) -> list[str]:
    positions, log_targets = chains.positions[:, 0], chains.log_targets[:, 0, LOG_TARGET]
    values = chains.values[:, 0, : len(names)]
    if len(constraints.tables.firsts):  # which rescale the coordinates
        positions = unconstrain(constraints._replace(tables=no_tables()), values)
    limits = np.where(constraints.kinds == SAME, Tuning.FARTHEST, Tuning.FARTHEST_LOG)
    falls, rises = (positions < -limits).any(axis=0), (positions > limits).any(axis=0)
    is_far = constraints.rules.is_integer & (np.abs(values) > Tuning.FARTHEST_INTEGER / 100)
    falls |= np.any(is_far & (values < 0), axis=0) & np.isinf(constraints.lower)
    rises |= np.any(is_far & (values > 0), axis=0) & np.isinf(constraints.upper)
    if not (falls | rises).any():
        return []
    gone, labels = falls | rises, np.array(names, dtype=object)
    if np.ptp(log_targets) == 0 and log_targets[0] < -Tuning.HUGE:
        return [
            f"The log density was {log_targets[0]:.3g} wherever the chains went, which looks like "
            "a penalty for impossible points. Give a start at a possible one."
        ]
    is_open = falls & np.isinf(constraints.lower) | rises & np.isinf(constraints.upper)
    if is_open.any():
        return [
            f"{listed(labels[is_open])} ran away without end, so the density seems to be improper: "
            "flat or rising in that direction. Give a bound or a prior that closes it."
        ]
    return [
        f"The draws of {listed(labels[gone])} ran into a bound, where the density rises too "
        "steeply to have a finite integral. Move that bound inward."
    ]
