"""The search for the least-squares optimum and its rivals, with no start. It is deterministic.

Each round screens many guesses on a few rows and descends from the best. Besides fresh guesses it
takes the best curve so far with one of its parts drawn again, looking where the residuals are
large: that is how a missed peak or period is found.
"""

from collections.abc import Mapping

import numpy as np

from core.arrays import Bools, Floats, Ints
from core.errors import InputError
from core.formula.expression import evaluate
from core.formula.guesses import Guesser
from core.formula.least_squares import Points, Problem
from core.formula.periodogram import likely_cycles, nyquist_cycles

# Rows on which guesses are screened, and on which the rounds are compared.
SCREEN_ROWS, SEARCH_ROWS = 240, 4000
# Guesses and descents: of all parameters, and of one part.
GUESSES, DESCENTS = 1000, 16
PART_GUESSES, PART_DESCENTS, MAX_PARTS = 160, 4, 8
ROUGH_STEPS, FINE_STEPS = 30, 300
# The search ends after this many rounds in a row that gain under MIN_GAIN in log likelihood.
IDLE_ROUNDS, MAX_ROUNDS, MIN_GAIN = 3, 14, 0.05
# Optima this far below the best in log likelihood are forgotten, as are all but the best few.
FORGOTTEN, MAX_OPTIMA = 25, 24


def find_optima(problem: Problem, start: Mapping[str, float], is_plain: Bools) -> Points:
    """Best first. `is_plain` marks the parameters of which the user said nothing."""
    rng = np.random.default_rng(0)
    search = problem.on_rows(_search_rows(problem, rng))
    found, idle = Points(np.empty((0, problem.dim)), np.empty(0)), 0
    for _ in range(MAX_ROUNDS):
        before = found.costs.min(initial=np.inf)
        fresh = _round(problem, search, found, start, rng)
        found = _distinct(_unaliased(problem, found.joined(fresh).ranked(), is_plain))
        idle = idle + 1 if found.costs.min(initial=np.inf) > before - MIN_GAIN else 0
        if idle == IDLE_ROUNDS or (len(found.costs) and problem.is_linear.all()):
            break
    kept = MAX_OPTIMA if len(search.y) == len(problem.y) else PART_DESCENTS
    found = problem.descended(found.theta[:kept], FINE_STEPS, 1e-7)
    if problem.is_integer.any():
        found = _rounded(problem, found.theta)
    found = _distinct(_unaliased(problem, found.ranked(), is_plain))
    if not len(found.costs):
        raise InputError(
            "the right side is not a finite number in every row, for any parameters that were "
            "tried: look for a log or a division at zero, or give a start"
        )
    return found


