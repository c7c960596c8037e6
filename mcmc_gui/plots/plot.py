"""The base classes of every plot and tab, built to be redrawn thirty times a second."""

from __future__ import annotations

from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QFocusEvent, QPainter, QPalette, QPen
from PySide6.QtWidgets import QSizePolicy, QVBoxLayout, QWidget

import core
from mcmc_gui import theme
from mcmc_gui.plots.axis import Axis
from mcmc_gui.plots.legend import Legend, LegendEntry
from mcmc_gui.text import heading, muted_label, tooltip
from mcmc_gui.worker.figures import FigureSpec
from mcmc_gui.worker.replies import Frame

Points = tuple[Any, Any]  # x and y, as arrays of one length
Extent = tuple[float, float]

# Qt is slow to draw a longer line with a pen of more than one pixel.
THICK_POINTS = 210


class Line(pg.PlotCurveItem):
    """Reports the whole view as its bounds, since computing them takes longer than drawing."""

    def boundingRect(self) -> QRectF:
        box = self.getViewBox()
        return box.viewRect() if isinstance(box, pg.ViewBox) else QRectF()

    def paint(self, painter: QPainter, *rest: Any) -> None:
        """Scale the pen by the device pixel ratio, or lines are too thin on a high-DPI screen."""
        pen, pixel_ratio = self.opts["pen"], painter.device().devicePixelRatioF()
        if pen and pixel_ratio > 1 and self.xData is not None and len(self.xData) <= THICK_POINTS:
            self.opts["pen"] = QPen(pen)
            self.opts["pen"].setWidthF(pen.widthF() * pixel_ratio)
        super().paint(painter, *rest)
        self.opts["pen"] = pen

    def show_points(self, x: Any, y: Any, **options: Any) -> None:
        """Set the data, but skip the repaint if they have not changed."""
        pairs = (x, self.xData), (y, self.yData)
        if not all(old is not None and new.tobytes() == old.tobytes() for new, old in pairs):
            self.setData(x, y, connect="finite", **options)


