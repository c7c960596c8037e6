"""Hamiltonian dynamics for H = −log π(y(z)) − log |dy/dz| + |p|²/2, by the leapfrog integrator."""

import math
from typing import NamedTuple

import numpy as np

from core.arrays import Floats, Ints
from core.compiling import inlined, outlined
from core.kernels.chain_rule import pull_back
from core.kernels.constraints import constrain_one
from core.kernels.moves.move import Callbacks, call, call_void
from core.kernels.state import Candidate, Dynamics, Kernel
from core.kernels.symmetry import gradient_before_image, replace_by_image
from core.proposal.sparse_map import latent_gradient, map_workspace, scale_places, to_position
from core.vectors import copy, squared_length

# Rows of a point in phase space.
Z, P, FORCE = range(3)
# Of Trajectory.counts.
CALLS, NANS, LABELLING, SPARE_CALLS = range(4)


class GradientCallbacks(NamedTuple):
    """As in `Callbacks`, and `gradient` fills `buffer`. In Python the first does both."""

    density: int
    gradient: int
    buffer: Floats


class Trajectory(NamedTuple):
    """What a move with gradients needs besides the kernel: its callbacks and its workspace."""

    dynamics: Dynamics
    callbacks: GradientCallbacks
    scales: Ints  # see `scale_places`
    ends: Floats  # (side, row, ·): the two ends of the trajectory
    energies: Floats  # H at each
    trial: Floats  # a point that an end may move to
    marks: Floats  # (first or last, depth, Z or P, ·): of subtrees, for their U-turn checks
    samples: Floats  # rows of a position, its gradient, its value and its log target
    counts: Ints  # in this step
    invalid_value: Floats  # the last place where the density was not a number
    map_work: Floats
    work: Floats


def new_trajectory(dynamics: Dynamics, callbacks: GradientCallbacks, width: int) -> Trajectory:
    dim, moving = len(callbacks.buffer), len(dynamics.sparse_map.columns)
    return Trajectory(
        dynamics,
        callbacks,
        scales=scale_places(dynamics.sparse_map),
        ends=np.zeros((2, 3, moving)),
        energies=np.zeros(2),
        trial=np.zeros((3, moving)),
        marks=np.zeros((2, dynamics.max_depth + 1, 2, moving)),
        samples=np.zeros((2, 2 * dim + width + 1)),
        counts=np.zeros(4, dtype=np.int64),
        invalid_value=np.zeros(dim),
        map_work=map_workspace(dynamics.sparse_map),
        work=np.zeros((2, dim)),
    )


@outlined
def log_target_with_gradient(
    callbacks: Callbacks, kernel: Kernel, trajectory: Trajectory, candidate: Candidate
) -> float:
    """At `candidate.position`. It is −inf at a wall, and +inf if the callback failed.

    The gradient is left in its callback's buffer. A trajectory keeps to one labelling.
    """
    (position, value), own, spare = candidate, trajectory.callbacks, trajectory.work[0]
    dim, labelling, log_jacobian = len(position), trajectory.counts[LABELLING], 0.0
    if len(kernel.symmetry.orders) or not kernel.constraints.is_plain:
        log_jacobian = constrain_one(kernel.constraints, position, value)
    if not (log_jacobian > -math.inf and squared_length(position) < math.inf):
        return -math.inf
    if labelling:
        replace_by_image(kernel.symmetry, labelling, value, spare)
    trajectory.counts[CALLS] += 1
    log_density = value[-1] = call(own.density, value[:dim], callbacks.constants)
    if not abs(log_density) < math.inf:
        if math.isnan(log_density):
            trajectory.counts[NANS] += 1
            copy(value, trajectory.invalid_value, dim)
        return math.inf if log_density == math.inf else -math.inf
    if own.gradient:
        call_void(own.gradient, value[:dim], callbacks.constants, own.buffer)
    if labelling:
        gradient_before_image(kernel.symmetry, labelling, own.buffer, spare)
    if not kernel.constraints.is_plain:
        pull_back(kernel.constraints, position, own.buffer, trajectory.work)
    return log_density + log_jacobian


@outlined
def copy_point(source: Floats, destination: Floats) -> None:
    """As many rows as the destination has."""
    for row in range(len(destination)):
        copy(source[row], destination[row], source.shape[1])


@inlined
def _add(amount: float, rates: Floats, out: Floats) -> None:
    for i in range(len(out)):
        out[i] += amount * rates[i]


@outlined
def leapfrog(
    callbacks: Callbacks,
    kernel: Kernel,
    trajectory: Trajectory,
    candidate: Candidate,
    point: Floats,
    step: float,
) -> tuple[float, float]:
    """Move the point in place, and write it to the candidate. Returns the log target, and H.

    Where the log target is not finite, that H has only the kinetic energy.
    """
    sparse, work = trajectory.dynamics.sparse_map, trajectory.map_work
    _add(step / 2, point[FORCE], point[P])
    _add(step, point[P], point[Z])
    log_jacobian = to_position(sparse, point[Z], candidate.position, work)
    log_target = log_target_with_gradient(callbacks, kernel, trajectory, candidate)
    if abs(log_target) < math.inf:
        latent_gradient(sparse, trajectory.callbacks.buffer, point[FORCE], work)
        _add(step / 2, point[FORCE], point[P])
        return log_target, 0.5 * squared_length(point[P]) - log_target - log_jacobian
    return log_target, 0.5 * squared_length(point[P])


@inlined
def keep_sample(trajectory: Trajectory, row: int, candidate: Candidate, log_target: float) -> None:
    sample, dim = trajectory.samples[row], len(candidate.position)
    copy(candidate.position, sample, dim)
    copy(trajectory.callbacks.buffer, sample[dim:], dim)
    copy(candidate.value, sample[2 * dim :], len(candidate.value))
    sample[-1] = log_target
