"""The log evidence, as a product of bridges between neighbouring rungs (Meng and Wong 1996)."""

from typing import Any

import numpy as np

from core.arrays import Floats
from core.kernels.state import BRIDGE_DOWN, BRIDGE_UP, SWAPS, Kernel
from core.tuning.ladder import rejection_rates

# Enough to know the error to a fifth, and each still long beside the IACT.
BATCHES = 16


def log_evidence(betas: Floats, offsets: Floats, rounds: Floats) -> tuple[float, float]:
    """The value and its standard error, from swap statistics (round, chain, rung, column)."""
    chains = rounds.shape[1]
    lengths = rounds[:, 0, 0, SWAPS]
    groups = -(-BATCHES // chains)
    group_of = (groups * (np.cumsum(lengths) - lengths / 2) / lengths.sum()).astype(int)
    batches = np.concatenate([rounds[group_of == g].sum(axis=0) for g in np.unique(group_of)])
    up, down = batches[:, :-1, BRIDGE_UP], batches[:, :-1, BRIDGE_DOWN]
    value = np.sum(np.log(up.sum(axis=0) / down.sum(axis=0)) - np.diff(betas) * offsets[:-1])
    # The delta method: each batch's influence on the estimate.
    influences = np.sum(up / up.sum(axis=0) - down / down.sum(axis=0), axis=1)
    fractions = batches[:, 0, SWAPS] / batches[:, 0, SWAPS].sum()
    return float(value), float(np.sqrt(np.sum(influences**2 / (1 - fractions))))


# With fewer, no mode's weight is known to better than about 0.07.
MIN_TRIPS = 50


def ladder_findings(
    kernel: Kernel, rounds: Floats, trips: int, has_evidence: bool
) -> dict[str, Any]:
    """`rounds` are the swap statistics, as (round, chain, rung, column)."""
    rates = rejection_rates(rounds)
    found: dict[str, Any] = {
        "ladder": {
            "betas": kernel.betas,
            "swap_rates": 1 - rates,
            "barrier": float(rates.sum()),
            "round_trips": trips,
        }
    }
    if has_evidence and rounds[:, 0, :-1, SWAPS].sum(axis=0).min() > 0:
        value, error = log_evidence(kernel.betas, kernel.bridge_offsets, rounds)
        found["log_evidence"] = {"value": value, "error": error}
    return found


def ladder_notes(found: dict[str, Any]) -> list[str]:
    ladder = found["ladder"]
    rates = " ".join(f"{rate:.2f}" for rate in ladder["swap_rates"])
    return [
        f"{len(ladder['betas'])} rungs, barrier {ladder['barrier']:.2f}, "
        f"{ladder['round_trips']:,} round trips, swap rates {rates}.",
    ]


def ladder_warnings(found: dict[str, Any]) -> list[str]:
    if (trips := found["ladder"]["round_trips"]) >= MIN_TRIPS:
        return []
    return [
        f"Only {trips} round trips were made along the ladder, so the modes' weights and the "
        f"evidence may be wrong. Run until there are {MIN_TRIPS}, or add rungs."
    ]
