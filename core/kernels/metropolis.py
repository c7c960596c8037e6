"""One Metropolis-Hastings step on one rung, in three parts: propose, evaluate, accept."""

import math
from typing import NamedTuple

from core.arrays import Floats
from core.compiling import inlined
from core.kernels.constraints import Constraints, constrain_one
from core.kernels.moves import INDEPENDENT, REFERENCE, propose_move
from core.kernels.moves.move import Callbacks, MoveInputs, call
from core.kernels.state import (
    ACCEPTED,
    COLD_ACCEPTED,
    EVALUATIONS,
    INVALID,
    LOG_REFERENCE,
    LOG_SCALE,
    LOG_TARGET,
    NOT_EVALUATED,
    SQUARED_JUMP,
    TRIED,
    Candidate,
    ChainState,
    Kernel,
    RoundStatistics,
)
from core.kernels.symmetry import relabel
from core.proposal.marginals import Marginals
from core.proposal.marginals import log_reference as log_reference_density
from core.proposal.mixture import Workspace
from core.rng import choose, uniform
from core.vectors import copy

# Robbins-Monro gains k^−0.66 sum to infinity, and their squares do not.
GAIN_DECAY = 0.66


class Proposed(NamedTuple):
    move: int
    log_hastings: float  # +inf if the user's own proposal failed
    log_jacobian: float  # −inf if there is nothing to evaluate: no candidate, or one out of bounds


@inlined
def is_independent(move: int) -> bool:
    return move in (INDEPENDENT, REFERENCE)


@inlined
def choose_move(kernel: Kernel, chain: ChainState, rung: int) -> int:
    """Independent proposals, and the choice among them and others, have a generator of their own.

    Nothing that it gives depends on where the chain is, so they can be drawn ahead.
    """
    probabilities = kernel.probabilities[rung]
    has_own = probabilities[INDEPENDENT] + probabilities[REFERENCE] > 0
    return choose(chain.proposal_generator if has_own else chain.generator, probabilities)


@inlined
def propose(
    callbacks: Callbacks,
    kernel: Kernel,
    chain: ChainState,
    rung: int,
    move: int,
    candidate: Candidate,
    work: Workspace,
) -> Proposed:
    """Write the move's candidate in both coordinates."""
    generator = chain.proposal_generator if is_independent(move) else chain.generator
    marginals, reference_weight = _reference_of(kernel, rung)
    inputs = MoveInputs(
        chain.scales[rung, move],
        kernel.factors[rung],
        kernel.shape,
        marginals,
        kernel.mixture,
        reference_weight,
        callbacks,
        work,
        kernel.constraints,
    )
    log_hastings = propose_move(move, generator, inputs, chain.positions[rung], candidate.position)
    log_jacobian = 0.0 if abs(log_hastings) < math.inf else -math.inf
    is_symmetric = len(kernel.symmetry.orders) > 0
    if log_jacobian == 0 and (is_symmetric or not kernel.constraints.is_plain):
        log_jacobian = constrain_one(kernel.constraints, candidate.position, candidate.value)
        if is_symmetric and not relabel(generator, kernel.symmetry, candidate.value, work.noise):
            log_jacobian = -math.inf
    return Proposed(move, log_hastings, log_jacobian)


@inlined
def evaluate(callbacks: Callbacks, candidate: Candidate) -> float:
    """The log density, or +inf if it failed. `candidate.value` is the callbacks' buffer."""
    return call(callbacks.density, candidate.value[: len(candidate.position)], callbacks.constants)


