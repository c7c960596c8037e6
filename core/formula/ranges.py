"""Ranges for the assumed uniform priors: well beyond where the profile likelihood has fallen."""

import math
from typing import Any

import numpy as np

from core.arrays import Bools, Floats
from core.formula.least_squares import Problem

# The fall in log likelihood that counts as excluded: 5 standard deviations of a normal.
DROP = 12.5
# Distances that are probed, in standard errors. A range ends at MARGIN times the first that is
# excluded, or else at the last.
PROBES, MARGIN = (3, 6, 12, 24, 48), 2
PROFILE_STEPS = 25
# A log scale is tried if the standard error is above this share of the value, and the profile
# is this skewed. Below that share, the two priors differ by under a seventh of a standard error.
VAGUE, SKEWED = 1 / 7, 0.4
# E-folds, so that the ends of a range and their squares stay finite.
MAX_LOG = 100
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
) -> tuple[Floats, Bools]:
    """Their ends as (low or high, parameter), within `walls`; and which are on a log scale.

    That is for a parameter whose profile is a parabola in its logarithm, such as the factor of an
    Arrhenius law. A uniform prior would pull it up, and drag the others along.
    """
    ends, is_log = walls.copy(), np.zeros(problem.dim, dtype=bool)
    for at in np.flatnonzero(is_wanted):
        profile = _Profile(problem, theta, covariance, at, walls[:, at])
        ends[:, at], skew = profile.ends(is_log=False)
        is_vague = profile.sd > VAGUE * theta[at] > 0 and not problem.is_integer[at]
        if is_vague and skew > SKEWED:
            in_logs, log_skew = profile.ends(is_log=True)
            if log_skew < min(skew / 2, 2 * SKEWED):
                ends[:, at], is_log[at] = in_logs, True
    return ends, is_log


class _Profile:
    """The least cost with one parameter held, at some distance in standard errors."""

    def __init__(
        self, problem: Problem, theta: Floats, covariance: Floats, at: Any, walls: Floats
    ) -> None:
        self.held, self.at = problem.holding(np.arange(problem.dim) == at), at
        self.theta, self.floor, self.walls = theta, problem.costs(theta[None])[0], walls
        self.sd = math.sqrt(covariance[at, at])
        self.direction = covariance[at] / self.sd

    def _place(self, distance: float, is_log: bool) -> float:
        best, step = self.theta[self.at], distance * self.sd
        return best * math.exp(np.clip(step / best, -MAX_LOG, MAX_LOG)) if is_log else best + step

    def ends(self, is_log: bool) -> tuple[Floats, float]:
        """With the skew: |log| of the ratio of the falls at the first probe on each side."""
        ends, falls = [], []
        for sign in (-1, 1):
            step, last, reach = sign * self.direction, self.theta, 0
            for distance in PROBES:
                guess = last + (distance - reach) * step
                guess[self.at] = self._place(sign * distance, is_log)
                if not self.walls[0] < guess[self.at] < self.walls[1]:
                    reach = distance
                    break
                point, fall = self._least(guess, last, distance**2 / 2)
                falls += [np.clip(fall, 1e-9, 1e9)] * (not reach)
                step, last, reach = (point - last) / (distance - reach), point, distance
                if fall > DROP:
                    reach = MARGIN * max(distance, PROBES[1])
                    break
            else:
                falls = [] if is_log and sign < 0 else falls  # zero is not excluded
            ends.append(self._place(sign * reach, is_log))
        skew = abs(math.log(falls[0] / falls[1])) if len(falls) == 2 else math.inf
        return np.clip(ends, *self.walls), skew

    def _least(self, guess: Floats, last: Floats, expected: float) -> tuple[Floats, float]:
        held = self.held
        starts = held.allowed(np.array([guess, np.where(held.is_free, last, guess)]))
        costs = held.costs(starts)
        # Where the curve is as good as linear, the guess is already on the profile.
        if not abs(costs[0] - self.floor - expected) < 0.1 * expected:
            starts = np.vstack([starts, held.screened(starts).theta])
            starts, costs = held.descended(starts, PROFILE_STEPS, 0.05)
        return starts[costs.argmin()], costs.min() - self.floor


def rounded_outward(low: float, high: float) -> tuple[float, float]:
    """To the second digit of the width."""
    digit = math.floor(math.log10(max(high - low, 1e-14 * abs(high), 1e-300))) - 1
    return (
        float(f"{math.floor(low / 10.0**digit)}e{digit}"),
        float(f"{math.ceil(high / 10.0**digit)}e{digit}"),
    )
