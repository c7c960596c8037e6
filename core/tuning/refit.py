"""Refits one part: its present map competes with maps built afresh."""

from dataclasses import replace

import numpy as np

from core.arrays import Floats, Ints
from core.tuning.covariance import learned_factor
from core.tuning.fit import Fit, Fitting
from core.tuning.lesson import Lesson
from core.tuning.necks import necks_of, with_necks
from core.tuning.order import causal_order
from core.tuning.part import Part, linear_part
from core.tuning.radial import with_radial_fit
from core.tuning.sketch import sketched
from core.tuning.skirt import with_skirt
from core.tuning.traits import Traits

# With residuals this small, a map built afresh would gain too little to be worth its time.
FITS_WELL = 0.3
# Or this small, if the map has just beaten one.
FITS_FAIRLY = 0.6
MANY_DIMS = 30
# Unless the chains mix so slowly that their levels have less trust than this.
MIXING_WELL = 0.3
# In nats for each point: what it is worth for a map to know of a neck.
FORESIGHT = 0.25


def refitted_part(part: Part, lesson: Lesson, draws: Floats, traits: Traits) -> Part:
    dim = len(part.order)
    if len(lesson.levels) < 12 + 4 * dim or len(draws) < 8 or not lesson.weights.sum() > 1:
        return part
    factor = learned_factor(draws[None], part.factor)
    necks = necks_of(lesson.points, lesson.levels, lesson.weights) * ~traits.is_quadratic
    fitting = Fitting(part, lesson)
    if dim > MANY_DIMS and fitting.fit.misfit.spread > 1 and fitting.fit.cost < np.inf:
        refitting = Fitting(with_radial_fit(fitting.fit, lesson), lesson)
        fitting = min(fitting, refitting, key=lambda each: each.fit.cost)
    best = fitting.improve()
    # A map that knows of a neck carries on into it, however well another fits the draws so far.
    is_blind = bool(np.any((necks[part.order] != 0) & (part.necks == 0)))
    good_enough = FITS_FAIRLY if part.was_defended else FITS_WELL
    was_defended = False
    is_good = best.cost < np.inf and best.misfit.spread < good_enough and lesson.trust > MIXING_WELL
    # In many dimensions a fresh map is dear, and seldom better.
    is_futile = dim > MANY_DIMS and (
        part.was_defended or best.misfit.spread < FITS_FAIRLY or lesson.weights.sum() < dim
    )
    if is_blind or not (is_good or is_futile) or best.cost == np.inf:
        fresh = _fresh_fit(lesson, factor, traits, necks)
        if fresh.price < best.price + is_blind * FORESIGHT * lesson.trust * len(lesson.levels):
            best = fresh
        was_defended = best is not fresh
    if best.cost < np.inf:
        part = with_skirt(
            replace(best.part, weight=part.weight, misfit=best.misfit.spread),
            best.surface.squares,
            lesson.weights,
        )
    return replace(part, factor=factor, was_defended=was_defended)


def _fresh_fit(lesson: Lesson, factor: Floats, traits: Traits, necks: Ints) -> Fit:
    """Whitening mixes the coordinates, which hides a sparse structure. So try without it too."""
    centre = lesson.weights @ lesson.points / lesson.weights.sum()
    order = causal_order(lesson.points - centre, lesson.weights, factor, traits, necks)
    dof = 30.0 + 5 * len(order)
    frames = [True, False] if len(factor) > 1 else [True]
    plain = [linear_part(centre, factor, order, dof, whiten) for whiten in frames]
    fittings = [
        Fitting(sketched(with_necks(part, necks, traits.is_positive), lesson), lesson)
        for part in plain
    ]
    return min(fittings, key=lambda fitting: fitting.improve(1, fit_tails=False).price).improve()
