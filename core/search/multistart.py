"""Looks for the target's peaks, since chains that all start on one would agree and be wrong."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from core.arrays import Floats
from core.kernels.constraints import Constraints, constrain, remove_bounds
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

# Climbs go side by side in waves. The search ends with the first wave that finds nothing new,
# unless some found lesser tops: then it lasts at least this many evaluations.
RUGGED_PATIENCE = 2500
STALLED = 4.0  # or the best was found against a wall, with a squared gradient above this
RIVAL = 25  # nats a dimension below the best top, within which a lesser one counts
WAVE, MAX_HINTS = 5, 18
MAX_WAVES = 6
# A top takes the place of another in the same mode if its log mass is this much greater.
BETTER = 2.0


def find_modes(
    target: Target, start: Floats | None, rng: np.random.Generator, look_around: bool
) -> Search[tuple[Constraints, list[Laplace]]]:
    """The space to sample in, and the peaks in it, weightiest first."""
    constraints = remove_bounds(target.parameters)
    values = yield from finite_starts(
        target, start, 1 if start is not None and len(start) == 1 else 4, rng
    )
    walled = yield from walls_at_zero(constraints, off_the_bounds(constraints, values))
    evaluator = Evaluator(with_logs(constraints, walled))
    first, peak = yield from _first_maximum(evaluator, values, start)
    if constraints.periods.any():
        top = constrain(evaluator.constraints, peak.centre[None])[0]
        constraints = remove_bounds(target.parameters, top[0])
        evaluator = Evaluator(with_logs(constraints, walled))
        first, peak = yield from _first_maximum(evaluator, np.concatenate([top, values]), None)
    peaks = [(yield from refined(evaluator, peak, rng))]
    if look_around:
        hints = around_the_start(evaluator.constraints, start, rng)
        hints += yield from scanned_bumps(evaluator, peaks[0])
        starts = far_starts(target, evaluator.constraints, first, peaks, rng)
        yield from _look_around(evaluator, peaks, hints, starts, rng)
    peaks = [without_logs(peak, walled) for peak in peaks]
    if len(peaks) + MAX_HEAVY_TAILS <= MAX_MODES:
        peaks += yield from heavy_tail_scan(Evaluator(constraints), peaks[0])
    return constraints, peaks


def _look_around(
    evaluator: Evaluator,
    peaks: list[Laplace],
    hints: list[Floats],
    starts: Iterator[Floats],
    rng: np.random.Generator,
) -> Search[None]:
    """Climb from afar, and keep `peaks` up to date."""
    patience, is_rugged = evaluator.spent + RUGGED_PATIENCE, False
    for _ in range(MAX_WAVES):
        hints = hints[:MAX_HINTS] + (yield from surprises(evaluator, peaks, rng))
        positions, known = [*hints, *islice(starts, WAVE)], list(peaks)
        for top in (
            yield from together(
                [new_maximum(evaluator, position, known, starts) for position in positions]
            )
        ):
            if top is None:
                continue
            best = peaks[0]
            if not best.is_maximum and top.evidence > best.evidence + BETTER:
                peaks[0] = top
            elif not _is_among(top, _contenders([*peaks, top])):
                is_rugged |= top.is_maximum and top.log_target > best.log_target - RIVAL * len(
                    top.axes
                )
            elif (home := (yield from same_mode(evaluator, top, peaks))) is None:
                peaks[:], is_rugged = _contenders([*peaks, top]), True
            elif top.evidence > peaks[home].evidence + BETTER:
                peaks[home] = top
        fresh = yield from _settled(evaluator, peaks, known, rng)
        is_stalled = peaks[0].is_maximum and peaks[0].steepness > STALLED
        may_hide_more = (is_rugged or is_stalled) and evaluator.spent < patience
        if len(peaks) > MAX_MODES or not (fresh or may_hide_more):
            return
        hints = mirrored(evaluator.constraints, [peak.centre for peak in fresh[:2]])
        if hints and _is_among(peaks[0], fresh):  # what hid the best peak may hide its twin
            patience = evaluator.spent + RUGGED_PATIENCE
        hints += along_lines(heaviest_modes(peaks), fresh)


def _settled(
    evaluator: Evaluator, peaks: list[Laplace], known: list[Laplace], rng: np.random.Generator
) -> Search[list[Laplace]]:
    """Refine the new peaks in place, and return them. One may turn out to lead to another."""
    kept, fresh = [peak for peak in peaks if _is_among(peak, known)], []
    for peak in [peak for peak in peaks if not _is_among(peak, known)]:
        if len(peaks) <= MAX_MODES:
            log_target, peak = peak.log_target, (yield from refined(evaluator, peak, rng))
            has_moved = bool(kept) and peak.log_target > log_target + 0.5
            if has_moved and (yield from same_mode(evaluator, peak, kept)) is not None:
                continue
        kept.append(peak)
        fresh.append(peak)
    peaks[:] = _contenders(kept)
    return [peak for peak in fresh if _is_among(peak, peaks)]


def _contenders(peaks: list[Laplace]) -> list[Laplace]:
    """Where each coordinate has its own modes, any one peak is light beside the best."""
    best, *rest = sorted(peaks, key=lambda peak: -peak.evidence)
    least = best.evidence - NEGLIGIBLE - len(best.axes)
    return [best, *(peak for peak in rest if peak.is_maximum and peak.evidence > least)]


def _is_among(peak: Laplace, peaks: list[Laplace]) -> bool:
    return any(peak is other for other in peaks)


def _first_maximum(
    evaluator: Evaluator, values: Floats, start: Floats | None
) -> Search[tuple[Floats, Laplace]]:
    positions = off_the_bounds(evaluator.constraints, values)
    log_targets = yield from evaluator.log_targets(positions)
    if start is None and log_targets.max() < -WILD:  # parameters are often far smaller than 1
        nearer = np.concatenate([positions * 10.0**-power for power in (1, 2, 3, 5)])
        positions, log_targets = (
            np.vstack([positions, nearer]),
            np.append(log_targets, (yield from evaluator.log_targets(nearer))),
        )
    position, log_target = positions[log_targets.argmax()], float(log_targets.max())
    cloud = None if start is None else off_the_bounds(evaluator.constraints, start)
    guess = factor_from_cloud(cloud, len(position))
    # Small steps are the safer first guess: they stay clear of walls and overflows.
    axes = np.diag(0.1 * np.maximum(np.abs(position), 1e-3)) if guess is None else square(guess)
    peak = (
        (yield from maximise(evaluator, position, log_target, axes))
        if log_target > -np.inf
        else None
    )
    return position, peak or Laplace(position, log_target, axes, is_maximum=False)


def first_positions(
    evaluator: Evaluator, peaks: list[Laplace], count: int, rng: np.random.Generator
) -> Search[Floats]:
    """A start for each chain, drawn about the peaks in turn. A poor draw is pulled inward."""
    assignments = [peaks[index % len(peaks)] for index in range(count)]
    centres = np.array([peak.centre for peak in assignments])
    offsets = np.array([rng.standard_normal(len(peak.axes)) @ peak.axes for peak in assignments])
    lowest = np.array([peak.log_target for peak in assignments]) - 5 - centres.shape[1]
    poor = np.arange(count)
    for _ in range(6):
        poor = poor[
            ~((yield from evaluator.log_targets(centres[poor] + offsets[poor])) > lowest[poor])
        ]
        offsets[poor] *= 0.4
    offsets[poor] = 0
    return centres + offsets


# A climb is hopeless if four times its last three gains would not bring it near the best.
PATIENCE, FIRST_JUDGED, MAX_ITERATIONS = 4, 6, 30
# The cosine between a step and the way to a peak, above which the climb is heading there.
HEADING = 0.9


def new_maximum(
    evaluator: Evaluator, position: Floats, known: list[Laplace], others: Iterator[Floats]
) -> Search[Laplace | None]:
    """Where the density is zero at the point, some of the other starts are tried."""
    best = known[0]
    near = 10 + 2 * len(position)  # in log density below a top: well beyond its typical draws
    path: list[Floats] = []

    def is_pointless(log_targets: list[float], position: Floats) -> Search[bool]:
        log_target = log_targets[-1]
        path.append(position)
        if not best.is_maximum:  # it may lie far down a neck, and this climb may pass the true mass
            return len(log_targets) > MAX_ITERATIONS
        if len(log_targets) >= FIRST_JUDGED:
            hope = PATIENCE * (log_target - log_targets[-4]) * (len(log_targets) < MAX_ITERATIONS)
            if best.log_target - log_target > near + hope:
                return True
        for peak in known:
            here, before = whitened(np.array([position, path[-2:][0]]) - peak.centre, peak.axes)
            drop, step = peak.log_target - log_target, here - before
            if abs(drop - 0.5 * here @ here) < 1:  # the peak's own fit explains the level
                return True
            is_heading = -step @ before > HEADING * np.linalg.norm(step) * np.linalg.norm(before)
            is_due = drop > -1 and (drop < near or is_heading)
            if is_due and (yield from dip(evaluator, position, log_target, peak)) < DIP:
                return True
        return False

    axes = best.axes if best.is_maximum else np.diag(widths_of(best.axes))
    for attempt in range(6):
        if (log_target := (yield from evaluator.log_target(position))) > -np.inf:
            return (yield from maximise(evaluator, position, log_target, axes, is_pointless))
        position = next(others) if attempt < 3 else (position + best.centre) / 2
    return None
