"""A run's mean as its draws accrue, beside that of exact independent draws."""

import numpy as np
from matplotlib.artist import Artist
from matplotlib.figure import Figure

from core.figures.labels import label_axis
from core.figures.page import (
    DRAWS_COLOUR,
    INK,
    LABEL_SIZE,
    PAGE_WIDTH,
    REFERENCE_COLOUR,
    legend_below,
    new_page,
    stacked_axes,
)
from core.results.snapshot import RunningMean

# The first draws swing too widely to share an axis with the rest.
FIRST_SHARE = 0.01


def running_mean_figure(running: RunningMean, label: str, title: str = "") -> Figure:
    """Bands reach two standard errors to each side."""
    page = new_page(PAGE_WIDTH, 3.4, title)
    (axes,) = stacked_axes(page, 1)
    shown = running.counts >= FIRST_SHARE * running.counts[-1]
    counts = running.counts[shown]
    handles: list[Artist] = []
    for name, means, errors, colour in (
        ("MCMC", running.means, running.errors, DRAWS_COLOUR),
        ("Independent", running.independent_means, running.independent_errors, REFERENCE_COLOUR),
    ):
        if means is not None and errors is not None:
            low, high = (means - 2 * errors)[shown], (means + 2 * errors)[shown]
            axes.fill_between(counts, low, high, color=colour, alpha=0.2, linewidth=0)
            handles += axes.plot(counts, means[shown], c=colour, lw=1.2, label=f"{name} ± 2 errors")
    if running.exact is not None and np.isfinite(running.exact):
        handles.append(axes.axhline(running.exact, color=INK, lw=0.8, ls="--", label="Exact"))
    axes.set(xscale="log", xlim=counts[[0, -1]])
    axes.set_xlabel("Draws", fontsize=LABEL_SIZE)
    low, high = axes.get_ylim()
    label_axis(axes.yaxis, f"Running mean of {label}", (low, high))
    legend_below(page, handles)
    return page
