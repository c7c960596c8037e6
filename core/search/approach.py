"""Climbs in many dimensions, by L-BFGS (Nocedal 1980): to the typical set, and to rival peaks."""

from typing import NamedTuple

import numpy as np

from core.arrays import Floats
from core.constants import GradientTuning, Tuning
from core.kernels.constraints import SAME, Constraints
from core.search.ask_tell import Evaluator, Search, together
from core.search.bfgs import line_search
from core.search.initial_points import random_positions
from core.targets.target import Target


class End(NamedTuple):
    position: Floats
    log_target: float
    variances: Floats  # of each coordinate with the others held, roughly
    steepness: float  # the squared gradient, in those sds


def approach(evaluator: Evaluator, position: Floats) -> Search[End]:
    """Typical draws lie d/2 below the maximum, which in a hierarchy is down the funnel."""
    return _climb(evaluator, position, len(position) / 2, Tuning.MAX_ITERATIONS)


def has_rival_peaks(
    target: Target, constraints: Constraints, first: Floats, rng: np.random.Generator
) -> Search[bool]:
    """Whether climbs from near and far end on maxima of like height, with a valley between."""
    evaluator, radii = Evaluator(constraints), np.array(GradientTuning.RADII)[:, None]
    starts = random_positions(target, constraints, len(radii), rng)
    starts *= np.where((constraints.kinds == SAME) & ~target.prior.has_prior, radii, 1)
    starts = np.where(target.parameters.integer, first, starts)
    starts = starts[(yield from evaluator.log_targets(starts)) > -np.inf]
    limits = Tuning.CONVERGED_GAIN, GradientTuning.MAX_SCOUTING
    ends = yield from together([_climb(evaluator, start, *limits) for start in (first, *starts)])
    peaks = sorted((end for end in ends if end.steepness < 1), key=lambda end: -end.log_target)
    for peak in peaks[1:]:
        # Their widths are unknown, and can make up for a drop that grows with d.
        if peak.log_target > peaks[0].log_target - Tuning.NEGLIGIBLE - len(first):
            stops = np.linspace(peak.position, peaks[0].position, Tuning.REPEATS)[1:-1]
            if (yield from evaluator.log_targets(stops)).min() < peak.log_target - 2 * Tuning.DIP:
                return True
    return False


def _climb(evaluator: Evaluator, position: Floats, least_gain: float, steps: int) -> Search[End]:
    log_targets = [(yield from evaluator.log_target(position))]
    gradient = np.nan_to_num((yield from evaluator.gradients(position[None]))[0])
    # A normal of variance v has a gradient of 1/v at a distance of 1.
    variances, pairs = 1 / np.abs(gradient).clip(1e-2, 1e200), np.empty((0, 2, len(position)))
    on_log_scale = evaluator.constraints.kinds != SAME
    for _ in range(steps):
        direction = _newton_direction(gradient, variances, pairs)
        longest = Tuning.MAX_LOG_STEP / np.abs(direction[on_log_scale]).max(initial=1e-300)
        slope = float(direction @ gradient)
        length, higher = yield from line_search(
            evaluator, position, log_targets[-1], direction, slope, longest
        )
        new = (yield from evaluator.gradients(position[None] + length * direction))[0]
        if length == 0 or not np.isfinite(new).all():
            break
        step, change = length * direction, gradient - new
        if step @ change > 0:
            pairs = np.vstack([pairs[1 - GradientTuning.MEMORY :], [[step, change]]])
            steps, changes = np.linalg.norm(pairs, axis=0)
            variances = np.where((steps > 0) & (changes > 0), steps / changes, variances)
        position, gradient = position + step, new
        log_targets.append(higher)
        if len(log_targets) > 3 and higher - log_targets[-3] < least_gain:
            break
    return End(position, log_targets[-1], variances, float(gradient**2 @ variances))


def _newton_direction(gradient: Floats, variances: Floats, pairs: Floats) -> Floats:
    """The two-loop recursion, over pairs of a step and the fall in the gradient."""
    direction, amounts = gradient.copy(), []
    for step, change in pairs[::-1]:
        amounts.append(step @ direction / (step @ change))
        direction -= amounts[-1] * change
    direction *= variances
    for (step, change), amount in zip(pairs, amounts[::-1], strict=True):
        direction += (amount - change @ direction / (step @ change)) * step
    return direction
