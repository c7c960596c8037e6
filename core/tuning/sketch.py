"""A first, rough map from the draws alone. The levels mislead until a map is nearly right."""

import numpy as np

from core.arrays import Floats, Ints
from core.kernels.transport import MEAN, SPREAD
from core.tuning.fit import Fitting
from core.tuning.lesson import Lesson
from core.tuning.part import CHANNEL, COORDINATE, ONE, Part
from core.tuning.terms import keys

PASSES = 4


def sketched(part: Part, lesson: Lesson) -> Part:
    # The draws count for more than they are worth here. Terms that do not pay go later.
    draws = lesson._replace(weights=lesson.weights * 0.5 / lesson.trust, trust=1e-12)
    draws = draws.where(lesson.weights > 0.02 * lesson.weights.mean())
    return _Scoring(part, draws).improve(PASSES, fit_tails=False).part


class _Scoring(Fitting):
    """Fisher's scoring of means and spreads.

    Gauss-Newton takes a missing bend for outliers, and would see little to gain from it.
    """

    def _information(self) -> tuple[Floats, Floats]:
        shrink = self.fit.surface.shrink
        return np.array([shrink, np.full_like(shrink, np.sqrt(2))]), self._lesson.weights

    def _candidates(self) -> Ints:
        terms = super()._candidates()
        # Hinges can mimic a parabola among the draws, and then part from it beyond them.
        is_smooth = np.append(True, (self.fit.part.necks[:, None] != 0) | [True, False, False])
        is_smooth_mean = (terms[:, CHANNEL] == MEAN) & is_smooth[terms[:, ONE:]].all(axis=1)
        return terms[is_smooth_mean | (terms[:, CHANNEL] == SPREAD)]

    def _curvature(self, terms: Ints, design: Floats, jacobian: Floats) -> Floats:
        roots, weights = self._information()
        rows = roots[terms[:, CHANNEL], terms[:, COORDINATE]] * design * np.sqrt(weights)
        slots, curvature = keys(terms) >> 40, np.zeros((len(jacobian), len(jacobian)))
        for slot in np.unique(slots):
            own = np.flatnonzero(slots == slot)
            curvature[np.ix_(own, own)] = rows[own] @ rows[own].T
        return curvature
