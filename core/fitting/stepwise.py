"""Which terms a conditional of the sparse map has, by stepwise selection."""

from itertools import combinations

import numpy as np

from core.arrays import Floats, Ints
from core.constants import GradientTuning
from core.fitting.conditional import (
    CHANNEL,
    CHANNELS,
    ONE,
    OTHER,
    Conditional,
    design_of,
    optimised,
    solved,
    with_best_mean,
)
from core.proposal.sparse_map import BASE, BUMP, LOG_SD, PULL, SWITCH


def _shortlist(fit: Conditional, hints: Ints) -> Ints:
    """The present parents, the hints, and the features that follow what is left to explain."""
    data, (residuals, slopes, _) = fit.data, fit.linearised
    allowed = np.flatnonzero(data.may_be_parent)
    if len(allowed) <= GradientTuning.SHORTLIST:
        return allowed
    left = np.array([residuals, residuals * slopes[LOG_SD], data.features[data.own]], np.float32)
    linear, squares = data.screened
    of_mean, of_sd, of_own = np.square(left @ linear.T)
    # What a feature shares with x is already explained, so only the rest of it counts.
    of_mean /= np.maximum(1 - of_own / len(residuals), 1e-6)
    scores = np.array([of_mean, of_sd, np.square(squares @ left[0])])[:, allowed]
    count = GradientTuning.SHORTLIST // 2
    best = np.argpartition(scores, -count)[:, -count:]
    best = np.take_along_axis(best, np.take_along_axis(scores, best, 1).argsort(), 1)
    found = allowed[np.concatenate([best[0], best[1, -2:], best[2, -1:]])]
    return np.unique(
        np.concatenate([found, fit.parents, data.hubs, hints[data.may_be_parent[hints]]])
    )


def _candidates(fit: Conditional, hints: Ints, is_last: bool) -> tuple[Ints, Floats]:
    """Terms to try, and the fall in the loss that each must bring: as a share, and at least."""
    listed, parents, data = _shortlist(fit, hints), fit.parents, fit.data
    singles, count = np.append(0, listed), len(fit.linearised[1])
    terms = np.zeros((count, len(singles), 3), dtype=np.int64)
    terms[..., CHANNEL], terms[..., ONE] = CHANNELS[:count], singles
    pairs = [*zip(listed, listed, strict=True), *combinations(parents, 2)]
    products = [
        (channel, *pair) for channel in (BASE, PULL)[: 1 + fit.has_switch] for pair in pairs
    ]
    terms = np.vstack([terms.reshape(-1, 3), np.array(products, dtype=np.int64).reshape(-1, 3)])
    is_known, is_scale = np.zeros((2, len(data.features)), dtype=bool)
    is_scale[fit.scales] = True
    is_known[0] = is_known[parents] = is_known[data.hubs] = True
    least = np.where(is_known[terms[:, ONE]], fit.least_gain, data.least_gain)
    # One that was picked from among many gains more by chance.
    is_known[hints], is_product = True, terms[:, OTHER] > 0
    penalties = GradientTuning.PENALTY + ~is_known[terms[:, ONE]] * 2 * np.log(len(is_known))
    shares = penalties * (1 + is_product) / (len(fit.sd) - len(fit.terms))
    # A product extrapolates worst. So does a base that curves, since only it is left down a funnel.
    is_risky, is_base = is_product & (not is_last), terms[:, CHANNEL] == BASE
    if fit.has_switch:
        is_risky |= is_base & (is_product | is_scale[terms[:, ONE]])
        shares[is_base] *= GradientTuning.BASE_PENALTY
    # Chance parents of an sd would be exponentiated.
    is_exponent = (terms[:, CHANNEL] == LOG_SD) | (terms[:, CHANNEL] == SWITCH)
    is_scale[0] = is_scale[data.hubs] = True
    shares[is_exponent & ~is_scale[terms[:, ONE]]] *= GradientTuning.BASE_PENALTY
    shares[is_risky] = np.maximum(shares[is_risky], GradientTuning.PLAIN_SHARE)
    least[is_risky | is_product] = data.least_gain
    return terms, np.array([shares, least])


