"""Which terms a map might gain, and which of those pay."""

import numpy as np

from core.arrays import Bools, Floats, Ints
from core.proposal.transport import FEATURES_EACH, LEFT, LOG_SD, MEAN, RIGHT

# Products are tried between any feature and those of this many of the likeliest parents.
HUBS = 4
# Beyond this, the pairs of coordinates are too many to screen.
MAX_DIM_FOR_PARENTS = 200


def screened_terms(features: Floats, gradient_terms: Floats, masses: Floats, funnels: Ints) -> Ints:
    """Terms by the gain that each would bring if no other coefficient moved.

    `gradient_terms` and `masses` are (channel, coordinate, point): shares of the gradient and
    of the curvature.
    """
    dim = gradient_terms.shape[1]
    most = min(40 + 8 * dim, 300)
    tail_terms = np.array([(i, channel, 0, 0) for i in range(dim) for channel in (RIGHT, LEFT)])
    if not 1 < dim <= MAX_DIM_FOR_PARENTS:
        return tail_terms
    # Single precision is ample for a ranking, and twice as fast.
    features = np.clip(features, -1e4, 1e4).astype(np.float32)
    sizes = masses.max(axis=2, keepdims=True)
    gradient_terms, masses = (
        (gradient_terms / np.sqrt(sizes)).astype(np.float32),
        (masses / sizes).astype(np.float32),
    )
    squares = features**2

    # One feature alone, or a coordinate's square, in any channel.
    ones = np.concatenate([np.arange(len(features)), np.arange(1, len(features), FEATURES_EACH)])
    others = np.where(np.arange(len(ones)) < len(features), 0, ones)
    singles = features[ones] * features[others]
    gains = (gradient_terms @ singles.T) ** 2 / (masses @ (singles**2).T + 1e-30)
    parents = (ones - 1) // FEATURES_EACH
    gains *= (parents >= 0) & (parents < np.arange(dim)[:, None])
    channel, coordinate, column = np.nonzero(gains)
    found = [np.column_stack([coordinate, channel, ones[column], others[column]])]
    scores = [gains[channel, coordinate, column]]

    by_parent = gains[..., 1 : len(features)].reshape(len(gains), dim, dim, -1).max(axis=(0, 3))
    # A parent of many, such as a hierarchy's spread, may hide in each child's own noise.
    by_parent += by_parent.sum(axis=0) / np.maximum(np.arange(dim)[::-1], 1)
    for i in range(1, dim):
        hubs = np.argsort(-by_parent[i, :i])[:HUBS]
        rows = (1 + FEATURES_EACH * hubs[:, None] + np.arange(FEATURES_EACH)).ravel()
        earlier = slice(1, 1 + FEATURES_EACH * i)
        force = (gradient_terms[[MEAN, LOG_SD], i, None] * features[rows]) @ features[earlier].T
        mass = (masses[[MEAN, LOG_SD], i, None] * squares[rows]) @ squares[earlier].T
        gain = (force**2 / (mass + 1e-30)).ravel()
        best = np.argpartition(-gain, min(most // 4, len(gain) - 1))[: most // 4]
        channel, row, column = np.unravel_index(best, force.shape)
        pair = np.sort([rows[row], column + 1], axis=0)
        found.append(np.column_stack([np.full(len(best), i), channel, pair[1], pair[0]]))
        scores.append(0.7 * gain[best])  # the simpler term wins a near tie
    ranked = np.concatenate(found)[np.argsort(-np.concatenate(scores), kind="stable")]
    # A neck's own terms overlap so much that each looks useless alone, so all are offered.
    own = [
        (i, channel, 1 + FEATURES_EACH * funnel + feature, 0)
        for funnel in np.flatnonzero(funnels)[:3]
        for i in range(funnel + 1, dim)
        for channel in (MEAN, LOG_SD)
        for feature in range(channel == MEAN, FEATURES_EACH)
    ]
    ranked = ranked[_extrapolates_safely(ranked, funnels)][:most]
    return np.concatenate([tail_terms, ranked, np.array(own, dtype=np.int64).reshape(-1, 4)])


def _extrapolates_safely(terms: Ints, funnels: Ints) -> Bools:
    """No log spread is a parabola, and down a neck nothing else goes on changing."""
    is_endless = np.zeros(1 + FEATURES_EACH * len(funnels), dtype=bool)
    is_endless[1::FEATURES_EACH] = funnels != 0
    _, channel, one, other = terms.T
    is_square = (other > 0) & ((one - 1) // FEATURES_EACH == (other - 1) // FEATURES_EACH)
    fades = ~(is_endless[one] | is_endless[other]) | ((channel == LOG_SD) & (other == 0))
    return fades & ((channel == MEAN) | ~is_square)


def keys(terms: Ints) -> Ints:
    """A number for each term, which sorts them by coordinate and channel."""
    return terms @ np.array([2**44, 2**40, 2**20, 1])


def worth_adding(curvature: Floats, gradient: Floats, penalties: Floats, room: int) -> list[int]:
    """Forward selection in a quadratic model, from which the present terms are projected out."""
    gradient, left = gradient.copy(), curvature.diagonal().copy()
    least, columns, chosen = 1e-9 * left, np.empty((min(room, len(left)), len(left))), []
    for count in range(len(columns)):
        profits = np.where(left > least, 0.5 * gradient**2 / left - penalties, -1)
        best = int(profits.argmax())
        if not profits[best] > 0:
            break
        root = np.sqrt(left[best])
        column = columns[count] = (curvature[best] - columns[:count, best] @ columns[:count]) / root
        gradient -= column * gradient[best] / root
        left -= column**2
        left[best] = 0
        chosen.append(best)
    return chosen
