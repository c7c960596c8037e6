"""The acceptance rate, the proposal's scale and the ESJD over the course of a run."""

import numpy as np
from matplotlib.artist import Artist
from matplotlib.figure import Figure

from core.errors import InputError
from core.figures.labels import label_steps
from core.figures.page import (
    DRAWS_COLOUR,
    INK,
    LABEL_SIZE,
    PAGE_WIDTH,
    WARMUP_SHADE,
    legend_below,
    new_page,
    stacked_axes,
)
from core.figures.reference import Reference
from core.figures.subject import Subject

# Values that span more than this factor get a log axis.
WIDE = 50


def tuning_figure(subject: Subject, reference: Reference) -> Figure:
    reference.refuse("tuning")
    history = subject.history
    if history is None or not np.any(history.steps > 0):
        raise InputError("these draws have no tuning history: try the 'trace' plot")
    curves = {
        "Acceptance rate": history.acceptance_rate,
        "Scale σ": history.scale,
        "ESJD": history.esjd,
    }
    page = new_page(PAGE_WIDTH, 5.0, subject.title)
    panels = stacked_axes(page, len(curves))
    handles: list[Artist] = []
    for axes, (label, values) in zip(panels, curves.items(), strict=True):
        marker = "." if len(values) < 50 else ""
        axes.plot(history.steps, values, color=DRAWS_COLOUR, linewidth=1.2, marker=marker)
        axes.set_ylabel(label, fontsize=LABEL_SIZE)
        positive = values[np.isfinite(values) & (values > 0)]
        if axes is panels[0]:
            axes.set_ylim(-0.02, 1.02)
        elif positive.size and positive.max() > WIDE * positive.min():
            axes.set_yscale("log", nonpositive="mask")
        elif positive.size:
            axes.set_ylim(0, 1.1 * positive.max())
        if subject.warmup_steps:
            shade = axes.axvspan(0, subject.warmup_steps, color=WARMUP_SHADE, lw=0, zorder=0)
            shade.set_label("Warm-up")
            handles = [shade]
    if subject.target_rate is not None:
        label = f"Target rate {subject.target_rate:g}"
        handles.append(panels[0].axhline(subject.target_rate, c=INK, lw=1, ls="--", label=label))

    first, last = history.steps[history.steps > 0][[0, -1]]
    label_steps(panels[-1].xaxis)
    panels[-1].set_xlim(0, last)
    # Tuning happens early, and a linear axis would squeeze it against the edge.
    if last > WIDE * first:
        panels[-1].set(xlim=(first, last), xscale="log")
    legend_below(page, handles)
    return page
