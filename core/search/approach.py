"""From a start to the typical set in many dimensions, by L-BFGS (Nocedal 1980).

It stops short of the maximum, which in a hierarchy lies down the funnel.
"""

import numpy as np

from core.arrays import Floats
from core.constants import GradientTuning, Tuning
from core.kernels.constraints import SAME
from core.search.ask_tell import Evaluator, Search
from core.search.bfgs import line_search


def approach(evaluator: Evaluator, position: Floats) -> Search[tuple[Floats, Floats]]:
    """The point that it reaches, and each coordinate's variance with the others held, roughly."""
    log_targets = [(yield from evaluator.log_target(position))]
    gradient = np.nan_to_num((yield from evaluator.gradients(position[None]))[0])
    # A normal of variance v has a gradient of 1/v at a distance of 1.
    variances, pairs = 1 / np.abs(gradient).clip(1e-2, 1e200), np.empty((0, 2, len(position)))
    on_log_scale = evaluator.constraints.kinds != SAME
    for _ in range(Tuning.MAX_ITERATIONS):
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
        # Typical draws lie d/2 below the maximum.
        if len(log_targets) > 3 and higher - log_targets[-3] < len(position) / 2:
            break
    return position, variances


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
