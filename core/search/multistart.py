"""The search for modes, since chains that all start in one would agree and be wrong.

It scatters points in doubling waves and climbs from the most telling, for as long as what it has
seen suggests that mass may be hidden. docs/search.md describes it.
"""

from dataclasses import replace

import numpy as np

from core.arrays import Floats
from core.constants import Tuning
from core.kernels.constraints import constrain, remove_bounds
from core.proposal.factors import square
from core.search.ask_tell import Evaluator, Search
from core.search.bfgs import Laplace, maximise
from core.search.initial_points import (
    finite_starts,
    off_the_bounds,
    walls_at_zero,
    with_logs,
    without_logs,
)
from core.search.merging import heaviest_modes
from core.search.peaks import Peaks
from core.search.refining import refined
from core.search.result import SearchReport, SearchResult
from core.search.symmetries import into_cell
from core.search.waves import Waves
from core.targets.target import Target
from core.tuning.covariance import factor_from_cloud


def counted(search: Search[SearchResult]) -> Search[SearchResult]:
    """The same search, with its evaluations in its report."""
    calls = 0
    try:
        rows = next(search)
        while True:
            calls += len(rows)
            rows = search.send((yield rows))
    except StopIteration as end:
        return replace(end.value, report=replace(end.value.report, evaluations=calls))


def find_modes(
    target: Target, start: Floats | None, rng: np.random.Generator, effort: bool | int
) -> Search[SearchResult]:
    """`effort` is False for one climb, True to follow the evidence, or a least number of calls."""
    constraints = remove_bounds(
        target.parameters, (target.parameters.lower + target.parameters.upper) / 2
    )
    count = 1 if start is not None and len(start) == 1 else Tuning.WINDOW
    values = yield from finite_starts(target, start, count, rng)
    walled = yield from walls_at_zero(constraints, off_the_bounds(constraints, values))
    evaluator = Evaluator(with_logs(constraints, walled), has_gradient=bool(target.gradient))
    peaks = Peaks(evaluator, (yield from _first_maximum(evaluator, values, start, rng)), rng)
    yield from _cut_angles(target, peaks)
    report, modes = SearchReport(), peaks.modes()
    if effort:
        guesses = (
            peaks.best.centre[None]
            if start is None
            else off_the_bounds(evaluator.constraints, start)
        )
        waves = Waves(target, peaks, guesses)
        report = yield from waves.run(effort)
        yield from _cut_angles(target, peaks)
        modes = peaks.modes(waves.margin)
        if (
            not peaks.is_separable
            and peaks.shares()[Tuning.MAX_MODES :].sum() < Tuning.MATTERS / Tuning.WINDOW
        ):
            modes = modes[: Tuning.MAX_MODES]
    noise_sd = yield from _noise_sd(evaluator, peaks.best, rng, jitter=0)
    cut = evaluator.constraints
    constraints = constraints._replace(lower=np.where(walled, -np.inf, cut.lower), upper=cut.upper)
    modes = [without_logs(mode, walled) for mode in modes]
    return SearchResult(constraints, modes, peaks.symmetry, noise_sd, report)


def _first_maximum(
    evaluator: Evaluator, values: Floats, start: Floats | None, rng: np.random.Generator
) -> Search[Laplace]:
    """The first climb, which also sets the evaluator's noise."""
    positions = off_the_bounds(evaluator.constraints, values)
    log_targets = yield from evaluator.log_targets(positions)
    if (
        start is None and log_targets.max() < -Tuning.HUGE
    ):  # parameters are often far smaller than 1
        nearer = np.concatenate([positions * 10.0**-power for power in (1, 2, 3, 5)])
        positions = np.vstack([positions, nearer])
        log_targets = np.append(log_targets, (yield from evaluator.log_targets(nearer)))
    position, log_target = positions[log_targets.argmax()], float(log_targets.max())
    cloud = None if start is None else off_the_bounds(evaluator.constraints, start)
    guess = factor_from_cloud(cloud, len(position))
    # Small steps are the safer first guess: they stay clear of walls and overflows.
    axes = (
        np.diag(0.1 * np.maximum(np.abs(position), 1 / Tuning.SCALE_RANGE))
        if guess is None
        else square(guess)
    )
    mode = Laplace(position, log_target, axes, is_maximum=False)
    if log_target == -np.inf:
        return mode
    evaluator.noise_sd = yield from _noise_sd(evaluator, mode, rng, jitter=0)
    # Noise is often greater far from the mass, so climb again until it stays the same.
    for _ in range(Tuning.WINDOW):
        mode = (yield from maximise(evaluator, mode.centre, mode.log_target, mode.axes)) or mode
        before, evaluator.noise_sd = (
            evaluator.noise_sd,
            (yield from _noise_sd(evaluator, mode, rng, 1 / Tuning.SCALE_RANGE)),
        )
        if before / 2 <= evaluator.noise_sd <= 2 * before:
            break
        mode = replace(mode, log_target=(yield from evaluator.log_target(mode.centre)))
    return (yield from refined(evaluator, mode, rng))


