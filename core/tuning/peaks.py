"""Looks for the target's peaks, since chains that all start on one would agree and be wrong."""

from collections.abc import Iterator
from itertools import combinations, islice

import numpy as np

from core.arrays import Floats
from core.kernels.space import SAME, Space, to_values, unbounded_space
from core.targets.target import Target
from core.tuning.climb import Peak, climb, refined
from core.tuning.covariance import factor_from_cloud, square, whitened, widths_of
from core.tuning.probe import Probe, Search, together
from core.tuning.start import finite_starts, off_the_bounds, random_points

MOST_PEAKS = 8
# Climbs go side by side in waves. The search ends with the first wave that finds nothing new.
WAVE = 6
MOST_WAVES = 6
# Laplace's estimate of a peak's log mass is seldom off by this much.
NEGLIGIBLE = 12.0
# Two tops are one unless the way between them dips by this much.
DIP = 0.3


def found_peaks(
    target: Target, start: Floats | None, rng: np.random.Generator, look_around: bool
) -> Search[tuple[Space, list[Peak]]]:
    """The space to sample in, and the peaks in it, weightiest first."""
    space = unbounded_space(target.parameters)
    values = yield from finite_starts(
        target, start, 1 if start is not None and len(start) == 1 else 4, rng
    )
    first, peak = yield from _first_climb(Probe(space), values, start)
    if space.periods.any():
        top = to_values(space, peak.centre[None])[0]
        space = unbounded_space(target.parameters, top[0])
        first, peak = yield from _first_climb(Probe(space), np.concatenate([top, values]), None)
    probe = Probe(space)
    peaks = [(yield from refined(probe, peak, rng))]

    starts = _far_starts(target, space, first, peaks, start, rng)
    lines: list[Floats] = []
    for _ in range(MOST_WAVES if look_around else 0):
        points = np.array([*lines[: 2 * WAVE], *islice(starts, WAVE)])
        known = list(peaks)
        for top in (yield from together([_new_top(probe, point, known, rng) for point in points])):
            if top and (yield from _is_new(probe, top, peaks)):
                peaks.append((yield from refined(probe, top, rng)))
        peaks.sort(key=lambda peak: -peak.evidence)
        # Where every coordinate has its own modes, any one peak is light beside the best.
        peaks[:] = [p for p in peaks if p.evidence > peaks[0].evidence - NEGLIGIBLE - target.dim]
        peaks[1:] = [peak for peak in peaks[1:] if peak.is_top]
        fresh = [peak for peak in peaks if not any(peak is old for old in known)]
        if not fresh or len(peaks) > MOST_PEAKS:
            break
        lines = _along_lines(weighty(peaks), fresh)
    return space, peaks


def weighty(peaks: list[Peak]) -> list[Peak]:
    return [peak for peak in peaks[:MOST_PEAKS] if peak.evidence > peaks[0].evidence - NEGLIGIBLE]


def _first_climb(probe: Probe, values: Floats, start: Floats | None) -> Search[tuple[Floats, Peak]]:
    points = off_the_bounds(probe.space, values)
    levels = yield from probe.levels(points)
    point, level = points[levels.argmax()], float(levels.max())
    cloud = None if start is None else off_the_bounds(probe.space, start)
    guess = factor_from_cloud(cloud, len(point))
    # Small steps are the safer first guess: they stay clear of walls and overflows.
    axes = np.diag(0.1 * np.maximum(np.abs(point), 1e-3)) if guess is None else square(guess)
    peak = (yield from climb(probe, point, level, axes)) if level > -np.inf else None
    return point, peak or Peak(point, level, axes, is_top=False)


def _far_starts(
    target: Target,
    space: Space,
    first: Floats,
    peaks: list[Peak],
    start: Floats | None,
    rng: np.random.Generator,
) -> Iterator[Floats]:
    """Mirror images, which find flipped signs and swapped labels, then points at several widths."""
    yield -first
    yield _mirrored(space, peaks[0].centre)
    if start is not None and len(start) > 1:
        yield from off_the_bounds(space, start[rng.permutation(len(start))[:2]])
    while True:
        for width in (6, 20):
            yield random_points(target, space, 1, rng)[0]
            best = peaks[0]
            reach = width * widths_of(best.axes) * rng.standard_normal(target.dim)
            yield best.centre + np.where(space.kinds == SAME, reach, np.clip(reach, -3, 3))


def _mirrored(space: Space, point: Floats) -> Floats:
    """Signs and shares are flipped. A positive parameter stays as it is."""
    return np.where(np.isfinite(space.lower) == np.isfinite(space.upper), -point, point)


def _along_lines(peaks: list[Peak], fresh: list[Peak]) -> list[Floats]:
    """Aliases and repeats lie in rows, so look between two peaks and beyond each."""
    points = []
    for one, other in combinations(peaks, 2):
        if any(one is peak or other is peak for peak in fresh):
            points += [one.centre + k * (other.centre - one.centre) for k in (-1, 0.5, 2)]
    return points


def _new_top(
    probe: Probe, point: Floats, known: list[Peak], rng: np.random.Generator
) -> Search[Peak | None]:
    best = known[0]
    near = 10 + 2 * len(point)  # in log density below a top: well beyond its typical draws

    def is_pointless(levels: list[float], point: Floats) -> Search[bool]:
        level = levels[-1]
        if len(levels) > 5 and best.level - level > near + 4 * (level - levels[-4]):
            return True
        for peak in known:
            drop = peak.level - level
            if abs(drop - 0.5 * np.sum(whitened(point - peak.centre, peak.axes) ** 2)) < 1:
                return True
            if -1 < drop < near and not (yield from _dips(probe, point, level, peak)):
                return True
        return False

    for _ in range(3):
        if (level := (yield from probe.level(point))) > -np.inf:
            return (yield from climb(probe, point, level, best.axes, is_pointless))
        point = best.centre + rng.uniform(0.3, 0.7) * (point - best.centre)
    return None


def _dips(probe: Probe, point: Floats, level: float, peak: Peak) -> Search[bool]:
    shares = np.array([0.12, 0.35, 0.65, 0.88])[:, None]
    between = yield from probe.levels(point + shares * (peak.centre - point))
    way = np.array([level, *between, peak.level])
    rims = np.minimum(np.maximum.accumulate(way), np.maximum.accumulate(way[::-1])[::-1])
    return bool(np.any(way < rims - DIP))


def _is_new(probe: Probe, top: Peak, peaks: list[Peak]) -> Search[bool]:
    best = max(peak.evidence for peak in peaks)
    if not top.evidence > best - NEGLIGIBLE - len(top.axes):
        return False
    if top.evidence > best + NEGLIGIBLE:
        return True
    for peak in peaks:
        if not top.is_top or not (yield from _dips(probe, top.centre, top.level, peak)):
            return False
    return True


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
