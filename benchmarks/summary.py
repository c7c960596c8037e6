"""Our whole summary, against arviz-stats' bulk ESS, tail ESS and R-hat alone."""

from collections.abc import Callable
from functools import partial
from operator import attrgetter, itemgetter

import numpy as np
from arviz_stats.base import array_stats
from scipy.signal import lfilter

import core
from benchmarks import table
from benchmarks.trial import SEED, Trial, ratio, timed

SHAPE = (4, 100_000, 30)
TOLERANCE = 0.001


def theirs(draws: np.ndarray) -> np.ndarray:
    axes = {"chain_axis": 0, "draw_axis": 1}
    bulk = array_stats.ess(draws, method="bulk", **axes)
    tail = array_stats.ess(draws, method="tail", prob=(0.05, 0.95), **axes)
    return np.column_stack([bulk, tail, array_stats.rhat(draws, **axes)])


def ours(draws: np.ndarray) -> np.ndarray:
    return np.array([(row.ess_bulk, row.ess_tail, row.rhat) for row in core.summarize(draws)])


def best_of_three(
    work: Callable[[np.ndarray], np.ndarray], draws: np.ndarray
) -> tuple[float, np.ndarray]:
    return min((timed(partial(work, draws)) for _ in range(3)), key=itemgetter(0))


def main() -> None:
    noise = np.random.default_rng(SEED).standard_normal(SHAPE)
    table.paragraph(
        f"""CPU seconds on one core for {" × ".join(f"{size:,}" for size in SHAPE)} draws of an
        AR(1). Ours is the whole summary, and counts if it is within {TOLERANCE:.1%} of theirs:
        bulk ESS, tail ESS and R-hat alone. Each time is the best of three."""
    )
    table.header("Lag-1 correlation", "Ours", "arviz-stats", "Ratio", "Goal")
    for correlation in (0.5, 0.98):
        draws = np.ascontiguousarray(lfilter([1], [1, -correlation], noise, axis=1))
        ours(draws[:, :100]), theirs(draws[:, :100])  # so that imports are not timed
        their_seconds, expected = best_of_three(theirs, draws)
        seconds, found = best_of_three(ours, draws)
        mine = Trial(seconds, draws.size, np.abs(found / expected - 1).max() / TOLERANCE)
        lead = ratio(Trial(their_seconds, draws.size, 0), mine, attrgetter("seconds"))
        table.row(correlation, mine.shown(seconds), their_seconds, lead, 10)
