"""What tempering tells of its ladder and of the evidence."""

from typing import Any

from core.arrays import Floats
from core.kernels.state import SWAPS, Kernel
from core.tuning.evidence import log_evidence
from core.tuning.ladder import rejection_rates

# With fewer, no mode's weight is known to better than about 0.07.
LEAST_TRIPS = 50


def ladder_findings(
    kernel: Kernel, rounds: Floats, trips: int, has_evidence: bool
) -> dict[str, Any]:
    """`rounds` are the pairs' tallies, as (round, chain, rung, column)."""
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
        value, error = log_evidence(kernel.betas, kernel.bridge_levels, rounds)
        found["log_evidence"] = {"value": value, "error": error}
    return found


def ladder_notes(found: dict[str, Any]) -> list[str]:
    ladder = found["ladder"]
    rates = " ".join(f"{rate:.2f}" for rate in ladder["swap_rates"])
    return [
        f"{len(ladder['betas'])} rungs, barrier {ladder['barrier']:.2f}, "
        f"{ladder['round_trips']:,} round trips, swap rates {rates}.",
    ]


def ladder_doubts(found: dict[str, Any]) -> list[str]:
    if (trips := found["ladder"]["round_trips"]) >= LEAST_TRIPS:
        return []
    return [
        f"Only {trips} round trips were made along the ladder, so the modes' weights and the "
        f"evidence may be wrong. Run until there are {LEAST_TRIPS}, or add rungs."
    ]
