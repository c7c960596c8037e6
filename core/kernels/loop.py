"""The one loop, which steps, swaps and writes down. Every method is a `Kernel` for it."""

import math

from core.arrays import Floats
from core.compiling import compiled_loop, inlined
from core.kernels.callbacks import Callbacks, return_gil, take_gil
from core.kernels.mixture import Workspace
from core.kernels.output import (
    CANDIDATE_LEVEL,
    CHANCE,
    CURRENT_LEVEL,
    MOVE,
    Output,
    Request,
    Trail,
)
from core.kernels.state import (
    FOLLOWED,
    LOG_REFERENCE,
    LOG_TARGET,
    WALK,
    Chains,
    Kernel,
    Tallies,
)
from core.kernels.step import Candidate, copy, reference_at, take_step
from core.kernels.swaps import swap


@inlined
def _keep_draw(chain: Chains, output: Output, row: int, thin: int) -> None:
    copy(chain.values[0], output.draws[row], len(chain.block_sums))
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
            chain.levels[rung, LOG_REFERENCE] = reference_at(kernel, chain.points[rung], work)

    gil = take_gil() if callbacks.use_python else -1
    for step in range(request.steps):
        until_trail -= 1
        if until_trail == 0:
            for rung in range(rungs):
                copy(chain.points[rung], trail.points[trailed, rung], dim)
            trail.notes[trailed, CURRENT_LEVEL] = chain.levels[0, LOG_TARGET]
        for rung in range(rungs - 1, -1, -1):  # the cold rung last, so its candidate remains
            move, log_target, chance = take_step(
                callbacks, kernel, chain, tallies, rung, candidate, work
            )
            if log_target == math.inf:
                if callbacks.use_python:
                    return_gil(gil)
                return False
        if rungs > 1:
            swap(kernel.betas, kernel.bridge_levels, chain, tallies, request.first_step + step)

        if until_trail == 0:
            copy(candidate.point, trail.candidates[trailed], dim)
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
            copy(cold, output.recent[-left], len(cold))
        if left <= len(output.proposed):
            copy(candidate.value, output.proposed[-left], len(cold))
            for rung in range(rungs):
                output.replicas[-left, rung] = chain.replicas[rung, 0]
    if callbacks.use_python:
        return_gil(gil)
    return True