class Plot(QWidget):
    """A subclass names its axes, adds its items and gives them data."""

    title = about = x_label = y_label = ""
    log_x = log_y = False
    figure: FigureSpec | None = None  # what Save figure draws; if none, the plot as on screen

    def __init__(self) -> None:
        super().__init__()
        self.heading, self.legend = heading(self.title), Legend()
        self.heading.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.heading.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.x_axis = Axis("bottom", self.x_label, self.log_x)
        self.y_axis = Axis("left", self.y_label, self.log_y)

        self.canvas = pg.GraphicsView(background=theme.scheme.background)
        self.box = pg.ViewBox(enableMouse=False, enableMenu=False)
        self.box.disableAutoRange()
        self._ranges: tuple[Extent, Extent] | None = None
        self._assemble_canvas()
        # Stands in for the canvas while there is nothing to plot, and says how to fill it.
        self.placeholder = muted_label()
        self.placeholder.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.placeholder.setMargin(12)

        self.setToolTip(tooltip(self.about))
        self.setAccessibleName(self.title)
        self.setAccessibleDescription(self.about)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setBackgroundRole(QPalette.ColorRole.Base)
        self.setAutoFillBackground(True)
        self.column = QVBoxLayout(self)
        self.column.setContentsMargins(0, 0, 0, 0)
        self.column.setSpacing(0)
        self.column.addWidget(self.heading)
        self.column.addWidget(self.legend)
        for widget in (self.canvas, self.placeholder):
            widget.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
            widget.setMinimumSize(110, 80)
            self.column.addWidget(widget, stretch=1)
        self.legend.hide()
        self.placeholder.hide()

    def add(self, item: Any, depth: float = 0) -> Any:
        item.setZValue(depth)
        self.box.addItem(item, ignoreBounds=True)
        return item

    def line(self, pen: QPen | None, depth: float = 0, **options: Any) -> Line:
        return self.add(Line(pen=pen, connect="finite", **options), depth)

    def area(self, colour: str) -> Line:
        return self.line(pg.mkPen(colour), brush=theme.faded(colour, 0.3), fillLevel="enclosed")

    def dots(self, colour: Any, size: float, symbol: str = "o") -> pg.ScatterPlotItem:
        return self.add(pg.ScatterPlotItem(pen=None, brush=colour, size=size, symbol=symbol), 1)

    def clear(self) -> None:
        for item in self.box.childGroup.childItems():
            self.box.removeItem(item)

    def set_entries(self, entries: list[LegendEntry]) -> None:
        self.legend.set_entries(entries)
        self.legend.setVisible(bool(entries))

    def set_placeholder(self, why: str) -> bool:
        """Show this text in place of the plot, or the plot if it is "". True if text is shown."""
        if why != self.placeholder.text():
            self.placeholder.setText(why)
            self.placeholder.setVisible(bool(why))
            self.canvas.setVisible(not why)
        if why:
            self.set_entries([])
        return bool(why)

    def include(self, across: Extent, up: Extent) -> None:
        """Adjust the axes' ranges so that they include these extents."""
        self.set_ranges(self.x_axis.include(*across), self.y_axis.include(*up))

    def set_ranges(self, across: Extent, up: Extent) -> None:
        if (across, up) != self._ranges:
            self._ranges = across, up
            self.x_axis.update_offset(across)
            self.y_axis.update_offset(up)
            self.box.setRange(xRange=across, yRange=up, padding=0)

    def focusInEvent(self, event: QFocusEvent) -> None:
        self.heading.setForegroundRole(QPalette.ColorRole.Highlight)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self.heading.setForegroundRole(QPalette.ColorRole.NoRole)

    def _assemble_canvas(self) -> None:
        """A ViewBox and two axes. A PlotItem would spend most of its setup time on unused menus."""
        grid = pg.GraphicsLayout()
        grid.setContentsMargins(0, 7, 16, 3)
        grid.setSpacing(0)
        grid.layout.addItem(self.y_axis, 0, 0)
        grid.layout.addItem(self.box, 0, 1)
        grid.layout.addItem(self.x_axis, 1, 1)
        for axis in (self.x_axis, self.y_axis):
            axis.linkToView(self.box)
        self.canvas.setCentralItem(grid)
        self.canvas.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.canvas.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)


def bounds(*arrays: Any) -> Extent:
    values = np.concatenate([[], *map(np.ravel, arrays)])
    values = values[np.isfinite(values)]
    return (float(values.min()), float(values.max())) if values.size else (0.0, 1.0)


def stairs(bins: core.Curve) -> Points:
    """The outline of a histogram."""
    if not len(bins.y):
        return np.empty(0), np.empty(0)
    return np.repeat(bins.x, 2), np.pad(np.repeat(bins.y, 2), 1)


def envelope(x: Any, y: Any, columns: int) -> Points:
    """Min/max decimation: the extremes in each column of pixels, which draw the same picture."""
    if len(x) <= 2 * columns:
        return x, y
    starts = np.linspace(0, len(x), columns, endpoint=False).astype(int)
    ends = np.column_stack([np.minimum.reduceat(y, starts), np.maximum.reduceat(y, starts)])
    ends[1::2] = ends[1::2, ::-1]  # alternate the direction, to halve the length of the line
    return np.repeat(x[starts], 2), ends.ravel()


class Page(QWidget):
    figure: FigureSpec | None = None  # what Save figure draws while no plot has the focus

    def __init__(self) -> None:
        super().__init__()
        self.setBackgroundRole(QPalette.ColorRole.Base)
        self.setAutoFillBackground(True)
        self.column = QVBoxLayout(self)
        self.column.setContentsMargins(8, 6, 6, 4)

    def placeholder_text(self, frame: Frame) -> str:
        """The text to show in place of the tab, if this frame gives it nothing to draw."""
        return ""

    def draw(self, frame: Frame) -> None:
        raise NotImplementedError
