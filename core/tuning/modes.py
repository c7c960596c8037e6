"""The peaks as a first proposal, and the share of the draws that each turned out to have."""

from dataclasses import replace
from itertools import combinations
from typing import Any

import numpy as np

from core.arrays import Floats, Ints
from core.diagnostics.wording import listed
from core.kernels.mixture import weigh
from core.kernels.output import CURRENT_LEVEL, Trail
from core.kernels.space import Space, to_points
from core.tuning.climb import Peak
from core.tuning.covariance import simplest, widths_of
from core.tuning.part import Part, as_mixture, linear_part
from core.tuning.peaks import MOST_PEAKS, weighty

MOST_DRAWS = 8000
# A mode lighter than this is not worth a line, nor a doubt if the chains never went there.
LIGHT = 0.005
OVERLOOKED = 5.0  # nats
VALLEY = 0.5  # as a share of the lower peak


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
    values = draws[:, :: 1 + draws.shape[0] * draws.shape[1] // MOST_DRAWS].reshape(-1, len(names))
    if len(peaks) < 2 or len(values) == 0:
        return [], [], []
    points = to_points(space, values)
    if len(peaks) > MOST_PEAKS:
        return [], _of_many_modes(peaks, points, names), []
    peaks = weighty(peaks)
    homes = weigh(as_mixture(laplace_parts(peaks)), points)[1].sum(axis=2).argmax(axis=1)
    centres = np.array([peak.centre for peak in peaks])
    is_outside = np.any(np.abs(centres - points.mean(axis=0)) > 3 * points.std(axis=0), axis=1)
    is_unvisited = np.bincount(homes, minlength=len(peaks)) == 0
    missed = laplace_weights(peaks)[is_unvisited & is_outside].sum()
    doubts = [
        f"The search found a mode that seems to hold {missed:.0%} of the mass, and the chains "
        "never reached it. Run for longer, or sample that mode by itself with bounds."
    ] * bool(missed > 10 * LIGHT)

    homes = _joined_across_ridges(peaks, points, homes)
    shares = np.bincount(homes) / len(values)
    modes = [
        {
            "weight": float(shares[index]),
            "centre": dict(zip(names, np.median(values[homes == index], 0).tolist(), strict=True)),
        }
        for index in np.argsort(-shares)
        if shares[index] >= LIGHT
    ]
    if len(modes) < 2:
        return [], [], doubts
    notes = [f"The target has {len(modes)} modes, and a mean across them describes none."]
    return modes, notes + [_described(i + 1, mode) for i, mode in enumerate(modes)], doubts


def search_doubts(peaks: list[Peak], trail: Trail) -> list[str]:
    """Draws lie below the top of their mode. If they lie above, the search never saw that mode."""
    levels = trail.notes[:, :, CURRENT_LEVEL]
    highest = max(peak.level for peak in peaks)
    if not (peaks[0].is_top and levels.size and np.median(levels) > highest + OVERLOOKED):
        return []
    return [
        "The chains found a mode that the search for peaks had missed, so it may have missed "
        "others too. Run again with start=run.best, to search from there."
    ]


def _has_valley(places: Floats) -> bool:
    """Whether draws are scarce somewhere between two peaks, which are at 0 and 1."""
    counts = np.histogram(places, 7, (-0.2, 1.2))[0]
    return bool(counts[1:-1].min() + 1 < VALLEY * min(counts[:2].max(), counts[-2:].max()))


def _joined_across_ridges(peaks: list[Peak], points: Floats, homes: Ints) -> Ints:
    """A climb can stall anywhere on a bent ridge. Peaks with no valley between are one mode."""
    labels = np.arange(len(peaks))
    for one, other in combinations(np.unique(homes), 2):
        offsets = points[(homes == one) | (homes == other)] - peaks[one].centre
        widths = widths_of(peaks[one].axes) + widths_of(peaks[other].axes)
        line = (peaks[other].centre - peaks[one].centre) / widths
        if not _has_valley(offsets / widths @ line / (line @ line)):
            is_light = min(np.mean(homes == one), np.mean(homes == other)) < LIGHT
            labels[labels == labels[other]] = labels[other if is_light else one]
    return labels[homes]


def _of_many_modes(peaks: list[Peak], points: Floats, names: list[str]) -> list[str]:
    centres = np.array([peak.centre for peak in peaks])
    low, span = centres.min(axis=0), np.maximum(np.ptp(centres, axis=0), 1e-300)
    places = ((points - low) / span).T
    split = [name for name, column in zip(names, places, strict=True) if _has_valley(column)]
    if not split:
        return []
    return [
        f"The target has many modes, in {listed(split)}, and a mean across them describes none."
    ]


def _described(number: int, mode: dict[str, Any]) -> str:
    pairs = [f"{name} = {value:.4g}" for name, value in mode["centre"].items()]
    place = ", ".join(pairs[:8]) + (", ..." if len(pairs) > 8 else "")
    return f"Mode {number} has weight {mode['weight']:.3f}, about {place}."
