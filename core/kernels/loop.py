"""The compiled loop, which steps, swaps and records. Every method is a `Kernel` for it."""

import math

from numba.extending import register_jitable

from core.arrays import Floats
from core.compiling import compiled_loop, inlined
from core.kernels.batch import NOTHING, RUNG, STEP, TRIES, WAITS, Batch
from core.kernels.metropolis import choose_move, is_independent, propose, reference_at
from core.kernels.moves import WALK
from core.kernels.moves.move import Callbacks, GradientCall, return_gil, take_gil
from core.kernels.state import (
    ACCEPTANCE,
    CANDIDATE_LOG_TARGET,
    CURRENT_LOG_TARGET,
    FOLLOWED,
    LOG_REFERENCE,
    LOG_TARGET,
    MOVE,
    NOT_EVALUATED,
    AdaptationTrace,
    Candidate,
    ChainState,
    Kernel,
    Output,
    Request,
    RoundStatistics,
    Schedule,
)
from core.kernels.step import take_step
from core.kernels.swaps import swap
from core.proposal.mixture import Workspace
from core.vectors import copy


@inlined
def _keep_draw(chain: ChainState, output: Output, row: int, thin: int) -> None:
    copy(chain.values[0], output.draws[row], len(chain.block_sums))
    if thin > 1:
        for i in range(len(chain.block_sums)):
            output.block_means[row, i] = chain.block_sums[i] / thin
            chain.block_sums[i] = 0.0


@inlined
def _progress(schedule: Schedule, steps: int) -> tuple[int, int]:
    """How often it has happened after so many steps, and the steps until it next does."""
    passed = schedule.phase + steps
    return passed // schedule.period, schedule.period - passed % schedule.period


@inlined
def _mark(chain: ChainState, entry: Floats) -> None:
    for column in range(FOLLOWED):
        entry[column], chain.since_mark[column] = chain.since_mark[column], 0.0
    entry[FOLLOWED] = chain.scales[0, WALK]


@inlined
def _run_chain(
    callbacks: Callbacks,
    kernel: Kernel,
    request: Request,
    chain: ChainState,
    statistics: RoundStatistics,
    output: Output,
    trace: AdaptationTrace,
    candidate: Candidate,
    batch: Batch,
    index: int,
    work: Workspace,
    with_gradient: GradientCall,
) -> bool:
    (rungs, dim), cold, thin = chain.positions.shape, chain.values[0], request.draw.period
    # One draw of the fixed reference in |G| falls in a symmetry's cell, so a miss is drawn again.
    # Within the cell that multiplies ρ by a constant, which cancels in a swap.
    max_tries = len(kernel.symmetry.orders) if kernel.fixed_rungs else 0
    is_batched, first, rung, tries = len(batch.cursors) > 0, 0, rungs - 1, max_tries
    if is_batched:
        first = batch.cursors[index, STEP]
    if is_batched and batch.cursors[index, WAITS] != NOTHING:
        rung, tries = batch.cursors[index, RUNG], batch.cursors[index, TRIES]
    elif rungs > 1 and first == 0:  # the reference may have changed since the last chunk
        for each in range(rungs):
            chain.log_targets[each, LOG_REFERENCE] = reference_at(
                kernel, each, chain.positions[each], work
            )
    draws, until_draw = _progress(request.draw, first)
    (traced, until_trace), marked = _progress(request.trace, first), 0
    while marked < len(request.marks) and request.marks[marked] <= request.first_step + first:
        marked += 1

    move, log_target, probability = 0, 0.0, 0.0
    for step in range(first, request.steps):
        until_trace -= 1
        if until_trace == 0 and rung == rungs - 1:
            for each in range(rungs):
                copy(chain.positions[each], trace.positions[traced, each], dim)
            copy(chain.gradients, trace.gradients[traced], len(chain.gradients))
            trace.info[traced, CURRENT_LOG_TARGET] = chain.log_targets[0, LOG_TARGET]
        while rung >= 0:  # the cold rung last, so its candidate remains
            move, log_target, probability, has_diverged = take_step(
                callbacks,
                kernel,
                chain,
                statistics,
                rung,
                candidate,
                batch,
                index,
                work,
                with_gradient,
            )
            if has_diverged:
                output.divergent[step] = True
            if log_target == math.inf:
                if is_batched:
                    cursor = batch.cursors[index]
                    cursor[STEP], cursor[RUNG], cursor[TRIES] = step, rung, tries
                return is_batched
            tries = tries - 1 if candidate.value[-1] == NOT_EVALUATED else 0
            if tries <= 0:
                rung -= 1
        rung, tries = rungs - 1, max_tries
        if rungs > 1:
            swap(kernel, chain, statistics, request.first_step + step, work)

        if until_trace == 0:
            copy(candidate.position, trace.candidates[traced], dim)
            info = trace.info[traced]
            info[CANDIDATE_LOG_TARGET], info[ACCEPTANCE], info[MOVE] = log_target, probability, move
            until_trace, traced = request.trace.period, traced + 1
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
            copy(cold, output.recent[-left], len(cold))
        if left <= len(output.proposed):
            copy(candidate.value, output.proposed[-left], len(cold))
            for each in range(rungs):
                output.replicas[-left, each] = chain.replicas[each, 0]
    if is_batched:
        batch.cursors[index, STEP] = request.steps
    return True


