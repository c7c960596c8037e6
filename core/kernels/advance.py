"""A chunk of steps in every chain, with the density called in the loop or in batches."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np

from core.arrays import Floats, Ints
from core.kernels.batch import OWN, STEP, WAITS, new_batch
from core.kernels.density import Density
from core.kernels.gradient_call import BLOCK_NUMBERS, Arguments, gradient_call
from core.kernels.leapfrog import new_trajectory
from core.kernels.loop import candidate_of, draw_ahead, run_chains
from core.kernels.moves.move import Callbacks, GradientCall
from core.kernels.state import (
    NOT_EVALUATED,
    AdaptationTrace,
    Candidate,
    ChainState,
    Kernel,
    Output,
    Request,
    RoundStatistics,
    draws_ahead,
    empty_output,
)
from core.proposal.mixture import workspace

Arrays = TypeVar("Arrays", bound=tuple[Any, ...])
NO_GRADIENT = GradientCall(0, 0, np.empty(0))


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
    if density.takes_batches and not kernel.dynamics:
        return advance_in_batches(density.fill_in, kernel, request, chains, statistics)
    dim, width = chains.positions.shape[-1], chains.values.shape[-1]
    chunk = Chunk(joined([chains]), joined([statistics]), *empty_output(chains, request))
    candidates, work = (
        Candidate(np.zeros((1, dim)), np.zeros((1, width))),
        workspace(kernel.mixture, dim),
    )
    # The user's own proposal, and a move with gradients, holds one chain's state at a time.
    is_one_by_one, dynamics = density.has_proposal or kernel.dynamics, kernel.dynamics
    parts = [slice(i, i + 1) for i in range(len(chains.generator))]
    plain, with_gradient = kernel._replace(dynamics=None), NO_GRADIENT
    for part in parts if is_one_by_one else [slice(None)]:
        own = Chunk._make(rows(each, part) for each in chunk)
        generator = own.chains.proposal_generator[0]
        with density.callbacks(candidates.value[0], generator) as (callbacks, of_gradient):
            if dynamics:
                first = (
                    rows(own.chains, 0),
                    rows(own.statistics, 0),
                    candidate_of(kernel, candidates, 0),
                )
                trajectory = new_trajectory(dynamics, of_gradient, width)
                held = Arguments(callbacks, plain, *first, trajectory), np.empty(BLOCK_NUMBERS)
                with_gradient = gradient_call(*held)
            state = *own, candidates, new_batch(0, 0, width), work, with_gradient
            went_well = run_chains(callbacks, plain, request, *state)
        if not went_well:
            density.explain_failure()
            return advance(density, kernel, request, chains, statistics)
    return chunk


# Given rows of values, and the indices of those that chains wait for and of those that they will
# need, in order. It writes at least one log density that was missing, with its derived numbers.
FillIn = Callable[[Floats, Ints, Ints], None]


def advance_in_batches(
    fill_in: FillIn,
    kernel: Kernel,
    request: Request,
    chains: ChainState,
    statistics: RoundStatistics,
) -> Chunk:
    """The same steps as `advance` takes, to the last bit."""
    (count, rungs, dim), width = chains.positions.shape, chains.values.shape[-1]
    chunk = Chunk(joined([chains]), joined([statistics]), *empty_output(chains, request))
    length = request.steps * rungs * draws_ahead(kernel)
    values = np.full((count + count * length, width), NOT_EVALUATED)
    batch = new_batch(count, 0, width)._replace(queues=values[count:].reshape(count, length, width))
    candidates, work = (
        Candidate(np.zeros((count, dim)), values[:count]),
        workspace(kernel.mixture, dim),
    )
    callbacks = Callbacks(0, 0, values[0], np.empty(0), False)
    if length:
        draw_ahead(callbacks, kernel, request.steps, joined([chains]), candidates, batch, work)
    places, owners = np.nonzero(np.arange(length)[:, None] < batch.lengths)
    queued = count + owners * length + places
    while True:
        run_chains(callbacks, kernel, request, *chunk, candidates, batch, work, NO_GRADIENT)
        if batch.cursors[:, STEP].min() == request.steps:
            return chunk
        queued = queued[values[queued, -1] == NOT_EVALUATED]
        is_waiting = (batch.cursors[:, WAITS] == OWN) & (values[:count, -1] == NOT_EVALUATED)
        fill_in(values, np.flatnonzero(is_waiting), queued)
