"""One step on one rung: choose a move, and see it through. With a batch it may have to wait."""

import math

from core.compiling import inlined
from core.kernels.batch import NOTHING, WAITS, Batch, look_up
from core.kernels.metropolis import Proposed, accept, choose_move, evaluate, propose
from core.kernels.moves import CUSTOM, NUTS, WALK
from core.kernels.moves.move import Callbacks, GradientCall, call_void
from core.kernels.state import Candidate, ChainState, Kernel, RoundStatistics, Step
from core.proposal.mixture import Workspace
from core.shapes import LANGEVIN


@inlined
def take_step(
    callbacks: Callbacks,
    kernel: Kernel,
    chain: ChainState,
    statistics: RoundStatistics,
    rung: int,
    candidate: Candidate,
    batch: Batch,
    index: int,
    work: Workspace,
    with_gradient: GradientCall,
) -> Step:
    """The log target is +inf if a callback failed or, with a batch, if the chain must wait."""
    is_batched, log_density = len(batch.cursors) > 0, -math.inf
    if is_batched and batch.cursors[index, WAITS] != NOTHING:
        held = batch.proposed[index]
        proposed = Proposed(int(held[0]), held[1], held[2])
    else:
        move = choose_move(kernel, chain, rung)
        if with_gradient.function and (move == NUTS or (move == WALK and kernel.shape >= LANGEVIN)):
            outcome = with_gradient.outcome
            call_void(with_gradient.function, with_gradient.arguments, move, outcome)
            return Step(move, outcome[0], outcome[1], outcome[2] > 0)
        proposed = propose(callbacks, kernel, chain, rung, move, candidate, work)
    if proposed.log_jacobian > -math.inf and is_batched:
        log_density = look_up(batch, index, candidate.value, len(candidate.position))
        held = batch.proposed[index]
        held[0], held[1], held[2] = proposed
    elif proposed.log_jacobian > -math.inf:
        log_density = evaluate(callbacks, candidate)
    if log_density == math.inf or (proposed.move == CUSTOM and proposed.log_hastings == math.inf):
        return Step(proposed.move, math.inf, 0.0, False)
    log_target, probability = accept(
        kernel, chain, statistics, rung, candidate, proposed, log_density, work
    )
    return Step(proposed.move, log_target, probability, False)
