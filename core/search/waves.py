"""Waves of scattered points and climbs, and the evidence that decides how many."""

import numpy as np

from core.arrays import Floats
from core.kernels.constraints import LOGIT
from core.proposal.factors import whitened, widths_of
from core.search import seeds
from core.search.ask_tell import Search
from core.search.constants import (
    FIRST_WAVE,
    MATTERS,
    MAX_MODES,
    NEGLIGIBLE,
    PATIENCE,
    REPEATS,
    RUGGED,
)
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
        self.is_separable = False

    @property
    def margin(self) -> float:
        """Where each coordinate has its own modes, any one mode is light beside the best."""
        return NEGLIGIBLE + self.target.dim * self.is_separable

    def run(self, least: int) -> Search[SearchReport]:
        evaluator, peaks, size, count = self.evaluator, self.peaks, FIRST_WAVE, 2
        while True:
            before = evaluator.spent
            climbs = yield from self._wave(size, count)
            wanted = self._wanted()
            left = max(min(wanted, 4 * PATIENCE), least) - evaluator.spent
            if left <= 0:
                break
            # Climbs get about as many evaluations as the scatter, unless none is worth making.
            cost = max(evaluator.spent - before - size, 1) / max(climbs, 1)
            size = int(np.clip(left / 2, FIRST_WAVE, 2 * size))
            count = int(np.clip(size / cost / 4, 2, size / (4 * REPEATS)))
        if self._is_product():
            return SearchReport(peaks=len(peaks.all))
        unsettled = "peaks" * (wanted > evaluator.spent)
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
        fresh = seeds.scatter(self.target, constraints, peaks.best, self.guesses, size, rng)
        on_lines = 0 if self._is_on_plateau() else size // 3
        yield from self._look_at(fresh[on_lines:])
        positions = into_cell(constraints, peaks.symmetry, self.positions)[0]
        modes, starts = peaks.modes(), []
        if len(positions):
            for order in (
                seeds.surprising(constraints, positions, self.log_targets, modes[:MAX_MODES]),
                seeds.nearest_better(positions, self.log_targets, modes),
            ):
                rows = order[~self.is_tried[order]][:count]
                self.is_tried[rows] = True
                starts += list(positions[rows])
            yield from peaks.climb_from(np.reshape(starts, (-1, self.target.dim)))

        # The best peak, and another of the good ones in case the best is a dead end.
        modes = peaks.modes()
        through = [
            modes[0],
            *(modes[i] for i in rng.permutation(min(len(modes), MAX_MODES))[:1] if i),
        ]
        weights = 1 + np.sqrt(self.bumps) + self.target.dim * self._flat_coordinates()
        bumps, _, along = yield from seeds.line_bumps(
            self.evaluator, through, fresh[:on_lines], weights, rng
        )
        self.bumps = np.maximum(
            self.bumps, np.bincount(along, minlength=self.target.dim) / len(through)
        )
        swapped = seeds.exchanged(constraints, peaks.modes(NEGLIGIBLE)[:MAX_MODES], count // 2, rng)
        yield from peaks.climb_from(np.vstack([bumps[:count], swapped]))

        self.is_separable = len(peaks.all) > 1 and (yield from peaks.is_separable())
        if self.is_separable:
            peaks.forget_symmetry()
        elif not self._is_on_plateau():
            yield from self._follow((yield from peaks.find_symmetries()))
        return len(starts) + len(bumps[:count]) + len(swapped)

    def _follow(self, images: Floats) -> Search[None]:
        """Climb from the images under near-symmetries that are high, and are no known peak."""
        peaks = self.peaks
        images = into_cell(self.evaluator.constraints, peaks.symmetry, images)[0]
        for mode in peaks.modes(NEGLIGIBLE):
            images = images[np.sum(whitened(images - mode.centre, mode.axes) ** 2, axis=1) > 4]
        log_targets = yield from self.evaluator.log_targets(images)
        order = np.argsort(-log_targets)[:REPEATS]
        lowest = peaks.best.log_target - 2 * (NEGLIGIBLE + self.target.dim)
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
        return self.plateau is not None and self.plateau < min(0, -log_volume) - NEGLIGIBLE

    def _flat_coordinates(self) -> Floats:
        """A uniform coordinate's logit has a Laplace sd of √2. Above 1 the data say little."""
        return (self.evaluator.constraints.kinds == LOGIT) & (widths_of(self.peaks.best.axes) > 1)

    def _is_product(self) -> bool:
        """Whether the peaks are combinations of the modes of several coordinates."""
        modes = self.peaks.modes(self.margin)
        spreads = np.ptp([mode.centre for mode in modes], axis=0) / widths_of(modes[0].axes)
        return self.is_separable and len(modes) > MAX_MODES and np.sum(spreads > 2) > 1

    def _wanted(self) -> float:
        """The evaluations that the evidence so far calls for."""
        peaks, spent = self.peaks, self.evaluator.spent
        if self._is_product():
            return 0
        if self._is_on_plateau():
            return 2 * PATIENCE
        has_rivals = len(peaks.modes(NEGLIGIBLE)) > 1 and not self.is_separable
        is_rugged = max(len(peaks.all), self.bumps.max()) >= RUGGED
        is_open = peaks.unseen_mass() > MATTERS
        if has_rivals or is_rugged or self.plateau is not None:
            return max(PATIENCE, 2 * peaks.last_discovery(), 2 * spent * is_open)
        if is_open or self._flat_coordinates().any():
            return PATIENCE / 3
        return 2 * peaks.last_discovery() * (len(peaks.all) > 1)
