"""A formula's fit: the data under its bands, above their residuals."""

import textwrap
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from core.diagnostics.text import printable
from core.errors import InputError
from core.figures.page import (
    DRAWS_COLOUR,
    INK,
    LABEL_SIZE,
    PAGE_WIDTH,
    SMALL_SIZE,
    WARMUP_SHADE,
    label_axis,
    legend_below,
    new_page,
)
from core.figures.subject import Reference, Subject
from core.formula.fit import Fit
from core.formula.goodness import goodness_of
from core.plotdata.fit import view_of
from core.plotdata.fit_types import FitPanel, FitView

# Panels side by side, and characters across the page.
ACROSS, LINE_LENGTH = 3, 90
# Above this many rows, points are small and error bars would hide them.
CROWD = 400
# The bands may stretch the axis by this share of the data's range, and no more near a pole.
MAX_STRETCH = 0.5


def fit_figure(subject: Subject, reference: Reference) -> Figure:
    if subject.fit is None:
        raise InputError("only a run of core.from_formula or mcmc-tune fit has a fit plot")
    reference.refuse("fit")
    subject.require_draws("fit")
    fit = Fit(subject.fit)
    points = fit.points(subject.draws)
    view, count = view_of(fit, points), len(fit.model.right.columns)
    caption = view.caption + " The model does not fit the data." * (not goodness_of(fit, points).ok)
    across = 2 if count == 4 else min(len(view.panels), ACROSS)
    down = -(-len(view.panels) // across)
    heading = textwrap.wrap(printable(view.formula), LINE_LENGTH, max_lines=2, placeholder="…")
    heading += textwrap.wrap(caption.strip(), LINE_LENGTH)
    page = new_page(PAGE_WIDTH, 1.2 + (3.6 if across == 1 else 2.9) * down, "", "\n".join(heading))
    grid = page.add_gridspec(2 * down, across, height_ratios=[3, 1] * down)
    for index, panel in enumerate(view.panels):
        row, column = divmod(index, across)
        above = page.add_subplot(grid[2 * row, column])
        below = page.add_subplot(grid[2 * row + 1, column], sharex=above)
        handles = _draw_curve(above, view, panel)
        _draw_residuals(below, view, panel)
        for axes in (above, below):
            axes.spines[["top", "right"]].set_visible(False)
            axes.tick_params(labelsize=SMALL_SIZE)
        above.tick_params(labelbottom=False)
        label_axis(above.yaxis, _plain(view.response) * (column == 0), above.get_ylim())
        below.set_ylabel("Residual\n(sd)" * (column == 0), fontsize=LABEL_SIZE)
    page.align_ylabels()
    legend_below(page, handles)
    return page


def _plain(text: str) -> str:
    return textwrap.fill(printable(text), 36, max_lines=2, placeholder="…").replace("$", r"\$")


def _marks(view: FitView) -> dict[str, Any]:
    size = 3.5 if len(view.rows) <= CROWD / 4 else 2.2 if len(view.rows) <= CROWD else 1.2
    alpha = 1 if len(view.rows) <= CROWD else 0.5
    return {"color": INK, "alpha": alpha, "marker": "o", "ms": size, "mew": 0, "ls": "none"}


def _draw_curve(axes: Axes, view: FitView, panel: FitPanel) -> list[Artist]:
    level = f"{view.level:.0%}"
    shade: dict[str, Any] = {"color": DRAWS_COLOUR, "linewidth": 0}
    new = axes.fill_between(
        panel.grid, *panel.predictive, alpha=0.16, label=f"New data, {level}", **shade
    )
    band = axes.fill_between(panel.grid, *panel.band, alpha=0.45, label=f"Curve, {level}", **shade)
    is_crowded = len(view.rows) > CROWD
    if view.errors is not None and not is_crowded:
        axes.vlines(panel.x, panel.y - view.errors, panel.y + view.errors, INK, linewidth=0.6)
    [data] = axes.plot(panel.x, panel.y, label="Data", **_marks(view))
    [curve] = axes.plot(panel.grid, panel.curve, color=DRAWS_COLOUR, linewidth=1.2, label="Median")
    curve.set_zorder(3 if is_crowded else 1.5)
    if room := MAX_STRETCH * np.ptp(panel.y) * (len(view.rows) > 2):
        low, high = axes.get_ylim()
        axes.set_ylim(max(low, panel.y.min() - room), min(high, panel.y.max() + room))
    return [data, curve, band, new]


def _draw_residuals(axes: Axes, view: FitView, panel: FitPanel) -> None:
    axes.axhspan(-2, 2, color=WARMUP_SHADE, linewidth=0)
    axes.axhline(0, color=DRAWS_COLOUR, linewidth=0.8)
    axes.plot(panel.x, view.residuals, **_marks(view))
    reach = 1.1 * max(3, np.nanmax(np.abs(view.residuals)))
    axes.set_ylim(-reach, reach)
    if panel.is_log:
        axes.set_xscale("log")
        axes.set_xlabel(_plain(panel.name), fontsize=LABEL_SIZE, parse_math=True, usetex=False)
    else:
        label_axis(axes.xaxis, _plain(panel.name), axes.get_xlim())
