"""Where to look, and which of the points seen are worth a climb."""

import numpy as np
from scipy.special import expit, logit, ndtri

from core.arrays import Floats, Ints
from core.constants import Tuning
from core.kernels.constraints import LOGIT, SAME, Constraints, unconstrain
from core.proposal.factors import whitened, widths_of
from core.search.ask_tell import Evaluator, Search
from core.search.bfgs import Laplace
from core.search.initial_points import from_priors
from core.targets.target import Target


def _boxed(constraints: Constraints, positions: Floats) -> tuple[Floats, Floats]:
    """Each logit as a share of its range, and the slopes of that. A logit bends straight ridges."""
    is_logit, shares = constraints.kinds == LOGIT, expit(positions)
    return np.where(is_logit, shares, positions), np.where(is_logit, shares * expit(-positions), 1)


def _tamed(constraints: Constraints, steps: Floats) -> Floats:
    """Steps that stay within Tuning.MAX_LOG_STEP on a log or logit scale."""
    return np.where(
        constraints.kinds == SAME, steps, Tuning.MAX_LOG_STEP * np.tanh(steps / Tuning.MAX_LOG_STEP)
    )


def scatter(
    target: Target,
    constraints: Constraints,
    mode: Laplace,
    guesses: Floats,
    count: int,
    rng: np.random.Generator,
) -> Floats:
    """A Latin hypercube, spread in five ways, since any one of them starves some kind of peak.

    | Way | Between two bounds            | Elsewhere                          |
    | 0   | the prior, or uniform         | the prior, or about 0 in units of 1 |
    | 1   | the same, nearer the middle   | the prior, or about 0 in the mode's size |
    | 2   | log-uniform, if positive      | about the guesses, in their size   |
    | 3   | uniform in 1/x, as a period's | about 0 in the size of the mode's largest coordinate |
    | 4   | about the mode, in its widths | the same                           |
    """
    dim, kinds, low, high = target.dim, constraints.kinds, constraints.lower, constraints.upper
    strata = rng.permuted(np.tile(np.arange(count), (dim, 1)), axis=1).T
    shares = (strata + rng.random((count, dim))) / count
    normal, uniform = ndtri(shares), logit(shares)
    radii = Tuning.SCALE_RANGE ** (rng.random((count, 1)) / 2)

    least = np.where(low > 0, low, high / Tuning.SCALE_RANGE)
    logs = unconstrain(constraints, least * (high / least) ** shares)
    reciprocals = unconstrain(constraints, 1 / (shares / high + (1 - shares) / least))
    is_positive = (low >= 0) & (constraints.periods == 0) & ~constraints.rules.follows
    bounded = [
        uniform,
        uniform / 2,
        np.where(is_positive, logs, uniform / radii**0.5),
        np.where(is_positive & (low > 0), reciprocals, normal),
    ]

    def about(centres: Floats | float, sizes: Floats | float) -> Floats:
        spreads = np.where(kinds == SAME, sizes * radii, radii**0.5 / 2)
        return centres + _tamed(constraints, spreads * normal)

    widths, guessed = widths_of(mode.axes), guesses[rng.integers(len(guesses), size=count)]
    sizes, on_logs = np.hypot(mode.centre, widths), np.where(kinds == SAME, 0, mode.centre)
    free = [
        about(0, 1 / 2),
        about(on_logs, sizes / 4),
        about(guessed, np.hypot(guessed, widths) / 10),
        about(on_logs, sizes[kinds == SAME].max(initial=0) / 10),
    ]
    ways = [np.where(kinds == LOGIT, *pair) for pair in zip(bounded, free, strict=True)]
    if target.prior:
        ways[0] = from_priors(target, constraints, ways[0], lambda i: shares[:, i])
        ways[1] = from_priors(target, constraints, ways[1], lambda i: expit(uniform[:, i] / 2))
    ways.append(mode.centre + _tamed(constraints, 2 * widths * radii * normal))

    # Most points take one way in all coordinates. The rest choose anew for each.
    way = rng.integers(len(ways) + 1, size=(count, 1))
    return np.choose(
        np.where(way < len(ways), way, rng.integers(len(ways), size=(count, dim))), ways
    )