@inlined
def accept(
    kernel: Kernel,
    chain: ChainState,
    statistics: RoundStatistics,
    rung: int,
    candidate: Candidate,
    proposed: Proposed,
    log_density: float,
    work: Workspace,
) -> tuple[float, float]:
    """Accept with probability α = min(1, π_β(y)·q(x | y) / (π_β(x)·q(y | x))), then adapt.

    π_β = π^β·ρ^(1−β), and π has the Jacobian in it. Returns log π(y) and α.
    """
    current, move, beta = chain.log_targets[rung], proposed.move, kernel.betas[rung]
    log_target = _log_target(chain, statistics.totals, candidate, proposed, log_density)
    log_reference, probability = 0.0, 0.0
    if abs(proposed.log_hastings) < math.inf:
        log_ratio = beta * (log_target - current[LOG_TARGET]) + proposed.log_hastings
        if len(kernel.betas) > 1:
            log_reference = reference_at(kernel, rung, candidate.position, work)
            log_ratio += (1 - beta) * (log_reference - current[LOG_REFERENCE])
        # At β = 0 the candidate is an exact draw.
        probability = 1.0 if beta == 0 else acceptance_probability(log_ratio)

    statistics.moves[rung, move, TRIED] += 1
    if uniform(chain.generator) < probability:
        statistics.moves[rung, move, ACCEPTED] += 1
        move_to(kernel, chain, statistics, rung, candidate, log_target, log_reference)
    adapt(kernel, chain, statistics, rung, move, probability)
    return log_target, probability


@inlined
def acceptance_probability(log_ratio: float) -> float:
    """min(1, ratio), or 0 for NaN."""
    return 1.0 if log_ratio >= 0 else math.exp(log_ratio) if log_ratio < 0 else 0.0


@inlined
def move_to(
    kernel: Kernel,
    chain: ChainState,
    statistics: RoundStatistics,
    rung: int,
    candidate: Candidate,
    log_target: float,
    log_reference: float,
) -> None:
    value, current = chain.values[rung], chain.log_targets[rung]
    if rung == 0:
        squared_jump = _squared_jump(kernel.constraints, value, candidate.value)
        count(chain, statistics.totals, SQUARED_JUMP, squared_jump)
        count(chain, statistics.totals, COLD_ACCEPTED, 1.0)
    copy(candidate.position, chain.positions[rung], len(candidate.position))
    copy(candidate.value, value, len(value))
    current[LOG_TARGET], current[LOG_REFERENCE] = log_target, log_reference
    if len(chain.gradients):
        chain.gradients[0] = math.nan


@inlined
def adapt(
    kernel: Kernel,
    chain: ChainState,
    statistics: RoundStatistics,
    rung: int,
    move: int,
    probability: float,
) -> None:
    if kernel.target_rates[move] > 0:
        log_scale = robbins_monro(kernel, chain, rung, move, probability)
        statistics.moves[rung, move, LOG_SCALE] += log_scale


@inlined
def _log_target(
    chain: ChainState, totals: Floats, candidate: Candidate, proposed: Proposed, log_density: float
) -> float:
    """Count the evaluation, if there was one, and write it down. NaN is a rejection."""
    value = candidate.value
    if proposed.log_jacobian == -math.inf:
        value[len(value) - 1] = NOT_EVALUATED
        return -math.inf
    count(chain, totals, EVALUATIONS, 1.0)
    value[len(value) - 1] = log_density
    if math.isnan(log_density):
        totals[INVALID] += 1
        copy(value, chain.invalid_value, len(candidate.position))
        return -math.inf
    return log_density + proposed.log_jacobian


@inlined
def count(chain: ChainState, totals: Floats, column: int, amount: float) -> None:
    totals[column] += amount
    chain.since_mark[column] += amount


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
def _reference_of(kernel: Kernel, rung: int) -> tuple[Marginals, float]:
    """The tables of the rung's leg, and the weight of q beside them."""
    if rung >= len(kernel.betas) - kernel.fixed_rungs:
        return kernel.fixed_reference, 0.0
    return kernel.marginals, kernel.reference_weight


@inlined
def reference_at(kernel: Kernel, rung: int, position: Floats, work: Workspace) -> float:
    marginals, weight = _reference_of(kernel, rung)
    return log_reference_density(marginals, kernel.mixture, weight, position, work)


@inlined
def robbins_monro(
    kernel: Kernel, chain: ChainState, rung: int, move: int, probability: float
) -> float:
    """log σ += k^−0.66·(α − α*), at the move's k-th step (Robbins-Monro). Returns log σ."""
    chain.gain_counts[rung, move] += 1
    gain = math.exp(-GAIN_DECAY * math.log(chain.gain_counts[rung, move]))
    scale = chain.scales[rung, move] * math.exp(gain * (probability - kernel.target_rates[move]))
    chain.scales[rung, move] = min(max(scale, 1e-150), kernel.max_scales[move])
    return math.log(chain.scales[rung, move])
