"""Histograms of many chains' means, under the normal that the central limit theorem predicts."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from core.errors import InputError, one_of
from core.figures.labels import label_axis, label_of
from core.figures.page import (
    DRAWS_COLOUR,
    INK,
    LABEL_SIZE,
    PAGE_WIDTH,
    REFERENCE_COLOUR,
    SMALL_SIZE,
    legend_below,
    new_page,
)
from core.figures.subject import Subject
from core.results.studies import ReplicatesRecord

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
