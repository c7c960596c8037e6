"""Each parameter's median and credible interval, one above another."""

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from core.arrays import Floats
from core.diagnostics.columns import Columns
from core.figures.page import (
    DRAWS_COLOUR,
    LABEL_SIZE,
    PAGE_WIDTH,
    REFERENCE_COLOUR,
    SMALL_SIZE,
    WARMUP_SHADE,
    label_axis,
    label_of,
    legend_below,
    new_page,
)
from core.figures.subject import Reference, Subject
from core.plotdata.estimates import column_interval, column_median
from core.plotdata.results import forest_panels, interval_name

MAX_PARAMETERS = 30
# Inches for a line of a name, for an axis with its ticks, and for the title and the legend.
ROW_HEIGHT, AXIS_HEIGHT, FRAME_HEIGHT = 0.19, 0.36, 0.55
# How far below its row the reference lies, in rows.
REFERENCE_DROP = 0.3


def forest_figure(subject: Subject, reference: Reference) -> Figure:
    subject.require_draws("forest")
    columns, caption = subject.shown(MAX_PARAMETERS)
    names = [subject.names[column] for column in columns]
    known = subject.columns or Columns.inferred(subject.names)

    def estimate(name: str, series: Floats, weights: Floats | None = None) -> list[float]:
        rest = subject.periods, weights
        ends = column_interval(series, name, known, subject.level, subject.interval, *rest)
        return [column_median(series, name, known, *rest), *ends]

    def referred(name: str) -> list[float]:
        if name in reference.draws:
            return estimate(name, reference.draws[name][None])
        return [reference.values.get(name, np.nan)] * 3

    pairs = zip(names, columns, strict=True)
    own = np.array([estimate(name, subject.draws[..., i], subject.weights) for name, i in pairs])
    theirs = np.array([referred(name) for name in names])
    panels = forest_panels(names, np.hstack([own, theirs]), known.members)
    labels = [label_of(subject, name) for name in names]
    lines = [len(rows) * max(labels[row].count("\n") + 1 for row in rows) for rows, _ in panels]

    height = FRAME_HEIGHT + ROW_HEIGHT * sum(lines) + AXIS_HEIGHT * len(panels)
    page = new_page(subject.width or PAGE_WIDTH, height, subject.title, caption)
    grid = page.subplots(len(panels), squeeze=False, height_ratios=lines)
    for axes, (rows, limits) in zip(grid[:, 0], panels, strict=True):
        _draw(axes, own[rows], 0, DRAWS_COLOUR)
        _draw(axes, theirs[rows], REFERENCE_DROP, REFERENCE_COLOUR)
        axes.set(xlim=limits, ylim=(len(rows) - 0.4, -0.6), axisbelow=True)
        texts = [labels[row] for row in rows]
        axes.set_yticks(range(len(rows)), texts, parse_math=True, usetex=False)
        axes.tick_params(axis="x", labelsize=SMALL_SIZE)
        axes.tick_params(axis="y", labelsize=LABEL_SIZE, length=0)
        axes.grid(axis="x", color=WARMUP_SHADE)
        axes.spines[["top", "right", "left"]].set_visible(False)
        label_axis(axes.xaxis, "", limits)
        axes.xaxis.label.set_text(axes.get_xlabel().strip().replace("\n", " "))
    legend_below(page, _legend(subject, reference))
    return page


def _draw(axes: Axes, estimates: Floats, drop: float, colour: str) -> None:
    if np.isfinite(estimates).any():
        (medians, lows, highs), rows = estimates.T, np.arange(len(estimates)) + drop
        axes.hlines(rows, lows, highs, colour, linewidth=1.5)
        axes.plot(medians, rows, "o", color=colour, markersize=4)


def _legend(subject: Subject, reference: Reference) -> list[Artist]:
    entries = {f"Median, {interval_name(subject.level, subject.interval)}": DRAWS_COLOUR}
    if reference.values or reference.draws:
        entries["Reference"] = REFERENCE_COLOUR
    return [Line2D([], [], color=c, marker="o", ms=4, label=text) for text, c in entries.items()]
