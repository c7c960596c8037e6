"""A quasi-Newton climb to a peak: BFGS in factored form, with no derivatives (Coope 1987)."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from core.arrays import Floats
from core.kernels.space import SAME
from core.tuning.covariance import widths_of
from core.tuning.probe import Probe, Search
from core.tuning.slopes import curvature_axes, measured_slopes

MOST_ITERATIONS = 150
# A climb is at the top when its next step promises less than this gain in log density.
AT_THE_TOP = 0.02
# In a funnel the top is far from the mass. A climb ends once it has been this far below its
# best evidence this many times in a row. Beside a wall, a single estimate means little.
OVERSHOOT, MOST_OVERSHOOTS = 6.0, 4
# Steps on a log scale begin short, so as not to leap out of the start's basin, and never
# multiply a parameter by more than e³, so that solvers see nothing wild.
FIRST_LOG_STEP, LONGEST_LOG_STEP = 0.4, 3.0
# Curvature learned where the log density was this many times lower says nothing about here.
WILD = 1e6
# Up to this dimension the full curvature is always worth its d²/2 evaluations.
CHEAP_CURVATURE_DIM = 40
MOST_CURVATURE_DIM = 300


@dataclass(frozen=True)
class Peak:
    """A normal fit: the centre, plus standard normal multiples of the rows of `axes`."""

    centre: Floats
    level: float
    axes: Floats
    is_top: bool
    steepness: float = 0.0  # the squared gradient, which is not small against a wall

    @property
    def evidence(self) -> float:
        """Laplace's log mass, up to a constant."""
        widths = widths_of(self.axes)
        return self.level + np.linalg.slogdet(self.axes / widths)[1] + np.log(widths).sum()


# Given the levels so far and the point reached, says whether to give the climb up.
Verdict = Callable[[list[float], Floats], Search[bool]]


def climb(
    probe: Probe, point: Floats, level: float, axes: Floats, is_pointless: Verdict | None = None
) -> Search[Peak | None]:
    """The fit along the way that has the most evidence, as in Pathfinder (Zhang et al. 2022)."""
    best, best_evidence, levels = None, -np.inf, [level]
    overshoots = 0
    step = earlier_gradient = np.zeros(len(axes))
    log_step, built_at = FIRST_LOG_STEP, level
    for _ in range(MOST_ITERATIONS):
        if is_pointless and (yield from is_pointless(levels, point)):
            return None
        if built_at < -WILD and level > built_at / WILD:
            axes, step, built_at = np.diag(widths_of(axes)), np.zeros(len(axes)), level
        stretch, gradient = yield from measured_slopes(probe, point, level, axes)
        axes = stretch[:, None] * axes
        here = Peak(point, level, axes, True, float(gradient @ gradient))
        if not (evidence := here.evidence) < best_evidence:
            best, best_evidence = here, evidence
        is_past = evidence < best_evidence - OVERSHOOT and best and level > best.level + OVERSHOOT
        overshoots = overshoots + 1 if is_past else 0
        if best and overshoots == MOST_OVERSHOOTS:
            return Peak(best.centre, best.level, best.axes, is_top=False)
        axes, gradient = _bfgs(axes, gradient, step / stretch, earlier_gradient * stretch)
        promise = 0.5 * float(gradient @ gradient)
        has_stalled = len(levels) > 4 and level - levels[-4] < 10 * AT_THE_TOP
        if is_past and best:  # a top in a neck holds less than the way to it did
            here = replace(best, is_top=False)
        if not promise > AT_THE_TOP or has_stalled:
            return here
        direction = gradient @ axes
        longest = log_step / np.abs(direction[probe.space.kinds != SAME]).max(initial=1e-300)
        share, higher = yield from _line_search(
            probe, point, level, direction, 2 * promise, longest
        )
        if share == longest:
            log_step = min(1.7 * log_step, LONGEST_LOG_STEP)
        if share == 0:
            return here
        step, earlier_gradient = share * gradient, gradient
        point, level = point + step @ axes, higher
        levels.append(level)
    return best and Peak(best.centre, best.level, best.axes, is_top=False)


def _bfgs(axes: Floats, gradient: Floats, step: Floats, earlier: Floats) -> tuple[Floats, Floats]:
    """Bend the axes so that the last step and its change of gradient agree."""
    change = earlier - gradient
    bend = step @ change
    if not bend > 1e-6 * np.linalg.norm(step) * np.linalg.norm(change):
        return axes, gradient
    update = step / np.sqrt(bend * (step @ step)) - change / bend
    return axes + np.outer(update, step @ axes), gradient + update * (step @ gradient)


def _line_search(
    probe: Probe, point: Floats, level: float, direction: Floats, slope: float, longest: float
) -> Search[tuple[float, float]]:
    """A share of the direction near the best, and the level there. 0 if none goes up."""
    share, best, best_level = min(1.0, longest), 0.0, level
    for _ in range(16):
        reached = yield from probe.level(point + share * direction)
        shortfall = level + slope * share - reached
        vertex = 0.5 * slope * share**2 / shortfall if shortfall > 0 else np.inf
        if reached > best_level:
            best, best_level = share, reached
            share = min(vertex, 4 * share, longest)
            if 0.75 < share / best < 1.3:
                break
        elif best:
            break
        else:
            share = max(0.2 * share, min(vertex, 0.5 * share))
    return best, best_level


def refined(probe: Probe, peak: Peak, rng: np.random.Generator) -> Search[Peak]:
    """Measure the full curvature. It may show a ridge that the climb has yet to follow."""
    dim = len(peak.axes)
    if dim > CHEAP_CURVATURE_DIM:
        plain = np.diag(widths_of(peak.axes))
        stretch = (yield from measured_slopes(probe, peak.centre, peak.level, plain)).stretch
        uncorrelated = replace(peak, axes=stretch[:, None] * plain)
        if (yield from _is_normal(probe, uncorrelated, rng)):
            return uncorrelated
    for _ in range(5):
        if dim == 1 or dim > MOST_CURVATURE_DIM:
            break
        if dim > CHEAP_CURVATURE_DIM and (yield from _is_normal(probe, peak, rng)):
            break
        axes, longest = yield from curvature_axes(probe, peak.centre, peak.level, peak.axes)
        stretch, gradient = yield from measured_slopes(probe, peak.centre, peak.level, axes)
        peak = Peak(
            peak.centre,
            peak.level,
            stretch[:, None] * axes,
            peak.is_top,
            float(gradient @ gradient),
        )
        if not peak.is_top:
            break
        if gradient @ gradient > 1:
            peak = (yield from climb(probe, peak.centre, peak.level, peak.axes)) or peak
        elif longest < 10 or np.abs(np.log(stretch)).max() < 0.1:
            break
    return peak


def _is_normal(probe: Probe, peak: Peak, rng: np.random.Generator) -> Search[bool]:
    """Whether the fit already has the right correlations. Close to the top, skew hardly shows."""
    noise = rng.standard_normal((40, len(peak.axes)))
    # One direction that is far too short gives the errors a spread of 0.7.
    steps = 0.1 * noise @ peak.axes
    levels = yield from probe.levels(peak.centre + np.concatenate([steps, -steps]))
    drops = (peak.level - levels.reshape(2, -1).mean(axis=0)) / 0.1**2
    return bool(np.std(drops - 0.5 * np.sum(noise**2, axis=1)) < 0.25)
