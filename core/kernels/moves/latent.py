"""Moves in the latent coordinates z of a Student-t layer of q, where π is nearly round."""

import math

from core.arrays import Floats, Words
from core.compiling import inlined, outlined
from core.kernels.moves.move import Move, MoveInputs
from core.proposal.mixture import (
    LAYERS_EACH,
    Mixture,
    Workspace,
    log_layer,
    log_mixture,
)
from core.proposal.transport import forward, inverse
from core.rng import choose, fill_normal, gamma, normal, uniform
from core.vectors import squared_length

# Jumps are spread log-uniformly from one standard deviation to this many.
LONGEST_JUMP = 20.0


@inlined
def _tpcn(generator: Words, mixture: Mixture, layer: int, scale: float, work: Workspace) -> None:
    """t-preconditioned Crank-Nicolson (Kamatani 2018): z′ = √(1 − σ²)·z + σ·√s·ε.

    s is inverse gamma with shape (d + ν)/2 and scale (ν·width² + |z|²)/2.
    """
    latent, dof = work.latent, mixture.dofs[layer]
    reach = dof * mixture.widths[layer] ** 2 + squared_length(latent)
    stretch = scale * math.sqrt(0.5 * reach / gamma(generator, 0.5 * (len(latent) + dof)))
    keep = math.sqrt(1 - scale * scale)
    fill_normal(generator, work.noise)
    for i in range(len(latent)):
        latent[i] = keep * latent[i] + stretch * work.noise[i]


@inlined
def _jump(generator: Words, mixture: Mixture, layer: int, latent: Floats) -> float:
    """A symmetric jump of one zᵢ. The coordinates that depend on it follow, as down a funnel.

    Returns the log ratio of the layer's densities, since the jump is not reversible for it.
    """
    before = log_layer(mixture, layer, latent)
    index = int(uniform(generator) * len(latent))
    latent[index] += LONGEST_JUMP ** uniform(generator) * normal(generator)
    return log_layer(mixture, layer, latent) - before


@outlined
def _propose(generator: Words, inputs: MoveInputs, is_jump: bool, x: Floats, y: Floats) -> float:
    """Choose a layer by its responsibility for x, and move z in it.

    The choice and a move that is reversible for the layer give the Hastings term q(x) / q(y).
    """
    mixture, work = inputs.mixture, inputs.work
    log_hastings = log_mixture(mixture, x, work)
    if log_hastings == -math.inf:
        return log_hastings
    layer = choose(generator, work.responsibilities)
    component = layer // LAYERS_EACH
    if component != len(mixture.maps.orders) - 1:  # the last component's z is still there
        forward(mixture.maps, component, x, work.latent, work.features)
    if is_jump:
        log_hastings += _jump(generator, mixture, layer, work.latent)
    else:
        _tpcn(generator, mixture, layer, inputs.scale, work)
    inverse(mixture.maps, component, work.latent, y, work.features)
    return log_hastings - log_mixture(mixture, y, work)


@inlined
def _propose_tpcn(generator: Words, inputs: MoveInputs, x: Floats, y: Floats) -> float:
    return _propose(generator, inputs, False, x, y)


@inlined
def _propose_jump(generator: Words, inputs: MoveInputs, x: Floats, y: Floats) -> float:
    return _propose(generator, inputs, True, x, y)


TPCN = Move("crank", _propose_tpcn, 0.025, 0.12, target_rate=0.35, first_scale=0.6)
COORDINATE_JUMP = Move("leap", _propose_jump, 0.02, 0.04)
