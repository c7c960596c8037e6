"""Hands each move but the walk to its proposal. To add a move, list it in `MOVES` and here."""

import math

from core.arrays import Floats, Words
from core.compiling import outlined
from core.kernels.latent import propose_latent
from core.kernels.marginals import Marginals, propose_marginal
from core.kernels.mixture import Mixture, Workspace, draw_mixture, log_mixture
from core.kernels.reference import draw_reference, log_reference
from core.kernels.state import INDEPENDENT, LEAP, MARGINAL, REFERENCE


@outlined
def propose_learned(
    random: Words,
    move: int,
    scale: float,
    marginals: Marginals,
    mixture: Mixture,
    share: float,
    point: Floats,
    candidate: Floats,
    work: Workspace,
) -> float:
    """Returns the log Hastings term, which is not finite if there is no candidate."""
    if move == MARGINAL:
        return propose_marginal(random, marginals, point, candidate)
    if move == REFERENCE:
        draw_reference(random, marginals, mixture, share, candidate, work)
        before = log_reference(marginals, mixture, share, point, work)
        return before - log_reference(marginals, mixture, share, candidate, work)
    if move == INDEPENDENT:
        log_hastings = log_mixture(mixture, point, work)
        draw_mixture(random, mixture, candidate, work)
    else:
        log_hastings = propose_latent(random, mixture, move == LEAP, scale, point, candidate, work)
    if log_hastings == -math.inf:
        return log_hastings
    return log_hastings - log_mixture(mixture, candidate, work)
