"""Refits the learned proposal, and changes its number of parts where that fits better."""

from dataclasses import replace

import numpy as np

from core.arrays import Floats
from core.kernels.mixture import Mixture, weigh
from core.tuning.climb import Peak
from core.tuning.covariance import learned_factor, whitened
from core.tuning.fit import price_of_terms
from core.tuning.lesson import HOPELESS, Lesson
from core.tuning.misfit import GOOD_ENOUGH, Misfit, misfit
from core.tuning.modes import laplace_parts
from core.tuning.part import Part, as_mixture, linear_part
from core.tuning.peaks import MOST_PEAKS, weighty
from core.tuning.refit import refitted_part
from core.tuning.scouts import scouts
from core.tuning.traits import Traits

MOST_PARTS = 8
# Every part keeps this much weight between them, so that no known mode is ever lost.
SPARE_WEIGHT = 0.04
# With residuals beyond this, another number of parts is worth a try.
FITS_BADLY = 0.5
# Effective draws for each dimension, without which a new part would only fit noise.
DRAWS_TO_SPLIT = 15


def refitted(
    parts: list[Part], lesson: Lesson, draws: Floats, traits: Traits, is_slow: bool = False
) -> list[Part]:
    """`draws` are rows in the chains' order, from which the covariances are learned.

    A map can fit every level and still waste its mass between modes, which only `is_slow` shows.
    """
    parts = _each_refitted(parts, lesson, draws, traits)
    state = _misfit(parts, lesson)
    if not (state.spread > FITS_BADLY or (is_slow and state.spread > 1.5 * GOOD_ENOUGH)):
        return parts
    rivals = [parts]
    if len(parts) > 1:
        # One map may do for all. The other parts stay as spares, in case they are true modes.
        main, *rest = sorted(parts, key=lambda part: -part.weight)
        whole = refitted_part(replace(main, weight=1.0), lesson, draws, traits)
        rivals.append([whole, *(replace(part, weight=SPARE_WEIGHT / len(rest)) for part in rest)])
    may_split = len(parts) < MOST_PARTS and lesson.weights.sum() > DRAWS_TO_SPLIT * draws.shape[1]
    if may_split and (more := _with_another_part(parts, lesson, state, draws)):
        rivals.append(_each_refitted(more, lesson, draws, traits))
    return min(rivals, key=lambda rival: _misfit(rival, lesson).total + _price(rival))


def assembled(parts: list[Part], peaks: list[Peak], scout_share: float) -> Mixture:
    """The parts, their scouts, and each peak's first fit, so that no poor refit can lose a mode."""
    firsts = laplace_parts(peaks) if len(weighty(peaks)) > 1 and len(peaks) <= MOST_PEAKS else []
    spares = [replace(part, weight=SPARE_WEIGHT / len(firsts)) for part in firsts]
    return as_mixture([*parts, *scouts(parts, scout_share), *spares])


def _shares(parts: list[Part], points: Floats) -> Floats:
    return weigh(as_mixture(parts), points)[1].sum(axis=2)


def _misfit(parts: list[Part], lesson: Lesson) -> Misfit:
    return misfit(lesson, weigh(as_mixture(parts), lesson.points)[0])


def _price(parts: list[Part]) -> float:
    dim = len(parts[0].order)
    return sum(price_of_terms(part.terms) + 10 + dim * (dim + 3) / 2 for part in parts)


def _each_refitted(parts: list[Part], lesson: Lesson, draws: Floats, traits: Traits) -> list[Part]:
    """One step of EM: each part learns the share of the target that it is responsible for."""
    if len(parts) == 1:
        return [refitted_part(parts[0], lesson, draws, traits)]
    shares, homes = _shares(parts, lesson.points), _shares(parts, draws).argmax(axis=1)
    fitted = []
    for index, part in enumerate(parts):
        share = shares[:, index]
        own = Lesson(
            lesson.points, lesson.levels + np.log(share), lesson.weights * share, lesson.trust
        )
        # The old weight counts as a few draws, since chains may not have crossed over yet.
        seen = lesson.weights @ share + 20 * part.weight / sum(each.weight for each in parts)
        weight = seen / (lesson.weights.sum() + 20) + SPARE_WEIGHT / len(parts)
        lowest = own.levels[own.weights > 0.1 * lesson.weights.mean()].min(initial=np.inf)
        own = own.where((share > 0.2) & (own.levels > lowest - HOPELESS))
        part = refitted_part(part, own, draws[homes == index], traits)
        fitted.append(replace(part, weight=float(weight)))
    return fitted


def _with_another_part(
    parts: list[Part], lesson: Lesson, state: Misfit, draws: Floats
) -> list[Part] | None:
    """Grow a part, by two-means, from the point where the proposal falls shortest."""
    seed = lesson.points[np.argmax(state.pulls * (lesson.weights > 0))]
    index = int(_shares(parts, seed[None])[0].argmax())
    parent, own = parts[index], draws[_shares(parts, draws).argmax(axis=1) == index]
    if len(own) == 0:
        return None
    white = whitened(own - seed, parent.factor)
    centres = np.array([np.zeros_like(seed), white.mean(axis=0)])
    for _ in range(5):
        is_new = (
            white @ (centres[0] - centres[1])
            > (centres[0] @ centres[0] - centres[1] @ centres[1]) / 2
        )
        if not 4 * len(seed) + 12 < is_new.sum() < len(own) - 4 * len(seed) - 12:
            return None
        centres = np.array([white[is_new].mean(axis=0), white[~is_new].mean(axis=0)])
    halves = []
    for rows in (own[is_new], own[~is_new]):
        factor = learned_factor(rows[None], parent.factor)
        half = linear_part(rows.mean(axis=0), factor, parent.order, 30.0, whiten=True)
        halves.append(replace(half, weight=parent.weight * len(rows) / len(own)))
    return [*parts[:index], *halves, *parts[index + 1 :]]
