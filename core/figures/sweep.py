"""ESJD and IACT against the acceptance rate, for one sweep or several."""

from collections.abc import Sequence

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from core.diagnostics.wording import printable
from core.errors import InputError
from core.figures.page import (
    COLOURS,
    INK,
    LABEL_SIZE,
    PAGE_WIDTH,
    SMALL_SIZE,
    line_style,
    new_page,
    stacked_axes,
)
from core.methods.settings import TARGET_RATE
from core.results.studies import SweepRecord


def sweep_figure(sweeps: Sequence[SweepRecord]) -> Figure:
    """Sweeps that do not share a limit curve are each shown as a share of their own best."""
    if not all(isinstance(sweep, SweepRecord) for sweep in sweeps):
        raise InputError("a sweep can be plotted only with other sweeps")
    if not all(np.isfinite(sweep.best.esjd) for sweep in sweeps):
        raise InputError("this sweep has no scale at which a step was accepted, so no plot")
    limit = sweeps[0].limit
    is_relative = any(not np.array_equal(sweep.limit.y, limit.y) for sweep in sweeps)
    title, labels = _names(sweeps)
    page = new_page(PAGE_WIDTH, 5.4, title)
    jumps, times = stacked_axes(page, 2)

    handles: list[Artist] = []
    for index, (sweep, label) in enumerate(zip(sweeps, labels, strict=True)):
        colour, unit = line_style(index)[0], sweep.best.esjd if is_relative else 1.0
        _draw(sweep, jumps, times, colour, unit)
        handles.append(Line2D([], [], color=colour, marker="o", markersize=3, label=label))
    if len(sweeps) == 1 and 1 < len(sweeps[0].starts) < len(COLOURS):
        handles += _draw_starts(sweeps[0], jumps)
    heights = limit.y / limit.y.max() if is_relative else limit.y
    is_scaled = is_relative or np.isclose(limit.y.max(), sweeps[0].best.esjd, rtol=1e-9, atol=0)
    label = "Limit h(ℓ), scaled" if is_scaled else "Limit h(ℓ)"
    handles += jumps.plot(limit.x, heights, color=INK, linewidth=1, zorder=1, label=label)
    for axes in (jumps, times):
        rule = axes.axvline(TARGET_RATE, color=INK, lw=0.8, ls="--", label=f"{TARGET_RATE}")
    handles += [rule, Line2D([], [], color=INK, marker="*", markersize=9, ls="", label="Best")]

    jumps.set(xlim=(0, 1), ylim=(0, None))
    jumps.set_ylabel("ESJD, as a share of its best" if is_relative else "ESJD", fontsize=LABEL_SIZE)
    times.set_ylabel("IACT in steps", fontsize=LABEL_SIZE)
    times.set_xlabel("Acceptance rate", fontsize=LABEL_SIZE)
    known = np.concatenate([sweep.iact[np.isfinite(sweep.iact)] for sweep in sweeps])
    if not known.size:
        advice = "The chains are too short for an IACT: take more steps."
        times.text(0.6, 0.5, advice, transform=times.transAxes, ha="center", fontsize=LABEL_SIZE)
        times.set_yticks([])
    elif known.max() > 10 * known.min():
        times.set_yscale("log")
    else:
        times.set_ylim(0, None)
    jumps.legend(handles=handles, loc="upper right", frameon=False, fontsize=SMALL_SIZE)
    return page


def _draw(sweep: SweepRecord, jumps: Axes, times: Axes, colour: str, unit: float) -> None:
    rates, best = sweep.acceptance_rates, sweep.best
    for axes, values, errors, top in (
        (jumps, sweep.esjd / unit, sweep.esjd_errors / unit, best.esjd / unit),
        (times, sweep.iact, sweep.iact_errors, best.iact),
    ):
        axes.errorbar(rates, values, errors, fmt="o", color=colour, markersize=3, elinewidth=0.8)
        axes.plot(best.acceptance_rate, top, "*", color=colour, ms=11, mec=INK, mew=0.5, zorder=4)
    jumps.plot(sweep.fit.x, sweep.fit.y / unit, color=colour, linewidth=1.2)


def _draw_starts(sweep: SweepRecord, axes: Axes) -> list[Line2D]:
    lines = []
    for index, curve in enumerate(zip(sweep.acceptance_by_start, sweep.esjd_by_start, strict=True)):
        lines += axes.plot(*curve, color=COLOURS[index + 1], lw=0.8, label=f"Start {index + 1}")
    return lines


def _names(sweeps: Sequence[SweepRecord]) -> tuple[str, list[str]]:
    """What the sweeps share goes in the title, and what tells them apart in the legend."""
    parts = [sweep.title_parts for sweep in sweeps]
    shared = set.intersection(*map(set, parts))
    labels = [", ".join(word for word in words if word not in shared) for words in parts]
    title = ", ".join(word for word in parts[0] if word in shared)
    return title, [
        printable(label).replace("$", r"\$").lstrip("_") or "Measured" for label in labels
    ]
