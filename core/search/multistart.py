"""Multistart BFGS for the modes, since chains that all start in one would agree and be wrong."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from core.arrays import Floats
from core.kernels.constraints import constrain, remove_bounds
from core.proposal.factors import square, whitened, widths_of
from core.search.ask_tell import Evaluator, Search, together
from core.search.bfgs import WILD, Laplace, maximise, refined
from core.search.initial_points import (
    finite_starts,
    off_the_bounds,
    walls_at_zero,
    with_logs,
    without_logs,
)
from core.search.merging import DIP, MAX_MODES, NEGLIGIBLE, dip, heaviest_modes, same_mode
from core.search.result import SearchResult
from core.search.seeds import (
    MAX_HEAVY_TAILS,
    along_lines,
    around_the_start,
    far_starts,
    heavy_tail_scan,
    mirrored,
    scanned_bumps,
    surprises,
)
from core.targets.target import Target
from core.tuning.covariance import factor_from_cloud

# BFGS runs go side by side in waves. The search ends with the first wave that finds nothing new,
# unless some found lower maxima: then it lasts at least this many evaluations.
RUGGED_PATIENCE = 2500
STALLED = 4.0  # or the best was found against a wall, with a squared gradient above this
RIVAL = 25  # nats a dimension below the best maximum, within which a lesser one counts
WAVE, MAX_HINTS = 5, 18
MAX_WAVES = 6
# A maximum takes the place of another in the same mode if its log mass is this much greater.
BETTER = 2.0


def find_modes(
    target: Target, start: Floats | None, rng: np.random.Generator, effort: bool | int
) -> Search[SearchResult]:
    """The constraints to sample under, and the modes' Laplace approximations, heaviest first."""
    constraints = remove_bounds(target.parameters)
    values = yield from finite_starts(
        target, start, 1 if start is not None and len(start) == 1 else 4, rng
    )
    walled = yield from walls_at_zero(constraints, off_the_bounds(constraints, values))
    evaluator = Evaluator(with_logs(constraints, walled))
    first, mode = yield from _first_maximum(evaluator, values, start)
    if constraints.periods.any():
        found = constrain(evaluator.constraints, mode.centre[None])[0]
        constraints = remove_bounds(target.parameters, found[0])
        evaluator = Evaluator(with_logs(constraints, walled))
        first, mode = yield from _first_maximum(evaluator, np.concatenate([found, values]), None)
    modes = [(yield from refined(evaluator, mode, rng))]
    if effort:
        hints = around_the_start(evaluator.constraints, start, rng)
        hints += yield from scanned_bumps(evaluator, modes[0])
        starts = far_starts(target, evaluator.constraints, first, modes, rng)
        yield from _look_around(evaluator, modes, hints, starts, rng)
    modes = [without_logs(mode, walled) for mode in modes]
    if len(modes) + MAX_HEAVY_TAILS <= MAX_MODES:
        modes += yield from heavy_tail_scan(Evaluator(constraints), modes[0])
    return SearchResult(constraints, modes)


def _look_around(
    evaluator: Evaluator,
    modes: list[Laplace],
    hints: list[Floats],
    starts: Iterator[Floats],
    rng: np.random.Generator,
) -> Search[None]:
    """Run BFGS from distant starts, and keep `modes` up to date."""
    patience, is_rugged = evaluator.spent + RUGGED_PATIENCE, False
    for _ in range(MAX_WAVES):
        hints = hints[:MAX_HINTS] + (yield from surprises(evaluator, modes, rng))
        positions, known = [*hints, *islice(starts, WAVE)], list(modes)
        runs = [new_maximum(evaluator, position, known, starts) for position in positions]
        for found in (yield from together(runs)):
            if found is None:
                continue
            best = modes[0]
            if not best.is_maximum and found.evidence > best.evidence + BETTER:
                modes[0] = found
            elif found not in _contenders([*modes, found]):
                lowest = best.log_target - RIVAL * len(found.axes)
                is_rugged |= found.is_maximum and found.log_target > lowest
            elif (same := (yield from same_mode(evaluator, found, modes))) is None:
                modes[:], is_rugged = _contenders([*modes, found]), True
            elif found.evidence > modes[same].evidence + BETTER:
                modes[same] = found
        fresh = yield from _refine_new(evaluator, modes, known, rng)
        is_stalled = modes[0].is_maximum and modes[0].steepness > STALLED
        may_hide_more = (is_rugged or is_stalled) and evaluator.spent < patience
        if len(modes) > MAX_MODES or not (fresh or may_hide_more):
            return
        hints = mirrored(evaluator.constraints, [mode.centre for mode in fresh[:2]])
        if hints and modes[0] in fresh:  # what hid the best mode may hide its twin
            patience = evaluator.spent + RUGGED_PATIENCE
        hints += along_lines(heaviest_modes(modes), fresh)


