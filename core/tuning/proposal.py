"""Refits the learned proposal: each part to the points that it is responsible for."""

from dataclasses import replace

import numpy as np

from core.arrays import Bools, Floats, Ints
from core.kernels.mixture import weigh
from core.tuning.covariance import learned_factor
from core.tuning.fit import Fit, Fitting
from core.tuning.lesson import Lesson
from core.tuning.necks import necks_of
from core.tuning.order import causal_order
from core.tuning.part import Part, as_mixture, linear_part
from core.tuning.skirt import with_skirt

# With residuals this small, a map built afresh would gain too little to be worth its time.
FITS_WELL = 0.3
# In nats for each point: what it is worth for a map to know of a neck.
FORESIGHT = 0.5
# Every part keeps this much weight between them, so that no known mode is ever lost.
SPARE_WEIGHT = 0.04


def refitted(parts: list[Part], lesson: Lesson, draws: Floats, is_positive: Bools) -> list[Part]:
    """`draws` are rows in the chains' order, from which the covariances are learned."""
    if len(parts) == 1:
        return [_refitted(parts[0], lesson, draws, is_positive)]
    mixture = as_mixture(parts)
    shares, homes = (weigh(mixture, rows)[1].sum(axis=2) for rows in (lesson.points, draws))
    fitted = []
    for index, part in enumerate(parts):
        share = shares[:, index]
        own = Lesson(
            lesson.points, lesson.levels + np.log(share), lesson.weights * share, lesson.trust
        ).where(share > 0.2)
        part = _refitted(part, own, draws[homes.argmax(axis=1) == index], is_positive)
        # The old weight counts as a few draws, since chains may not have crossed over yet.
        seen = lesson.weights @ share + 20 * part.weight / sum(p.weight for p in parts)
        weight = seen / (lesson.weights.sum() + 20) + SPARE_WEIGHT / len(parts)
        fitted.append(replace(part, weight=float(weight)))
    return fitted


def _refitted(part: Part, lesson: Lesson, draws: Floats, is_positive: Bools) -> Part:
    dim = len(part.order)
    if len(lesson.levels) < 12 + 4 * dim or len(draws) < 8 or not lesson.weights.sum() > 1:
        return part
    factor = learned_factor(draws[None], part.factor)
    necks = necks_of(lesson.points, lesson.levels, lesson.weights)
    best = Fitting(part, lesson).improve()
    # A map that knows of a neck carries on into it, however well another fits the draws so far.
    is_blind = bool(np.any((necks[part.order] != 0) & (part.necks == 0)))
    if is_blind or not (best.misfit.spread < FITS_WELL and best.cost < np.inf):
        fresh = _fresh_fit(lesson, factor, is_positive, necks)
        if fresh.price < best.price + is_blind * FORESIGHT * lesson.trust * len(lesson.levels):
            best = fresh
    if best.cost < np.inf:
        part = with_skirt(
            replace(best.part, weight=part.weight, misfit=best.misfit.spread),
            best.surface.squares,
            lesson.weights,
        )
    return replace(part, factor=factor)


def _fresh_fit(lesson: Lesson, factor: Floats, is_positive: Bools, necks: Ints) -> Fit:
    """Whitening mixes the coordinates, which hides a sparse structure. So try without it too."""
    centre = lesson.weights @ lesson.points / lesson.weights.sum()
    order = causal_order(lesson.points - centre, lesson.weights, factor, is_positive, necks)
    dof = 30.0 + 5 * len(order)
    frames = [True, False] if len(factor) > 1 else [True]
    fittings = [Fitting(linear_part(centre, factor, order, dof, w, necks), lesson) for w in frames]
    return min(fittings, key=lambda fitting: fitting.improve(2, fit_tails=False).price).improve()
