"""A piece of a round, as a pure function of the chains."""

from collections.abc import Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np

from core.arrays import Floats
from core.kernels.density import Density
from core.kernels.loop import run_chain
from core.kernels.mixture import workspace
from core.kernels.output import Output, Request, Trail, empty_output
from core.kernels.state import Chains, Kernel, Tallies
from core.kernels.step import Candidate

Arrays = TypeVar("Arrays", bound=tuple[Any, ...])


class Piece(NamedTuple):
    chains: Chains
    tallies: Tallies
    output: Output
    trail: Trail

    def evaluated(self) -> Floats:
        """The last candidates that the density was called at, as rows of a point and its value."""
        proposed, dim = self.output.proposed.swapaxes(0, 1), self.chains.points.shape[-1]
        return proposed[proposed[:, :, -1] != np.inf][:, [*range(dim), -1]]


def rows(arrays: Arrays, index: Any) -> Arrays:
    """The same rows of every array in a named tuple."""
    return type(arrays)(*(array[index] for array in arrays))


def joined(parts: Sequence[Arrays], axis: int = 0) -> Arrays:
    """Named tuples of arrays as one, which shares no memory with them."""
    return type(parts[0])(*(np.concatenate(arrays, axis) for arrays in zip(*parts, strict=True)))


def advance(
    density: Density, kernel: Kernel, request: Request, chains: Chains, tallies: Tallies
) -> Piece:
    """Take `request.steps` steps in each chain. The arguments are left as they were."""
    dim, width = chains.points.shape[-1], chains.values.shape[-1]
    piece = Piece(joined([chains]), joined([tallies]), *empty_output(chains, request))
    value = np.zeros(width)
    candidate = Candidate(value[:dim] if kernel.space.is_plain else np.zeros(dim), value)
    work = workspace(kernel.mixture, dim)
    for index in range(len(chains.random)):
        chain, sums = rows(piece.chains, index), rows(piece.tallies, index)
        records = sums, rows(piece.output, index), rows(piece.trail, index)
        with density.callbacks(value, chain.custom_random) as callbacks:
            went_well = run_chain(callbacks, kernel, request, chain, *records, candidate, work)
        if not went_well:
            density.explain_failure()
            return advance(density, kernel, request, chains, tallies)
    return piece
