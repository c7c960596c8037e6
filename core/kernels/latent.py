"""Moves in the straightened coordinates of the layer that is responsible for the point."""

import math

from core.arrays import Floats, Words
from core.compiling import inlined, outlined
from core.kernels.mixture import (
    LAYERS_EACH,
    Mixture,
    Workspace,
    log_layer,
    log_mixture,
    squared_length,
)
from core.kernels.transport import bend, straighten
from core.kernels.variates import choose, fill_normal, gamma, normal, uniform

# Leaps are spread log-uniformly from one standard deviation to this many.
LONGEST_LEAP = 20.0


@inlined
def _crank(random: Words, mixture: Mixture, layer: int, scale: float, work: Workspace) -> None:
    """t-preconditioned Crank-Nicolson (Kamatani 2018), which is reversible for the layer."""
    latent, dof = work.latent, mixture.dofs[layer]
    reach = dof * mixture.widths[layer] ** 2 + squared_length(latent)
    stretch = scale * math.sqrt(0.5 * reach / gamma(random, 0.5 * (len(latent) + dof)))
    keep = math.sqrt(1 - scale * scale)
    fill_normal(random, work.noise)
    for i in range(len(latent)):
        latent[i] = keep * latent[i] + stretch * work.noise[i]


@inlined
def _leap(random: Words, mixture: Mixture, layer: int, latent: Floats) -> float:
    """Jump along one axis. Coordinates that depend on it follow, as down a funnel's neck."""
    before = log_layer(mixture, layer, latent)
    index = int(uniform(random) * len(latent))
    latent[index] += LONGEST_LEAP ** uniform(random) * normal(random)
    return log_layer(mixture, layer, latent) - before


@outlined
def propose_latent(
    random: Words,
    mixture: Mixture,
    is_leap: bool,
    scale: float,
    point: Floats,
    candidate: Floats,
    work: Workspace,
) -> float:
    """Returns the log Hastings term, but for −log q(candidate)."""
    log_hastings = log_mixture(mixture, point, work)
    if log_hastings == -math.inf:
        return log_hastings
    layer = choose(random, work.shares)
    part = layer // LAYERS_EACH
    if part != len(mixture.maps.orders) - 1:  # the last part's z is still there
        straighten(mixture.maps, part, point, work.latent, work.features)
    if is_leap:
        log_hastings += _leap(random, mixture, layer, work.latent)
    else:
        _crank(random, mixture, layer, scale, work)
    bend(mixture.maps, part, work.latent, candidate, work.features)
    return log_hastings
