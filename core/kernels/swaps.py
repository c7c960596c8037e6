"""Non-reversible swaps between neighbouring rungs (Syed et al. 2022), and the evidence's sums."""

import math

from core.arrays import Floats, Ints
from core.compiling import inlined, outlined
from core.kernels.state import (
    BRIDGE_DOWN,
    BRIDGE_UP,
    FROM_COLD,
    FROM_HOT,
    LOG_REFERENCE,
    LOG_TARGET,
    REJECTION,
    ROUND_TRIPS,
    SWAPS,
    ChainState,
    RoundStatistics,
)
from core.rng import uniform


@inlined
def _exchange(rows: Floats | Ints, rung: int) -> None:
    for i in range(rows.shape[1]):
        rows[rung, i], rows[rung + 1, i] = rows[rung + 1, i], rows[rung, i]


@outlined
def swap(
    betas: Floats, bridge_offsets: Floats, chain: ChainState, statistics: RoundStatistics, step: int
) -> None:
    """Even pairs try on even steps and odd pairs on odd ones, so replicas keep their direction."""
    log_targets, pairs, replicas = chain.log_targets, statistics.pairs, chain.replicas
    for rung in range(step % 2, len(betas) - 1, 2):
        gap = betas[rung] - betas[rung + 1]
        cold = log_targets[rung, LOG_TARGET] - log_targets[rung, LOG_REFERENCE]
        hot = log_targets[rung + 1, LOG_TARGET] - log_targets[rung + 1, LOG_REFERENCE]
        # Bennett's bridge, whose terms are bounded. With r = (π/ρ)^gap,
        # Z_cold / Z_hot = E_hot[r / (1 + r)] / E_cold[1 / (1 + r)].
        pairs[rung, SWAPS] += 1
        pairs[rung, BRIDGE_DOWN] += 1 / (1 + math.exp(gap * (cold - bridge_offsets[rung])))
        if not hot > -math.inf:
            continue  # no spacing of the rungs would help, so it is not a rejection
        pairs[rung, BRIDGE_UP] += 1 / (1 + math.exp(gap * (bridge_offsets[rung] - hot)))
        probability = math.exp(min(gap * (hot - cold), 0.0))
        pairs[rung, REJECTION] += 1 - probability
        if uniform(chain.generator) < probability:
            _exchange(chain.positions, rung)
            _exchange(chain.values, rung)
            _exchange(log_targets, rung)
            _exchange(replicas, rung)
    if replicas[0, 1] == FROM_HOT:
        replicas[0, 1] = FROM_COLD
    if replicas[-1, 1] == FROM_COLD:
        statistics.totals[ROUND_TRIPS] += 1
    replicas[-1, 1] = FROM_HOT
