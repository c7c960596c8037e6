"""The corner plot of the Results tab."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtGui import QPainterPath, QResizeEvent
from PySide6.QtWidgets import QGraphicsPathItem

import core
from mcmc_gui import theme
from mcmc_gui.plots.axis import offset_for, offset_suffix, panel_ticks
from mcmc_gui.plots.legend import divergence_entry
from mcmc_gui.plots.plot import Plot, stairs
from mcmc_gui.plots.regions import region_entries, region_items
from mcmc_gui.text import elided

# The gap between the corner plot's panels, as a fraction of a panel's side.
PANEL_GAP = 0.05
HEADROOM = 1.1
# Small, or they would hide the regions.
CROSS_SIZE = 5


class Corner(Plot):
    """All panels are unit squares in one ViewBox, since sixteen plots would be slow to build."""

    title = "Corner plot"
    about = (
        "Each parameter's histogram, and for each pair the smallest regions that hold 68% and 95% "
        "of the draws. A cross marks a divergence. Tick rows of the table to choose the parameters."
    )

    def __init__(self) -> None:
        super().__init__()
        self.shown: tuple[core.CornerView, str] | None = None
        for axis in (self.x_axis, self.y_axis):
            axis.setPen(theme.scheme.background)
            axis.setTickPen(theme.scheme.border)

    def draw(self, corner: core.CornerView | None, colour: str, names: list[str]) -> None:
        """`corner` may still be that of other parameters than `names`."""
        if corner is None or corner.names != names:
            self.set_placeholder("Computing the contours…" if names else "No parameter to plot.")
            return
        self.set_placeholder("")
        entries = region_entries(colour, "of the draws") if corner.pairs else []
        self.set_entries(entries + [divergence_entry()] * bool(len(corner.divergences)))
        if self.shown is None or corner is not self.shown[0] or colour != self.shown[1]:
            self.shown = corner, colour
            self._fill(corner, colour)

    def resizeEvent(self, event: QResizeEvent) -> None:
        if self.shown:
            self._fill(*self.shown)

    def _fill(self, corner: core.CornerView, colour: str) -> None:
        self.clear()
        count = len(corner.names)
        limits = np.array([bins.x[[0, -1]] for bins in corner.histograms])
        side = self.width() / (count + 0.6)
        for index, bins in enumerate(corner.histograms):
            ends = [limits[index], (0, HEADROOM * bins.y.max() or 1)]
            outline = _to_panel((index, count - 1 - index), ends, np.column_stack(stairs(bins)))
            self.area(colour).setData(*outline.T)
            self._border(index, count - 1 - index)
            self._title(index, corner, side, offset_for(limits[index, 0], limits[index, 1]))
        for (across, up), regions in corner.pairs.items():
            place = partial(_to_panel, (across, count - 1 - up), limits[[across, up]])
            for shape in region_items(regions, colour, place):
                self.add(shape)
            self._border(across, count - 1 - up)
        x, y = _divergences_in_panels(corner, limits).T
        self.divergences = self.crosses(x, y, CROSS_SIZE)

        def ticks(index: int, origin: int) -> list[tuple[float, str]]:
            marks = panel_ticks(limits[index, 0], limits[index, 1], side)
            return [(origin + share * (1 - PANEL_GAP), text) for share, text in marks]

        self.x_axis.setTicks([[tick for i in range(count) for tick in ticks(i, i)]])
        self.y_axis.setTicks([[tick for i in range(1, count) for tick in ticks(i, count - 1 - i)]])
        title_height = 1.6 * self.fontMetrics().height() * count / max(self.height() - 80, 100)
        self.set_ranges((-0.01, count - PANEL_GAP / 2), (-0.01, count + title_height))

    def _title(self, index: int, corner: core.CornerView, side: float, offset: float) -> None:
        """Put the name above its histogram. A long one extends into the empty upper triangle."""
        metrics, row = self.fontMetrics(), len(corner.names) - index
        letters = int(0.75 * side * row / metrics.averageCharWidth()) - len(offset_suffix(offset))
        text = elided(corner.names[index], max(letters, 4)) + offset_suffix(offset)
        middle = 0.5 * (metrics.horizontalAdvance(text) < 0.8 * side)
        item = self.add(pg.TextItem(text, theme.scheme.text, anchor=(middle, 1)))
        item.setPos(index + middle * (1 - PANEL_GAP), row - PANEL_GAP)

    def _border(self, column: int, row: int) -> None:
        square = QPainterPath()
        square.addRect(column, row, 1 - PANEL_GAP, 1 - PANEL_GAP)
        border = QGraphicsPathItem(square)
        border.setPen(pg.mkPen(theme.scheme.border))
        self.add(border, 1)


def _divergences_in_panels(corner: core.CornerView, limits: Any) -> Any:
    """One that lies beyond a panel is put on its edge. A lone histogram has them along its foot."""
    points, count = np.clip(corner.divergences, *limits.T), len(limits)
    if not corner.pairs:
        return _to_panel((0, 0), [limits[0], (0, 1)], np.pad(points, ((0, 0), (0, 1))))
    return np.vstack(
        [
            _to_panel((across, count - 1 - up), limits[[across, up]], points[:, [across, up]])
            for across, up in corner.pairs
        ]
    )


def _to_panel(origin: tuple[int, int], limits: Any, points: Any) -> Any:
    lows, highs = np.transpose(limits)
    return origin + (points - lows) / (highs - lows) * (1 - PANEL_GAP)
