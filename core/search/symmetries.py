"""Finds symmetries of labels and signs: guesses, a test of each, and the group that they make."""

from dataclasses import replace

import numpy as np

from core.arrays import Bools, Floats, Ints
from core.constants import Tuning
from core.kernels.constraints import LOGIT, SAME, Constraints, constrain, unconstrain
from core.kernels.symmetry import Symmetry, folded
from core.proposal.factors import whitened, widths_of
from core.search.ask_tell import Evaluator, Search
from core.search.bfgs import Laplace
from core.search.merging import same_mode

# A map is three rows of integers: (g·x)ᵢ = mᵢ + signᵢ·(x − m)[orderᵢ] + turnsᵢ·periodᵢ/2, where m
# is the middle of the range, or 0. So maps compose exactly.
Map = Ints


def identity(dim: int) -> Map:
    return np.array([np.arange(dim), np.ones(dim), np.zeros(dim)], dtype=np.int64)


def _ends(constraints: Constraints) -> tuple[Floats, Floats]:
    is_angle, origins = constraints.periods > 0, constraints.origins
    upper = np.where(is_angle, origins + constraints.periods, constraints.upper)
    return np.where(is_angle, origins, constraints.lower), upper


def _alike(constraints: Constraints) -> Bools:
    """Which pairs of coordinates have the same range. An ordered one is like no other."""
    rules = constraints.rules
    own = rules.is_ordered * (1 + np.arange(len(rules.previous)))
    ranges = np.column_stack([rules.least, rules.most, constraints.periods, rules.simplex, own])
    ranges = np.column_stack([*_ends(constraints), ranges])
    return np.all(ranges == ranges[:, None], axis=2)


def _can_flip(constraints: Constraints) -> Bools:
    return np.isin(constraints.kinds, [SAME, LOGIT]) & ~constraints.rules.is_ordered


def _middles(constraints: Constraints) -> Floats:
    is_boxed = (constraints.kinds == LOGIT) & _can_flip(constraints)
    return np.where(is_boxed, _ends(constraints), 0).sum(axis=0) / 2


def _offsets(constraints: Constraints, maps: Map) -> Floats:
    ends = 2 * _middles(constraints)
    return ends * (maps[..., 1, :] < 0) + maps[..., 2, :] * constraints.periods / 2


def _slopes(constraints: Constraints, values: Floats) -> Floats:
    """dx/dy, which is 1 over the sum of the reciprocal distances to the bounds."""
    low, periods = constraints.lower, constraints.periods
    values = np.where(periods > 0, low + (values - low) % periods, values)
    nearness = 1 / (values - low) + 1 / (constraints.upper - values)
    return np.where((constraints.kinds == SAME) | constraints.rules.follows, 1, 1 / nearness)


def images(constraints: Constraints, maps: Map, positions: Floats) -> Floats:
    """Of several positions under one map, or of one position under several."""
    values = constrain(constraints, np.atleast_2d(positions))[0]
    moved = values[:, maps[..., 0, :]].reshape(-1, values.shape[1])
    return unconstrain(constraints, maps[..., 1, :] * moved + _offsets(constraints, maps))


def image_of(constraints: Constraints, g: Map, mode: Laplace) -> Laplace:
    centre = images(constraints, g, mode.centre)[0]
    values, log_jacobians = constrain(constraints, np.array([mode.centre, centre]))
    before, after = _slopes(constraints, values)
    axes = g[1] * (mode.axes * before)[:, g[0]] / after
    log_target = mode.log_target + log_jacobians[1] - log_jacobians[0]
    return replace(mode, centre=centre, log_target=log_target, axes=axes)


def _log_densities(evaluator: Evaluator, positions: Floats) -> Search[Floats]:
    log_targets = yield from evaluator.log_targets(positions)
    return log_targets - constrain(evaluator.constraints, positions)[1]


def _agree(one: Floats, other: Floats) -> Bools:
    """Far above rounding, since a relabelled sum is taken in another order."""
    return np.isclose(one, other, rtol=1 / Tuning.HUGE**2, atol=1 / Tuning.HUGE)


