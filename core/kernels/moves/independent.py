"""Independence proposals: the candidate, or one coordinate of it, ignores the current position."""

import math

from core.arrays import Floats, Words
from core.compiling import inlined, outlined
from core.kernels.moves.move import Move, MoveInputs
from core.proposal.marginals import draw_reference, log_reference, propose_marginal
from core.proposal.mixture import draw_mixture, log_mixture


@outlined
def _from_mixture(generator: Words, inputs: MoveInputs, x: Floats, y: Floats) -> float:
    """y ~ q, with the Hastings term q(x) / q(y)."""
    log_q = log_mixture(inputs.mixture, x, inputs.work)
    draw_mixture(generator, inputs.mixture, y, inputs.work)
    if log_q == -math.inf:
        return log_q
    return log_q - log_mixture(inputs.mixture, y, inputs.work)


@inlined
def _from_marginal(generator: Words, inputs: MoveInputs, x: Floats, y: Floats) -> float:
    """One coordinate from its tabulated marginal, for targets whose every coordinate has modes."""
    return propose_marginal(generator, inputs.marginals, x, y)


@outlined
def _from_reference(generator: Words, inputs: MoveInputs, x: Floats, y: Floats) -> float:
    """y ~ ρ, tempering's reference, with the Hastings term ρ(x) / ρ(y)."""
    marginals, mixture, weight = inputs.marginals, inputs.mixture, inputs.reference_weight
    draw_reference(generator, marginals, mixture, weight, y, inputs.work)
    log_rho = log_reference(marginals, mixture, weight, x, inputs.work)
    return log_rho - log_reference(marginals, mixture, weight, y, inputs.work)


# The warm-up gives more to the moves that find what is not yet known.
FROM_MIXTURE = Move("independent", _from_mixture, 0.03, 0.15)
FROM_MARGINAL = Move("marginal", _from_marginal)
FROM_REFERENCE = Move("reference", _from_reference)
