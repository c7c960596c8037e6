"""The random walk x + σ·L·ε. Every shape of ε has unit variance in each coordinate."""

import math

from core.arrays import Floats, Words
from core.compiling import inlined, outlined
from core.kernels.product import times_matrix
from core.kernels.variates import fill_normal, gamma, uniform
from core.shapes import BACTRIAN, LAPLACE, LOG_NORMAL, NORMAL, STUDENT_T, UNIFORM

# The humps of Yang and Rodríguez (2013), in standard deviations.
HUMP = 0.95
# The heaviest tails that leave the squared jump a finite variance.
STUDENT_DOF = 5.0


@outlined
def _reshape(random: Words, shape: int, noise: Floats) -> None:
    """Turn standard normal noise into another shape."""
    dim, stretch = len(noise), 1.0
    if shape == UNIFORM:
        squares = 0.0
        for i in range(dim):
            squares += noise[i] * noise[i]
        stretch = uniform(random) ** (1 / dim) * math.sqrt((dim + 2) / squares)
    elif shape == STUDENT_T:
        stretch = math.sqrt((STUDENT_DOF - 2) / (2 * gamma(random, STUDENT_DOF / 2)))
    for i in range(dim):
        if shape == LAPLACE:
            noise[i] = math.copysign(math.log(uniform(random)) / math.sqrt(2), noise[i])
        elif shape == BACTRIAN:
            hump = math.copysign(HUMP, uniform(random) - 0.5)
            noise[i] = hump + math.sqrt(1 - HUMP**2) * noise[i]
        else:
            noise[i] *= stretch


@inlined
def propose_walk(
    random: Words,
    shape: int,
    scale: float,
    factor: Floats,
    point: Floats,
    candidate: Floats,
    noise: Floats,
) -> float:
    """`factor` is Lᵀ, or its diagonal as one row. Returns the log Hastings term."""
    fill_normal(random, noise)
    if shape != NORMAL:
        _reshape(random, shape, noise)
    if len(factor) == 1:
        widths = factor[0]
        for i in range(len(point)):
            candidate[i] = widths[i] * noise[i]
    else:
        times_matrix(noise, factor, candidate)
    log_hastings = 0.0
    if shape == LOG_NORMAL:
        for i in range(len(point)):
            log_hastings += scale * candidate[i]
            candidate[i] = point[i] * math.exp(scale * candidate[i])
    else:
        for i in range(len(point)):
            candidate[i] = point[i] + scale * candidate[i]
    return log_hastings
