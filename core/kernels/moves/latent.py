"""Moves in the straightened coordinates of the layer that is responsible for the point."""

import math

from core.arrays import Floats, Words
from core.compiling import inlined, outlined
from core.proposal.mixture import (
    LAYERS_EACH,
    Mixture,
    Workspace,
    log_layer,
    log_mixture,
    squared_length,
)
from core.proposal.transport import forward, inverse
from core.rng import choose, fill_normal, gamma, normal, uniform

# Leaps are spread log-uniformly from one standard deviation to this many.
LONGEST_JUMP = 20.0


@inlined
def _crank(generator: Words, mixture: Mixture, layer: int, scale: float, work: Workspace) -> None:
    """t-preconditioned Crank-Nicolson (Kamatani 2018), which is reversible for the layer."""
    latent, dof = work.latent, mixture.dofs[layer]
    reach = dof * mixture.widths[layer] ** 2 + squared_length(latent)
    stretch = scale * math.sqrt(0.5 * reach / gamma(generator, 0.5 * (len(latent) + dof)))
    keep = math.sqrt(1 - scale * scale)
    fill_normal(generator, work.noise)
    for i in range(len(latent)):
        latent[i] = keep * latent[i] + stretch * work.noise[i]


@inlined
def _leap(generator: Words, mixture: Mixture, layer: int, latent: Floats) -> float:
    """Jump along one axis. Coordinates that depend on it follow, as down a funnel's neck."""
    before = log_layer(mixture, layer, latent)
    index = int(uniform(generator) * len(latent))
    latent[index] += LONGEST_JUMP ** uniform(generator) * normal(generator)
    return log_layer(mixture, layer, latent) - before


@outlined
def propose_latent(
    generator: Words,
    mixture: Mixture,
    is_leap: bool,
    scale: float,
    position: Floats,
    candidate: Floats,
    work: Workspace,
) -> float:
    """Returns the log Hastings term, but for −log q(candidate)."""
    log_hastings = log_mixture(mixture, position, work)
    if log_hastings == -math.inf:
        return log_hastings
    layer = choose(generator, work.responsibilities)
    component = layer // LAYERS_EACH
    if component != len(mixture.maps.orders) - 1:  # the last part's z is still there
        forward(mixture.maps, component, position, work.latent, work.features)
    if is_leap:
        log_hastings += _leap(generator, mixture, layer, work.latent)
    else:
        _crank(generator, mixture, layer, scale, work)
    inverse(mixture.maps, component, work.latent, candidate, work.features)
    return log_hastings
