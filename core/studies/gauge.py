"""Measures a random walk at given scales: acceptance rate, ESJD and IACT, each with its error."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from core.arrays import Floats
from core.diagnostics.autocorrelation import iact
from core.kernels.state import COLD_ACCEPTED, SQUARED_JUMP, Kernel, new_chains
from core.results.record import Estimate
from core.results.store import DrawStore
from core.studies.bench import Bench, Work
from core.studies.origins import Origins
from core.studies.pooling import LEAST_IACTS, pooled_iact
from core.tuning.scale import with_walk_scale

# Each chain's steps are cut into this many batches, whose scatter gives the error bars.
BATCHES = 32
# The IACT of a scale comes from about this many numbers, or from this many draws a chain.
KEPT_NUMBERS, LEAST_DRAWS = 100_000, 200


class Reading(NamedTuple):
    scale: float
    acceptance_rate: Estimate
    esjd: Estimate
    iact: Estimate
    acceptance_by_chain: Floats
    esjd_by_chain: Floats


@dataclass
class Gauge:
    bench: Bench
    origins: Origins
    kernel: Kernel
    chains: int  # at each scale
    seed: np.random.SeedSequence  # each scale takes the next child, however they are grouped

    def read(self, scales: Floats, steps: int, with_iact: bool = True) -> Work[list[Reading]]:
        """Take `steps` steps in each chain, with all the scales side by side."""
        dim, seeds = len(self.kernel.space.kinds), self.seed.spawn(len(scales))
        rngs = map(np.random.default_rng, seeds)
        values = np.concatenate([self.origins.draw(self.chains, rng) for rng in rngs])
        each = [child for seed in seeds for child in seed.spawn(self.chains)]
        chains = new_chains(each, values[:, :dim], values, values[:, -1])
        chains = with_walk_scale(chains, np.repeat(scales, self.chains)[:, None])

        kept = max(LEAST_DRAWS, KEPT_NUMBERS // (self.chains * dim)) if with_iact else 1
        marks = np.unique(np.linspace(0, steps, BATCHES + 1).astype(np.int64))
        thin = -(-steps // kept)
        _, store, totals = yield from self.bench.advance(
            self.kernel, chains, steps, thin, marks[1:]
        )
        readings = []
        for index, scale in enumerate(scales):
            own = np.arange(self.chains) + index * self.chains
            accepted, jumps = totals[own, :, COLD_ACCEPTED], totals[own, :, SQUARED_JUMP]
            readings.append(
                Reading(
                    scale=float(scale),
                    acceptance_rate=_per_step(accepted, np.diff(marks)),
                    esjd=_per_step(jumps, np.diff(marks)),
                    iact=_mean_iact(store, own, dim),
                    acceptance_by_chain=accepted.sum(axis=1) / steps,
                    esjd_by_chain=jumps.sum(axis=1) / steps,
                )
            )
        return readings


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
    if not LEAST_IACTS * pooled < store.steps:
        return Estimate(np.nan, np.nan)
    alone = np.array([of(row) for row in chains[:, None]])
    return Estimate(pooled, float(pooled * alone.std(ddof=1) / alone.mean() / np.sqrt(len(alone))))