def reflections(constraints: Constraints, mode: Laplace) -> list[Map]:
    """Of each coordinate in which the mode is off the middle, and of all at once.

    Each may come with half a turn of an angle, as an amplitude's sign does with its phase.
    """
    dim, can_flip = len(mode.centre), _can_flip(constraints)
    is_angle, singles = constraints.periods > 0, np.eye(dim, dtype=np.int64)
    is_off = (np.abs(mode.centre) > widths_of(mode.axes)) | is_angle
    none = np.zeros(dim, dtype=np.int64)
    return [
        np.array([np.arange(dim), 1 - 2 * flip, turn])
        for flip in [*singles[can_flip & is_off], can_flip, none]
        for turn in [none, *singles[is_angle][: Tuning.REPEATS]]
    ]


def swaps(evaluator: Evaluator, mode: Laplace, rng: np.random.Generator) -> Search[list[Map]]:
    """Permutations, read off the density about a point that all of them leave in place.

    Coordinates can trade places only if a nudge to either has the same effect there, which takes d
    evaluations to see. The rest of their blocks follow by nudging one more coordinate at a time.
    """
    constraints, dim = evaluator.constraints, len(mode.centre)
    alike, is_angle = _alike(constraints), constraints.periods > 0
    values = constrain(constraints, mode.centre[None])[0][0]
    widths = widths_of(mode.axes) * _slopes(constraints, values)
    differ = alike & (np.abs(values - values[:, None]) > widths + widths[:, None])
    if not differ.any():
        return []
    # Those of one range all take one value. A lone share is ½, which 1 − x leaves in place too.
    is_lone = (alike.sum(axis=1) == 1) & (constraints.kinds == LOGIT) & ~is_angle
    is_lone &= _can_flip(constraints)
    base = np.where(
        is_lone, _middles(constraints), [np.quantile(values[row], 1 / 3) for row in alike]
    )
    nudges = np.array([np.quantile(values[row], 1) for row in alike]) - base
    nudges = np.where(is_lone, (values - base) / 2, nudges)

    def at(points: Floats) -> Search[Floats]:
        return (yield from _log_densities(evaluator, unconstrain(constraints, points)))

    effects = yield from at(base + np.diag(nudges))
    partners = alike & _agree(effects, effects[:, None]) & np.isfinite(effects)
    maps: list[Map] = []
    joined, before = np.arange(dim), evaluator.spent
    for first, second in np.argwhere(np.triu(partners & differ)):
        if joined[first] == joined[second] or len(maps) == Tuning.REPEATS:
            continue
        # Along a series, all links may look alike, and there are d² pairs of them.
        if not maps and evaluator.spent - before > Tuning.FIRST_WAVE + dim:
            break
        g, one, other = identity(dim), base.copy(), base.copy()
        g[0] = -1
        movable = np.flatnonzero((partners.sum(axis=1) > 1) | is_lone)
        for i in [first, *movable[movable != first]]:
            # Where it makes no difference, a coordinate stays, or goes where its partner came from.
            free = np.flatnonzero(partners[i] & (g[0] < 0))
            free = free[np.argsort((free != i) & (free != g[0, i]), kind="stable")][
                : Tuning.REPEATS
            ]
            free = np.array([second] if i == first else [i, i] if is_lone[i] else free)
            signs = np.array([1, -1]) if is_lone[i] else np.ones(len(free), dtype=np.int64)
            nudge = nudges[i] * rng.uniform(0.5, 1)
            one[i] += nudge
            trials = other + nudge * signs[:, None] * np.eye(dim)[free]
            wanted, *got = yield from at(np.vstack([one, trials]))
            if not (matches := _agree(np.array(got), wanted)).any():
                break
            match = np.argmax(matches)
            other, g[:2, free[match]] = trials[match], (i, signs[match])
        else:
            g[0] = np.where(g[0] < 0, np.arange(dim), g[0])
            maps.append(g)
            for i, j in enumerate(g[0]):
                joined[joined == joined[i]] = joined[j]
        partners[first, second] = False
    return maps


