"""A local maximum and its Laplace approximation, by BFGS with finite differences.

With a gradient the climb is Newton's, wherever the Hessian can be measured.
The inverse Hessian is held in factored form (Coope 1987), as axesᵀ·axes.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from core.arrays import Floats
from core.constants import Tuning
from core.kernels.constraints import SAME
from core.proposal.factors import widths_of
from core.search.ask_tell import Evaluator, Search
from core.search.newton import newton_axes


class Differences(NamedTuple):
    stretch: Floats  # the factor on each axis that gives it unit curvature
    gradient: Floats  # along the stretched axes


def span_at(log_target: float, noise_sd: float, least: float = Tuning.SPAN) -> float:
    """A second difference is span² ± √6·σ, so span² = 9σ keeps it well clear of the noise.

    Far from the mass the log density is so large that its rounding is such noise.
    """
    return max(least, 3 * noise_sd**0.5, 1e-5 * abs(log_target) ** 0.5)


def finite_differences(
    evaluator: Evaluator,
    position: Floats,
    log_target: float,
    axes: Floats,
    span: float = Tuning.SPAN,
) -> Search[Differences]:
    """Costs 2d evaluations, and more for axes whose length is far off."""
    dim, span = len(axes), span_at(log_target, evaluator.noise_sd, span)
    lengths, gradient = np.ones(dim), np.zeros(dim)
    too_short, too_long = np.zeros(dim), np.full(dim, np.inf)
    unsure = np.arange(dim)
    for _ in range(Tuning.REPEATS):
        tried = lengths[unsure]
        steps = span * tried[:, None] * axes[unsure]
        rises = yield from _both_ways(evaluator, position, log_target, steps)
        slope, curvature = _differences(rises[: len(steps)], rises[len(steps) :], span)
        gradient[unsure] = slope / tried
        change = np.clip(curvature**-0.5, 1 / Tuning.SCALE_RANGE, Tuning.SCALE_RANGE)
        too_short[unsure] = np.where(change > 1, tried, too_short[unsure])
        too_long[unsure] = np.where(change < 1, tried, too_long[unsure])
        # Against a wall the curvature jumps from zero to infinite, so bisect between the two.
        low, high = too_short[unsure], too_long[unsure]
        is_done = (change < Tuning.NEAR_ENOUGH) & (change > 1 / Tuning.NEAR_ENOUGH)
        is_bracketed = ~is_done & (low > 0) & (high < np.inf)
        lengths[unsure] = np.where(is_bracketed, np.sqrt(low * high), tried * change)
        unsure = unsure[~is_done & (high > 3 * low)]
        if len(unsure) == 0:
            break
    # A flat direction would otherwise grow until it overflows.
    lengths = np.minimum(lengths, 1e100 / np.abs(axes).max(axis=1))
    return Differences(lengths, gradient * lengths)


def _both_ways(evaluator: Evaluator, centre: Floats, base: float, steps: Floats) -> Search[Floats]:
    """The log target less `base`, at centre + steps and then at centre − steps."""
    return (yield from evaluator.log_targets(centre + np.concatenate([steps, -steps]))) - base


def _differences(ahead: Floats, behind: Floats, span: float) -> tuple[Floats, Floats]:
    """The slope and |curvature|. Beside a wall they are one-sided.

    A wall is −inf, or a penalty: a fall that dwarfs the change on the other side.
    """
    is_open = np.minimum(ahead, behind) > -Tuning.HUGE * (1 + np.abs(np.maximum(ahead, behind)))
    open_side = np.maximum(ahead, behind)
    away_from_wall = np.where(ahead > behind, 1, -1) * np.maximum(open_side, 0) / span
    slope = np.where(is_open, (ahead - behind) / (2 * span), away_from_wall)
    return slope, np.abs(np.where(is_open, ahead + behind, 2 * open_side)) / span**2


def curvature_axes(
    evaluator: Evaluator, position: Floats, log_target: float, axes: Floats
) -> Search[tuple[Floats, float]]:
    """Axes in which the Hessian is the identity, and how much longer the longest became."""
    if newton := (yield from newton_axes(evaluator, position, axes)):
        return newton.axes, newton.longest
    dim, span = len(axes), span_at(log_target, evaluator.noise_sd)
    steps = span * axes
    singles = yield from _both_ways(evaluator, position, log_target, steps)
    ahead, behind = singles.reshape(2, dim)
    hessian = np.diag(-(ahead + behind))
    first, second = np.triu_indices(dim, 1)
    for chunk in np.array_split(np.arange(len(first)), 1 + len(first) * dim // 10**6):
        i, j = first[chunk], second[chunk]
        both = (yield from evaluator.log_targets(position + steps[i] + steps[j])) - log_target
        hessian[i, j] = hessian[j, i] = ahead[i] + ahead[j] - both
    hessian = np.where(
        np.abs(hessian) < Tuning.HUGE, hessian / span**2, np.eye(dim)
    )  # or it met a wall
    curvatures, directions = np.linalg.eigh(hessian)
    stretch = np.maximum(np.abs(curvatures), 1e-8) ** -0.5
    return stretch[:, None] * directions.T @ axes, float(stretch.max())


@dataclass(frozen=True, eq=False)
class Laplace:
    """A Laplace approximation: the normal with this centre and the covariance axesᵀ·axes."""

    centre: Floats
    log_target: float
    axes: Floats
    is_maximum: bool
    steepness: float = 0.0  # the squared gradient, which is not small against a wall

    @cached_property
    def evidence(self) -> float:
        """The log Laplace mass, log π(centre) + log |det axes|, up to a constant."""
        if len(self.axes) < len(self.centre):  # the mass within the subspace that they span
            return self.log_target + np.log(np.abs(np.linalg.qr(self.axes.T).R.diagonal())).sum()
        widths = widths_of(self.axes)
        return self.log_target + np.linalg.slogdet(self.axes / widths)[1] + np.log(widths).sum()


# Given the log targets so far and the current position, says whether to abandon the run.
StopRule = Callable[[list[float], Floats], Search[bool]]


def maximise(
    evaluator: Evaluator,
    position: Floats,
    log_target: float,
    axes: Floats,
    should_stop: StopRule | None = None,
    span: float = Tuning.SPAN,
) -> Search[Laplace | None]:
    """A local maximum, or in a funnel the iterate with most Laplace mass (Zhang et al. 2022).

    With fewer axes than coordinates, it keeps to the subspace that they span.
    """
    best, best_evidence, log_targets = None, -np.inf, [log_target]
    overshoots = 0
    step = earlier_gradient = np.zeros(len(axes))
    # Steps on a log scale begin short, so as not to leave the start's basin.
    log_step, built_at = Tuning.SPAN, log_target
    # Noise alone predicts a gain of σ²/(4·span²) = σ/36 an axis.
    least_gain = Tuning.CONVERGED_GAIN + len(axes) * evaluator.noise_sd / 18
    for _ in range(Tuning.MAX_ITERATIONS):
        if should_stop and (yield from should_stop(log_targets, position)):
            return None
        # Curvature learned where the log density was hugely lower says nothing about here.
        if (
            built_at < -Tuning.HUGE
            and log_target > built_at / Tuning.HUGE
            and len(axes) == len(position)
        ):
            axes, step, built_at = np.diag(widths_of(axes)), np.zeros(len(axes)), log_target
        if newton := (yield from newton_axes(evaluator, position, axes)):
            (axes, gradient, _), stretch, step = newton, np.ones(len(axes)), np.zeros(len(axes))
        else:
            stretch, gradient = yield from finite_differences(
                evaluator, position, log_target, axes, span
            )
            axes = stretch[:, None] * axes
        here = Laplace(position, log_target, axes, True, float(gradient @ gradient))
        if not (evidence := here.evidence) < best_evidence:
            best, best_evidence = here, evidence
        is_lighter = evidence < best_evidence - Tuning.NEGLIGIBLE / 2
        is_past = is_lighter and best and log_target > best.log_target + Tuning.NEGLIGIBLE / 2
        overshoots = overshoots + 1 if is_past else 0
        if best and overshoots == Tuning.WINDOW:
            return replace(best, is_maximum=False)
        axes, gradient = _bfgs_update(axes, gradient, step / stretch, earlier_gradient * stretch)
        predicted_gain = 0.5 * float(gradient @ gradient)
        has_stalled = (
            len(log_targets) > Tuning.WINDOW
            and log_target - log_targets[-Tuning.WINDOW] < 10 * least_gain
        )
        # In a funnel the maximum has less Laplace mass than earlier iterates, so keep the best.
        if is_past and best:
            here = replace(best, is_maximum=False)
        if not predicted_gain > least_gain or has_stalled:
            return here
        on_log_scales = axes[:, evaluator.constraints.kinds != SAME]
        heading = _damped(gradient, on_log_scales, log_step)
        reach = np.abs(heading @ on_log_scales).max(initial=1e-300)
        length, higher = yield from line_search(
            evaluator,
            position,
            log_target,
            heading @ axes,
            float(heading @ gradient),
            log_step / reach,
        )
        if length * reach > log_step / 2:
            log_step = min(2 * log_step, Tuning.MAX_LOG_STEP)
        if length == 0:
            return here
        step, earlier_gradient = length * heading, gradient
        position, log_target = position + step @ axes, higher
        log_targets.append(log_target)
    return best and replace(best, is_maximum=False)


def _damped(gradient: Floats, limited: Floats, limit: float) -> Floats:
    """The step (I + λ·L·Lᵀ)⁻¹·g, with λ so large that no element of step·L is over the limit.

    Shortening the whole step would let one flat coordinate hold back all the others.
    """
    if not limit < np.abs(gradient @ limited).max(initial=0) < np.inf:
        return gradient
    bases, lengths, turn = np.linalg.svd(limited, full_matrices=False)
    along = gradient @ bases
    dampings = 2.0 ** np.arange(-2, 4 * Tuning.REPEATS) / lengths[0] ** 2
    shrunk = along / (1 + dampings[:, None] * lengths**2)
    is_over = np.abs(shrunk * lengths @ turn).max(axis=1) > limit
    return gradient + bases @ (shrunk[min(is_over.sum(), len(shrunk) - 1)] - along)


def _bfgs_update(
    axes: Floats, gradient: Floats, step: Floats, earlier: Floats
) -> tuple[Floats, Floats]:
    """The rank-one update of the axes that meets the secant condition, and the gradient in them."""
    change = earlier - gradient
    curvature = step @ change
    if not curvature > 1e-6 * np.linalg.norm(step) * np.linalg.norm(change):
        return axes, gradient
    update = step / np.sqrt(curvature * (step @ step)) - change / curvature
    return axes + np.outer(update, step @ axes), gradient + update * (step @ gradient)


def line_search(
    evaluator: Evaluator,
    position: Floats,
    log_target: float,
    direction: Floats,
    slope: float,
    longest: float,
) -> Search[tuple[float, float]]:
    """A step length by quadratic interpolation, and the log target there. 0 if none goes up."""
    length, best, best_log_target = min(1.0, longest), 0.0, log_target
    for _ in range(Tuning.REPEATS):
        reached = yield from evaluator.log_target(position + length * direction)
        shortfall = log_target + slope * length - reached
        vertex = 0.5 * slope * length**2 / shortfall if shortfall > 0 else np.inf
        if reached > best_log_target:
            best, best_log_target = length, reached
            length = min(vertex, 4 * length, longest)
            if 0.75 < length / best < 1.3:
                break
        elif best:
            break
        else:
            length = max(0.2 * length, min(vertex, 0.5 * length))
    return best, best_log_target
