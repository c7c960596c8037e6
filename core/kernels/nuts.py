"""The No-U-Turn sampler (Hoffman and Gelman 2014), with multinomial sampling (Betancourt 2017).

The trajectory doubles, forward or back at random, until any of its subtrees turns on itself.
It is built leaf by leaf, so only the first and last leaves of the open subtrees are kept.
Where the curvature is too high for the step size, a step is cut into halves, quarters and so on,
as in WALNUTS (Bou-Rabee, Carpenter, Kleppe and Liu 2025).
"""

import math
from typing import NamedTuple

from core.arrays import Floats, Words
from core.compiling import inlined, outlined
from core.kernels.leapfrog import SPARE_CALLS, P, Trajectory, Z, copy_point, keep_sample, leapfrog
from core.kernels.moves.move import Callbacks
from core.kernels.state import CALLS_FOR_HALVING, Candidate, Kernel
from core.rng import uniform
from core.vectors import copy, dot, squared_length

# A step that changes H by more is halved. One that still does so at 1/32 has diverged.
MAX_ENERGY_ERROR, MAX_HALVINGS = 3.0, 5
# A fall to −inf or by a penalty is a wall, unless the kinetic energy is so far over twice its mean.
PENALTY, FLUNG = 1e5, 20.0
# Rows of Trajectory.samples and of Trajectory.marks.
CHOSEN, OF_SUBTREE = range(2)
FIRST, LAST = range(2)
# How a subtree or a trajectory ended.
COMPLETE, TURNED, DIVERGED, FAILED = range(4)


class Subtree(NamedTuple):
    ending: int
    log_weight: float  # log Σ e^−ΔH over its leaves
    acceptance: float  # Σ min(1, e^−ΔH), with 0 for a step that was halved
    leaves: int


@inlined
def _log_add(a: float, b: float) -> float:
    return max(a, b) + math.log1p(math.exp(-abs(a - b)))


@outlined
def _approach(earlier: Floats, later: Floats, step: float, gap: Floats) -> bool:
    """Whether either point moves toward the other."""
    for i in range(earlier.shape[1]):
        gap[i] = step * (later[Z, i] - earlier[Z, i])
    return dot(earlier[P], gap) <= 0 or dot(later[P], gap) <= 0


@inlined
def _has_turned(trajectory: Trajectory, depth: int, last: Floats, step: float) -> bool:
    """Of the subtree of 2^depth leaves that has just ended.

    Each half is also taken with the nearest leaf of the other, or a full turn could go unseen.
    """
    marks, gap = trajectory.marks, trajectory.work[0]
    return _approach(marks[FIRST, depth], last, step, gap) or (
        depth > 1
        and (
            _approach(marks[FIRST, depth], marks[FIRST, depth - 1], step, gap)
            or _approach(marks[LAST, depth - 1], last, step, gap)
        )
    )


@outlined
def _integrate(
    callbacks: Callbacks,
    kernel: Kernel,
    trajectory: Trajectory,
    candidate: Candidate,
    start: Floats,
    step: float,
    halvings: int,
    energy: float,
) -> tuple[int, float, float]:
    """One step in 2^halvings parts, into `trajectory.trial`. Returns the ending, log π and H."""
    copy_point(start, trajectory.trial)
    log_target, after = 0.0, energy
    for _ in range(2**halvings):
        log_target, after = leapfrog(
            callbacks, kernel, trajectory, candidate, trajectory.trial, step / 2**halvings
        )
        if log_target == math.inf:
            return FAILED, log_target, after
        if log_target == -math.inf or after - energy > PENALTY:
            is_wall = squared_length(trajectory.trial[P]) / 2 < FLUNG + start.shape[1]
            return TURNED if is_wall else DIVERGED, log_target, after
    return COMPLETE if abs(after - energy) < MAX_ENERGY_ERROR else DIVERGED, log_target, after