def nearest_better(positions: Floats, log_targets: Floats, modes: list[Laplace]) -> Ints:
    """The higher points, by their distance to any that is higher still (Preuss 2010).

    Distances are between ranks, which need no units.
    """
    top = np.argsort(-log_targets)[: min(len(positions) // 4 + 1, Tuning.FIRST_WAVE)]
    points = np.vstack([[mode.centre for mode in modes], positions[top]])
    columns = zip(np.sort(positions, axis=0).T, points.T, strict=True)
    ranks = np.array([np.searchsorted(*column) for column in columns], dtype=float).T
    squares = np.sum(ranks**2, axis=1)
    gaps = squares[len(modes) :, None] + squares - 2 * ranks[len(modes) :] @ ranks.T
    heights = np.append([mode.log_target for mode in modes], log_targets[top])
    gaps[heights <= log_targets[top, None]] = np.inf
    return top[np.argsort(-gaps.min(axis=1), kind="stable")]


def surprising(
    constraints: Constraints, positions: Floats, log_targets: Floats, modes: list[Laplace]
) -> Ints:
    """The points, by how much less deep they lie than the nearest mode would have them.

    About each mode, log depth is regressed on the log of the Laplace approximation's depth and on
    the direction, so that neither a heavy tail nor a skew passes for another peak.
    """
    points, slopes = _boxed(constraints, positions)
    heights = log_targets - np.log(slopes).sum(axis=1)
    offsets, tops = [], np.empty((len(modes), 1))
    for index, mode in enumerate(modes):
        centre, slope = _boxed(constraints, mode.centre)
        offsets.append(whitened(points - centre, mode.axes * slope))
        tops[index] = mode.log_target - np.log(slope).sum()
    squares = np.array([np.sum(each**2, axis=1) for each in offsets])
    nearest = np.argmax(tops - squares / 2, axis=0)
    surprises = np.full(len(points), -np.inf)
    for index, top in enumerate(tops):
        rows = np.flatnonzero((nearest == index) & np.isfinite(squares[index] + heights))
        expected = np.log(Tuning.NEGLIGIBLE + squares[index, rows] / 2)
        residuals = expected - np.log(np.maximum(Tuning.NEGLIGIBLE + top - heights[rows], 1))
        directions = offsets[index][rows] / np.sqrt(1 + squares[index, rows, None])
        terms = np.column_stack([np.vander(expected, 3), directions, directions**2])
        if len(rows) > 4 * terms.shape[1]:
            residuals -= terms @ np.linalg.lstsq(terms.T @ terms, terms.T @ residuals)[0]
        surprises[rows] = residuals
    return np.argsort(-surprises)


def line_bumps(
    evaluator: Evaluator,
    modes: list[Laplace],
    fresh: Floats,
    weights: Floats,
    rng: np.random.Generator,
) -> Search[tuple[Floats, Ints]]:
    """Give the modes one coordinate from each fresh point, and find the maxima along those lines.

    The other coordinates already fit, so a narrow peak shows here long before it does in a scatter.
    Returns the bumps, highest first, and the most that a line along each coordinate had.
    """
    count, dim = fresh.shape
    lines = dim * rng.integers(len(modes), size=count) + rng.choice(
        dim, count, p=weights / weights.sum()
    )
    positions = np.array([mode.centre for mode in modes])[lines // dim]
    along = positions[np.arange(count), lines % dim] = fresh[np.arange(count), lines % dim]
    log_targets = yield from evaluator.log_targets(positions)

    # Each line also passes through its mode, which is no bump.
    all_lines = np.append(lines, np.arange(dim * len(modes)))
    order = np.lexsort([np.append(along, [mode.centre for mode in modes]), all_lines])
    heights = np.append(log_targets, np.repeat([mode.log_target for mode in modes], dim))[order]
    bumps = []
    for line in np.split(np.arange(len(order)), np.flatnonzero(np.diff(all_lines[order])) + 1):
        home = np.argmax(order[line])
        for outward in (line[home:], line[home::-1]):
            way = heights[outward]
            is_top = (way > np.append(np.inf, way[:-1])) & (way >= np.append(way[1:], -np.inf))
            floor = np.minimum.accumulate(way)
            # The variance of a simulated log likelihood grows about as its depth does.
            noise = evaluator.noise_sd * np.sqrt(1 + np.nan_to_num(way[0] - floor, posinf=0))
            bumps.append(order[outward[is_top & (way > floor + Tuning.DIP + 6 * noise)]])
    rows = np.concatenate(bumps)
    rows = rows[np.argsort(-log_targets[rows])]
    counts = np.bincount(lines[rows], minlength=dim * len(modes)).reshape(-1, dim)
    return positions[rows], counts.max(axis=0)


def exchanged(
    evaluator: Evaluator, mode: Laplace, count: int, rng: np.random.Generator
) -> Search[Floats]:
    """The mode with two coordinates of a kind swapped, or one reflected, if that is past a valley.

    A climb moves the rest. That finds labellings which no symmetry joins, as when their priors or
    units differ. Tries up to `count`, and returns the highest first.
    """
    kinds, centre, widths = evaluator.constraints.kinds, mode.centre, widths_of(mode.axes)
    moves = centre - centre[:, None] + np.diag(2 * centre * np.isin(kinds, [SAME, LOGIT]))
    is_far = np.abs(moves) > 2 * np.minimum(widths, widths[:, None])
    i, j = rng.permutation(np.argwhere(np.triu(is_far & (kinds == kinds[:, None]))))[:count].T
    positions, rows = np.tile(centre, (len(i), 1)), np.arange(len(i))
    positions[rows, i], positions[rows, j] = centre[j], np.where(i == j, -1, 1) * centre[i]
    # Scales that differ would throw a positive parameter far out, where solvers are slow.
    positions = positions[
        np.all(
            np.isin(kinds, [SAME, LOGIT]) | (np.abs(positions - centre) < 2 * Tuning.MAX_LOG_STEP),
            axis=1,
        )
    ]
    both = np.vstack([positions, (positions + centre) / 2])
    ends, middles = (yield from evaluator.log_targets(both)).reshape(2, -1)
    order = np.argsort(-ends)
    return positions[order[(ends > middles + Tuning.DIP + 6 * evaluator.noise_sd)[order]]]


def scanned(evaluator: Evaluator, mode: Laplace) -> Search[Floats]:
    """In one or two dimensions, bumps on a fine scan of the axes and the diagonals, highest first.

    A peak 1% as wide as the mode shows above it over a stretch that grows with the distance.
    """
    dim, half = len(mode.centre), Tuning.FIRST_WAVE // 4
    lines = np.array({1: [[1]], 2: [[1, 0], [0, 1], [1, 1], [1, -1]]}.get(dim, np.empty((0, dim))))
    steps = widths_of(mode.axes) * lines / np.linalg.norm(lines, axis=1, keepdims=True)
    positions = mode.centre + _tamed(
        evaluator.constraints, 3 * np.sinh(np.linspace(-3, 3, 2 * half))[:, None, None] * steps
    )
    way = (yield from evaluator.log_targets(positions.reshape(-1, dim))).reshape(2 * half, -1)
    is_sharp = np.diff(way, 2, axis=0) < -2 * (Tuning.DIP + 6 * evaluator.noise_sd)
    is_bump = is_sharp & (way[1:-1] > np.maximum(way[:-2], way[2:]))
    return positions[1:-1][is_bump][np.argsort(-way[1:-1][is_bump])]
