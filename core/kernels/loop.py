"""The one Metropolis-Hastings loop. Every method is a `Kernel` for it."""

import math
from typing import NamedTuple

from core.arrays import Floats
from core.compiling import compiled_loop, inlined
from core.kernels.callbacks import Callbacks, call
from core.kernels.mixture import Workspace
from core.kernels.moves import propose_learned
from core.kernels.output import (
    CANDIDATE_LEVEL,
    CHANCE,
    CURRENT_LEVEL,
    MOVE,
    Output,
    Request,
    Trail,
)
from core.kernels.reference import log_reference
from core.kernels.space import Space, to_value
from core.kernels.state import (
    ACCEPTED,
    COLD_ACCEPTED,
    CUSTOM,
    EVALUATIONS,
    FOLLOWED,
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
from core.kernels.swaps import swap
from core.kernels.variates import choose, uniform
from core.kernels.walk import propose_walk

# Robbins-Monro gains k^−0.66 sum to infinity, and their squares do not.
GAIN_DECAY = 0.66


class Candidate(NamedTuple):
    point: Floats
    value: Floats


@inlined
def _copy(source: Floats, destination: Floats, count: int) -> None:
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
    dim, value, buffer = len(candidate.point), candidate.value, callbacks.buffer
    log_jacobian = 0.0
    if space.is_plain:
        _copy(candidate.point, value, dim)
    else:
        log_jacobian = to_value(space, candidate.point, value)
        if log_jacobian == -math.inf:
            return log_jacobian
    _copy(value, buffer, dim)
    log_density = call(callbacks.density, buffer[:dim], callbacks.constants)
    _follow(chain, totals, EVALUATIONS, 1.0)
    if math.isnan(log_density):
        totals[INVALID] += 1
        _copy(value, chain.invalid_value, dim)
        log_density = -math.inf
    for i in range(dim, len(value) - 1):
        value[i] = buffer[i]
    value[len(value) - 1] = log_density
    return log_density + log_jacobian


@inlined
def _squared_jump(space: Space, before: Floats, after: Floats) -> float:
    total = 0.0
    for i in range(len(space.periods)):
        jump, period = abs(after[i] - before[i]), space.periods[i]
        jump = period - jump if 0 < period < 2 * jump else jump
        total += jump * jump
    return total


@inlined
def _log_reference(kernel: Kernel, point: Floats, work: Workspace) -> float:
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
def _step(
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
        _copy(point, callbacks.buffer, dim)
        log_hastings = call(callbacks.proposal, callbacks.buffer, callbacks.constants)
        if log_hastings == math.inf:
            return move, math.inf, 0.0
        _copy(callbacks.buffer, candidate.point, dim)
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
    if abs(log_hastings) < math.inf:
        log_target = _evaluate(callbacks, kernel.space, candidate, chain, tallies.totals)
        log_ratio = beta * (log_target - levels[LOG_TARGET]) + log_hastings
        if len(kernel.betas) > 1:
            reference = _log_reference(kernel, candidate.point, work)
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
        _copy(candidate.point, point, dim)
        _copy(candidate.value, value, len(value))
        levels[LOG_TARGET], levels[LOG_REFERENCE] = log_target, reference
    if kernel.target_rates[move] > 0:
        tallies.moves[rung, move, LOG_SCALE] += _adapt(kernel, chain, rung, move, chance)
    return move, log_target, chance


@inlined
def _keep_draw(chain: Chains, output: Output, row: int, thin: int) -> None:
    _copy(chain.values[0], output.draws[row], len(chain.block_sums))
    if thin > 1:
        for i in range(len(chain.block_sums)):
            output.block_means[row, i] = chain.block_sums[i] / thin
            chain.block_sums[i] = 0.0


@inlined
def _mark(chain: Chains, entry: Floats) -> None:
    for column in range(FOLLOWED):
        entry[column], chain.since_mark[column] = chain.since_mark[column], 0.0
    entry[FOLLOWED] = chain.scales[0, WALK]


@compiled_loop
def run_chain(
    callbacks: Callbacks,
    kernel: Kernel,
    request: Request,
    chain: Chains,
    tallies: Tallies,
    output: Output,
    trail: Trail,
    candidate: Candidate,
    work: Workspace,
) -> bool:
    """Move one chain in place. False if a callback failed."""
    (rungs, dim), cold, thin = chain.points.shape, chain.values[0], request.draw.period
    until_draw, until_trail = thin - request.draw.phase, request.trail.period - request.trail.phase
    draws = trailed = marked = 0
    if rungs > 1:  # the reference may have changed since the last call
        for rung in range(rungs):
            chain.levels[rung, LOG_REFERENCE] = _log_reference(kernel, chain.points[rung], work)

    for step in range(request.steps):
        until_trail -= 1
        if until_trail == 0:
            for rung in range(rungs):
                _copy(chain.points[rung], trail.points[trailed, rung], dim)
            trail.notes[trailed, CURRENT_LEVEL] = chain.levels[0, LOG_TARGET]
        for rung in range(rungs - 1, -1, -1):  # the cold rung last, so its candidate remains
            move, log_target, chance = _step(
                callbacks, kernel, chain, tallies, rung, candidate, work
            )
            if log_target == math.inf:
                return False
        if rungs > 1:
            swap(kernel.betas, kernel.bridge_levels, chain, tallies, request.first_step + step)

        if until_trail == 0:
            _copy(candidate.point, trail.candidates[trailed], dim)
            notes = trail.notes[trailed]
            notes[CANDIDATE_LEVEL], notes[CHANCE], notes[MOVE] = log_target, chance, move
            until_trail, trailed = request.trail.period, trailed + 1
        if thin > 1:
            for i in range(len(cold)):
                chain.block_sums[i] += cold[i]
        until_draw -= 1
        if until_draw == 0:
            _keep_draw(chain, output, draws, thin)
            until_draw, draws = thin, draws + 1
        if marked < len(request.marks) and request.marks[marked] == request.first_step + step + 1:
            _mark(chain, output.marks[marked])
            marked += 1
        left = request.steps - step
        if left <= len(output.recent):
            _copy(cold, output.recent[-left], len(cold))
        if left <= len(output.proposed):
            _copy(candidate.value, output.proposed[-left], dim)
            for rung in range(rungs):
                output.replicas[-left, rung] = chain.replicas[rung, 0]
    return True
