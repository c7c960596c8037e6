"""Ranges for the assumed uniform priors: well beyond where the profile likelihood has fallen."""

import math

import numpy as np

from core.arrays import Bools, Floats
from core.formula.least_squares import Problem

# The fall in log likelihood that counts as excluded: 5 standard deviations of a normal.
DROP = 12.5
# Distances that are probed, in standard errors. A range ends at MARGIN times the first that is
# excluded, or else at the last.
PROBES, MARGIN = (3, 6, 12, 24, 48), 2
PROFILE_STEPS = 25
# A direction whose singular value is this small beside the largest leaves the curve as it is.
SINGULAR = 1e-12


def _inverse(jacobian: Floats, widths: Floats) -> Floats:
    """(JJᵀ + diag(widths⁻²))⁻¹, without squaring the condition number."""
    scaled = np.hstack([jacobian * widths[:, None], np.eye(len(widths))])
    lengths = np.linalg.norm(scaled, axis=1)
    root = np.linalg.inv(np.linalg.qr((scaled / lengths[:, None]).T, mode="r"))
    root *= (widths / lengths)[:, None]
    return root @ root.T


def covariance_at(problem: Problem, theta: Floats, sizes: Floats) -> Floats:
    """Laplace's, with no standard error far above the parameter's own size, or else `sizes`."""
    jacobian, linear = problem.linearised(theta[None])[0][0], problem.is_linear
    lengths = np.linalg.norm(jacobian, axis=1)
    widths = np.maximum(np.abs(theta), sizes)
    if (seen := linear & (lengths > 0) & np.isfinite(lengths)).any():
        alone = np.sqrt(np.diag(_inverse(jacobian[seen], 1 / (SINGULAR * lengths[seen]))))
        widths[seen] = 10 * np.maximum(np.abs(theta[seen]), alone)
    return _inverse(np.nan_to_num(np.clip(jacobian, -1e100, 1e100)), widths)


def redundant(problem: Problem, points: Floats, is_assumed: Bools) -> list[str]:
    """Parameters that can change together, at every one of these points, and leave the curve."""
    wanted, found = np.flatnonzero(is_assumed), np.ones(is_assumed.sum(), dtype=bool)
    for slopes in problem.curves(points, wanted)[1]:
        lengths = np.linalg.norm(slopes, axis=1)
        is_smooth = (lengths > 0) & np.isfinite(lengths)  # the place of a step has no slope
        shares = np.zeros(len(wanted))
        if is_smooth.any():
            factor = np.linalg.qr((slopes[is_smooth] / lengths[is_smooth, None]).T, mode="r")
            _, values, directions = np.linalg.svd(factor)
            rank = np.sum(values > SINGULAR / 100 * math.sqrt(len(wanted)) * values[0])
            shares[is_smooth] = np.linalg.norm(directions[rank:], axis=0)
        found &= shares > 1e-4
    return [problem.names[at] for at in wanted[found]]


def profile_ranges(
    problem: Problem, theta: Floats, covariance: Floats, is_wanted: Bools, walls: Floats
) -> Floats:
    """As (low or high, parameter). They keep within `walls`, such as the user's bounds."""
    floor, sds = problem.costs(theta[None])[0], np.sqrt(np.diag(covariance))
    ends = walls.copy()
    for at in np.flatnonzero(is_wanted):
        held = problem.holding(np.arange(problem.dim) == at)
        for side, sign in enumerate((-1, 1)):
            room = abs(walls[side, at] - theta[at]) / sds[at]
            step, last, reach = sign * covariance[at] / sds[at], theta, 0
            for distance in (each for each in PROBES if each < room):
                guess = last + (distance - reach) * step
                starts = problem.allowed(np.array([guess, np.where(held.is_free, last, guess)]))
                costs = problem.costs(starts)
                # Where the curve is as good as linear, the guess is already on the profile.
                if not abs(costs[0] - floor - distance**2 / 2) < 0.1 * distance**2 / 2:
                    starts = np.vstack([starts, held.screened(starts).theta])
                    starts, costs = held.descended(starts, PROFILE_STEPS, 0.05)
                point = starts[costs.argmin()]
                step, last, reach = (point - last) / (distance - reach), point, distance
                if costs.min() - floor > DROP:
                    reach = MARGIN * max(distance, PROBES[1])
                    break
            else:
                reach = PROBES[-1]
            if reach < room:
                ends[side, at] = theta[at] + sign * reach * sds[at]
    return ends


def rounded_outward(low: float, high: float) -> tuple[float, float]:
    """To the second digit of the width."""
    digit = math.floor(math.log10(max(high - low, 1e-14 * abs(high), 1e-300))) - 1
    return (
        float(f"{math.floor(low / 10.0**digit)}e{digit}"),
        float(f"{math.ceil(high / 10.0**digit)}e{digit}"),
    )
