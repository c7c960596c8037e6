"""The autocorrelation of each parameter, pooled over chains."""

import numpy as np
from matplotlib.figure import Figure

from core.diagnostics.autocorrelation import acf, iact
from core.figures.labels import label_of, label_steps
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
from core.figures.reference import Reference
from core.figures.subject import Subject

# An exponential decay has fallen to 0.2% after this many IACTs.
IACTS_SHOWN = 3
MIN_LAGS = 10


def acf_figure(subject: Subject, reference: Reference) -> Figure:
    reference.refuse("acf")
    subject.require_draws("acf")
    columns, caption = subject.shown(len(COLOURS), slowest=True)
    draws = subject.draws[..., columns]
    reach = np.nanmax([MIN_LAGS, *(IACTS_SHOWN * iact(draws))])
    max_lag = int(min(reach, draws.shape[1] // 2))
    lags = subject.thin * np.arange(max_lag + 1)

    page = new_page(PAGE_WIDTH, 3.2, subject.title, caption)
    (axes,) = stacked_axes(page, 1)
    curves = []
    for index, rho in enumerate(acf(draws, max_lag).T):
        colour, dashes = line_style(index)
        curves += axes.plot(lags, rho, color=colour, linestyle=dashes, linewidth=1.2)
    axes.axhline(0, color=INK, linewidth=0.5)
    axes.set_xlim(0, lags[-1])
    axes.set_ylabel("Autocorrelation", fontsize=LABEL_SIZE)
    label_steps(axes.xaxis, "Lag in steps")
    legend = axes.legend(
        curves,
        ["curve"] * len(curves),
        loc="upper left",
        bbox_to_anchor=(1, 1),
        ncols=len(curves) // 14 + 1,
        frameon=False,
        fontsize=SMALL_SIZE,
    )
    # Set afterwards, since some versions of matplotlib drop a label that begins with "_".
    for text, column in zip(legend.get_texts(), columns, strict=True):
        text.set(text=label_of(subject, subject.names[column]), usetex=False)
    return page