@outlined
def _subtree(
    callbacks: Callbacks,
    kernel: Kernel,
    trajectory: Trajectory,
    generator: Words,
    candidate: Candidate,
    side: int,
    step: float,
    depth: int,
    first_energy: float,
) -> Subtree:
    """Move an end on by 2^depth steps, and sample one of them in proportion to e^−H."""
    end, energies, counts = trajectory.ends[side], trajectory.energies, trajectory.counts
    log_weight, acceptance = -math.inf, 0.0
    for leaf in range(2**depth):
        ending, log_target, energy, halvings = DIVERGED, 0.0, 0.0, -1
        while ending == DIVERGED and halvings < MAX_HALVINGS:
            halvings += 1
            # The most that this try and its check can cost. It is the same from either end.
            counts[SPARE_CALLS] -= 3 * 2**halvings // 2 if halvings else 0
            if counts[SPARE_CALLS] < 0:
                return Subtree(TURNED, log_weight, acceptance, leaf + 1)
            ending, log_target, energy = _integrate(
                callbacks, kernel, trajectory, candidate, end, step, halvings, energies[side]
            )
        if ending != COMPLETE:
            return Subtree(ending, log_weight, acceptance, leaf + 1)
        copy_point(trajectory.trial, end)
        energies[side], error = energy, energy - first_energy
        acceptance += 0.0 if halvings else math.exp(min(-error, 0.0))
        log_weight = _log_add(log_weight, -error)
        if uniform(generator) < math.exp(-error - log_weight):
            keep_sample(trajectory, OF_SUBTREE, candidate, log_target)
        for fewer in range(halvings):  # the way back must need as many halvings
            ending = _integrate(
                callbacks, kernel, trajectory, candidate, end, -step, fewer, energy
            )[0]
            if ending != DIVERGED:
                return Subtree(max(ending, TURNED), log_weight, acceptance, leaf + 1)
        for level in range(depth + 1):
            if leaf % 2**level == 0:
                copy_point(end, trajectory.marks[FIRST, level])
        level = 0
        while level < depth and (leaf + 1) % 2 ** (level + 1) == 0:
            level += 1
            if _has_turned(trajectory, level, end, step):
                return Subtree(TURNED, log_weight, acceptance, leaf + 1)
        if level < depth:
            copy_point(end, trajectory.marks[LAST, level])
    return Subtree(COMPLETE, log_weight, acceptance, 2**depth)


@outlined
def nuts(
    callbacks: Callbacks,
    kernel: Kernel,
    trajectory: Trajectory,
    generator: Words,
    candidate: Candidate,
    step_size: float,
    first_energy: float,
) -> tuple[int, bool, float]:
    """From two ends at the current point. Returns the ending, whether another point was chosen,
    and the mean of min(1, e^−ΔH), which the step size is tuned by."""
    log_weight, acceptance, leaves, has_moved, ending = 0.0, 0.0, 0, False, COMPLETE
    trajectory.energies[0] = trajectory.energies[1] = first_energy
    trajectory.counts[SPARE_CALLS] = CALLS_FOR_HALVING
    for depth in range(trajectory.dynamics.max_depth):
        side = int(uniform(generator) < 0.5)
        end, step = trajectory.ends[side], (2 * side - 1) * step_size
        # The trajectory so far is the first half of the next.
        copy_point(trajectory.ends[1 - side], trajectory.marks[FIRST, depth + 1])
        copy_point(end, trajectory.marks[LAST, depth])
        new = _subtree(
            callbacks, kernel, trajectory, generator, candidate, side, step, depth, first_energy
        )
        ending, acceptance, leaves = new.ending, acceptance + new.acceptance, leaves + new.leaves
        if ending != COMPLETE:
            break
        # Biased toward the new half, which is further away.
        if uniform(generator) < math.exp(min(new.log_weight - log_weight, 0.0)):
            samples, has_moved = trajectory.samples, True
            copy(samples[OF_SUBTREE], samples[CHOSEN], samples.shape[1])
        log_weight = _log_add(log_weight, new.log_weight)
        if _has_turned(trajectory, depth + 1, end, step):
            break
    return ending, has_moved, acceptance / leaves
