"""The log evidence, as a product of bridges between neighbouring rungs (Meng and Wong 1996)."""

import math
from typing import Any

import numpy as np

from core.arrays import Floats, Ints
from core.kernels.state import BRIDGE_DOWN, BRIDGE_UP, ROUND_TRIPS, SWAPS, Kernel
from core.tuning.ladder import legs, rejection_rates

# Enough to know the error to a fifth, and each still long beside the IACT.
BATCHES = 16


def log_evidence(betas: Floats, offsets: Floats, rounds: Floats) -> tuple[float, float]:
    """The value and its standard error, from swap statistics (round, chain, rung, column)."""
    # Few batches give a noisy error, and many a low one if they are correlated. Take the larger.
    groups = -(-BATCHES // rounds.shape[1])
    estimates = [_in_batches(betas, offsets, rounds, count) for count in (groups, 4 * groups)]
    return max(estimates, key=lambda each: each[1])


def _in_batches(betas: Floats, offsets: Floats, rounds: Floats, groups: int) -> tuple[float, float]:
    lengths = rounds[:, 0, 0, SWAPS]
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


def ladder_findings(kernel: Kernel, rounds: Floats, has_evidence: bool) -> dict[str, Any]:
    """`rounds` are the swap statistics, as (round, chain, rung, column)."""
    first, *second = legs(kernel)
    found = {"ladder": _of_leg(kernel, rounds, first)}
    if second:
        found["ladder"]["fixed"] = _of_leg(kernel, rounds, second[0])
    if has_evidence and rounds[:, 0, first[:-1], SWAPS].sum(axis=0).min() > 0:
        value, error = log_evidence(
            kernel.betas[first], kernel.bridge_offsets[first], rounds[:, :, first]
        )
        # The chains cover one cell of a symmetry, with the density averaged over its images.
        value += math.log(max(len(kernel.symmetry.orders), 1))
        found["log_evidence"] = {"value": value, "error": error}
    return found


def _of_leg(kernel: Kernel, rounds: Floats, leg: Ints) -> dict[str, Any]:
    rates = rejection_rates(rounds, leg)
    return {
        "betas": kernel.betas[leg],
        "swap_rates": 1 - rates,
        "barrier": float(rates.sum()),
        "round_trips": int(rounds[:, :, leg[1] - 1, ROUND_TRIPS].sum()),
    }


def ladder_notes(ladder: dict[str, Any], is_learned: bool) -> list[str]:
    def described(reference: str, leg: dict[str, Any]) -> str:
        return (
            f"To the {reference} reference: {len(leg['betas'])} rungs, barrier "
            f"{leg['barrier']:.2f}, {leg['round_trips']:,} round trips, swap rates from "
            f"{leg['swap_rates'].min():.2f} to {leg['swap_rates'].max():.2f}."
        )

    if not is_learned:
        return [described("fixed", ladder)]
    if "fixed" in ladder:
        return [described("learned", ladder), described("fixed", ladder["fixed"])]
    return [
        described("learned", ladder),
        "This run has no leg to a fixed reference, which is left out where it costs too much to "
        "cross. So it is no second opinion on modes that the search missed: for that, give "
        "narrower bounds or priors, or run Tempering(learn=False).",
    ]


def ladder_warnings(ladder: dict[str, Any]) -> list[str]:
    trips, where = ladder["round_trips"], "along the ladder"
    if "fixed" in ladder and ladder["fixed"]["round_trips"] < trips:
        trips, where = ladder["fixed"]["round_trips"], "to the fixed reference"
    if trips >= MIN_TRIPS:
        return []
    return [
        f"Too few round trips were made {where} ({trips}), so a mode may be missing, and the "
        f"weights and the evidence may be wrong. Run until there are {MIN_TRIPS}."
    ]
