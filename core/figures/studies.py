"""Figures of a sweep over step sizes, and of the means of replicate chains."""

import textwrap
from collections.abc import Sequence

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from core.diagnostics.text import printable
from core.errors import InputError, one_of
from core.figures.page import (
    COLOURS,
    DRAWS_COLOUR,
    INK,
    LABEL_SIZE,
    PAGE_WIDTH,
    REFERENCE_COLOUR,
    SMALL_SIZE,
    label_axis,
    label_of,
    legend_below,
    line_style,
    new_page,
    stacked_axes,
)
from core.figures.subject import Subject
from core.plotdata.sweeps import SweepAxes, sweep_axes
from core.results.studies import ReplicatesRecord, SweepRecord

# As many as fit beside a panel.
LABEL_LETTERS = 32


def sweep_figure(sweeps: Sequence[SweepRecord]) -> Figure:
    """Sweeps that do not share a limit curve are each shown relative to their own best."""
    if not all(isinstance(sweep, SweepRecord) for sweep in sweeps):
        raise InputError("a sweep can be plotted only with other sweeps")
    if not all(np.isfinite(sweep.best.esjd) for sweep in sweeps):
        raise InputError("this sweep has no scale at which a step was accepted, so no plot")
    shared = sweep_axes(sweeps)
    if is_relative := not _have_one_limit(sweeps, shared):
        shared = sweep_axes(sweeps, relative=True)
    title, labels = _names(sweeps)
    page = new_page(PAGE_WIDTH, 5.4, title)
    jumps, times = stacked_axes(page, 2)

    handles: list[Artist] = []
    for index, (sweep, label) in enumerate(zip(sweeps, labels, strict=True)):
        colour = line_style(index)[0]
        _draw(sweep, jumps, times, colour, shared.units[index])
        handles.append(Line2D([], [], color=colour, marker="o", markersize=3, label=label))
    if len(sweeps) == 1 and 1 < len(sweeps[0].starts) < len(COLOURS):
        handles += _draw_starts(sweeps[0], jumps)
    is_scaled = np.isclose(sweeps[0].limit.y.max(), sweeps[0].best.esjd, rtol=1e-9, atol=0)
    label = "Limit h(ℓ), scaled" if is_scaled or is_relative else "Limit h(ℓ)"
    for law, limit in shared.limits.items():
        heights = limit.y / limit.y.max() if is_relative else limit.y
        (curve,) = jumps.plot(limit.x, heights, color=INK, linewidth=1, zorder=1, label=label)
        for axes in (jumps, times):
            rule = axes.axvline(law.rate, color=INK, lw=0.8, ls="--")
    rule.set_label(", ".join(map(str, sorted(law.rate for law in shared.limits))))
    best = Line2D([], [], color=INK, marker="*", markersize=9, ls="", label="Best")
    handles += [curve, rule, best]

    jumps.set(xlim=(0, 1), ylim=(0, None))
    jumps.set_ylabel(textwrap.fill(shared.esjd_label, LABEL_LETTERS), fontsize=LABEL_SIZE)
    times.set_ylabel(shared.iact_label, fontsize=LABEL_SIZE)
    times.set_xlabel("Acceptance rate", fontsize=LABEL_SIZE)
    known = np.concatenate([sweep.iact[np.isfinite(sweep.iact)] for sweep in sweeps])
    if not known.size:
        advice = "The chains are too short for an IACT: take more steps."
        times.text(0.6, 0.5, advice, transform=times.transAxes, ha="center", fontsize=LABEL_SIZE)
        times.set_yticks([])
    elif known.max() > 10 * known.min():
        times.set_yscale("log")
        times.tick_params(which="minor", labelsize=SMALL_SIZE)
    else:
        times.set_ylim(0, None)
    if any(law.uses_gradient for law in shared.limits):  # their peaks leave no corner free
        legend_below(page, handles)
    else:
        jumps.legend(handles=handles, loc="upper right", frameon=False, fontsize=SMALL_SIZE)
    return page


def _have_one_limit(sweeps: Sequence[SweepRecord], shared: SweepAxes) -> bool:
    """Or one for each law, as on N(0, I)."""
    return all(
        np.allclose(sweep.limit.y / unit, shared.limits[sweep.law].y, rtol=1e-9, atol=0)
        for sweep, unit in zip(sweeps, shared.units, strict=True)
    )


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


MAX_PANELS, MAX_ACROSS = 6, 3
# The curve for independent draws is √τ times as tall, and would flatten the histogram.
HEADROOM = 1.6


def replicates_figure(found: ReplicatesRecord, parameters: Sequence[str] | None = None) -> Figure:
    wanted = [parameters] if isinstance(parameters, str) else parameters or []
    chosen = [one_of("parameter", name, found.names) for name in wanted]
    subject = Subject(found.means[None], found.names, found.target.labels, chosen=chosen)
    columns, caption = subject.shown(MAX_PANELS) if found.count > 1 else ([], "")
    columns = [column for column in columns if found.observed_variance[column] > 0]
    if not columns:
        raise InputError("there is no spread of means to plot: it takes two chains that move")

    across = min(len(columns), MAX_ACROSS)
    down = -(-len(columns) // across)
    title = f"{found.title}: the means of {found.count:,} chains of {found.draws:,} draws"
    page = new_page(PAGE_WIDTH, 1.2 + 2.1 * down, title, caption)
    for place, column in enumerate(columns):
        axes = page.add_subplot(down, across, place + 1)
        bars, curve = found.histogram(column), found.predicted_density(column)
        naive = found.predicted_density(column, independent=True)
        handles = [
            axes.stairs(bars.y, bars.x, fill=True, color=DRAWS_COLOUR, alpha=0.5, label="Means"),
            *axes.plot(curve.x, curve.y, color=INK, lw=1.2, label="Predicted: τ·Var/N"),
            *axes.plot(naive.x, naive.y, "--", c=REFERENCE_COLOUR, lw=1, label="Without τ: Var/N"),
        ]
        limits = np.nanmin([bars.x[0], curve.x[0]]), np.nanmax([bars.x[-1], curve.x[-1]])
        axes.set(xlim=limits, ylim=(0, HEADROOM * np.nanmax([*bars.y, *curve.y])), yticks=[])
        label_axis(axes.xaxis, f"Mean of {label_of(subject, found.names[column])}", limits)
        axes.set_ylabel("" if place % across else "Density", fontsize=LABEL_SIZE)
        remark = f"τ = {found.iact[column]:.3g}, observed/predicted = {found.ratio[column]:.2f}"
        axes.set_title(remark, fontsize=SMALL_SIZE)
        axes.spines[["top", "right"]].set_visible(False)
        axes.tick_params(labelsize=SMALL_SIZE)
    legend_below(page, handles)
    return page