def _refine_new(
    evaluator: Evaluator, modes: list[Laplace], known: list[Laplace], rng: np.random.Generator
) -> Search[list[Laplace]]:
    """Refine the new modes in place, and return them. One may turn out to lead to another."""
    kept, fresh = [mode for mode in modes if mode in known], []
    for mode in [mode for mode in modes if mode not in known]:
        if len(modes) <= MAX_MODES:
            log_target, mode = mode.log_target, (yield from refined(evaluator, mode, rng))
            has_moved = bool(kept) and mode.log_target > log_target + 0.5
            if has_moved and (yield from same_mode(evaluator, mode, kept)) is not None:
                continue
        kept.append(mode)
        fresh.append(mode)
    modes[:] = _contenders(kept)
    return [mode for mode in fresh if mode in modes]


def _contenders(modes: list[Laplace]) -> list[Laplace]:
    """Where each coordinate has its own modes, any one mode is light beside the best."""
    best, *rest = sorted(modes, key=lambda mode: -mode.evidence)
    least = best.evidence - NEGLIGIBLE - len(best.axes)
    return [best, *(mode for mode in rest if mode.is_maximum and mode.evidence > least)]


def _first_maximum(
    evaluator: Evaluator, values: Floats, start: Floats | None
) -> Search[tuple[Floats, Laplace]]:
    positions = off_the_bounds(evaluator.constraints, values)
    log_targets = yield from evaluator.log_targets(positions)
    if start is None and log_targets.max() < -WILD:  # parameters are often far smaller than 1
        nearer = np.concatenate([positions * 10.0**-power for power in (1, 2, 3, 5)])
        positions = np.vstack([positions, nearer])
        log_targets = np.append(log_targets, (yield from evaluator.log_targets(nearer)))
    position, log_target = positions[log_targets.argmax()], float(log_targets.max())
    cloud = None if start is None else off_the_bounds(evaluator.constraints, start)
    guess = factor_from_cloud(cloud, len(position))
    # Small steps are the safer first guess: they stay clear of walls and overflows.
    axes = np.diag(0.1 * np.maximum(np.abs(position), 1e-3)) if guess is None else square(guess)
    mode = (
        (yield from maximise(evaluator, position, log_target, axes))
        if log_target > -np.inf
        else None
    )
    return position, mode or Laplace(position, log_target, axes, is_maximum=False)


def first_positions(found: SearchResult, count: int, rng: np.random.Generator) -> Search[Floats]:
    """A start for each chain, drawn about the modes in turn. A poor draw is shrunk inward."""
    evaluator, modes = Evaluator(found.constraints), heaviest_modes(found.modes)
    assigned = [modes[index % len(modes)] for index in range(count)]
    centres = np.array([mode.centre for mode in assigned])
    offsets = np.array([rng.standard_normal(len(mode.axes)) @ mode.axes for mode in assigned])
    lowest = np.array([mode.log_target for mode in assigned]) - 5 - centres.shape[1]
    poor = np.arange(count)
    for _ in range(6):
        poor = poor[
            ~((yield from evaluator.log_targets(centres[poor] + offsets[poor])) > lowest[poor])
        ]
        offsets[poor] *= 0.4
    offsets[poor] = 0
    return centres + offsets


# A BFGS run is abandoned if four times its last three gains would not bring it near the best.
PATIENCE, FIRST_JUDGED, MAX_ITERATIONS = 4, 6, 30
# The cosine between a step and the way to a mode, above which the run is heading there.
HEADING = 0.9


def new_maximum(
    evaluator: Evaluator, position: Floats, known: list[Laplace], others: Iterator[Floats]
) -> Search[Laplace | None]:
    """Where the density is zero at the point, some of the other starts are tried."""
    best = known[0]
    near = 10 + 2 * len(position)  # in log density below a maximum: well beyond its typical draws
    path: list[Floats] = []

    def should_stop(log_targets: list[float], position: Floats) -> Search[bool]:
        log_target = log_targets[-1]
        path.append(position)
        if not best.is_maximum:  # it may lie far down a funnel, and this run may pass the true mass
            return len(log_targets) > MAX_ITERATIONS
        if len(log_targets) >= FIRST_JUDGED:
            hope = PATIENCE * (log_target - log_targets[-4]) * (len(log_targets) < MAX_ITERATIONS)
            if best.log_target - log_target > near + hope:
                return True
        for mode in known:
            here, before = whitened(np.array([position, path[-2:][0]]) - mode.centre, mode.axes)
            drop, step = mode.log_target - log_target, here - before
            if abs(drop - 0.5 * here @ here) < 1:  # its Laplace approximation explains the point
                return True
            is_heading = -step @ before > HEADING * np.linalg.norm(step) * np.linalg.norm(before)
            is_due = drop > -1 and (drop < near or is_heading)
            if is_due and (yield from dip(evaluator, position, log_target, mode)) < DIP:
                return True
        return False

    axes = best.axes if best.is_maximum else np.diag(widths_of(best.axes))
    for attempt in range(6):
        if (log_target := (yield from evaluator.log_target(position))) > -np.inf:
            return (yield from maximise(evaluator, position, log_target, axes, should_stop))
        position = next(others) if attempt < 3 else (position + best.centre) / 2
    return None
