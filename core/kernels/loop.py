"""The compiled loop, which steps, swaps and records. Every method is a `Kernel` for it."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np

from core.arrays import Floats
from core.compiling import compiled_loop, inlined
from core.kernels.density import Density
from core.kernels.metropolis import Candidate, copy, reference_at, take_step
from core.kernels.moves import WALK
from core.kernels.moves.move import Callbacks, return_gil, take_gil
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
    ChainState,
    Kernel,
    Output,
    Request,
    RoundStatistics,
    empty_output,
)
from core.kernels.swaps import swap
from core.proposal.mixture import Workspace, workspace


@inlined
def _keep_draw(chain: ChainState, output: Output, row: int, thin: int) -> None:
    copy(chain.values[0], output.draws[row], len(chain.block_sums))
    if thin > 1:
        for i in range(len(chain.block_sums)):
            output.block_means[row, i] = chain.block_sums[i] / thin
            chain.block_sums[i] = 0.0


@inlined
def _mark(chain: ChainState, entry: Floats) -> None:
    for column in range(FOLLOWED):
        entry[column], chain.since_mark[column] = chain.since_mark[column], 0.0
    entry[FOLLOWED] = chain.scales[0, WALK]


@compiled_loop
def run_chain(
    callbacks: Callbacks,
    kernel: Kernel,
    request: Request,
    chain: ChainState,
    statistics: RoundStatistics,
    output: Output,
    trace: AdaptationTrace,
    candidate: Candidate,
    work: Workspace,
) -> bool:
    """Move one chain in place. False if a callback failed."""
    (rungs, dim), cold, thin = chain.positions.shape, chain.values[0], request.draw.period
    until_draw, until_trace = thin - request.draw.phase, request.trace.period - request.trace.phase
    draws = traced = marked = 0
    # One draw of the fixed reference in |G| falls in a symmetry's cell, so a miss is drawn again.
    # Within the cell that multiplies ρ by a constant, which cancels in a swap.
    max_tries = len(kernel.symmetry.orders) if kernel.fixed_rungs else 0
    if rungs > 1:  # the reference may have changed since the last call
        for rung in range(rungs):
            chain.log_targets[rung, LOG_REFERENCE] = reference_at(
                kernel, rung, chain.positions[rung], work
            )

    gil = take_gil() if callbacks.use_python else -1
    for step in range(request.steps):
        until_trace -= 1
        if until_trace == 0:
            for rung in range(rungs):
                copy(chain.positions[rung], trace.positions[traced, rung], dim)
            trace.info[traced, CURRENT_LOG_TARGET] = chain.log_targets[0, LOG_TARGET]
        rung, tries = rungs - 1, max_tries
        while rung >= 0:  # the cold rung last, so its candidate remains
            move, log_target, probability = take_step(
                callbacks, kernel, chain, statistics, rung, candidate, work
            )
            if log_target == math.inf:
                if callbacks.use_python:
                    return_gil(gil)
                return False
            tries = tries - 1 if candidate.value[-1] == NOT_EVALUATED else 0
            if tries <= 0:
                rung -= 1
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
            for rung in range(rungs):
                output.replicas[-left, rung] = chain.replicas[rung, 0]
    if callbacks.use_python:
        return_gil(gil)
    return True


Arrays = TypeVar("Arrays", bound=tuple[Any, ...])


class Chunk(NamedTuple):
    """The chains after some steps of a round, and what was recorded on the way."""

    chains: ChainState
    statistics: RoundStatistics
    output: Output
    trace: AdaptationTrace

    def evaluated(self) -> Floats:
        """The last candidates that the density was called at, as rows of a point and its value."""
        proposed, dim = self.output.proposed.swapaxes(0, 1), self.chains.positions.shape[-1]
        return proposed[proposed[:, :, -1] != NOT_EVALUATED][:, [*range(dim), -1]]


def rows(arrays: Arrays, index: Any) -> Arrays:
    """The same rows of every array in a named tuple."""
    return type(arrays)(*(array[index] for array in arrays))


def joined(parts: Sequence[Arrays], axis: int = 0) -> Arrays:
    """Named tuples of arrays as one, which shares no memory with them."""
    return type(parts[0])(*(np.concatenate(arrays, axis) for arrays in zip(*parts, strict=True)))


def advance(
    density: Density,
    kernel: Kernel,
    request: Request,
    chains: ChainState,
    statistics: RoundStatistics,
) -> Chunk:
    """Take `request.steps` steps in each chain. The arguments are left as they were."""
    dim, width = chains.positions.shape[-1], chains.values.shape[-1]
    chunk = Chunk(joined([chains]), joined([statistics]), *empty_output(chains, request))
    value = np.zeros(width)
    is_plain = kernel.constraints.is_plain and not len(kernel.symmetry.orders)
    candidate = Candidate(value[:dim] if is_plain else np.zeros(dim), value)
    work = workspace(kernel.mixture, dim)
    for index in range(len(chains.generator)):
        chain, sums = rows(chunk.chains, index), rows(chunk.statistics, index)
        records = sums, rows(chunk.output, index), rows(chunk.trace, index)
        with density.callbacks(value, chain.proposal_generator) as callbacks:
            went_well = run_chain(callbacks, kernel, request, chain, *records, candidate, work)
        if not went_well:
            density.explain_failure()
            return advance(density, kernel, request, chains, statistics)
    return chunk
