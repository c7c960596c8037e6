"""Selects a map's terms: screening by a score test, then forward selection by penalised gain."""

import numpy as np

from core.arrays import Bools, Floats, Ints
from core.constants import Tuning
from core.proposal.transport import FEATURES_EACH, LEFT, LOG_SD, MEAN, RIGHT


def screened_terms(
    features: Floats, gradient_terms: Floats, curvature_terms: Floats, funnels: Ints
) -> Ints:
    """Candidate terms, ranked by gradient² / curvature: twice the gain if nothing else moved.

    `gradient_terms` and `curvature_terms` are (channel, coordinate, point): each point's
    contribution to the loss's negative gradient and to its curvature.
    """
    dim = gradient_terms.shape[1]
    limit = min(40 + 8 * dim, 300)
    tail_terms = np.array([(i, channel, 0, 0) for i in range(dim) for channel in (RIGHT, LEFT)])
    if not 1 < dim <= Tuning.COSTLY_DIM:
        return tail_terms
    # Single precision is ample for a ranking, and twice as fast.
    features = np.clip(features, -1e4, 1e4).astype(np.float32)
    sizes = curvature_terms.max(axis=2, keepdims=True)
    gradient_terms = (gradient_terms / np.sqrt(sizes)).astype(np.float32)
    curvature_terms = (curvature_terms / sizes).astype(np.float32)
    squares = features**2

    # One feature alone, or a coordinate's square, in any channel.
    ones = np.concatenate([np.arange(len(features)), np.arange(1, len(features), FEATURES_EACH)])
    others = np.where(np.arange(len(ones)) < len(features), 0, ones)
    singles = features[ones] * features[others]
    gains = (gradient_terms @ singles.T) ** 2 / (curvature_terms @ (singles**2).T + 1e-30)
    parents = (ones - 1) // FEATURES_EACH
    gains *= (parents >= 0) & (parents < np.arange(dim)[:, None])
    channel, coordinate, column = np.nonzero(gains)
    found = [np.column_stack([coordinate, channel, ones[column], others[column]])]
    scores = [gains[channel, coordinate, column]]

    by_parent = gains[..., 1 : len(features)].reshape(len(gains), dim, dim, -1).max(axis=(0, 3))
    # A parent of many, such as a hierarchical scale, may hide in each child's own noise.
    by_parent += by_parent.sum(axis=0) / np.maximum(np.arange(dim)[::-1], 1)
    for i in range(1, dim):
        likeliest = np.argsort(-by_parent[i, :i])[: Tuning.MAX_PARENTS]
        rows = (1 + FEATURES_EACH * likeliest[:, None] + np.arange(FEATURES_EACH)).ravel()
        earlier, both = slice(1, 1 + FEATURES_EACH * i), [MEAN, LOG_SD]
        gradient = (gradient_terms[both, i, None] * features[rows]) @ features[earlier].T
        curvature = (curvature_terms[both, i, None] * squares[rows]) @ squares[earlier].T
        gain = (gradient**2 / (curvature + 1e-30)).ravel()
        best = np.argpartition(-gain, min(limit // 4, len(gain) - 1))[: limit // 4]
        channel, row, column = np.unravel_index(best, gradient.shape)
        pair = np.sort([rows[row], column + 1], axis=0)
        found.append(np.column_stack([np.full(len(best), i), channel, pair[1], pair[0]]))
        scores.append(0.7 * gain[best])  # the simpler term wins a near tie
    ranked = np.concatenate(found)[np.argsort(-np.concatenate(scores), kind="stable")]
    # A funnel's terms are so collinear that each looks useless alone, so all are offered.
    funnel_terms = [
        (i, channel, 1 + FEATURES_EACH * funnel + feature, 0)
        for funnel in np.flatnonzero(funnels)[:3]
        for i in range(funnel + 1, dim)
        for channel in (MEAN, LOG_SD)
        for feature in range(channel == MEAN, FEATURES_EACH)
    ]
    ranked = ranked[_extrapolates_safely(ranked, funnels)][:limit]
    return np.concatenate(
        [tail_terms, ranked, np.array(funnel_terms, dtype=np.int64).reshape(-1, 4)]
    )


def _extrapolates_safely(terms: Ints, funnels: Ints) -> Bools:
    """Only a mean may be quadratic, and only a log sd may be linear in a funnel's coordinate."""
    is_unbounded = np.zeros(1 + FEATURES_EACH * len(funnels), dtype=bool)
    is_unbounded[1::FEATURES_EACH] = funnels != 0
    _, channel, one, other = terms.T
    is_square = (other > 0) & ((one - 1) // FEATURES_EACH == (other - 1) // FEATURES_EACH)
    is_bounded = ~(is_unbounded[one] | is_unbounded[other]) | ((channel == LOG_SD) & (other == 0))
    return is_bounded & ((channel == MEAN) | ~is_square)


def keys(terms: Ints) -> Ints:
    """A number for each term, which sorts them by coordinate and channel."""
    return terms @ np.array([2**44, 2**40, 2**20, 1])


def forward_selection(
    curvature: Floats, gradient: Floats, penalties: Floats, room: int
) -> list[int]:
    """Greedily take the term with the largest gradient² / (2·curvature) − penalty, while positive.

    The present terms are already projected out, and a pivoted Cholesky step removes each new one.
    """
    gradient, left = gradient.copy(), curvature.diagonal().copy()
    negligible, columns, chosen = 1e-9 * left, np.empty((min(room, len(left)), len(left))), []
    for count in range(len(columns)):
        penalised_gains = np.where(left > negligible, 0.5 * gradient**2 / left - penalties, -1)
        best = int(penalised_gains.argmax())
        if not penalised_gains[best] > 0:
            break
        root = np.sqrt(left[best])
        column = columns[count] = (curvature[best] - columns[:count, best] @ columns[:count]) / root
        gradient -= column * gradient[best] / root
        left -= column**2
        left[best] = 0
        chosen.append(best)
    return chosen
