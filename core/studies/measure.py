"""Measures a random walk at given scales: acceptance rate, ESJD and IACT, each with its error."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from core.arrays import Floats
from core.diagnostics.autocorrelation import iact, thinned_iact
from core.kernels.state import COLD_ACCEPTED, SQUARED_JUMP, Kernel, new_chains
from core.results.record import Estimate
from core.results.trace import DrawStore
from core.shapes import LOG_NORMAL
from core.studies.runner import InitialPoints, StudyRunner
from core.tuning.scale import with_walk_scale

# Each chain's steps are cut into this many batches, whose scatter gives the error bars.
BATCHES = 32
# The IACT of a scale comes from about this many numbers, or from this many draws a chain.
KEPT_NUMBERS, MIN_DRAWS = 100_000, 200


class Measurement(NamedTuple):
    scale: float
    acceptance_rate: Estimate
    esjd: Estimate
    iact: Estimate
    acceptance_by_chain: Floats
    esjd_by_chain: Floats


@dataclass
class ScaleMeter:
    runner: StudyRunner
    initial: InitialPoints
    kernel: Kernel
    chains: int  # at each scale
    seed: np.random.SeedSequence  # each scale takes the next child, however they are grouped

    def read(self, scales: Floats, steps: int, with_iact: bool = True) -> list[Measurement]:
        """Take `steps` steps in each chain, with all the scales side by side."""
        dim, seeds = len(self.kernel.constraints.kinds), self.seed.spawn(len(scales))
        rngs = map(np.random.default_rng, seeds)
        values = np.concatenate([self.initial.draw(self.chains, rng) for rng in rngs])
        each = [child for seed in seeds for child in seed.spawn(self.chains)]
        chains = new_chains(each, values[:, :dim], values, values[:, -1])
        chains = with_walk_scale(chains, np.repeat(scales, self.chains)[:, None])

        kept = max(MIN_DRAWS, KEPT_NUMBERS // (self.chains * dim)) if with_iact else 1
        marks = np.unique(np.linspace(0, steps, BATCHES + 1).astype(np.int64))
        thin = -(-steps // kept)
        _, store, totals = self.runner.advance(self.kernel, chains, steps, thin, marks[1:])
        measurements = []
        for index, scale in enumerate(scales):
            own = np.arange(self.chains) + index * self.chains
            accepted, jumps = totals[own, :, COLD_ACCEPTED], totals[own, :, SQUARED_JUMP]
            measurements.append(
                Measurement(
                    scale=float(scale),
                    acceptance_rate=_per_step(accepted, np.diff(marks)),
                    esjd=_per_step(jumps, np.diff(marks)),
                    iact=_mean_iact(store, own, dim),
                    acceptance_by_chain=accepted.sum(axis=1) / steps,
                    esjd_by_chain=jumps.sum(axis=1) / steps,
                )
            )
        return measurements


def _per_step(totals: Floats, lengths: Floats) -> Estimate:
    """From (chain, batch) totals. Batches that remember each other widen the error."""
    means, value = totals / lengths, totals.sum() / (len(totals) * lengths.sum())
    time = np.fmax(iact(means[:, :, None])[0], 1)
    spread = value * (means / value).std(ddof=1) if value else 0.0  # squares of ESJD may overflow
    return Estimate(float(value), float(spread * np.sqrt(time / means.size)))


def _mean_iact(store: DrawStore, chains: np.ndarray, dim: int) -> Estimate:
    """Averaged over parameters, since the largest of many noisy estimates is biased."""

    def of(rows: np.ndarray) -> float:
        values, means = store.values[rows, :, :dim], store.means[rows, :, :dim]
        return float(pooled_iact(values, means, store.thin).mean())

    pooled = of(chains)
    if not MIN_IACTS * pooled < store.steps:
        return Estimate(np.nan, np.nan)
    alone = np.array([of(row) for row in chains[:, None]])
    return Estimate(pooled, float(pooled * alone.std(ddof=1) / alone.mean() / np.sqrt(len(alone))))


# A chain of this many IACTs understates the IACT of an endless one by 5%.
MIN_IACTS = 10


def pooled_iact(values: Floats, means: Floats, thin: int) -> Floats:
    """τ = Σ (1 − |t|/N)·ρ(t), for which a chain's mean has variance τ·Var/N however short it is.

    The chains are laid end to end, so that pairs across a join add nothing. A run's estimator
    would take the scatter of their means for a failure to mix, and overstate τ by up to half.
    """
    values, means = (each.reshape(1, -1, each.shape[2]) for each in (values, means))
    return thinned_iact(values, means, thin)


# Trials are this factor apart, and this many run side by side.
RATIO, SIDE_BY_SIDE = 2.0, 3
# Each way. Scales 2⁴⁸ apart cover any target that a double can describe.
MAX_TRIALS = 48
# The grid runs out to where the ESJD has fallen to this share of its peak.
FOOT = 0.25
# Above this acceptance rate, a shorter step only jumps less far.
TIMID_RATE = 0.8
# The grid always reaches this rate, so that it shows 0.234 wherever the peak is.
SHOWN_RATE = 0.5
# A step this many times the widest spread leaves the target, so no second peak lies beyond.
BEYOND = 8.0
SPREAD_DRAWS = 64


def bracket(meter: ScaleMeter, steps: int, rng: np.random.Generator) -> tuple[float, float]:
    """The smallest and the largest scale worth measuring. Trials take `steps` in each chain."""
    spreads = _spreads(meter, rng)
    first, factors = spreads.min() / np.sqrt(len(spreads)), RATIO ** np.arange(1, SIDE_BY_SIDE + 1)
    trials = meter.read(first * factors / RATIO**2, steps, with_iact=False)
    for _ in range(MAX_TRIALS // SIDE_BY_SIDE):
        if trials[0].acceptance_rate.value > TIMID_RATE:
            break
        trials[:0] = meter.read(trials[0].scale / factors[::-1], steps, with_iact=False)
    for _ in range(MAX_TRIALS // SIDE_BY_SIDE):
        if trials[-1].acceptance_rate.value == 0 or trials[-1].scale > BEYOND * spreads.max():
            break
        trials += meter.read(trials[-1].scale * factors, steps, with_iact=False)
    return _span(trials)


def _spreads(meter: ScaleMeter, rng: np.random.Generator) -> Floats:
    points = meter.initial.draw(SPREAD_DRAWS, rng)[:, : len(meter.kernel.constraints.kinds)]
    with np.errstate(all="ignore"):
        spreads = (np.log(points) if meter.kernel.shape == LOG_NORMAL else points).std(axis=0)
    return np.where(np.isfinite(spreads) & (spreads > 0), spreads, 1.0)


def _span(trials: list[Measurement]) -> tuple[float, float]:
    logs = np.log([trial.scale for trial in trials])
    rates = np.array([trial.acceptance_rate.value for trial in trials])
    # Less its error, so that one lucky long jump does not pass for a peak.
    sure = np.array([max(trial.esjd.value - trial.esjd.error, 0) for trial in trials])
    fine = np.linspace(logs[0], logs[-1], 16 * len(logs))
    high = fine[np.interp(fine, logs, sure) >= FOOT * sure.max()]
    timid = fine[np.interp(fine, logs, rates) >= SHOWN_RATE]
    return float(np.exp(min([high[0], *timid[-1:]]))), float(np.exp(high[-1]))
