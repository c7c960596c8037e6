"""The forest plot: each parameter's median and interval, one above another."""

from __future__ import annotations

import numpy as np
import pyqtgraph as pg
from PySide6.QtGui import QResizeEvent

import core
from mcmc_gui import theme
from mcmc_gui.plots.axis import offset_for, panel_ticks
from mcmc_gui.plots.legend import LegendEntry
from mcmc_gui.plots.plot import Plot
from mcmc_gui.text import elided

# The room under each panel for its ticks, and what a row may take, in lines of text.
AXIS_LINES, MIN_ROW_LINES, MAX_ROW_LINES = 1.5, 0.15, 2.2
# Ticks are spaced as on an axis of this share of the width, which leaves room for long ones.
TICK_SHARE = 0.5


class Forest(Plot):
    """Each panel spans 0 to 1 in one ViewBox, and has an axis of its own drawn under it."""

    title = "Forest plot"
    about = (
        "Each parameter's median and interval. Parameters of like scale share an axis, and so do "
        "the elements of an array. Tick rows of the table to choose them."
    )

    def __init__(self) -> None:
        super().__init__()
        self.shown: tuple[core.ResultsView, list[core.TableRow], str] | None = None
        self.limits: list[tuple[float, float]] = []  # of each row's axis
        self.x_axis.hide()
        self.y_axis.setPen(theme.scheme.background)
        self.box.invertY()

    def draw(self, view: core.ResultsView, rows: list[core.TableRow], colour: str) -> None:
        if self.set_placeholder("" if rows else "No parameter to plot."):
            return
        self.set_entries([LegendEntry(colour, "●", f"median, {view.interval_name}")])
        if self.shown is None or view is not self.shown[0] or (rows, colour) != self.shown[1:]:
            self.shown = view, rows, colour
            self._fill(*self.shown)

    def resizeEvent(self, event: QResizeEvent) -> None:
        if self.shown:
            self._fill(*self.shown)

    def _fill(self, view: core.ResultsView, rows: list[core.TableRow], colour: str) -> None:
        self.clear()
        values = np.array([[r.numbers[key] for key in ("lower", "upper", "median")] for r in rows])
        panels = core.forest_panels([row.name for row in rows], values, view.arrays)
        # The vertical unit is a line of text.
        lines = max(self.height() / self.fontMetrics().height() - 3.5, 4)
        step = min((lines - AXIS_LINES * len(panels)) / len(rows), MAX_ROW_LINES)
        if step < MIN_ROW_LINES:
            self.set_placeholder("These need too many axes to fit: tick fewer, or Save figure.")
            self.shown = None
            return
        heights, top, ticks = np.empty(len(rows)), 0.0, []
        self.limits = []
        for members, (low, high) in panels:
            heights[members] = top + step * (np.arange(len(members)) + 0.5)
            values[members] = (values[members] - low) / (high - low)
            self.limits += [(low, high)] * len(members)
            self._axis(top, top + step * len(members), low, high)
            top += step * len(members) + AXIS_LINES
            # Crowded rows are named in turn, so that no two names overlap.
            for row in members[:: int(np.ceil(0.9 / step))]:
                ticks.append((heights[row], elided(rows[row].name, 18)))
        self.bars = self.line(pg.mkPen(colour, width=2), 1)
        ends = np.column_stack([values[:, :2], np.full(len(rows), np.nan)])
        self.bars.setData(ends.ravel(), np.repeat(heights, 3), connect="finite")
        self.medians = self.dots(colour, 8)
        self.medians.setData(values[:, 2], heights)
        self.y_axis.setTicks([ticks])
        self.set_ranges((-0.02, 1.02), (0, max(lines, top)))

    def _axis(self, top: float, bottom: float, low: float, high: float) -> None:
        marks = panel_ticks(low, high, TICK_SHARE * self.width())
        if offset_for(low, high):  # there is no title to name an offset, so show every digit
            marks = panel_ticks(low, high, TICK_SHARE * self.width() / 2)
            marks = [(at, f"{low + at * (high - low):.13g}".replace("-", "−")) for at, _ in marks]
        self.line(pg.mkPen(theme.scheme.border)).setData([0, 1], [bottom] * 2)
        grid = self.line(pg.mkPen(theme.scheme.warmup), -1)
        shares = np.repeat([share for share, _ in marks], 3)
        grid.setData(shares, np.tile([top, bottom, np.nan], len(marks)), connect="finite")
        for share, text in marks:
            self.add(pg.TextItem(text, theme.scheme.muted, anchor=(0.5, 0.1))).setPos(share, bottom)