@inlined
def _chain(chains: ChainState, i: int) -> ChainState:
    a, b, c, d, e, f, g, h, j, k, m, n = chains
    return ChainState(a[i], b[i], c[i], d[i], e[i], f[i], g[i], h[i], j[i], k[i], m[i], n[i])


@register_jitable(forceinline=True, _nrt=False)
def candidate_of(kernel: Kernel, candidates: Candidate, i: int) -> Candidate:
    """For Python and compiled code alike."""
    position, value = candidates.position[i], candidates.value[i]
    is_plain = kernel.constraints.is_plain and len(kernel.symmetry.orders) == 0
    return Candidate(value[: len(position)] if is_plain else position, value)


@compiled_loop
def run_chains(
    callbacks: Callbacks,
    kernel: Kernel,
    request: Request,
    chains: ChainState,
    statistics: RoundStatistics,
    output: Output,
    trace: AdaptationTrace,
    candidates: Candidate,
    batch: Batch,
    work: Workspace,
    with_gradient: GradientCall,
) -> bool:
    """Move each chain in place, to its last step or until it must wait. False if a callback failed.

    With a batch each chain has its own row of `candidates`. Without, the one row is the callbacks'.
    """
    gil, went_well = take_gil() if callbacks.use_python else -1, True
    for i in range(len(chains.generator)):
        sums = RoundStatistics(statistics.moves[i], statistics.pairs[i], statistics.totals[i])
        a, b, c, d, e, f, g = output
        records = Output(a[i], b[i], c[i], d[i], e[i], f[i], g[i])
        positions, proposed, info, gradients = trace
        steps = AdaptationTrace(positions[i], proposed[i], info[i], gradients[i])
        candidate = candidate_of(kernel, candidates, i if len(batch.cursors) else 0)
        went_well = went_well and _run_chain(
            callbacks,
            kernel,
            request,
            _chain(chains, i),
            sums,
            records,
            steps,
            candidate,
            batch,
            i,
            work,
            with_gradient,
        )
    if callbacks.use_python:
        return_gil(gil)
    return went_well


@compiled_loop
def draw_ahead(
    callbacks: Callbacks,
    kernel: Kernel,
    steps: int,
    copies: ChainState,
    candidates: Candidate,
    batch: Batch,
    work: Workspace,
) -> None:
    """Queue the independent proposals that copies of the chains make in their next steps."""
    for i in range(len(copies.generator)):
        chain, candidate = _chain(copies, i), candidate_of(kernel, candidates, i)
        for _ in range(steps):
            for rung in range(len(kernel.betas) - 1, -1, -1):
                move = choose_move(kernel, chain, rung)
                proposed = propose(callbacks, kernel, chain, rung, move, candidate, work)
                if is_independent(proposed.move) and proposed.log_jacobian > -math.inf:
                    row = batch.queues[i, batch.lengths[i]]
                    copy(candidate.value, row, len(candidate.position))
                    batch.lengths[i] += 1
