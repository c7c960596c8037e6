"""One step of a move with gradients: NUTS, or a Langevin or Hamiltonian proposal for the walk."""

import math

from core.compiling import inlined, outlined
from core.kernels.constraints import constrain_one
from core.kernels.leapfrog import (
    CALLS,
    FORCE,
    LABELLING,
    NANS,
    P,
    Trajectory,
    Z,
    copy_point,
    keep_sample,
    leapfrog,
    log_target_with_gradient,
)
from core.kernels.metropolis import acceptance_probability, adapt, count, move_to
from core.kernels.moves import NUTS
from core.kernels.moves.move import Callbacks
from core.kernels.nuts import CHOSEN, COMPLETE, DIVERGED, FAILED, nuts
from core.kernels.state import (
    ACCEPTED,
    COLD_ACCEPTED,
    EVALUATIONS,
    INVALID,
    LOG_TARGET,
    TRIED,
    Candidate,
    ChainState,
    Kernel,
    RoundStatistics,
    Step,
)
from core.kernels.symmetry import labelling_of, nearest_labelling
from core.proposal.sparse_map import latent_gradient, shift_one, to_latent, to_position
from core.rng import fill_normal, normal, uniform
from core.shapes import INTEGRATION_TIME, LANGEVIN
from core.vectors import copy, squared_length

# Jumps are spread log-uniformly from one standard deviation to this many.
LONGEST_JUMP = 10.0


@outlined
def _move_to_chosen(
    kernel: Kernel, chain: ChainState, statistics: RoundStatistics, trajectory: Trajectory
) -> bool:
    """Unless it is outside a symmetry's cell. A refusal keeps a reversible move exact."""
    sample, dim = trajectory.samples[CHOSEN], len(chain.gradients)
    if len(kernel.symmetry.orders):
        constrain_one(kernel.constraints, sample[:dim], trajectory.work[0])
        if nearest_labelling(kernel.symmetry, trajectory.work[0]):
            return False
    chosen = Candidate(sample[:dim], sample[2 * dim : len(sample) - 1])
    move_to(kernel, chain, statistics, 0, chosen, sample[-1], 0.0)
    copy(sample[dim:], chain.gradients, dim)
    return True


@inlined
def _jump(
    callbacks: Callbacks,
    kernel: Kernel,
    chain: ChainState,
    statistics: RoundStatistics,
    trajectory: Trajectory,
    candidate: Candidate,
    log_jacobian: float,
) -> int:
    """A Metropolis jump of one scale, with all that depends on it, from the z of the first end.

    A scale's log often has a long tail, along which trajectories only diffuse.
    """
    sparse, latent = trajectory.dynamics.sparse_map, trajectory.ends[0, Z]
    place = trajectory.scales[int(uniform(chain.generator) * len(trajectory.scales))]
    length = LONGEST_JUMP ** uniform(chain.generator) * normal(chain.generator)
    shift_one(sparse, place, length, latent)
    gain = to_position(sparse, latent, candidate.position, trajectory.map_work) - log_jacobian
    log_target = log_target_with_gradient(callbacks, kernel, trajectory, candidate)
    trajectory.counts[NANS] = 0  # so far out, that says nothing of the mass
    if log_target == math.inf:
        return FAILED
    probability = acceptance_probability(gain + log_target - chain.log_targets[0, LOG_TARGET])
    if uniform(chain.generator) < probability:
        keep_sample(trajectory, CHOSEN, candidate, log_target)
        _move_to_chosen(kernel, chain, statistics, trajectory)
    return COMPLETE


