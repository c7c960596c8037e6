"""The learned proposal: q(y) = Σₖ Σₗ weightₖₗ · t(Tₖ(y); dofₖₗ, widthₖₗ) · |dTₖ/dy|.

Component k has a transport map Tₖ, and its layers l are spherical Student-t densities of z = Tₖ(y).
"""

import math
from typing import NamedTuple

import numpy as np

from core.arrays import Floats, Words
from core.compiling import compiled_loop, inlined, outlined
from core.proposal.transport import Maps, forward, inverse, no_maps
from core.rng import choose, fill_normal, gamma, seeded
from core.vectors import squared_length

# A main layer that is fitted to the target, and a wide defensive one for what the fit missed.
LAYERS_EACH = 2


class Mixture(NamedTuple):
    maps: Maps
    weights: Floats  # of each layer, as are the rest
    dofs: Floats
    widths: Floats
    log_factors: Floats  # log(weight × normalising constant)


class Workspace(NamedTuple):
    latent: Floats
    noise: Floats
    features: Floats
    responsibilities: Floats  # each layer's responsibility for the last point


def no_mixture() -> Mixture:
    return Mixture(no_maps(), np.empty(0), np.empty(0), np.empty(0), np.empty(0))


def workspace(mixture: Mixture, dim: int) -> Workspace:
    responsibilities = np.empty(len(mixture.weights))
    return Workspace(np.empty(dim), np.empty(dim), np.empty(4 * dim + 1), responsibilities)


@inlined
def log_layer(mixture: Mixture, layer: int, latent: Floats) -> float:
    """log(weight · t(z)), without the map's Jacobian."""
    dof, square = mixture.dofs[layer], squared_length(latent) / mixture.widths[layer] ** 2
    return mixture.log_factors[layer] - 0.5 * (dof + len(latent)) * math.log1p(square / dof)


@outlined
def log_mixture(mixture: Mixture, position: Floats, work: Workspace) -> float:
    """log q. Leaves the layers' responsibilities in `work.responsibilities`."""
    responsibilities, highest, log_jacobian = work.responsibilities, -math.inf, 0.0
    for layer in range(len(responsibilities)):
        if layer % LAYERS_EACH == 0:
            component = layer // LAYERS_EACH
            log_jacobian = forward(mixture.maps, component, position, work.latent, work.features)
        log_joint = log_layer(mixture, layer, work.latent) + log_jacobian
        responsibilities[layer] = log_joint if abs(log_joint) < math.inf else -math.inf
        highest = max(highest, responsibilities[layer])
    if highest == -math.inf:
        return highest
    total = 0.0
    for layer in range(len(responsibilities)):
        responsibilities[layer] = math.exp(responsibilities[layer] - highest)
        total += responsibilities[layer]
    for layer in range(len(responsibilities)):
        responsibilities[layer] /= total
    return highest + math.log(total)


@outlined
def draw_mixture(generator: Words, mixture: Mixture, candidate: Floats, work: Workspace) -> None:
    layer = choose(generator, mixture.weights)
    half_dof = 0.5 * mixture.dofs[layer]
    scale = mixture.widths[layer] * math.sqrt(half_dof / gamma(generator, half_dof))
    fill_normal(generator, work.latent)
    for i in range(len(candidate)):
        work.latent[i] *= scale
    inverse(mixture.maps, layer // LAYERS_EACH, work.latent, candidate, work.features)


@compiled_loop
def _log_pdf(mixture: Mixture, positions: Floats, work: Workspace, out: Floats) -> None:
    for row in range(len(positions)):
        out[row, 0] = log_mixture(mixture, positions[row], work)
        for layer in range(len(work.responsibilities)):
            out[row, 1 + layer] = work.responsibilities[layer] if out[row, 0] > -math.inf else 0.0


def log_pdf(mixture: Mixture, positions: Floats) -> tuple[Floats, Floats]:
    """log q at each row, and the (row, component, layer) responsibilities."""
    out = np.empty((len(positions), 1 + len(mixture.weights)))
    _log_pdf(mixture, np.array(positions, order="C"), workspace(mixture, positions.shape[1]), out)
    return out[:, 0], out[:, 1:].reshape(len(positions), len(mixture.maps.orders), LAYERS_EACH)


@compiled_loop
def _draws_from(generator: Words, mixture: Mixture, work: Workspace, out: Floats) -> None:
    for row in range(len(out)):
        draw_mixture(generator, mixture, out[row], work)


def draws_from(mixture: Mixture, count: int, rng: np.random.Generator) -> Floats:
    out = np.empty((count, mixture.maps.orders.shape[1]))
    generator = seeded(np.random.SeedSequence(int(rng.integers(2**63))))
    _draws_from(generator, mixture, workspace(mixture, out.shape[1]), out)
    return out
