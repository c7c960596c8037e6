"""Restarts and averages the Robbins-Monro scales between rounds. The update is in the kernel."""

import numpy as np

from core.arrays import Bools, Floats
from core.kernels.moves import WALK
from core.kernels.state import ACCEPTED, LOG_SCALE, TRIED, ChainState, Kernel, RoundStatistics
from core.scaling_laws import WALK_LAW

# An acceptance rate whose odds are off by more than this factor means that σ is far off.
FAR_ODDS = 3.0


def optimal_scale(dim: int) -> float:
    """Of a random walk on N(0, I)."""
    return WALK_LAW.scale(dim)


def acceptance_rates(statistics: RoundStatistics) -> Floats:
    """(rung, move), over all chains, with half a success and half a failure added."""
    sums = statistics.moves.sum(axis=0)
    return (sums[..., ACCEPTED] + 0.5) / (sums[..., TRIED] + 1)


def far_off(kernel: Kernel, statistics: RoundStatistics) -> Bools:
    """(chain, rung): whether the walk's acceptance rate was nowhere near its target."""
    walks, wanted = statistics.moves[:, :, WALK], kernel.target_rates[WALK]
    odds = (walks[..., ACCEPTED] + wanted) / (walks[..., TRIED] - walks[..., ACCEPTED] + 1 - wanted)
    return np.abs(np.log(odds * (1 - wanted) / wanted)) > np.log(FAR_ODDS)


def restarted(
    chains: ChainState, kernel: Kernel, statistics: RoundStatistics, max_count: float
) -> ChainState:
    """Raise the gains again: restart them where σ is far off, and else cap k at `max_count`."""
    counts = np.minimum(chains.gain_counts, max_count)
    counts[:, :, WALK][far_off(kernel, statistics)] = 0
    return chains._replace(gain_counts=counts)


def pooled(chains: ChainState, statistics: RoundStatistics | None = None) -> ChainState:
    """Give every chain the mean log scale: over a round's steps (Polyak), or else as it is now."""
    logs = np.log(chains.scales).mean(axis=0)
    if statistics:
        tried, sums = np.moveaxis(statistics.moves.sum(axis=0)[..., [TRIED, LOG_SCALE]], -1, 0)
        logs = np.where(tried > 0, sums / np.maximum(tried, 1), logs)
    return chains._replace(scales=np.tile(np.exp(logs), (len(chains.scales), 1, 1)))


def with_walk_scale(chains: ChainState, scale: Floats | float) -> ChainState:
    scales = chains.scales.copy()
    scales[:, :, WALK] = scale
    return chains._replace(scales=scales)


def frozen(kernel: Kernel) -> Kernel:
    return kernel._replace(target_rates=np.zeros_like(kernel.target_rates))
