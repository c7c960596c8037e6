"""The log evidence, as a product of bridges between neighbouring rungs (Meng and Wong 1996)."""

import numpy as np

from core.arrays import Floats
from core.kernels.state import BRIDGE_DOWN, BRIDGE_UP, SWAPS

# Enough to know the error to a fifth, and each still long beside the chains' memory.
BATCHES = 16


def log_evidence(betas: Floats, levels: Floats, rounds: Floats) -> tuple[float, float]:
    """The value and its standard error, from tallies (round, chain, rung, column)."""
    chains = rounds.shape[1]
    lengths = rounds[:, 0, 0, SWAPS]
    groups = -(-BATCHES // chains)
    group_of = (groups * (np.cumsum(lengths) - lengths / 2) / lengths.sum()).astype(int)
    batches = np.concatenate([rounds[group_of == g].sum(axis=0) for g in np.unique(group_of)])
    up, down = batches[:, :-1, BRIDGE_UP], batches[:, :-1, BRIDGE_DOWN]
    value = np.sum(np.log(up.sum(axis=0) / down.sum(axis=0)) - np.diff(betas) * levels[:-1])
    # The delta method: each batch's pull on the estimate.
    pulls = np.sum(up / up.sum(axis=0) - down / down.sum(axis=0), axis=1)
    shares = batches[:, 0, SWAPS] / batches[:, 0, SWAPS].sum()
    return float(value), float(np.sqrt(np.sum(pulls**2 / (1 - shares))))