def _noise_sd(
    evaluator: Evaluator, mode: Laplace, rng: np.random.Generator, jitter: float
) -> Search[float]:
    """By repeats, of which two are enough if there is none.

    A jitter, in standard deviations, also shows the roughness of a solver that repeats itself.
    """
    steps = jitter * rng.standard_normal((2 * Tuning.REPEATS, len(mode.axes))) @ mode.axes
    # Less than this would not widen a difference. Mirrored steps cancel any slope.
    least = Tuning.SPAN**2 / 9 if jitter else 1 / Tuning.HUGE
    pair = yield from evaluator.log_targets(mode.centre + np.outer([1, -1], steps[0]))
    if not abs(pair.mean() - mode.log_target if jitter else pair[0] - pair[1]) > least:
        return 0.0
    log_targets = yield from evaluator.log_targets(mode.centre + steps)
    is_open = log_targets > log_targets.max() - Tuning.HUGE / 10
    noise_sd = float(log_targets[is_open].std(ddof=1)) if is_open.sum() > 1 else 0.0
    return noise_sd if noise_sd > least else 0.0


def _cut_angles(target: Target, peaks: Peaks) -> Search[None]:
    """Cut each angle open opposite the best peak, and climb to the peaks again."""
    evaluator, old = peaks.evaluator, peaks.evaluator.constraints
    is_angle, modes = old.periods > 0, peaks.modes(Tuning.NEGLIGIBLE)
    if not np.any(np.abs(peaks.best.centre[is_angle]) > Tuning.SPAN):
        return
    values = constrain(old, np.array([mode.centre for mode in modes]))[0]
    new = remove_bounds(target.parameters, values[0])
    evaluator.constraints = old._replace(
        lower=np.where(is_angle, new.lower, old.lower),
        upper=np.where(is_angle, new.upper, old.upper),
    )
    for mode, position in zip(modes, off_the_bounds(evaluator.constraints, values), strict=True):
        log_target = yield from evaluator.log_target(position)
        top = (yield from maximise(evaluator, position, log_target, mode.axes)) or mode
        if mode is modes[0]:
            peaks.all = [
                replace(peaks.all[0], mode=(yield from refined(evaluator, top, peaks.rng)))
            ]
        else:
            yield from peaks.add(top)
    peaks.fold()


def first_positions(found: SearchResult, count: int, rng: np.random.Generator) -> Search[Floats]:
    """A start for each chain, drawn about the modes in turn. A poor draw is shrunk inward."""
    evaluator, modes = Evaluator(found.constraints), heaviest_modes(found.modes)
    assigned = [modes[index % len(modes)] for index in range(count)]
    centres = np.array([mode.centre for mode in assigned])
    offsets = np.array([rng.standard_normal(len(mode.axes)) @ mode.axes for mode in assigned])
    lowest = (
        np.array([mode.log_target for mode in assigned]) - Tuning.NEGLIGIBLE / 2 - centres.shape[1]
    )
    poor = np.arange(count)
    for _ in range(Tuning.REPEATS):
        positions = centres[poor] + offsets[poor]
        is_high = (yield from evaluator.log_targets(positions)) > lowest[poor]
        poor = poor[~is_high | (into_cell(found.constraints, found.symmetry, positions)[1] > 0)]
        offsets[poor] /= 2
    offsets[poor] = 0
    return centres + offsets
