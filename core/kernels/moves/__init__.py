"""Hands each move but the walk to its proposal. To add a move, list it in `MOVES` and here."""

import math

from core.arrays import Floats, Words
from core.compiling import outlined
from core.kernels.moves.latent import propose_latent
from core.kernels.state import INDEPENDENT, LATENT_JUMP, MARGINAL, REFERENCE
from core.proposal.marginals import Marginals, draw_reference, log_reference, propose_marginal
from core.proposal.mixture import Mixture, Workspace, draw_mixture, log_mixture


@outlined
def propose_learned(
    generator: Words,
    move: int,
    scale: float,
    marginals: Marginals,
    mixture: Mixture,
    share: float,
    position: Floats,
    candidate: Floats,
    work: Workspace,
) -> float:
    """Returns the log Hastings term, which is not finite if there is no candidate."""
    if move == MARGINAL:
        return propose_marginal(generator, marginals, position, candidate)
    if move == REFERENCE:
        draw_reference(generator, marginals, mixture, share, candidate, work)
        before = log_reference(marginals, mixture, share, position, work)
        return before - log_reference(marginals, mixture, share, candidate, work)
    if move == INDEPENDENT:
        log_hastings = log_mixture(mixture, position, work)
        draw_mixture(generator, mixture, candidate, work)
    else:
        log_hastings = propose_latent(
            generator, mixture, move == LATENT_JUMP, scale, position, candidate, work
        )
    if log_hastings == -math.inf:
        return log_hastings
    return log_hastings - log_mixture(mixture, candidate, work)
