"""The weight of each mode among the draws, and warnings about modes that were missed."""

from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from core.arrays import Floats, Ints
from core.constants import Tuning
from core.diagnostics.autocorrelation import mean_ess
from core.diagnostics.text import listed
from core.fitting.em import assignments_of, laplace_components, laplace_weights
from core.kernels.constraints import Constraints, unconstrain
from core.kernels.state import CURRENT_LOG_TARGET, AdaptationTrace
from core.proposal.factors import widths_of
from core.search.bfgs import Laplace
from core.search.merging import heaviest_modes
from core.search.result import SearchReport


class ModeReport(NamedTuple):
    modes: list[dict[str, Any]]  # each one's weight and centre
    notes: list[str]
    warnings: list[str]  # of those that were not visited
    is_precise: bool = True  # whether the weights are known well enough


def mode_report(
    constraints: Constraints,
    modes: list[Laplace],
    draws: Floats,
    names: list[str],
    is_product: bool,
) -> ModeReport:
    values = draws[:, :: 1 + draws.shape[0] * draws.shape[1] // Tuning.DRAWS_FOR_WEIGHTS].reshape(
        -1, len(names)
    )
    if len(modes) < 2 or len(values) == 0:
        return ModeReport([], [], [])
    positions = unconstrain(constraints, values)
    if is_product:
        return ModeReport([], _of_many_modes(modes, positions, names), [])
    modes = heaviest_modes(modes, Tuning.MAX_ANCHORED)
    assignments = assignments_of(laplace_components(modes, len(modes)), positions)
    centres = np.array([mode.centre for mode in modes])
    distances = np.abs(centres - positions.mean(axis=0))
    is_outside = np.any(distances > 3 * positions.std(axis=0), axis=1)
    is_unvisited = np.bincount(assignments, minlength=len(modes)) == 0
    missed = laplace_weights(modes)[is_unvisited & is_outside].sum()
    warnings = [
        f"The search found a mode that seems to hold {missed:.0%} of the mass, and the chains "
        "never reached it. Run for longer, or sample that mode by itself with bounds."
    ] * bool(missed > 10 * Tuning.LIGHT)

    assignments = _joined_across_ridges(modes, positions, assignments)
    weights = np.bincount(assignments) / len(values)
    found = [
        {
            "weight": float(weights[index]),
            "centre": dict(
                zip(names, np.median(values[assignments == index], 0).tolist(), strict=True)
            ),
        }
        for index in np.argsort(-weights)
        if weights[index] >= Tuning.LIGHT
    ]
    if len(found) < 2:
        return ModeReport([], [], warnings)
    notes = [f"The target has {len(found)} modes, and a mean across them describes none."]
    notes += [_described(i + 1, entry) for i, entry in enumerate(found[: Tuning.MAX_MODES])]
    return ModeReport(
        found, notes, warnings, weights_are_known(assignments.reshape(len(draws), -1))
    )


def weights_are_known(labels: Ints) -> bool:
    """Whether each weight w that matters has a small relative error, √((1 − w) / (w·ESS)).

    `labels` are (chain, draw). A weight that seems to be half of what matters may be more.
    """
    weights = np.bincount(labels.ravel()) / max(labels.size, 1)
    judged = np.flatnonzero((weights > Tuning.MATTERS / 2) & (weights < 1))
    if len(judged) == 0:
        return True
    ess, floored = (
        mean_ess((labels[..., None] == judged) * 1.0),
        np.maximum(weights[judged], Tuning.MATTERS),
    )
    return not np.any((1 - floored) / (floored * ess) > Tuning.WEIGHT_ERROR**2)


def unsettled_warnings(report: SearchReport) -> list[str]:
    more = f"Auto(search={4 * report.evaluations:_})"
    warnings = {
        "peaks": f"The search was still finding peaks after {report.evaluations:,} evaluations, "
        f"and {report.peaks:,} so far, so one that holds mass may be unseen. Buy a longer search: "
        f"{more}.",
        "plateau": "The density had one and the same low value wherever the search looked, as "
        "when a likelihood underflows or a penalty marks impossible points, so the mass may be "
        "elsewhere. Give a start at a point that fits the data.",
        "dimensions": "The density has several peaks, and too many parameters to weigh them, so "
        "the draws may lack some. Sample each by itself with bounds, or order what trades places.",
        "values": "The density has many peaks, which move with the integers, and not all values "
        f"of those were searched. Buy a longer search, {more}, or run each value by itself.",
        "labellings": "The density has a symmetry at some values of the integers only, and too "
        "many labellings to list. Make the parameters that trade places ordered.",
        "isolated": "No jump of one or two integers leads from their best values to others, as "
        "when an equality ties them, so most solutions may be unseen. Solve it for one of them, "
        "and sample the rest.",
    }
    return [warnings[report.unsettled]] if report.unsettled else []


def search_warnings(modes: list[Laplace], trace: AdaptationTrace) -> list[str]:
    """Draws lie below their mode's maximum. If they lie above all, the search missed that mode."""
    log_targets = trace.info[:, :, CURRENT_LOG_TARGET]
    highest = max(mode.log_target for mode in modes)
    if not (
        modes[0].is_maximum
        and log_targets.size
        and np.median(log_targets) > highest + Tuning.MAX_LOG_TARGET_DROP
    ):
        return []
    return [
        "The chains found a mode that the search for modes had missed, so it may have missed "
        "others too. Run again with start=run.best, to search from there."
    ]


def _has_valley(projections: Floats) -> bool:
    """Whether draws are scarce somewhere between two maxima, which are at 0 and 1."""
    counts = np.histogram(projections, 7, (-0.2, 1.2))[0]
    return bool(counts[1:-1].min() + 1 < Tuning.VALLEY * min(counts[:2].max(), counts[-2:].max()))


def _joined_across_ridges(modes: list[Laplace], positions: Floats, assignments: Ints) -> Ints:
    """BFGS can stall anywhere on a curved ridge. Maxima with no valley between are one mode."""
    labels = np.arange(len(modes))
    for one, other in combinations(np.unique(assignments), 2):
        offsets = positions[(assignments == one) | (assignments == other)] - modes[one].centre
        widths = widths_of(modes[one].axes) + widths_of(modes[other].axes)
        line = (modes[other].centre - modes[one].centre) / widths
        if not _has_valley(offsets / widths @ line / (line @ line)):
            is_light = (
                min(np.mean(assignments == one), np.mean(assignments == other)) < Tuning.LIGHT
            )
            labels[labels == labels[other]] = labels[other if is_light else one]
    return labels[assignments]


def _of_many_modes(modes: list[Laplace], positions: Floats, names: list[str]) -> list[str]:
    centres = np.array([mode.centre for mode in modes])
    low, span = centres.min(axis=0), np.maximum(np.ptp(centres, axis=0), 1e-300)
    projections = ((positions - low) / span).T
    split = [name for name, column in zip(names, projections, strict=True) if _has_valley(column)]
    if not split:
        return []
    return [
        f"The target has many modes, in {listed(split)}, and a mean across them describes none."
    ]


def _described(number: int, entry: dict[str, Any]) -> str:
    pairs = [f"{name} = {value:.4g}" for name, value in entry["centre"].items()]
    place = ", ".join(pairs[:8]) + (", ..." if len(pairs) > 8 else "")
    return f"Mode {number} has weight {entry['weight']:.3f}, about {place}."
