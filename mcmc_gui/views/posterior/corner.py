"""Each parameter's histogram, and the credible regions of each pair."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtGui import QPainterPath, QResizeEvent
from PySide6.QtWidgets import QGraphicsPathItem

import core
from mcmc_gui import theme
from mcmc_gui.text import shortened
from mcmc_gui.views.axis import less, offset_for, panel_ticks
from mcmc_gui.views.plot import Plot, stairs
from mcmc_gui.views.regions import region_keys, shapes

# Of a panel's side.
GAP = 0.05
HEADROOM = 1.1


class Corner(Plot):
    """All panels are unit squares of one box, since sixteen plots would be slow to build."""

    title = "Corner plot"
    about = (
        "Each parameter's histogram, and for each pair the smallest regions that hold 68% and 95% "
        "of the draws. Select a row of the parameter table to see that one and its neighbours."
    )

    def __init__(self) -> None:
        super().__init__()
        self.shown: tuple[core.Corner, str] | None = None
        for axis in (self.x_axis, self.y_axis):
            axis.setPen(theme.look.paper)
            axis.setTickPen(theme.look.rule)

    def draw(self, corner: core.Corner | None, colour: str, total: int) -> None:
        if self.excuse("" if corner else "Working out the contours…") or corner is None:
            return
        count = len(corner.names)
        part = f": {count} of {total:,} parameters" if count < total else ""
        self.heading.setText(self.title + part)
        self.show_keys(region_keys(colour, "of the draws") if corner.pairs else [])
        if self.shown is None or corner is not self.shown[0] or colour != self.shown[1]:
            self.shown = corner, colour
            self._fill(corner, colour)

    def resizeEvent(self, event: QResizeEvent) -> None:
        if self.shown:
            self._fill(*self.shown)

    def _fill(self, corner: core.Corner, colour: str) -> None:
        self.clear()
        count = len(corner.names)
        limits = np.array([bins.x[[0, -1]] for bins in corner.histograms])
        side = self.width() / (count + 0.6)
        for index, bins in enumerate(corner.histograms):
            ends = [limits[index], (0, HEADROOM * bins.y.max() or 1)]
            outline = _placed((index, count - 1 - index), ends, np.column_stack(stairs(bins)))
            self.area(colour).setData(*outline.T)
            self._border(index, count - 1 - index)
            self._title(index, corner, side, offset_for(limits[index, 0], limits[index, 1]))
        for (across, up), regions in corner.pairs.items():
            place = partial(_placed, (across, count - 1 - up), limits[[across, up]])
            for shape in shapes(regions, colour, place):
                self.add(shape)
            self._border(across, count - 1 - up)

        def ticks(index: int, origin: int) -> list[tuple[float, str]]:
            marks = panel_ticks(limits[index, 0], limits[index, 1], side)
            return [(origin + share * (1 - GAP), text) for share, text in marks]

        self.x_axis.setTicks([[tick for i in range(count) for tick in ticks(i, i)]])
        self.y_axis.setTicks([[tick for i in range(1, count) for tick in ticks(i, count - 1 - i)]])
        name_room = 1.6 * self.fontMetrics().height() * count / max(self.height() - 80, 100)
        self.fix((-0.01, count - GAP / 2), (-0.01, count + name_room))

    def _title(self, index: int, corner: core.Corner, side: float, offset: float) -> None:
        """Above its histogram. A long one runs on into the empty half of the plot."""
        metrics, row = self.fontMetrics(), len(corner.names) - index
        letters = int(0.75 * side * row / metrics.averageCharWidth()) - len(less(offset))
        text = shortened(corner.names[index], max(letters, 4)) + less(offset)
        middle = 0.5 * (metrics.horizontalAdvance(text) < 0.8 * side)
        item = self.add(pg.TextItem(text, theme.look.ink, anchor=(middle, 1)))
        item.setPos(index + middle * (1 - GAP), row - GAP)

    def _border(self, column: int, row: int) -> None:
        square = QPainterPath()
        square.addRect(column, row, 1 - GAP, 1 - GAP)
        border = QGraphicsPathItem(square)
        border.setPen(pg.mkPen(theme.look.rule))
        self.add(border, 1)


def _placed(origin: tuple[int, int], limits: Any, points: Any) -> Any:
    lows, highs = np.transpose(limits)
    return origin + (points - lows) / (highs - lows) * (1 - GAP)