@inlined
def _begin(
    callbacks: Callbacks,
    kernel: Kernel,
    chain: ChainState,
    statistics: RoundStatistics,
    trajectory: Trajectory,
    candidate: Candidate,
) -> float:
    """Put both ends at the chain's position, with a fresh momentum. Returns H, or +inf."""
    sparse, work, point = trajectory.dynamics.sparse_map, trajectory.map_work, trajectory.ends[0]
    position, gradient, dim = chain.positions[0], chain.gradients, len(candidate.position)
    trajectory.counts[CALLS] = trajectory.counts[NANS] = trajectory.counts[LABELLING] = 0
    copy(position, candidate.position, dim)
    if len(kernel.symmetry.orders):
        constrain_one(kernel.constraints, candidate.position, candidate.value)
        labelling = labelling_of(kernel.symmetry, candidate.value, chain.values[0])
        trajectory.counts[LABELLING] = labelling
    if math.isnan(gradient[0]):  # another move brought the chain here
        log_target = log_target_with_gradient(callbacks, kernel, trajectory, candidate)
        if log_target == math.inf:
            return log_target
        if log_target == -math.inf:
            return math.nan
        copy(trajectory.callbacks.buffer, gradient, dim)
    log_jacobian = to_latent(sparse, position, point[Z], work)
    if len(trajectory.scales):
        if (
            _jump(callbacks, kernel, chain, statistics, trajectory, candidate, log_jacobian)
            == FAILED
        ):
            return math.inf
        log_jacobian = to_latent(sparse, position, point[Z], work)
    latent_gradient(sparse, gradient, point[FORCE], work)
    fill_normal(chain.generator, point[P])
    copy_point(point, trajectory.ends[1])
    energy = 0.5 * squared_length(point[P]) - chain.log_targets[0, LOG_TARGET] - log_jacobian
    return energy if abs(energy) < math.inf else math.nan


@inlined
def _fixed_length(
    callbacks: Callbacks,
    kernel: Kernel,
    chain: ChainState,
    trajectory: Trajectory,
    candidate: Candidate,
    step_size: float,
    first_energy: float,
) -> tuple[int, bool, float]:
    """Propose the trajectory's end, and accept it with probability min(1, e^−ΔH).

    One leapfrog step is the Langevin proposal, y + σ²/2·∇ log π + σ·ε.
    """
    steps, log_target, energy = 1.0, 0.0, 0.0
    if kernel.shape != LANGEVIN:  # rounded at random, so that the mean length is smooth in σ
        steps = INTEGRATION_TIME / step_size + uniform(chain.generator)
    for _ in range(int(min(max(steps, 1), 2**trajectory.dynamics.max_depth - 1))):
        point = trajectory.ends[1]
        log_target, energy = leapfrog(callbacks, kernel, trajectory, candidate, point, step_size)
        if not abs(log_target) < math.inf:
            return FAILED if log_target > 0 else COMPLETE, False, 0.0
    keep_sample(trajectory, CHOSEN, candidate, log_target)
    probability = acceptance_probability(first_energy - energy)
    return COMPLETE, uniform(chain.generator) < probability, probability


@outlined
def hamiltonian_step(
    callbacks: Callbacks,
    kernel: Kernel,
    chain: ChainState,
    statistics: RoundStatistics,
    move: int,
    candidate: Candidate,
    trajectory: Trajectory,
) -> Step:
    """On the only rung. The candidate is left at the point that the chain then has."""
    accepted = statistics.totals[COLD_ACCEPTED]
    energy = _begin(callbacks, kernel, chain, statistics, trajectory, candidate)
    ending, has_moved, probability = FAILED if energy == math.inf else COMPLETE, False, 0.0
    size, dim = chain.scales[0, move], len(candidate.position)
    if energy < math.inf and move == NUTS:
        ending, has_moved, probability = nuts(
            callbacks, kernel, trajectory, chain.generator, candidate, size, energy
        )
    elif energy < math.inf:
        ending, has_moved, probability = _fixed_length(
            callbacks, kernel, chain, trajectory, candidate, size, energy
        )
    if ending == FAILED:
        return Step(move, math.inf, 0.0, False)
    count(chain, statistics.totals, EVALUATIONS, float(trajectory.counts[CALLS]))
    if trajectory.counts[NANS]:
        statistics.totals[INVALID] += 1
        copy(trajectory.invalid_value, chain.invalid_value, dim)
    has_moved = has_moved and _move_to_chosen(kernel, chain, statistics, trajectory)
    if statistics.totals[COLD_ACCEPTED] > accepted + 1:  # a jump and a trajectory are one step
        count(chain, statistics.totals, COLD_ACCEPTED, -1.0)
    statistics.moves[0, move, TRIED] += 1
    statistics.moves[0, move, ACCEPTED] += probability if move == NUTS else has_moved
    adapt(kernel, chain, statistics, 0, move, probability)
    copy(chain.positions[0], candidate.position, dim)
    copy(chain.values[0], candidate.value, len(candidate.value))
    log_target = chain.log_targets[0, LOG_TARGET]
    return Step(move, log_target, probability, ending == DIVERGED)
