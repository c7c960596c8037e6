"""The random walk x + σ·L·ε. Every shape of ε has unit variance in each coordinate."""

import math

from core.arrays import Floats, Words
from core.compiling import inlined, outlined
from core.kernels.moves.move import Move, MoveInputs
from core.rng import fill_normal, gamma, uniform
from core.shapes import BACTRIAN, LAPLACE, LOG_NORMAL, NORMAL, STUDENT_T, TARGET_RATE, UNIFORM
from core.vectors import squared_length, times_matrix

# The humps of Yang and Rodríguez (2013), in standard deviations.
HUMP = 0.95
# The heaviest tails that leave the squared jump a finite variance.
STUDENT_DOF = 5.0


@outlined
def _reshape(generator: Words, shape: int, noise: Floats) -> None:
    """Turn standard normal noise into another shape."""
    dim, stretch = len(noise), 1.0
    if shape == UNIFORM:
        stretch = uniform(generator) ** (1 / dim) * math.sqrt((dim + 2) / squared_length(noise))
    elif shape == STUDENT_T:
        stretch = math.sqrt((STUDENT_DOF - 2) / (2 * gamma(generator, STUDENT_DOF / 2)))
    for i in range(dim):
        if shape == LAPLACE:
            noise[i] = math.copysign(math.log(uniform(generator)) / math.sqrt(2), noise[i])
        elif shape == BACTRIAN:
            hump = math.copysign(HUMP, uniform(generator) - 0.5)
            noise[i] = hump + math.sqrt(1 - HUMP**2) * noise[i]
        else:
            noise[i] *= stretch


@inlined
def _propose(generator: Words, inputs: MoveInputs, position: Floats, candidate: Floats) -> float:
    """Symmetric, but for the log-normal step x·exp(σ·L·ε), whose Hastings term is Πx′/Πx."""
    scale, factor, shape, noise = inputs.scale, inputs.factor, inputs.shape, inputs.work.noise
    fill_normal(generator, noise)
    if shape != NORMAL:
        _reshape(generator, shape, noise)
    if len(factor) == 1:
        widths = factor[0]
        for i in range(len(position)):
            candidate[i] = widths[i] * noise[i]
    else:
        times_matrix(noise, factor, candidate)
    log_hastings = 0.0
    if shape == LOG_NORMAL:
        for i in range(len(position)):
            log_hastings += scale * candidate[i]
            candidate[i] = position[i] * math.exp(scale * candidate[i])
    else:
        for i in range(len(position)):
            candidate[i] = position[i] + scale * candidate[i]
    return log_hastings


MOVE = Move("walk", _propose, 0.025, 0.08, target_rate=TARGET_RATE)
