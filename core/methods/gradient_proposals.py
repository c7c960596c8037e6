"""What `fixed` and `adaptive` need in order to make Langevin or Hamiltonian proposals."""

import math

import numpy as np

from core.arrays import Floats
from core.checks.gradient import check_gradient
from core.constants import GradientTuning
from core.errors import InputError
from core.kernels.constraints import remove_bounds
from core.kernels.state import Dynamics, Kernel
from core.proposal.sparse_map import linear_map
from core.search.ask_tell import Search
from core.search.initial_points import off_the_bounds
from core.shapes import HAMILTONIAN, INTEGRATION_TIME, LANGEVIN
from core.targets.target import Target

# A trajectory is cut short after this many leapfrog steps.
MAX_LEAPFROG_STEPS = 2**GradientTuning.MAX_DEPTH - 1
SHORTEST_STEP = INTEGRATION_TIME / MAX_LEAPFROG_STEPS
TOO_LONG = (
    "A trajectory of length π/2 may be too long for this target, or leave its bounds at any step "
    "size: try the langevin proposal, or auto."
)
# The check moves this far from the start, which may be a point where a wrong gradient is right.
NUDGE = 0.01


def require_gradient(proposal: str, target: Target) -> None:
    if not target.gradient and target.family:
        raise InputError(
            f"the {proposal} proposal needs a gradient: use core.target({target.title!r}, "
            f"{target.dim}, gradient=True), or --gradient in the terminal"
        )
    if not target.gradient:
        raise InputError(
            f"the {proposal} proposal needs a gradient: give gradient=, a function that returns "
            "∇ log_density, or define gradient(x) in the model file"
        )
    if target.parameters.integer.all():
        raise InputError(
            f"the {proposal} proposal moves no integer, and the target has nothing else: "
            "use proposal='normal'"
        )


def check_gradient_near(target: Target, point: Floats, rng: np.random.Generator) -> Search[None]:
    """`point` is in the user's coordinates."""
    constraints = remove_bounds(target.parameters)
    position = off_the_bounds(constraints, point[None])[0]
    sizes = np.where(position == 0, 0.1, position) * ~target.parameters.integer
    yield from check_gradient(target, constraints, rng.normal(position, NUDGE * np.abs(sizes)))


def leapfrog_steps(shape: int, scale: float) -> float:
    """In a proposal, on average."""
    if shape != HAMILTONIAN:
        return 1.0
    return min(max(INTEGRATION_TIME / scale, 1.0), MAX_LEAPFROG_STEPS)


def with_dynamics(kernel: Kernel, least_scale: float) -> Kernel:
    """Trajectories in the coordinates that the walk's factor whitens. A plain walk is unchanged.

    They get just the room that `least_scale` needs, since a run keeps that much of its cap spare.
    """
    if kernel.shape < LANGEVIN:
        return kernel
    is_integer = kernel.constraints.rules.is_integer
    whitening = linear_map(
        np.flatnonzero(~is_integer), np.zeros(len(is_integer)), kernel.factors[0]
    )
    depth = math.ceil(leapfrog_steps(kernel.shape, least_scale)).bit_length()
    return kernel._replace(dynamics=Dynamics(whitening, depth))
