"""The peaks as a first proposal, and the share of the draws that each turned out to have."""

from itertools import combinations
from typing import Any

import numpy as np

from core.arrays import Floats, Ints
from core.diagnostics.text import listed
from core.fitting.em import laplace_components, laplace_weights
from core.kernels.constraints import Constraints, unconstrain
from core.kernels.state import CURRENT_LOG_TARGET, AdaptationTrace
from core.proposal.component import as_mixture
from core.proposal.factors import widths_of
from core.proposal.mixture import log_pdf
from core.search.bfgs import Laplace
from core.search.merging import MAX_MODES, heaviest_modes

MAX_DRAWS = 8000
# A mode lighter than this is not worth a line, nor a doubt if the chains never went there.
LIGHT = 0.005
OVERLOOKED = 5.0  # nats
VALLEY = 0.5  # as a share of the lower peak


def mode_report(
    constraints: Constraints, peaks: list[Laplace], draws: Floats, names: list[str]
) -> tuple[list[dict[str, Any]], list[str], list[str]]:
    """Each mode's weight and centre, notes that say so, and doubts about those not visited."""
    values = draws[:, :: 1 + draws.shape[0] * draws.shape[1] // MAX_DRAWS].reshape(-1, len(names))
    if len(peaks) < 2 or len(values) == 0:
        return [], [], []
    positions = unconstrain(constraints, values)
    if len(peaks) > MAX_MODES:
        return [], _of_many_modes(peaks, positions, names), []
    peaks = heaviest_modes(peaks)
    assignments = (
        log_pdf(as_mixture(laplace_components(peaks)), positions)[1].sum(axis=2).argmax(axis=1)
    )
    centres = np.array([peak.centre for peak in peaks])
    is_outside = np.any(
        np.abs(centres - positions.mean(axis=0)) > 3 * positions.std(axis=0), axis=1
    )
    is_unvisited = np.bincount(assignments, minlength=len(peaks)) == 0
    missed = laplace_weights(peaks)[is_unvisited & is_outside].sum()
    warnings = [
        f"The search found a mode that seems to hold {missed:.0%} of the mass, and the chains "
        "never reached it. Run for longer, or sample that mode by itself with bounds."
    ] * bool(missed > 10 * LIGHT)

    assignments = _joined_across_ridges(peaks, positions, assignments)
    shares = np.bincount(assignments) / len(values)
    modes = [
        {
            "weight": float(shares[index]),
            "centre": dict(
                zip(names, np.median(values[assignments == index], 0).tolist(), strict=True)
            ),
        }
        for index in np.argsort(-shares)
        if shares[index] >= LIGHT
    ]
    if len(modes) < 2:
        return [], [], warnings
    notes = [f"The target has {len(modes)} modes, and a mean across them describes none."]
    return modes, notes + [_described(i + 1, mode) for i, mode in enumerate(modes)], warnings


def search_warnings(peaks: list[Laplace], trace: AdaptationTrace) -> list[str]:
    """Draws lie below the top of their mode. If they lie above, the search never saw that mode."""
    log_targets = trace.notes[:, :, CURRENT_LOG_TARGET]
    highest = max(peak.log_target for peak in peaks)
    if not (
        peaks[0].is_maximum and log_targets.size and np.median(log_targets) > highest + OVERLOOKED
    ):
        return []
    return [
        "The chains found a mode that the search for peaks had missed, so it may have missed "
        "others too. Run again with start=run.best, to search from there."
    ]


def _has_valley(places: Floats) -> bool:
    """Whether draws are scarce somewhere between two peaks, which are at 0 and 1."""
    counts = np.histogram(places, 7, (-0.2, 1.2))[0]
    return bool(counts[1:-1].min() + 1 < VALLEY * min(counts[:2].max(), counts[-2:].max()))


def _joined_across_ridges(peaks: list[Laplace], positions: Floats, assignments: Ints) -> Ints:
    """A climb can stall anywhere on a bent ridge. Peaks with no valley between are one mode."""
    labels = np.arange(len(peaks))
    for one, other in combinations(np.unique(assignments), 2):
        offsets = positions[(assignments == one) | (assignments == other)] - peaks[one].centre
        widths = widths_of(peaks[one].axes) + widths_of(peaks[other].axes)
        line = (peaks[other].centre - peaks[one].centre) / widths
        if not _has_valley(offsets / widths @ line / (line @ line)):
            is_light = min(np.mean(assignments == one), np.mean(assignments == other)) < LIGHT
            labels[labels == labels[other]] = labels[other if is_light else one]
    return labels[assignments]


def _of_many_modes(peaks: list[Laplace], positions: Floats, names: list[str]) -> list[str]:
    centres = np.array([peak.centre for peak in peaks])
    low, span = centres.min(axis=0), np.maximum(np.ptp(centres, axis=0), 1e-300)
    places = ((positions - low) / span).T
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
