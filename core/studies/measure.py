"""Measures a proposal at given scales: acceptance rate, ESJD and IACT, each with its error."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from core.arrays import Floats
from core.diagnostics.autocorrelation import iact, thinned_iact
from core.kernels.constraints import constrain, unconstrain
from core.kernels.state import (
    COLD_ACCEPTED,
    EVALUATIONS,
    SQUARED_JUMP,
    Kernel,
    new_chains,
    with_gradients,
)
from core.methods.gradient_proposals import SHORTEST_STEP
from core.results.record import Estimate
from core.results.trace import DrawStore
from core.scaling_laws import ScalingLaw, scaling_law
from core.shapes import LOG_NORMAL, PROPOSALS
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

    @property
    def law(self) -> ScalingLaw:
        return scaling_law(PROPOSALS[self.kernel.shape])

    def read(self, scales: Floats, steps: int, with_iact: bool = True) -> list[Measurement]:
        """Take `steps` steps in each chain, with all the scales side by side."""
        dim, seeds = len(self.kernel.constraints.kinds), self.seed.spawn(len(scales))
        rngs = map(np.random.default_rng, seeds)
        values = np.concatenate([self.initial.draw(self.chains, rng) for rng in rngs])
        each = [child for seed in seeds for child in seed.spawn(self.chains)]
        points = unconstrain(self.kernel.constraints, values[:, :dim])
        log_jacobians = constrain(self.kernel.constraints, points)[1]
        chains = new_chains(each, points, values, values[:, -1] + log_jacobians)
        chains = with_walk_scale(chains, np.repeat(scales, self.chains)[:, None])
        chains = with_gradients(chains) if self.kernel.dynamics else chains

        kept = max(MIN_DRAWS, KEPT_NUMBERS // (self.chains * dim)) if with_iact else 1
        marks = np.unique(np.linspace(0, steps, BATCHES + 1).astype(np.int64))
        thin = -(-steps // kept)
        _, store, totals = self.runner.advance(self.kernel, chains, steps, thin, marks[1:])
        measurements = []
        for index, scale in enumerate(scales):
            own = np.arange(self.chains) + index * self.chains
            accepted, jumps = totals[own, :, COLD_ACCEPTED], totals[own, :, SQUARED_JUMP]
            # A step that meets a bound at once calls nothing, yet counts as one, as a walk's does.
            calls = max(totals[own, :, EVALUATIONS].sum() / (self.chains * steps), 1)
            cost, time = (
                float(calls) if self.law.is_trajectory else 1.0,
                _mean_iact(store, own, dim),
            )
            measurements.append(
                Measurement(
                    scale=float(scale),
                    acceptance_rate=_per_step(accepted, np.diff(marks)),
                    esjd=_per_step(jumps / cost, np.diff(marks)),
                    iact=Estimate(cost * time.value, cost * time.error),
                    acceptance_by_chain=accepted.sum(axis=1) / steps,
                    esjd_by_chain=jumps.sum(axis=1) / (steps * cost),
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
# Above this acceptance rate, a shorter step only jumps less far. A law may raise it.
TIMID_RATE = 0.8
# The grid always reaches this rate, and the law's good ones, wherever the peak is.
SHOWN_RATE = 0.5
# A step this many times the widest spread leaves the target, so no second peak lies beyond.
BEYOND = 8.0
SPREAD_DRAWS = 64


def bracket(meter: ScaleMeter, steps: int, rng: np.random.Generator) -> tuple[float, float]:
    """The smallest and the largest scale worth measuring. Trials take `steps` in each chain."""
    spreads, law = _spreads(meter, rng), meter.law
    first = spreads.min() / np.sqrt(len(spreads)) ** float(2 * law.exponent)
    factors = RATIO ** np.arange(1, SIDE_BY_SIDE + 1)
    trials = meter.read(first * factors / RATIO**2, steps, with_iact=False)
    for _ in range(MAX_TRIALS // SIDE_BY_SIDE):
        if trials[0].acceptance_rate.value > max(TIMID_RATE, law.poor_rates[1]):
            break
        if law.is_trajectory and _only_costs_more(trials):
            break
        trials[:0] = meter.read(trials[0].scale / factors[::-1], steps, with_iact=False)
    for _ in range(MAX_TRIALS // SIDE_BY_SIDE):
        if trials[-1].acceptance_rate.value == 0 or trials[-1].scale > BEYOND * spreads.max():
            break
        trials += meter.read(trials[-1].scale * factors, steps, with_iact=False)
    return _span(trials, max(SHOWN_RATE, law.good_rates[1]))


def _only_costs_more(trials: list[Measurement]) -> bool:
    """Whether shorter leapfrog steps are of no use. A trajectory may meet a bound at any."""
    is_past_the_foot = 0 < trials[0].esjd.value < FOOT * max(each.esjd.value for each in trials)
    return is_past_the_foot or trials[0].scale / RATIO**SIDE_BY_SIDE < SHORTEST_STEP


def _spreads(meter: ScaleMeter, rng: np.random.Generator) -> Floats:
    points = meter.initial.draw(SPREAD_DRAWS, rng)[:, : len(meter.kernel.constraints.kinds)]
    with np.errstate(all="ignore"):
        spreads = (np.log(points) if meter.kernel.shape == LOG_NORMAL else points).std(axis=0)
    return np.where(np.isfinite(spreads) & (spreads > 0), spreads, 1.0)


def _span(trials: list[Measurement], shown_rate: float) -> tuple[float, float]:
    logs = np.log([trial.scale for trial in trials])
    rates = np.array([trial.acceptance_rate.value for trial in trials])
    # Less its error, so that one lucky long jump does not pass for a peak.
    sure = np.array([max(trial.esjd.value - trial.esjd.error, 0) for trial in trials])
    fine = np.linspace(logs[0], logs[-1], 16 * len(logs))
    high = fine[np.interp(fine, logs, sure) >= FOOT * sure.max()]
    timid = fine[np.interp(fine, logs, rates) >= shown_rate]
    return float(np.exp(min([high[0], *timid[-1:]]))), float(np.exp(high[-1]))
