"""One Metropolis-Hastings step on one rung: propose, evaluate, accept or reject, adapt."""

import math
from typing import NamedTuple

from core.arrays import Floats
from core.compiling import inlined
from core.kernels.constraints import Constraints, constrain_one
from core.kernels.moves import propose_learned
from core.kernels.moves.move import Callbacks, call
from core.kernels.moves.walk import propose_walk
from core.kernels.state import (
    ACCEPTED,
    COLD_ACCEPTED,
    CUSTOM,
    EVALUATIONS,
    INVALID,
    LOG_REFERENCE,
    LOG_SCALE,
    LOG_TARGET,
    SQUARED_JUMP,
    TRIED,
    WALK,
    ChainState,
    Kernel,
    RoundStatistics,
)
from core.proposal.marginals import log_reference
from core.proposal.mixture import Workspace
from core.rng import choose, uniform

# Robbins-Monro gains k^−0.66 sum to infinity, and their squares do not.
GAIN_DECAY = 0.66


class Candidate(NamedTuple):
    """`value` is the callbacks' buffer. In a plain space `position` is the start of it."""

    position: Floats
    value: Floats


@inlined
def copy(source: Floats, destination: Floats, count: int) -> None:
    for i in range(count):
        destination[i] = source[i]


@inlined
def _follow(chain: ChainState, totals: Floats, column: int, amount: float) -> None:
    totals[column] += amount
    chain.since_mark[column] += amount


@inlined
def _evaluate(
    callbacks: Callbacks,
    constraints: Constraints,
    candidate: Candidate,
    chain: ChainState,
    totals: Floats,
) -> float:
    """The candidate's log target. Out of bounds it is −inf, and the density is not called."""
    dim, value, log_jacobian = len(candidate.position), candidate.value, 0.0
    if not constraints.is_plain:
        log_jacobian = constrain_one(constraints, candidate.position, value)
        if log_jacobian == -math.inf:
            return log_jacobian
    log_density = call(callbacks.density, value[:dim], callbacks.constants)
    _follow(chain, totals, EVALUATIONS, 1.0)
    value[len(value) - 1] = log_density
    if math.isnan(log_density):
        totals[INVALID] += 1
        copy(value, chain.invalid_value, dim)
        return -math.inf
    return log_density + log_jacobian


@inlined
def _squared_jump(constraints: Constraints, before: Floats, after: Floats) -> float:
    total = 0.0
    if constraints.is_plain:
        for i in range(len(constraints.periods)):
            total += (after[i] - before[i]) ** 2
        return total
    for i in range(len(constraints.periods)):
        jump, period = abs(after[i] - before[i]), constraints.periods[i]
        jump = period - jump if 0 < period < 2 * jump else jump
        total += jump * jump
    return total


@inlined
def reference_at(kernel: Kernel, position: Floats, work: Workspace) -> float:
    return log_reference(kernel.marginals, kernel.mixture, kernel.reference_weight, position, work)


@inlined
def _adapt(kernel: Kernel, chain: ChainState, rung: int, move: int, probability: float) -> float:
    """Robbins-Monro: log σ += k^−0.66·(α − α*). Returns log σ."""
    chain.gain_counts[rung, move] += 1
    gain = math.exp(-GAIN_DECAY * math.log(chain.gain_counts[rung, move]))
    scale = chain.scales[rung, move] * math.exp(gain * (probability - kernel.target_rates[move]))
    chain.scales[rung, move] = min(max(scale, 1e-150), kernel.max_scales[move])
    return math.log(chain.scales[rung, move])


@inlined
def take_step(
    callbacks: Callbacks,
    kernel: Kernel,
    chain: ChainState,
    statistics: RoundStatistics,
    rung: int,
    candidate: Candidate,
    work: Workspace,
) -> tuple[int, float, float]:
    """Propose, then accept or reject. Returns the move, the candidate's log target, and α."""
    generator, position, log_targets, dim = (
        chain.generator,
        chain.positions[rung],
        chain.log_targets[rung],
        len(work.noise),
    )
    move = choose(generator, kernel.probabilities[rung])
    scale = chain.scales[rung, move]
    if move == WALK:
        factor = kernel.factors[rung]
        log_hastings = propose_walk(
            generator, kernel.shape, scale, factor, position, candidate.position, work.noise
        )
    elif move == CUSTOM:
        copy(position, callbacks.buffer, dim)
        log_hastings = call(callbacks.proposal, callbacks.buffer, callbacks.constants)
        if log_hastings == math.inf:
            return move, math.inf, 0.0
        copy(callbacks.buffer, candidate.position, dim)
    else:
        log_hastings = propose_learned(
            generator,
            move,
            scale,
            kernel.marginals,
            kernel.mixture,
            kernel.reference_weight,
            position,
            candidate.position,
            work,
        )

    log_target, reference, probability, beta = -math.inf, 0.0, 0.0, kernel.betas[rung]
    candidate.value[len(candidate.value) - 1] = math.inf  # until the density is called
    if abs(log_hastings) < math.inf:
        log_target = _evaluate(callbacks, kernel.constraints, candidate, chain, statistics.totals)
        log_ratio = beta * (log_target - log_targets[LOG_TARGET]) + log_hastings
        if len(kernel.betas) > 1:
            reference = reference_at(kernel, candidate.position, work)
            log_ratio += (1 - beta) * (reference - log_targets[LOG_REFERENCE])
        if beta == 0 or log_ratio >= 0:  # at β = 0 the candidate is an exact draw
            probability = 1.0
        elif log_ratio < 0:
            probability = math.exp(log_ratio)

    statistics.moves[rung, move, TRIED] += 1
    if uniform(generator) < probability:
        statistics.moves[rung, move, ACCEPTED] += 1
        value = chain.values[rung]
        if rung == 0:
            squared_jump = _squared_jump(kernel.constraints, value, candidate.value)
            _follow(chain, statistics.totals, SQUARED_JUMP, squared_jump)
            _follow(chain, statistics.totals, COLD_ACCEPTED, 1.0)
        copy(candidate.position, position, dim)
        copy(candidate.value, value, len(value))
        log_targets[LOG_TARGET], log_targets[LOG_REFERENCE] = log_target, reference
    if kernel.target_rates[move] > 0:
        statistics.moves[rung, move, LOG_SCALE] += _adapt(kernel, chain, rung, move, probability)
    return move, log_target, probability
