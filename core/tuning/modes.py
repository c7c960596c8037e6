"""The peaks as a first proposal, and the share of the draws that each turned out to have."""

from dataclasses import replace
from typing import Any

import numpy as np

from core.arrays import Floats
from core.kernels.mixture import weigh
from core.kernels.space import Space, to_points
from core.tuning.climb import Peak
from core.tuning.covariance import simplest
from core.tuning.part import Part, as_mixture, linear_part
from core.tuning.peaks import MOST_PEAKS, weighty

MOST_DRAWS = 8000
# A mode lighter than this is not worth a line, nor a doubt if the chains never went there.
LIGHT = 0.005


def laplace_weights(peaks: list[Peak]) -> Floats:
    masses = np.exp([peak.evidence - peaks[0].evidence for peak in peaks])
    return np.nan_to_num(masses / masses.sum(), nan=1 / len(peaks))


def laplace_parts(peaks: list[Peak]) -> list[Part]:
    """A little heavy in the tails, and with every peak tried whatever its weight seems to be."""
    peaks, dim = weighty(peaks), len(peaks[0].centre)
    return [
        replace(
            linear_part(
                peak.centre, simplest(peak.axes), np.arange(dim), 10.0 + 10 * dim, whiten=True
            ),
            weight=float(weight + 0.2 / len(peaks)),
        )
        for peak, weight in zip(peaks, laplace_weights(peaks), strict=True)
    ]


def mode_report(
    space: Space, peaks: list[Peak], draws: Floats, names: list[str]
) -> tuple[list[dict[str, Any]], list[str], list[str]]:
    """Each mode's weight and centre, notes that say so, and doubts about those not visited."""
    if len(peaks) > MOST_PEAKS:
        note = (
            f"The target has more than {MOST_PEAKS} modes, and a mean across them describes none."
        )
        return [], [f"{note} Look at the corner plot."], []
    peaks = weighty(peaks)
    values = draws[:, :: 1 + draws.shape[0] * draws.shape[1] // MOST_DRAWS].reshape(-1, len(names))
    if len(peaks) < 2 or len(values) == 0:
        return [], [], []
    homes = weigh(as_mixture(laplace_parts(peaks)), to_points(space, values))[1].sum(axis=2)
    homes = homes.argmax(axis=1)
    shares = np.bincount(homes, minlength=len(peaks)) / len(values)
    modes = [
        {
            "weight": float(shares[index]),
            "centre": dict(zip(names, np.median(values[homes == index], 0).tolist(), strict=True)),
        }
        for index in np.argsort(-shares)
        if shares[index] >= LIGHT
    ]
    missed = laplace_weights(peaks)[shares < LIGHT / 5].sum()
    doubts = [
        f"The search found a mode that seems to hold {missed:.0%} of the mass, and the chains "
        "never reached it. Run for longer, or sample that mode by itself with bounds."
    ] * bool(missed > 10 * LIGHT)
    if len(modes) < 2:
        return [], [], doubts
    notes = [f"The target has {len(modes)} modes, and a mean across them describes none."]
    return modes, notes + [_described(i + 1, mode) for i, mode in enumerate(modes)], doubts


def _described(number: int, mode: dict[str, Any]) -> str:
    pairs = [f"{name} = {value:.4g}" for name, value in mode["centre"].items()]
    place = ", ".join(pairs[:8]) + (", ..." if len(pairs) > 8 else "")
    return f"Mode {number} has weight {mode['weight']:.3f}, about {place}."
