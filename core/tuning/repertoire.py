"""The moves that `auto` has learned, and how well each of them did last."""

from dataclasses import dataclass

import numpy as np

from core.arrays import Floats
from core.kernels.advance import joined
from core.kernels.output import Trail
from core.kernels.state import CRANK, INDEPENDENT, LEAP, MARGINAL, MOVES, REFERENCE, WALK, Kernel
from core.tuning.climb import Peak
from core.tuning.lesson import lesson_from
from core.tuning.mix import PERFECT, chances_from, steps_per_draw
from core.tuning.modes import laplace_parts
from core.tuning.part import Part
from core.tuning.peaks import MOST_PEAKS
from core.tuning.proposal import assembled, refitted
from core.tuning.scouts import ridge_coordinates
from core.tuning.tables import tabulated
from core.tuning.traits import Traits

# The least shares of the walk, independent draws, Crank-Nicolson and leaps. The warm-up gives more
# to those that find what is not known, and to the scouts.
FLOORS, EXPLORING_FLOORS = (0.025, 0.03, 0.025, 0.02), (0.08, 0.15, 0.12, 0.04)
SCOUT_SHARE, EXPLORING_SCOUT_SHARE = 0.12, 0.35
# The share of each marginal's table that does not come from the draws.
DEFENCE = 0.2
# A fit with residuals this small needs no further round to prove it.
NEAR_PERFECT = 0.26
# Above this dimension a fit takes longer than the few evaluations that it would save a good one.
COSTLY_DIM = 150
# So many steps for each effective draw may mean that coordinates have modes of their own.
SUSPICIOUSLY_SLOW = 20


@dataclass
class Repertoire:
    peaks: list[Peak]
    parts: list[Part]
    traits: Traits
    scores: Floats  # of each move
    uses_tables: bool

    @classmethod
    def first(cls, peaks: list[Peak], traits: Traits) -> "Repertoire":
        scores = np.zeros(len(MOVES))
        scores[[WALK, INDEPENDENT, CRANK]] = 0.3, 1, 0.6
        return cls(peaks, laplace_parts(peaks), traits, scores, uses_tables=len(peaks) > 1)

    @property
    def is_intricate(self) -> bool:
        """With several peaks, a neck or a thin ridge, there is more to find than speed shows."""
        is_narrow = any(part.necks.any() or len(ridge_coordinates(part)) for part in self.parts)
        return len(self.peaks) > 1 or is_narrow

    @property
    def is_near_perfect(self) -> bool:
        is_promising = not self.is_intricate and self.scores.max() > 0.4 * PERFECT
        return bool(is_promising and self.parts[0].misfit < NEAR_PERFECT)

    @property
    def _is_separable(self) -> bool:
        """Whether the tables do so much better than the mixture that fitting it is a waste."""
        to_beat = max(5 * self.scores[[INDEPENDENT, CRANK]].max(), 0.3 / len(self.parts[0].order))
        return bool(len(self.peaks) > MOST_PEAKS and self.scores[MARGINAL] > to_beat)

    def learned(self, kernel: Kernel, trails: list[Trail]) -> Kernel:
        """Refit to the latest rounds. The first, and all but the last three, are not draws."""
        first_trusted = max(len(trails) - 3, min(1, len(trails) - 1))
        points = joined(trails[first_trusted:], axis=1).points
        draws = points.reshape(-1, points.shape[-1])
        is_done = draws.shape[1] > COSTLY_DIM and self.scores[INDEPENDENT] > 0.6 * PERFECT
        if not (self._is_separable or is_done):
            lesson = lesson_from(trails, first_trusted)
            is_slow = len(trails) > 2 and bool(self.scores.max() < 0.4 * PERFECT)
            self.parts = refitted(self.parts, lesson, draws, self.traits, is_slow)
        if self.is_near_perfect:
            self.scores[INDEPENDENT] = max(self.scores.max(), 0.9 * PERFECT)
        is_crawling = len(trails) > 2 and self.slowness() > SUSPICIOUSLY_SLOW
        self.uses_tables = len(self.peaks) > 1 or is_crawling
        if self.uses_tables:
            kernel = kernel._replace(marginals=tabulated(self.peaks, draws, DEFENCE))
        heaviest = max(self.parts, key=lambda part: part.weight)
        return kernel._replace(factors=heaviest.factor[None].copy())

    def slowness(self) -> float:
        """The steps for each effective draw that the scores promise after warm-up."""
        return steps_per_draw(self.scores, self._chances(is_exploring=False))

    def armed(self, kernel: Kernel, is_exploring: bool) -> Kernel:
        share = EXPLORING_SCOUT_SHARE if is_exploring else SCOUT_SHARE
        mixture = assembled(self.parts, self.peaks, share)
        return kernel._replace(chances=self._chances(is_exploring)[None], mixture=mixture)

    def _chances(self, is_exploring: bool) -> Floats:
        floors = np.zeros(len(MOVES))
        floors[[WALK, INDEPENDENT, CRANK, LEAP]] = EXPLORING_FLOORS if is_exploring else FLOORS
        if self.uses_tables:
            floors[[MARGINAL, REFERENCE]] = (0.12 if len(self.peaks) > 1 else 0.03), 0.02
        if self._is_separable:
            floors[[INDEPENDENT, CRANK]] = 0
        return chances_from(self.scores, floors)
