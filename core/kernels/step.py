"""One Metropolis-Hastings step on one rung: propose, evaluate, accept or reject, adapt."""

import math
from typing import NamedTuple

from core.arrays import Floats
from core.compiling import inlined
from core.kernels.callbacks import Callbacks, call
from core.kernels.mixture import Workspace
from core.kernels.moves import propose_learned
from core.kernels.reference import log_reference
from core.kernels.space import Space, to_value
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
    Chains,
    Kernel,
    Tallies,
)
from core.kernels.variates import choose, uniform
from core.kernels.walk import propose_walk

# Robbins-Monro gains k^−0.66 sum to infinity, and their squares do not.
GAIN_DECAY = 0.66


class Candidate(NamedTuple):
    """`value` is the callbacks' buffer. In a plain space `point` is the start of it."""

    point: Floats
    value: Floats


@inlined
def copy(source: Floats, destination: Floats, count: int) -> None:
    for i in range(count):
        destination[i] = source[i]


@inlined
def _follow(chain: Chains, totals: Floats, column: int, amount: float) -> None:
    totals[column] += amount
    chain.since_mark[column] += amount


@inlined
def _evaluate(
    callbacks: Callbacks, space: Space, candidate: Candidate, chain: Chains, totals: Floats
) -> float:
    """The candidate's log target. Out of bounds it is −inf, and the density is not called."""
    dim, value, log_jacobian = len(candidate.point), candidate.value, 0.0
    if not space.is_plain:
        log_jacobian = to_value(space, candidate.point, value)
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
def _squared_jump(space: Space, before: Floats, after: Floats) -> float:
    total = 0.0
    if space.is_plain:
        for i in range(len(space.periods)):
            total += (after[i] - before[i]) ** 2
        return total
    for i in range(len(space.periods)):
        jump, period = abs(after[i] - before[i]), space.periods[i]
        jump = period - jump if 0 < period < 2 * jump else jump
        total += jump * jump
    return total


@inlined
def reference_at(kernel: Kernel, point: Floats, work: Workspace) -> float:
    return log_reference(kernel.marginals, kernel.mixture, kernel.reference_share, point, work)


@inlined
def _adapt(kernel: Kernel, chain: Chains, rung: int, move: int, chance: float) -> float:
    """Robbins-Monro: log σ += k^−0.66·(α − α*). Returns log σ."""
    chain.gain_counts[rung, move] += 1
    gain = math.exp(-GAIN_DECAY * math.log(chain.gain_counts[rung, move]))
    scale = chain.scales[rung, move] * math.exp(gain * (chance - kernel.target_rates[move]))
    chain.scales[rung, move] = min(max(scale, 1e-150), kernel.largest_scales[move])
    return math.log(chain.scales[rung, move])


@inlined
def take_step(
    callbacks: Callbacks,
    kernel: Kernel,
    chain: Chains,
    tallies: Tallies,
    rung: int,
    candidate: Candidate,
    work: Workspace,
) -> tuple[int, float, float]:
    """Propose, then accept or reject. Returns the move, the candidate's log target, and α."""
    random, point, levels, dim = (
        chain.random,
        chain.points[rung],
        chain.levels[rung],
        len(work.noise),
    )
    move = choose(random, kernel.chances[rung])
    scale = chain.scales[rung, move]
    if move == WALK:
        factor = kernel.factors[rung]
        log_hastings = propose_walk(
            random, kernel.shape, scale, factor, point, candidate.point, work.noise
        )
    elif move == CUSTOM:
        copy(point, callbacks.buffer, dim)
        log_hastings = call(callbacks.proposal, callbacks.buffer, callbacks.constants)
        if log_hastings == math.inf:
            return move, math.inf, 0.0
        copy(callbacks.buffer, candidate.point, dim)
    else:
        log_hastings = propose_learned(
            random,
            move,
            scale,
            kernel.marginals,
            kernel.mixture,
            kernel.reference_share,
            point,
            candidate.point,
            work,
        )

    log_target, reference, chance, beta = -math.inf, 0.0, 0.0, kernel.betas[rung]
    candidate.value[len(candidate.value) - 1] = math.inf  # until the density is called
    if abs(log_hastings) < math.inf:
        log_target = _evaluate(callbacks, kernel.space, candidate, chain, tallies.totals)
        log_ratio = beta * (log_target - levels[LOG_TARGET]) + log_hastings
        if len(kernel.betas) > 1:
            reference = reference_at(kernel, candidate.point, work)
            log_ratio += (1 - beta) * (reference - levels[LOG_REFERENCE])
        if beta == 0 or log_ratio >= 0:  # at β = 0 the candidate is an exact draw
            chance = 1.0
        elif log_ratio < 0:
            chance = math.exp(log_ratio)

    tallies.moves[rung, move, TRIED] += 1
    if uniform(random) < chance:
        tallies.moves[rung, move, ACCEPTED] += 1
        value = chain.values[rung]
        if rung == 0:
            squared_jump = _squared_jump(kernel.space, value, candidate.value)
            _follow(chain, tallies.totals, SQUARED_JUMP, squared_jump)
            _follow(chain, tallies.totals, COLD_ACCEPTED, 1.0)
        copy(candidate.point, point, dim)
        copy(candidate.value, value, len(value))
        levels[LOG_TARGET], levels[LOG_REFERENCE] = log_target, reference
    if kernel.target_rates[move] > 0:
        tallies.moves[rung, move, LOG_SCALE] += _adapt(kernel, chain, rung, move, chance)
    return move, log_target, chance
