"""Looks for the target's peaks, since chains that all start on one would agree and be wrong."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from core.arrays import Floats
from core.kernels.space import Space, to_values, unbounded_space
from core.targets.target import Target
from core.tuning.climb import WILD, Peak, climb, refined
from core.tuning.covariance import factor_from_cloud, square
from core.tuning.far_starts import (
    along_lines,
    around_the_start,
    far_starts,
    mirrored,
    scanned_bumps,
    surprises,
)
from core.tuning.new_top import new_top
from core.tuning.probe import Probe, Search, together
from core.tuning.shelves import MOST_SHELVES, shelves
from core.tuning.start import finite_starts, off_the_bounds
from core.tuning.valleys import same_mode
from core.tuning.walls import walls_at_zero, with_logs, without_logs

MOST_PEAKS = 8
# Climbs go side by side in waves. The search ends with the first wave that finds nothing new,
# unless some found lesser tops: then it lasts at least this many evaluations.
RUGGED_PATIENCE = 2500
STALLED = 4.0  # or the best was found against a wall, with a squared gradient above this
RIVAL = 25  # nats a dimension below the best top, within which a lesser one counts
WAVE, MOST_HINTS = 5, 18
MOST_WAVES = 6
# Laplace's estimate of a peak's log mass is seldom off by this much.
NEGLIGIBLE = 12.0
# A top takes the place of another in the same mode if its log mass is this much greater.
BETTER = 2.0


def found_peaks(
    target: Target, start: Floats | None, rng: np.random.Generator, look_around: bool
) -> Search[tuple[Space, list[Peak]]]:
    """The space to sample in, and the peaks in it, weightiest first."""
    space = unbounded_space(target.parameters)
    values = yield from finite_starts(
        target, start, 1 if start is not None and len(start) == 1 else 4, rng
    )
    walled = yield from walls_at_zero(space, off_the_bounds(space, values))
    probe = Probe(with_logs(space, walled))
    first, peak = yield from _first_climb(probe, values, start)
    if space.periods.any():
        top = to_values(probe.space, peak.centre[None])[0]
        space = unbounded_space(target.parameters, top[0])
        probe = Probe(with_logs(space, walled))
        first, peak = yield from _first_climb(probe, np.concatenate([top, values]), None)
    peaks = [(yield from refined(probe, peak, rng))]
    if look_around:
        hints = around_the_start(probe.space, start, rng)
        hints += yield from scanned_bumps(probe, peaks[0])
        starts = far_starts(target, probe.space, first, peaks, rng)
        yield from _look_around(probe, peaks, hints, starts, rng)
    peaks = [without_logs(peak, walled) for peak in peaks]
    if len(peaks) + MOST_SHELVES <= MOST_PEAKS:
        peaks += yield from shelves(Probe(space), peaks[0])
    return space, peaks


def _look_around(
    probe: Probe,
    peaks: list[Peak],
    hints: list[Floats],
    starts: Iterator[Floats],
    rng: np.random.Generator,
) -> Search[None]:
    """Climb from afar, and keep `peaks` up to date."""
    patience, is_rugged = probe.spent + RUGGED_PATIENCE, False
    for _ in range(MOST_WAVES):
        hints = hints[:MOST_HINTS] + (yield from surprises(probe, peaks, rng))
        points, known = [*hints, *islice(starts, WAVE)], list(peaks)
        for top in (
            yield from together([new_top(probe, point, known, starts) for point in points])
        ):
            if top is None:
                continue
            best = peaks[0]
            if not best.is_top and top.evidence > best.evidence + BETTER:
                peaks[0] = top
            elif not _is_among(top, _contenders([*peaks, top])):
                is_rugged |= top.is_top and top.level > best.level - RIVAL * len(top.axes)
            elif (home := (yield from same_mode(probe, top, peaks))) is None:
                peaks[:], is_rugged = _contenders([*peaks, top]), True
            elif top.evidence > peaks[home].evidence + BETTER:
                peaks[home] = top
        fresh = yield from _settled(probe, peaks, known, rng)
        is_stalled = peaks[0].is_top and peaks[0].steepness > STALLED
        may_hide_more = (is_rugged or is_stalled) and probe.spent < patience
        if len(peaks) > MOST_PEAKS or not (fresh or may_hide_more):
            return
        hints = mirrored(probe.space, [peak.centre for peak in fresh[:2]])
        if hints and _is_among(peaks[0], fresh):  # what hid the best peak may hide its twin
            patience = probe.spent + RUGGED_PATIENCE
        hints += along_lines(weighty(peaks), fresh)


def _settled(
    probe: Probe, peaks: list[Peak], known: list[Peak], rng: np.random.Generator
) -> Search[list[Peak]]:
    """Refine the new peaks in place, and return them. One may turn out to lead to another."""
    kept, fresh = [peak for peak in peaks if _is_among(peak, known)], []
    for peak in [peak for peak in peaks if not _is_among(peak, known)]:
        if len(peaks) <= MOST_PEAKS:
            level, peak = peak.level, (yield from refined(probe, peak, rng))
            has_moved = bool(kept) and peak.level > level + 0.5
            if has_moved and (yield from same_mode(probe, peak, kept)) is not None:
                continue
        kept.append(peak)
        fresh.append(peak)
    peaks[:] = _contenders(kept)
    return [peak for peak in fresh if _is_among(peak, peaks)]


def _contenders(peaks: list[Peak]) -> list[Peak]:
    """Where each coordinate has its own modes, any one peak is light beside the best."""
    best, *rest = sorted(peaks, key=lambda peak: -peak.evidence)
    least = best.evidence - NEGLIGIBLE - len(best.axes)
    return [best, *(peak for peak in rest if peak.is_top and peak.evidence > least)]


def _is_among(peak: Peak, peaks: list[Peak]) -> bool:
    return any(peak is other for other in peaks)


def weighty(peaks: list[Peak]) -> list[Peak]:
    best, *rest = peaks[:MOST_PEAKS]
    return [best, *(peak for peak in rest if peak.evidence > best.evidence - NEGLIGIBLE)]


def _first_climb(probe: Probe, values: Floats, start: Floats | None) -> Search[tuple[Floats, Peak]]:
    points = off_the_bounds(probe.space, values)
    levels = yield from probe.levels(points)
    if start is None and levels.max() < -WILD:  # parameters are often far smaller than 1
        nearer = np.concatenate([points * 10.0**-power for power in (1, 2, 3, 5)])
        points, levels = (
            np.vstack([points, nearer]),
            np.append(levels, (yield from probe.levels(nearer))),
        )
    point, level = points[levels.argmax()], float(levels.max())
    cloud = None if start is None else off_the_bounds(probe.space, start)
    guess = factor_from_cloud(cloud, len(point))
    # Small steps are the safer first guess: they stay clear of walls and overflows.
    axes = np.diag(0.1 * np.maximum(np.abs(point), 1e-3)) if guess is None else square(guess)
    peak = (yield from climb(probe, point, level, axes)) if level > -np.inf else None
    return point, peak or Peak(point, level, axes, is_top=False)


def first_points(
    probe: Probe, peaks: list[Peak], count: int, rng: np.random.Generator
) -> Search[Floats]:
    """A start for each chain, drawn about the peaks in turn. A poor draw is pulled inward."""
    homes = [peaks[index % len(peaks)] for index in range(count)]
    centres = np.array([peak.centre for peak in homes])
    offsets = np.array([rng.standard_normal(len(peak.axes)) @ peak.axes for peak in homes])
    lowest = np.array([peak.level for peak in homes]) - 5 - centres.shape[1]
    poor = np.arange(count)
    for _ in range(6):
        poor = poor[~((yield from probe.levels(centres[poor] + offsets[poor])) > lowest[poor])]
        offsets[poor] *= 0.4
    offsets[poor] = 0
    return centres + offsets
