"""Follows a ridge or a funnel outward, in slices, and weighs each without the use of q.

A slice holds one coordinate and maximises over the rest. Its mass comes from importance sampling
about that maximum, with the Laplace approximation as the proposal (Tierney and Kadane 1986).
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from core.arrays import Floats
from core.constants import Tuning
from core.proposal.factors import square
from core.proposal.mixture import Mixture, log_pdf
from core.search.ask_tell import Evaluator, Search
from core.search.bfgs import Laplace, curvature_axes, finite_differences, maximise


@dataclass(frozen=True)
class Slice:
    coordinate: int
    side: int  # the direction in which the ridge was followed
    distance: float  # from the draws' mean, in their standard deviations
    laplace: Laplace  # its first axis runs along the ridge
    points: Floats
    log_densities: Floats  # log π − log Z at each
    masses: Floats  # the share of the target that each stands for

    def lacking_in(self, mixture: Mixture) -> float:
        """The mass of this slice where q is too low, by more than the tolerance, to reach it."""
        excess = self.log_densities - log_pdf(mixture, self.points)[0] - Tuning.TOLERANCE
        return float(self.masses @ -np.expm1(-np.fmax(excess, 0)))

    def rescaled(self, factor: float) -> "Slice":
        """For a Z that is so many times larger."""
        log_densities = self.log_densities - math.log(factor)
        return replace(self, log_densities=log_densities, masses=self.masses / factor)


def mass_of(slices: list[Slice]) -> float:
    return float(sum(each.masses.sum() for each in slices))


@dataclass
class RidgeFollower:
    evaluator: Evaluator
    positions: Floats  # the draws, as rows
    log_targets: Floats
    factor: Floats  # of their covariance
    mode: Floats  # at which integers are held
    log_evidence: float
    budget: float  # the count at which the evaluator must stop
    rng: np.random.Generator

    def follow(self, coordinate: int, side: int) -> Search[tuple[list[Slice], bool]]:
        """Slices from the last 1% of the draws outward, and whether the mass was seen to end."""
        depths, factor = side * self.positions[:, coordinate], square(self.factor)
        sd, first = depths.std(), np.argsort(depths)[int(0.99 * len(depths))]
        guess, log_target = self.positions[first], self.log_targets[first]
        if (is_held := self.evaluator.constraints.rules.is_integer).any():
            factor = np.linalg.qr(factor[:, ~is_held]).R @ np.eye(len(factor))[~is_held]
            guess = np.where(is_held, self.mode, guess)
            if (log_target := (yield from self.evaluator.log_target(guess))) == -np.inf:
                return [], True
        column = factor[:, coordinate]
        axes = np.linalg.qr(column[:, None], "complete")[0].T[1:] @ factor
        axes[:, coordinate] = 0
        # At first the ridge's direction is the regression of the others on this coordinate.
        tangent, step = side * column @ factor / (column @ column), sd / 2
        slices: list[Slice] = []
        density, light_ones = np.inf, 0
        # The marginal density at the first slice, if it is like a normal's at its 99th percentile.
        seen, is_normal = 0.027 / sd, True
        while self.evaluator.spent < self.budget:
            top = yield from self._top(guess, log_target, axes)
            if slices:
                tangent = (top.centre - slices[-1].laplace.centre) / step
            distance = (side * top.centre[coordinate] - depths.mean()) / sd
            found = yield from self._weighed(top, step * tangent, coordinate)
            slices.append(Slice(coordinate, side, distance, *found))
            if len(slices) == 1:
                is_normal = slices[0].masses.sum() / step > seen / Tuning.FEW_DRAWS**2
            if not is_normal and top.is_maximum:
                drop = min(top.log_target - slices[0].laplace.log_target, 0)
                slices[-1] = self._by_height(slices[-1], seen * step * np.exp(drop))
            # A level tail may be long, so it must be far lighter than a falling one.
            before, density = density, slices[-1].masses.sum() / step
            least = Tuning.LEAST_MASS * (1 + mass_of(slices)) / (10 if density > before / 2 else 1)
            light_ones = 0 if density * max(sd, step) > least else light_ones + 1
            # A light slice that is as high as the draws may be a neck, with another lobe beyond it.
            is_high = abs(top.log_target - self.log_targets.max()) < Tuning.MAX_LOG_TARGET_DROP
            if light_ones > Tuning.WINDOW * (is_high and top.is_maximum):
                return slices, True
            # Aim for a guess as far off the ridge as a typical draw. The miss grows as step².
            miss = max(top.log_target - log_target, 0) / (1 + len(axes) / 2)
            step, axes = step * np.clip((miss + 1e-9) ** -0.25, 0.5, 2), top.axes
            while True:
                guess = top.centre + step * tangent
                log_target = yield from self.evaluator.log_target(guess)
                if log_target > top.log_target - 3 * Tuning.NEGLIGIBLE:
                    break
                if (step := step / 3) < sd / Tuning.REPEATS**2:  # a wall
                    return slices, True
        return slices, False

    def _by_height(self, found: Slice, mass: float) -> Slice:
        """Where the other coordinates are too curved for a normal, only the maximum is of use."""
        if found.masses.sum() > mass:
            return found
        top, height = found.laplace.centre, found.laplace.log_target - self.log_evidence
        return replace(
            found, points=top[None], log_densities=np.array([height]), masses=np.array([mass])
        )

    def _top(self, position: Floats, log_target: float, axes: Floats) -> Search[Laplace]:
        """The maximum within the span of `axes`, or as near as a few iterations get."""
        top = Laplace(position, log_target, axes, is_maximum=False)
        if len(axes) == 0:
            return top

        def is_enough(log_targets: list[float], reached: Floats) -> Search[bool]:
            nonlocal top
            top = replace(top, centre=reached, log_target=log_targets[-1])
            yield from ()
            return len(log_targets) > Tuning.REPEATS

        top = (yield from maximise(self.evaluator, position, log_target, axes, is_enough)) or top
        place = self.evaluator, top.centre, top.log_target
        if 1 < len(axes) ** 2 / 2 < Tuning.FIRST_WAVE:
            top = replace(top, axes=(yield from curvature_axes(*place, top.axes))[0])
        stretch = (yield from finite_differences(*place, top.axes)).stretch
        return replace(top, axes=stretch[:, None] * top.axes)

    def _weighed(
        self, top: Laplace, stride: Floats, coordinate: int
    ) -> Search[tuple[Laplace, Floats, Floats, Floats]]:
        """mass = |stride| · mean π(y) / (Z · N(y)), over draws y from the slice's normal N."""
        noise = self.rng.standard_normal((Tuning.REPEATS if len(top.axes) else 1, len(top.axes)))
        points = top.centre + noise @ top.axes
        log_densities = (yield from self.evaluator.log_targets(points)) - self.log_evidence
        log_normals = -0.5 * np.sum(noise**2 + math.log(2 * math.pi), axis=1)
        log_normals -= top.evidence - top.log_target
        # Integers are held, and count by the density of their coordinates among the draws.
        is_held, widths = self.evaluator.constraints.rules.is_integer, self.positions.std(axis=0)
        offsets = ((top.centre - self.positions.mean(axis=0)) / widths)[is_held]
        log_normals -= np.sum(offsets**2 + np.log(2 * math.pi * widths[is_held] ** 2)) / 2
        ratios = np.exp(np.minimum(np.nan_to_num(log_densities - log_normals, nan=-np.inf), 300))
        laplace = replace(top, axes=np.vstack([stride / 2, top.axes, np.diag(widths)[is_held]]))
        return laplace, points, log_densities, ratios * abs(stride[coordinate]) / len(points)