def matching(constraints: Constraints, one: Laplace, other: Laplace) -> Map:
    """The map that comes nearest to taking one mode to the other, in centre and in widths."""
    from scipy.optimize import linear_sum_assignment

    values = constrain(constraints, np.array([one.centre, other.centre]))[0]
    before, after = _slopes(constraints, values) * [widths_of(one.axes), widths_of(other.axes)]
    dim, periods = len(before), constraints.periods[:, None]
    forms, costs = np.array([[1, 0], [-1, 0], [1, 1], [-1, 1]]), []
    for sign, turns in forms:
        g = np.array([np.arange(dim), np.full(dim, sign), np.full(dim, turns)])
        gaps = (values[1] - _offsets(constraints, g))[:, None] - sign * values[0]
        gaps = np.where(periods > 0, (gaps + periods / 2) % periods - periods / 2, gaps)
        can_flip = (sign > 0) | _can_flip(constraints)[:, None]
        cost = np.log1p((gaps / after[:, None]) ** 2 + np.log(before / after[:, None]) ** 2)
        costs.append(
            np.where(_alike(constraints) & can_flip & np.isfinite(cost), cost, Tuning.HUGE)
        )
    rows, order = linear_sum_assignment(np.min(costs, axis=0))
    return np.array([order, *forms[np.argmin(costs, axis=0)[rows, order]].T])


def holds(evaluator: Evaluator, g: Map, mode: Laplace, rng: np.random.Generator) -> Search[bool]:
    """Whether the map keeps the density, at typical and far points, and leads to another mode."""
    constraints, image = evaluator.constraints, image_of(evaluator.constraints, g, mode)
    radii = np.geomspace(Tuning.SPAN, Tuning.NEAR_ENOUGH, Tuning.REPEATS)[:, None]
    points = mode.centre + radii * rng.standard_normal((Tuning.REPEATS, len(mode.axes))) @ mode.axes
    # The centre comes first: the other points may all be on a penalty, as are their images.
    for some in (mode.centre[None], points):
        both = np.vstack([some, images(constraints, g, some)])
        here, there = (yield from _log_densities(evaluator, both)).reshape(2, -1)
        if not _agree(here, there).all():
            return False
    # Halfway in the user's coordinates, where a convex wall cannot come between the two.
    ends = np.array([mode.centre, image.centre])
    halfway = unconstrain(constraints, constrain(constraints, ends)[0].mean(axis=0))
    top, middle = yield from _log_densities(evaluator, np.array([mode.centre, halfway]))
    return middle < top - Tuning.DIP and not (yield from same_mode(evaluator, image, mode))


def moves(constraints: Constraints, maps: Map, mode: Laplace) -> Bools:
    """Which of the maps take the mode clear of itself."""
    offsets = images(constraints, maps, mode.centre) - mode.centre
    return ~(np.linalg.norm(whitened(offsets, mode.axes), axis=1) < 2)


def closure(constraints: Constraints, generators: list[Map]) -> Map | None:
    """The group, with the identity first. None if it has more than Tuning.MAX_GROUP elements."""
    newest = identity(len(constraints.kinds))[None]
    group = {newest[0].tobytes(): newest[0]}
    while len(newest):
        known = len(group)
        for order, signs, turns in generators:
            products = newest[:, :, order]
            products[:, 1] *= signs
            products[:, 2] ^= turns
            group |= {g.tobytes(): g for g in products}
        if len(group) > Tuning.MAX_GROUP:
            return None
        newest = np.array(list(group.values())[known:])
    return np.array(list(group.values()))


def symmetry_of(constraints: Constraints, group: Map, mode: Laplace) -> Symmetry:
    """The group as the chains use it, with its cell about the mode."""
    centre = constrain(constraints, mode.centre[None])[0][0]
    scales = widths_of(mode.axes) * _slopes(constraints, centre)
    orders, signs = group[:, 0].copy(), group[:, 1].astype(float)
    offsets = _offsets(constraints, group)
    return Symmetry(
        orders, signs, offsets, centre, scales, *_ends(constraints), constraints.periods
    )


def into_cell(
    constraints: Constraints, symmetry: Symmetry, positions: Floats
) -> tuple[Floats, Ints]:
    """Each position's image in the cell, and the row of the map that takes it there."""
    if len(symmetry.orders) < 2:
        return positions, np.zeros(len(positions), dtype=np.int64)
    values, rows = folded(symmetry, constrain(constraints, positions)[0])
    return np.where(rows[:, None] > 0, unconstrain(constraints, values), positions), rows
