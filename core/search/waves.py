"""Waves of scattered points and climbs, and the evidence that decides how many."""

import numpy as np

from core.arrays import Bools, Floats
from core.constants import Tuning
from core.kernels.constraints import LOGIT
from core.proposal.factors import whitened, widths_of
from core.search import seeds
from core.search.ask_tell import Search
from core.search.initial_points import (
    are_equal,
    log_likelihoods,
)
from core.search.peaks import Peaks
from core.search.result import SearchReport
from core.search.symmetries import into_cell
from core.targets.target import Target


class Waves:
    """Scatters and climbs, and the evidence that decides how many."""

    def __init__(self, target: Target, peaks: Peaks, guesses: Floats) -> None:
        self.target, self.peaks, self.guesses = target, peaks, guesses
        self.evaluator, self.rng = peaks.evaluator, peaks.rng
        self.positions, self.log_targets = np.empty((0, target.dim)), np.empty(0)
        self.is_tried = np.empty(0, dtype=bool)
        self.bumps = np.zeros(target.dim)  # found along each coordinate
        self.plateau: float | None = None  # a log likelihood that much of the scatter has

    @property
    def margin(self) -> float:
        """Where each coordinate has its own modes, any one mode is light beside the best."""
        return Tuning.NEGLIGIBLE + self.target.dim * self.peaks.is_separable

    def run(self, least: int) -> Search[SearchReport]:
        evaluator, peaks = self.evaluator, self.peaks
        # Only a box can be filled, so there more points and climbs are worth more.
        is_box = np.all(evaluator.constraints.kinds == LOGIT)
        size, count = (2 * Tuning.FIRST_WAVE, 4) if is_box else (Tuning.FIRST_WAVE, 2)
        yield from peaks.climb_from(
            (yield from seeds.scanned(evaluator, peaks.best))[: Tuning.REPEATS]
        )
        while True:
            before = evaluator.spent
            climbs = yield from self._wave(size, count)
            cost = max(evaluator.spent - before - size, 1) / max(climbs, 1)
            while (
                self._is_hard_to_reach()
                and max(evaluator.spent, self._wanted()) <= Tuning.PATIENCE / 3
            ):
                if not (yield from self._climb_from_scatter(1)):
                    break
                yield from self._climb_from_redrawn(1)
                yield from self._follow_symmetries()
            wanted = self._wanted()
            left = max(min(wanted, 4 * Tuning.PATIENCE), least) - evaluator.spent
            if left <= 0:
                break
            # Climbs get about as many evaluations as the scatter, unless none is worth making.
            size = int(np.clip(left / 2, Tuning.FIRST_WAVE, 2 * size))
            count = int(np.clip(size / cost / 4, 2, size / (4 * Tuning.REPEATS)))
        if self._is_product():
            return SearchReport(peaks=len(peaks.all), is_product=True)
        unsettled = "peaks" * (wanted > 1.5 * evaluator.spent)  # one came in the last quarter
        # A constant may be a flat density. One as low as a floor stands in for something smaller.
        if self._is_on_plateau() and self._is_floor():
            unsettled = "plateau"
        unseen = (
            1.0 if unsettled == "plateau" else 0.0 if self._is_on_plateau() else peaks.unseen_mass()
        )
        return SearchReport(0, len(peaks.all), unseen, unsettled)

    def _wave(self, size: int, count: int) -> Search[int]:
        """Evaluate `size` points, and climb from `count` of each kind. Returns how many climbs."""
        peaks, rng, constraints = self.peaks, self.rng, self.evaluator.constraints
        redrawn = count if len(self.positions) else 0  # not in the first wave
        fresh = seeds.scatter(self.target, constraints, peaks.best, self.guesses, size, rng)
        on_lines = 0 if self._is_on_plateau() else size // 3 * (1 + self._is_bumpy())
        if self._is_bumpy():
            # A narrow peak's twins often share its place, and differ in a sign or a phase.
            twins = fresh[-size // Tuning.REPEATS :]
            twins[:] = np.where(rng.random(twins.shape) < 0.5, peaks.best.centre, twins)
        yield from self._look_at(fresh[on_lines:])
        climbs = yield from self._climb_from_scatter(count)

        # Through the best peak and some others, since a line shows only what suits its peak.
        others = peaks.modes()[1 : 4 * Tuning.REPEATS]
        picked = rng.permutation(len(others))[
            : max(Tuning.WINDOW - 1, 2 * on_lines // Tuning.FIRST_WAVE)
        ]
        through = [peaks.best, *(others[index] for index in picked)]
        if len(peaks.all) > Tuning.REPEATS:
            # Peaks are narrow where they are many, so half of the values follow those seen.
            centres = [mode.centre for mode in peaks.modes()]
            fresh[: on_lines // 2] = np.quantile(centres, rng.random(on_lines // 2), axis=0)
        weights = 1 + self.bumps + self.target.dim * self._flat_coordinates()
        bumps, counts = yield from seeds.line_bumps(
            self.evaluator, through, fresh[:on_lines], weights, rng
        )
        self.bumps = np.maximum(self.bumps, counts)
        if self._is_bumpy():
            bumps = bumps[self._are_new(bumps)]
        rivals = peaks.modes(Tuning.NEGLIGIBLE)[: Tuning.MAX_MODES]
        swapped = yield from seeds.exchanged(
            self.evaluator, rivals[rng.integers(len(rivals))], size // 32, rng
        )
        yield from peaks.climb_from(np.vstack([bumps[:count], swapped[:count]]))

        yield from self._climb_from_redrawn(redrawn)
        yield from peaks.merge_rivals()
        yield from self._follow_symmetries()
        return redrawn + climbs + len(bumps[:count]) + len(swapped[:count])

    def _are_new(self, bumps: Floats) -> Bools:
        """Along the bumpiest coordinate, which are clear of the peaks that are well known.

        Every line meets those, and they would take all the climbs.
        """
        along, is_new = np.argmax(self.bumps), np.ones(len(bumps), dtype=bool)
        # The narrowest peak sets the reach, since a broad one may have a needle on it.
        reach = Tuning.REPEATS * min(widths_of(mode.axes)[along] for mode in self.peaks.modes())
        for peak in self.peaks.all:
            if peak.hits > 2:
                is_new &= np.abs(bumps[:, along] - peak.mode.centre[along]) > reach
        return is_new

    def _climb_from_scatter(self, count: int) -> Search[int]:
        """From `count` surprising points and as many that are far from any better one."""
        if self.is_tried.all():
            return 0
        peaks, constraints, rows = self.peaks, self.evaluator.constraints, np.empty(0, dtype=int)
        positions, modes = into_cell(constraints, peaks.symmetry, self.positions)[0], peaks.modes()
        for order in (
            seeds.surprising(constraints, positions, self.log_targets, modes[: Tuning.MAX_MODES]),
            seeds.nearest_better(positions, self.log_targets, modes),
        ):
            rows = np.append(rows, order[~self.is_tried[order]][:count])
            self.is_tried[rows] = True
        yield from peaks.climb_from(positions[rows])
        return len(rows)

    def _climb_from_redrawn(self, count: int) -> Search[None]:
        """From the best peak with a coordinate drawn afresh, which can give an idle term a use."""
        starts, rows = np.tile(self.peaks.best.centre, (count, 1)), np.arange(count)
        columns = self.rng.integers(self.target.dim, size=count)
        starts[rows, columns] = self.rng.choice(self.positions, count)[rows, columns]
        yield from self.peaks.climb_from(starts, hit=0)

    def _follow_symmetries(self) -> Search[None]:
        """Find them, and climb from the images under near-symmetries that are high and unknown."""
        peaks = self.peaks
        yield from peaks.test_separability()
        if peaks.is_separable or self._is_on_plateau():
            return
        images = yield from peaks.find_symmetries()
        images = into_cell(self.evaluator.constraints, peaks.symmetry, images)[0]
        for mode in peaks.modes(Tuning.NEGLIGIBLE):
            images = images[np.sum(whitened(images - mode.centre, mode.axes) ** 2, axis=1) > 4]
        log_targets = yield from self.evaluator.log_targets(images)
        order = np.argsort(-log_targets)[: Tuning.REPEATS]
        lowest = peaks.best.log_target - 2 * (Tuning.NEGLIGIBLE + self.target.dim)
        yield from peaks.climb_from(images[order[log_targets[order] > lowest]])

    def _look_at(self, positions: Floats) -> Search[None]:
        """Keep the points that are on neither a wall nor a plateau, where a climb has no slope."""
        log_targets = yield from self.evaluator.log_targets(positions)
        levels = log_likelihoods(self.target, self.evaluator.constraints, positions, log_targets)
        is_useful = np.isfinite(levels)
        if is_useful.any():
            median = np.sort(levels[is_useful])[is_useful.sum() // 2]
            is_level = are_equal(levels, median)
            if is_level.sum() > max(is_useful.sum() / 2, 1):
                self.plateau, is_useful = median, is_useful & ~is_level
        self.positions = np.vstack([self.positions, positions[is_useful]])
        self.log_targets = np.append(self.log_targets, log_targets[is_useful])
        self.is_tried = np.append(self.is_tried, np.zeros(is_useful.sum(), dtype=bool))

    def _is_on_plateau(self) -> bool:
        best = self.peaks.best
        level = log_likelihoods(
            self.target, self.evaluator.constraints, best.centre[None], np.array([best.log_target])
        )
        return self.plateau is not None and bool(are_equal(level, self.plateau)[0])

    def _is_floor(self) -> bool:
        """Whether the plateau is far below both 1 and the density of a uniform distribution."""
        ranges = self.target.parameters.upper - self.target.parameters.lower
        log_volume = np.log(ranges[np.isfinite(ranges)]).sum()
        return self.plateau is not None and self.plateau < min(0, -log_volume) - Tuning.NEGLIGIBLE

    def _flat_coordinates(self) -> Floats:
        """A uniform coordinate's logit has a Laplace sd of √2. Above 1 the data say little."""
        return (self.evaluator.constraints.kinds == LOGIT) & (widths_of(self.peaks.best.axes) > 1)

    def _is_hard_to_reach(self) -> bool:
        """Whether most climbs ended low or were given up. They may have missed a higher top."""
        hits = sum(peak.hits for peak in self.peaks.all[: len(self.peaks.modes(Tuning.NEGLIGIBLE))])
        return hits < min(1 + self.is_tried.sum() / 2, Tuning.REPEATS / 2)

    def _is_bumpy(self) -> bool:
        return bool(self.bumps.max() >= Tuning.RUGGED)

    def _is_product(self) -> bool:
        """Whether the peaks are combinations of the modes of several coordinates."""
        modes = self.peaks.modes(self.margin)
        spreads = np.ptp([mode.centre for mode in modes], axis=0) / widths_of(modes[0].axes)
        return self.peaks.is_separable and len(modes) > Tuning.MAX_MODES and np.sum(spreads > 2) > 1

    def _wanted(self) -> float:
        """The evaluations that the evidence so far calls for."""
        peaks, spent = self.peaks, self.evaluator.spent
        if self._is_product():
            return 0
        if self._is_on_plateau():
            # A log likelihood of just 0 is how people ask for the prior, and is no floor.
            is_zero = are_equal(np.zeros(1), self.plateau or 0)[0]
            return 2 * (Tuning.FIRST_WAVE if is_zero else Tuning.PATIENCE)
        rivals = (
            0
            if self.peaks.is_separable and not self._is_bumpy()
            else len(peaks.modes(Tuning.NEGLIGIBLE)) - 1
        )
        is_open = peaks.unseen_mass() > Tuning.MATTERS
        latest = peaks.last_discovery()
        if (
            rivals
            or len(peaks.all) >= Tuning.RUGGED
            or self._is_bumpy()
            or self.plateau is not None
        ):
            # Where no peak stands out among many bumps, all may be noise beside one that is unseen.
            may_be_noise = self._is_bumpy() and rivals > 1
            if may_be_noise:
                latest = max(latest, *(peak.found_at for peak in peaks.all[: Tuning.RUGGED]))
                is_open |= rivals > 2 * Tuning.MAX_MODES and not peaks.is_separable
            least = Tuning.PATIENCE * (1 + may_be_noise + (rivals >= Tuning.RUGGED))
            return max(least, 2 * latest, 2 * spent * is_open)
        # A sum of like terms has lesser maxima, in which two of them share one job.
        if is_open or peaks.generators or self._flat_coordinates().any():
            return Tuning.PATIENCE / 3
        return 2 * latest * (len(peaks.all) > 1)
