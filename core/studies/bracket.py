"""Finds the range of scales that holds the peak of the ESJD, from short trials."""

import numpy as np

from core.arrays import Floats
from core.shapes import LOG_NORMAL
from core.studies.bench import Work
from core.studies.gauge import Gauge, Reading

# Trials are this factor apart, and this many run side by side.
RATIO, SIDE_BY_SIDE = 2.0, 3
# Each way. Scales 2⁴⁸ apart cover any target that a double can describe.
MOST_TRIALS = 48
# The grid runs out to where the ESJD has fallen to this share of its peak.
FOOT = 0.25
# Above this acceptance rate, a shorter step only jumps less far.
TIMID_RATE = 0.8
# The grid always reaches this rate, so that it shows 0.234 wherever the peak is.
SHOWN_RATE = 0.5
# A step this many times the widest spread leaves the target, so no second peak lies beyond.
BEYOND = 8.0
SPREAD_DRAWS = 64


def bracket(gauge: Gauge, steps: int, rng: np.random.Generator) -> Work[tuple[float, float]]:
    """The smallest and the largest scale worth measuring. Trials take `steps` in each chain."""
    spreads = _spreads(gauge, rng)
    first, factors = spreads.min() / np.sqrt(len(spreads)), RATIO ** np.arange(1, SIDE_BY_SIDE + 1)
    trials = yield from gauge.read(first * factors / RATIO**2, steps, with_iact=False)
    for _ in range(MOST_TRIALS // SIDE_BY_SIDE):
        if trials[0].acceptance_rate.value > TIMID_RATE:
            break
        trials[:0] = yield from gauge.read(trials[0].scale / factors[::-1], steps, with_iact=False)
    for _ in range(MOST_TRIALS // SIDE_BY_SIDE):
        if trials[-1].acceptance_rate.value == 0 or trials[-1].scale > BEYOND * spreads.max():
            break
        trials += yield from gauge.read(trials[-1].scale * factors, steps, with_iact=False)
    return _span(trials)


def _spreads(gauge: Gauge, rng: np.random.Generator) -> Floats:
    points = gauge.origins.draw(SPREAD_DRAWS, rng)[:, : len(gauge.kernel.space.kinds)]
    with np.errstate(all="ignore"):
        spreads = (np.log(points) if gauge.kernel.shape == LOG_NORMAL else points).std(axis=0)
    return np.where(np.isfinite(spreads) & (spreads > 0), spreads, 1.0)


def _span(trials: list[Reading]) -> tuple[float, float]:
    logs = np.log([trial.scale for trial in trials])
    rates = np.array([trial.acceptance_rate.value for trial in trials])
    # Less its error, so that one lucky long jump does not pass for a peak.
    sure = np.array([max(trial.esjd.value - trial.esjd.error, 0) for trial in trials])
    fine = np.linspace(logs[0], logs[-1], 16 * len(logs))
    high = fine[np.interp(fine, logs, sure) >= FOOT * sure.max()]
    timid = fine[np.interp(fine, logs, rates) >= SHOWN_RATE]
    return float(np.exp(min([high[0], *timid[-1:]]))), float(np.exp(high[-1]))