def _search_rows(problem: Problem, rng: np.random.Generator) -> Ints:
    """Of a large table, a sample with its most extreme rows, which may be a narrow peak."""
    count = len(problem.y)
    if count <= SEARCH_ROWS:
        return np.arange(count)
    extreme = np.argsort(-np.abs(problem.y - np.median(problem.y)))[: SEARCH_ROWS // 40]
    return np.union1d(extreme, rng.choice(count, SEARCH_ROWS, replace=False))


def _round(
    problem: Problem,
    search: Problem,
    found: Points,
    start: Mapping[str, float],
    rng: np.random.Generator,
) -> Points:
    def residuals(of: Problem) -> Floats:
        if len(found.costs):
            return np.nan_to_num(of.weighted(of.curves(found.theta[:1])[0])[1][0], posinf=0)
        return of.y - np.median(of.y)

    series = [problem.y, residuals(problem)]
    columns = {angle.columns[0] for angle in problem.model.right.angles() if angle.columns}
    cycles = {name: likely_cycles(problem.columns[name], series) for name in columns}
    squares = residuals(search) ** 2
    attention = 1 + np.nan_to_num(squares / squares.mean())
    guesser, screen = Guesser(search, cycles, attention, rng), search
    if len(search.y) > SCREEN_ROWS:
        shares = attention / attention.sum()
        screen = search.on_rows(rng.choice(len(shares), SCREEN_ROWS, replace=False, p=shares))

    def promising(count: int, descents: int, held: Mapping[str, float]) -> Floats:
        """The best, and some lower in the ranking, which are likelier to lie in other basins."""
        theta = screen.screened(screen.allowed(guesser.guesses(count, held))).ranked().theta
        ranks = np.arange(descents) + np.geomspace(1, count / 6, descents).astype(int) - 1
        return theta[ranks[ranks < len(theta)]]

    if problem.is_linear.all():
        return search.descended(search.screened(guesser.guesses(1, {})).theta, ROUGH_STEPS)
    starts = [promising(GUESSES, DESCENTS, {})]
    if start and not len(found.costs):
        starts.append(promising(PART_GUESSES, PART_DESCENTS, start))
    parts = _parts(problem) if len(found.costs) else []
    for index in rng.permutation(len(parts))[:MAX_PARTS]:
        pairs = zip(problem.names, found.theta[0], strict=True)
        held = {name: value for name, value in pairs if name not in parts[index]}
        starts.append(promising(PART_GUESSES, PART_DESCENTS, held))
    rough = screen.descended(screen.allowed(np.vstack(starts)), ROUGH_STEPS)
    theta = rough.theta
    if screen is not search:
        theta = _distinct(rough.ranked(), np.inf).theta
        theta = Points(theta, search.costs(theta)).ranked().theta[: 2 * PART_DESCENTS]
    else:
        theta = rough.ranked().theta[:PART_DESCENTS]
    fine = search.descended(np.vstack([theta, found.theta[:1]]), ROUGH_STEPS)
    return fine.joined(rough) if screen is search else fine


def _parts(problem: Problem) -> list[frozenset[str]]:
    """The nonlinear parameters of each function call, and of each term of a sum, but not all."""
    nonlinear = {n for n, flag in zip(problem.names, problem.is_linear, strict=True) if not flag}
    nodes = [*problem.model.right.walk()]
    pieces = [node for node in nodes if node.children and not node.signs and node.kind != "pow"]
    pieces += [term for node in nodes if node.kind == "sum" for term in node.children]
    parts = [frozenset(nonlinear.intersection(each.parameters)) for each in pieces if each.columns]
    return [part for part in dict.fromkeys(parts) if part and part != nonlinear]


def _distinct(ranked: Points, margin: float = FORGOTTEN) -> Points:
    """One of each cost: the rest are the same optimum, or the same curve under other values."""
    costs = ranked.costs
    is_kept = (np.diff(costs, prepend=-np.inf) > 1e-3) & (
        costs < costs.min(initial=np.inf) + margin
    )
    return Points(ranked.theta[is_kept][:MAX_OPTIMA], costs[is_kept][:MAX_OPTIMA])


def _unaliased(problem: Problem, points: Points, is_plain: Bools) -> Points:
    """Without frequencies that the rows are too far apart to show, unless the user allows them."""
    plain = {name for name, flag in zip(problem.names, is_plain, strict=True) if flag}
    is_kept = np.ones(len(points.costs), dtype=bool)
    for angle in problem.model.right.angles():
        free = set(angle.parameters).difference(problem.fixed)
        if len(angle.columns) == 1 and free and free <= plain and len(is_kept):
            x = problem.columns[angle.columns[0]]
            ends = problem.on_rows(np.array([x.argmin(), x.argmax()]))
            turns = np.ptp(evaluate(angle, ends.values(points.theta)), axis=1) / (2 * np.pi)
            is_kept &= ~(turns > nyquist_cycles(x))
    return Points(points.theta[is_kept], points.costs[is_kept]) if is_kept.any() else points


def _rounded(problem: Problem, theta: Floats) -> Points:
    """The best with each integer rounded down, up or to the nearest, and the rest fitted again."""
    ways = [np.where(problem.is_integer, way(theta), theta) for way in (np.rint, np.floor, np.ceil)]
    held = problem.holding(problem.is_integer)
    return held.descended(np.unique(np.vstack(ways), axis=0), FINE_STEPS, 1e-7)
