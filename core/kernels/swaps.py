"""Non-reversible swaps between neighbouring rungs (Syed et al. 2022), and the evidence's sums."""

import math

from core.arrays import Floats, Ints
from core.compiling import inlined, outlined
from core.kernels.metropolis import reference_at
from core.kernels.state import (
    BRIDGE_DOWN,
    BRIDGE_UP,
    LOG_REFERENCE,
    LOG_TARGET,
    NO_LEG,
    REJECTION,
    ROUND_TRIPS,
    SWAPS,
    ChainState,
    Kernel,
    RoundStatistics,
)
from core.proposal.mixture import Workspace
from core.rng import uniform


@inlined
def _exchange(rows: Floats | Ints, one: int, other: int) -> None:
    for i in range(rows.shape[1]):
        rows[one, i], rows[other, i] = rows[other, i], rows[one, i]


@outlined
def swap(
    kernel: Kernel, chain: ChainState, statistics: RoundStatistics, step: int, work: Workspace
) -> None:
    """Even pairs try on even steps and odd pairs on odd ones, so replicas keep their direction.

    The two legs are one line with the target inside it, so they take turns to swap with that.
    """
    rungs, replicas = len(kernel.betas), chain.replicas
    split = rungs - kernel.fixed_rungs
    for rung in range(1 + step % 2, split, 2):
        _swap_pair(kernel, chain, statistics.pairs[rung - 1], rung - 1, rung, work)
    for rung in range(split + 1 - step % 2, rungs, 2):
        colder = 0 if rung == split else rung - 1
        _swap_pair(kernel, chain, statistics.pairs[rung - 1], colder, rung, work)

    if replicas[0, 1] != NO_LEG:  # it has come from a reference: count that at the leg's first pair
        first_pair = split - 1 if replicas[0, 1] == 2 else 0
        statistics.pairs[first_pair, ROUND_TRIPS] += 1
        replicas[0, 1] = NO_LEG
    replicas[rungs - 1, 1] = 2
    replicas[split - 1, 1] = 1


@outlined
def _swap_pair(
    kernel: Kernel, chain: ChainState, sums: Floats, colder: int, hotter: int, work: Workspace
) -> None:
    """Accept with probability min(1, r(hot)/r(cold)), where r = (π/ρ)^gap."""
    log_targets, offset = chain.log_targets, kernel.bridge_offsets[hotter - 1]
    gap = kernel.betas[colder] - kernel.betas[hotter]
    # The target's rung holds log ρ of the first leg, which is not that of the second.
    joins_legs = colder != hotter - 1
    log_reference = log_targets[colder, LOG_REFERENCE]
    if joins_legs:
        log_reference = reference_at(kernel, hotter, chain.positions[colder], work)
    cold = log_targets[colder, LOG_TARGET] - log_reference
    hot = log_targets[hotter, LOG_TARGET] - log_targets[hotter, LOG_REFERENCE]
    # Bennett's bridge, whose terms are bounded:
    # Z_cold / Z_hot = E_hot[r / (1 + r)] / E_cold[1 / (1 + r)].
    sums[SWAPS] += 1
    sums[BRIDGE_DOWN] += 1 / (1 + math.exp(gap * (cold - offset)))
    if not hot > -math.inf:
        return  # no spacing of the rungs would help, so it is not a rejection
    sums[BRIDGE_UP] += 1 / (1 + math.exp(gap * (offset - hot)))
    probability = math.exp(min(gap * (hot - cold), 0.0))
    sums[REJECTION] += 1 - probability
    if uniform(chain.generator) < probability:
        _exchange(chain.positions, colder, hotter)
        _exchange(chain.values, colder, hotter)
        _exchange(log_targets, colder, hotter)
        _exchange(chain.replicas, colder, hotter)
        if joins_legs:
            log_targets[hotter, LOG_REFERENCE] = log_reference
            log_targets[0, LOG_REFERENCE] = reference_at(kernel, 0, chain.positions[0], work)
