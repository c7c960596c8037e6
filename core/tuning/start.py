"""Places to begin: the user's start, draws from the priors, or random points."""

import numpy as np

from core.arrays import Floats
from core.kernels.space import Space, to_points, to_values, unbounded_space
from core.targets.target import Target
from core.tuning.probe import NoFinitePoint, Probe, Search

# Random starts fill (−2, 2) in the coordinates without bounds, as in Stan.
BOX = 2.0
# Where the density is zero, look again this much farther or nearer, in turn.
NEAR_A_START = (1e-8, 1e-5, 1e-3, 1e-2, 0.03, 0.1, 0.3, 1, 1, 3)
ANYWHERE = (1, 0.3, 3, 1, 0.1, 10, 3, 1e-2, 30, 100, 1e-4, 1e3, 1e4, 1e6)
MOST_TRIES = 20_000


def random_points(target: Target, space: Space, count: int, rng: np.random.Generator) -> Floats:
    """In an unbounded space. A parameter with a prior is drawn from it."""
    points = rng.uniform(-BOX, BOX, (count, target.dim))
    is_angle = (space.periods > 0) & np.isinf(space.lower)
    points = np.where(is_angle, space.origins + space.periods * (0.5 + points / (2 * BOX)), points)
    values = to_values(space, points)[0]
    for name, prior in target.priors.items():
        index = target.names.index(name)
        low, high = prior.cdf([target.parameters.lower[index], target.parameters.upper[index]])
        values[:, index] = prior.ppf(low + (high - low) * rng.uniform(0.02, 0.98, count))
    drawn = to_points(space, values)
    has_prior = np.array([name in target.priors for name in target.names])
    return np.where(has_prior & np.isfinite(drawn), drawn, points)


def off_the_bounds(space: Space, values: Floats) -> Floats:
    """The points of these values. One on a bound has no point, and moves a little inside."""
    return np.nan_to_num(to_points(space, values), neginf=-7.0, posinf=7.0)


def finite_starts(
    target: Target, given: Floats | None, count: int, rng: np.random.Generator
) -> Search[Floats]:
    """`count` rows in the user's coordinates at which the density is positive."""
    space = unbounded_space(target.parameters)
    if given is None:
        points = random_points(target, space, count, rng)
        values, log_jacobians = to_values(space, points)
        values[log_jacobians == -np.inf] = to_values(space, np.zeros((1, target.dim)))[0]
    else:
        order = np.arange(count) if len(given) <= count else rng.permutation(len(given))[:count]
        values = given[order % len(given)]
        points = off_the_bounds(space, values)
    found = (yield values) > -np.inf

    probe, tries = Probe(space), 0
    while not found.all():
        # Once one point is known, a short search for others is enough.
        if probe.spent > (50 * count if found.any() else MOST_TRIES):
            if not found.any():
                raise NoFinitePoint
            values[~found] = values[rng.choice(np.flatnonzero(found), int(np.sum(~found)))]
            break
        size, tries = 4 + probe.spent // 20, tries + 1
        if found.any() or (given is not None and tries % 4):
            near = points[rng.choice(np.flatnonzero(found) if found.any() else count, size)]
            width = NEAR_A_START[tries % len(NEAR_A_START)] * np.maximum(np.abs(near), 1)
            trials = near + width * rng.standard_normal(near.shape)
        else:
            trials = _scattered(random_points(target, space, size, rng), tries, rng)
        finite = trials[(yield from probe.levels(trials)) > -np.inf]
        slots = np.flatnonzero(~found)[: len(finite)]
        points[slots], found[slots] = finite[: len(slots)], True
        values[slots] = to_values(space, points[slots])[0]
    return values


def _scattered(points: Floats, tries: int, rng: np.random.Generator) -> Floats:
    """Widen the box. Densities often hide a rule that all be positive, or in order, so try that."""
    points = points * ANYWHERE[tries % len(ANYWHERE)]
    if tries % 3 == 0:  # each in units of its own
        points = points * 10 ** rng.uniform(-3, 3, points.shape)
    positive, ordered = rng.random((2, len(points), 1)) < [[[0.4]], [[0.15]]]
    points = np.where(positive, np.abs(points), points)
    return np.where(ordered, np.sort(points, axis=1), points)
