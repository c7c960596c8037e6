"""A climb's end made into a good Laplace approximation, by the full Hessian."""

from dataclasses import replace

import numpy as np

from core.constants import Tuning
from core.proposal.factors import widths_of
from core.search.ask_tell import Averaged, Evaluator, Search
from core.search.bfgs import Laplace, curvature_axes, finite_differences, maximise


def refined(evaluator: Evaluator, mode: Laplace, rng: np.random.Generator) -> Search[Laplace]:
    """Measure the full Hessian. It may show a ridge that BFGS has yet to follow."""
    dim = len(mode.axes)
    cost = (
        dim if evaluator.has_gradient and not evaluator.noise_sd else dim**2 / 2
    )  # of the Hessian
    is_dear = cost > Tuning.FIRST_WAVE
    if evaluator.noise_sd:
        evaluator = Averaged(evaluator, Tuning.REPEATS)
        mode = replace(mode, log_target=(yield from evaluator.log_target(mode.centre)))
    if is_dear:
        plain = np.diag(widths_of(mode.axes))
        stretch = (
            yield from finite_differences(evaluator, mode.centre, mode.log_target, plain)
        ).stretch
        uncorrelated = replace(mode, axes=stretch[:, None] * plain)
        if (yield from _is_normal(evaluator, uncorrelated, rng)):
            return uncorrelated
    for _ in range(Tuning.WINDOW):
        if dim == 1 or cost > 3 * Tuning.PATIENCE:
            break
        if is_dear and (yield from _is_normal(evaluator, mode, rng)):
            break
        axes, longest = yield from curvature_axes(
            evaluator, mode.centre, mode.log_target, mode.axes
        )
        stretch, gradient = yield from finite_differences(
            evaluator, mode.centre, mode.log_target, axes
        )
        mode = replace(mode, axes=stretch[:, None] * axes, steepness=float(gradient @ gradient))
        if not mode.is_maximum:
            break
        top = yield from maximise(
            evaluator, mode.centre, mode.log_target, axes, span=Tuning.FINE_SPAN
        )
        if top and top.log_target > mode.log_target + Tuning.SPAN**2 + evaluator.noise_sd:
            mode = top
        elif longest < Tuning.NEAR_ENOUGH or np.abs(np.log(stretch)).max() < 0.1:
            break
    return mode


def _is_normal(evaluator: Evaluator, mode: Laplace, rng: np.random.Generator) -> Search[bool]:
    """Whether the correlations are already right, tested near the centre where skew is small."""
    noise = rng.standard_normal((40, len(mode.axes)))
    # One direction that is far too short gives the errors an sd of 0.7.
    steps = 0.1 * noise @ mode.axes
    log_targets = yield from evaluator.log_targets(mode.centre + np.concatenate([steps, -steps]))
    drops = (mode.log_target - log_targets.reshape(2, -1).mean(axis=0)) / 0.1**2
    return bool(np.std(drops - 0.5 * np.sum(noise**2, axis=1)) < 0.25)