def _promising(fit: Conditional, terms: Ints, demands: Floats, room: int) -> Ints:
    """Forward selection in the linearised model."""
    residuals, slopes, jacobian = fit.linearised
    columns = slopes[terms[:, CHANNEL]] * design_of(fit.data, terms)
    floor = 1e-9 * np.einsum("tp,tp->t", columns, columns) + 1e-300
    both = np.vstack([columns, residuals])
    both -= solved(jacobian @ jacobian.T, jacobian @ both.T).T @ jacobian
    chosen: list[int] = []
    for _ in range(min(room, GradientTuning.TERMS_AT_ONCE)):
        lengths, along = np.einsum("tp,tp->t", both, both), both[:-1] @ both[-1]
        gains = along**2 / (lengths[:-1] + floor)
        needed = np.maximum(demands[0] * lengths[-1], demands[1] * len(residuals))
        best = int(np.argmax(gains / needed))
        if not gains[best] > needed[best]:
            break
        chosen.append(best)
        both -= np.outer(both @ both[best] / lengths[best], both[best])
    return terms[chosen]


def _pruned(fit: Conditional) -> Conditional:
    """Without the terms that later ones have made idle."""
    jacobian = fit.linearised[2]
    gram, coefficients = jacobian @ jacobian.T / len(fit.sd), fit.coefficients
    inverse, is_kept = solved(gram, np.eye(len(gram))), np.ones(len(gram), dtype=bool)
    may_go, least = fit.terms[:, ONE] > 0, fit.worthwhile(GradientTuning.PENALTY) / 2
    while True:
        losses = np.where(may_go & is_kept, coefficients**2 / inverse.diagonal(), np.inf)
        if not losses[worst := losses.argmin()] < least:
            break
        column, is_kept[worst] = inverse[worst] / inverse[worst, worst], False
        coefficients = coefficients - coefficients[worst] * column
        inverse = inverse - np.outer(column, inverse[worst])
    if is_kept.all():
        return fit
    fewer = optimised(Conditional(fit.data, fit.terms[is_kept], coefficients[is_kept]))
    return fewer if fewer.loss < fit.loss + 2 * least * np.sum(~is_kept) else fit


def _grown(fit: Conditional, hints: Ints, is_last: bool) -> Conditional:
    most = min(GradientTuning.MAX_TERMS, len(fit.sd) // GradientTuning.POINTS_A_TERM)
    fit, has_grown = optimised(fit), False
    for _ in range(GradientTuning.MAX_PASSES):
        if fit.loss < fit.least_gain or len(fit.terms) >= most:
            break
        candidates = _candidates(fit, hints, is_last)
        if not len(terms := _promising(fit, *candidates, most - len(fit.terms))):
            break
        fit, has_grown = optimised(fit.with_terms(terms)), True
    return _pruned(fit) if has_grown else fit


def _with_switch(fit: Conditional) -> Conditional:
    """One on the parent that scales x most. At the centre it keeps the sd and its slope.

    The mean starts again, since its terms may have been standing in for the switch.
    """
    of_sd = fit.terms[:, CHANNEL] == LOG_SD
    terms, coefficients = fit.terms[of_sd], fit.coefficients[of_sd]
    main = int(np.argmax(np.abs(coefficients) * (terms[:, ONE] > 0)))
    parent, slope = terms[main, ONE], coefficients[main]
    of_mean = [
        (channel, one, other)
        for _, one, other in fit.terms[~of_sd]
        if one not in fit.scales and not other
        for channel in (BASE, PULL)
    ]
    terms = np.vstack([terms, (SWITCH, parent, 0), (SWITCH, 0, 0), (BUMP, 0, 0), *of_mean])
    starts = []
    for share in GradientTuning.FIRST_SHARES:
        odds, start = share / (1 - share), np.zeros(len(terms))
        start[: len(coefficients) + 2] = *coefficients, 2 * slope * (1 + odds), np.log(odds)
        start[[0, main]] += np.log1p(odds) / 2, slope * odds
        starts.append(with_best_mean(Conditional(fit.data, terms, start)))
    return min(starts, key=lambda start: np.nan_to_num(start.loss, nan=np.inf))


def fitted(start: Conditional, hints: Ints) -> Conditional:
    """`hints` are features that are likely parents."""
    fit = _grown(start, hints, is_last=False)
    has_room = 2 * len(fit.terms) <= len(fit.sd) // GradientTuning.POINTS_A_TERM
    if has_room and len(fit.scales) and not fit.has_switch and fit.loss > fit.least_gain:
        switched = _grown(_pruned(optimised(_with_switch(fit))), hints, is_last=False)
        if switched.loss < fit.loss * (1 + GradientTuning.PENALTY / len(fit.sd)):
            fit = switched
    return _grown(fit, hints, is_last=True)
