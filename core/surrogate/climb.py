"""A climb to a peak, one batch at a time: it measures each axis, then follows a trust region."""

from dataclasses import dataclass, field, replace

import numpy as np

from core.arrays import Floats, Ints
from core.constants import Tuning
from core.surrogate.evaluations import Evaluations
from core.surrogate.trust_region import next_step

# The region becomes this share of the last move, within these factors of its own size.
FOLLOW, SHRINK, GROW = 0.75, 0.5, 2.5
# A climb that needs more batches is crawling along a ridge, which the stand-in can follow.
MAX_BATCHES = 60
# An axis is measured again if it was off by more than the first factor, up to so many times.
NEAR_ENOUGH, MAX_RESCALING, MAX_STENCILS = 20.0, 100.0, 5


@dataclass(frozen=True)
class Climb:
    rows: Ints  # the evaluations that it learns from
    axes: Floats  # of the trust region, as rows
    best: int = -1  # among its rows, when it last asked for points
    tops: list[float] = field(default_factory=list)  # the log target there, after each batch
    stencils: int = 0  # how many it has asked for. Negative once it is past them
    line: list[int] = field(default_factory=list)  # rows: its best, and half way to the top
    is_over: bool = False
    is_at_peak: bool = False  # so that its axes are standard deviations


def advanced(
    climb: Climb, seen: Evaluations, size: int, rng: np.random.Generator
) -> tuple[Climb, Floats]:
    """The climb after these, its own evaluations, and the positions that it wants next."""
    axes, tops = climb.axes, [*climb.tops, seen.top]
    if climb.stencils > 0:
        factors = _rescaling(seen, climb)
        axes = factors[:, None] * axes
        is_off = np.abs(np.log(factors)).max() > np.log(NEAR_ENOUGH)
        climb = replace(climb, stencils=climb.stencils if is_off else -1)
    elif climb.tops:
        move = np.linalg.solve(axes.T, seen.centre - seen.positions[climb.best])
        axes = axes * np.clip(FOLLOW * np.linalg.norm(move), SHRINK, GROW)
    if 0 <= climb.stencils < MAX_STENCILS:
        climb = replace(climb, axes=axes, best=seen.best, stencils=climb.stencils + 1)
        return climb, seen.centre + np.vstack([axes, -axes]) / 2

    step = next_step(seen, axes, size, rng)
    # A gain shows only once the probes have covered every direction.
    window = 1 + seen.dim // size
    gain = max(step.promise, tops[-1] - tops[-1 - window]) if len(tops) > window else np.inf
    is_at_peak = step.deviations is not None and gain < 0.5 + seen.dim / 8
    if is_at_peak or len(tops) > MAX_BATCHES:
        axes = step.axes if step.deviations is None else step.deviations
        ended = Climb(climb.rows, axes, seen.best, tops, -1, is_over=True, is_at_peak=is_at_peak)
        return ended, step.positions[:0]
    return Climb(climb.rows, step.axes, seen.best, tops, -1), step.positions


def _rescaling(seen: Evaluations, climb: Climb) -> Floats:
    """Factors that give all axes one curvature, so that Newton's longest step is about 1."""
    ahead, behind = np.split(seen.depths[climb.best] - seen.depths[-2 * seen.dim :], 2)
    is_open = np.isfinite(ahead + behind)
    with np.errstate(all="ignore"):
        slopes, curvatures = ahead - behind, 4 * np.abs(ahead + behind)
        # No slope is trusted beyond a few lengths, and a wall on one side shows no curvature.
        curvatures = np.where(is_open, np.maximum(curvatures, np.abs(slopes) / 3), np.nan) + 1e-9
        common = max(4.0, np.nanmax(np.append(slopes**2 / curvatures, 0)))
        factors = np.sqrt(common / curvatures)
    factors[~is_open] = np.where(np.maximum(ahead, behind) > -np.inf, 0.5, 0.03)[~is_open]
    # A step on a log scale that is any longer would show a solver wild values.
    longest = Tuning.MAX_LOG_STEP / 3 / np.abs(climb.axes).max(axis=1)
    most = np.where(seen.coordinates.is_bounded, longest, MAX_RESCALING)
    return np.clip(factors, 1 / MAX_RESCALING, most)
