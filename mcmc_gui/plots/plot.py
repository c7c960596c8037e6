"""The base classes of every plot and tab, built to be redrawn thirty times a second."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QRect, Qt
from PySide6.QtGui import QFocusEvent, QKeyEvent, QPalette, QPen, QResizeEvent
from PySide6.QtWidgets import QApplication, QSizePolicy, QToolButton, QVBoxLayout, QWidget

import core
from mcmc_gui import theme
from mcmc_gui.plots.axis import Axis
from mcmc_gui.plots.enlarged import Enlarged
from mcmc_gui.plots.legend import Legend, LegendEntry
from mcmc_gui.plots.line import Line, widened
from mcmc_gui.plots.zoom import Extent, Zoomable
from mcmc_gui.text import heading, muted_label, tooltip
from mcmc_gui.worker.figures import FigureSpec
from mcmc_gui.worker.replies import Frame

Points = tuple[Any, Any]  # x and y, as arrays of one length

HOW_TO_ZOOM = (
    "Fill the tab with this plot, or go back (Enter). To zoom into its axes, drag across it, turn "
    "the wheel with Ctrl held, or press + and −. The arrow keys then move the view."
)


class Plot(Zoomable):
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
        self.enlarge_button = self._corner_button(HOW_TO_ZOOM, self.toggle_enlarged)
        self.unzoom_button = self._corner_button("Undo the zoom (Esc)", lambda: self.zoom_to(None))
        self.unzoom_button.setText("Show all")

    @property
    def tab_page(self) -> Page | None:
        parent = self.parentWidget()
        while parent is not None and not isinstance(parent, Page):
            parent = parent.parentWidget()
        return parent

    @property
    def is_enlarged(self) -> bool:
        return isinstance(self.parentWidget(), Enlarged)

    def toggle_enlarged(self) -> None:
        if page := self.tab_page:
            page.enlarge(None if self.is_enlarged else self)

    def add(self, item: Any, depth: float = 0) -> Any:
        item.setZValue(depth)
        if isinstance(item, pg.InfiniteLine):
            item.setPen(widened(item.pen, math.sqrt(theme.scheme.line_scale)))
        self.box.addItem(item, ignoreBounds=True)
        return item

    def line(self, pen: QPen | None, depth: float = 0, **options: Any) -> Line:
        return self.add(Line(pen=pen, connect="finite", **options), depth)

    def area(self, colour: str) -> Line:
        return self.line(pg.mkPen(colour), brush=theme.faded(colour, 0.3), fillLevel="enclosed")

    def dots(self, colour: Any, size: float, symbol: str = "o") -> pg.ScatterPlotItem:
        size *= math.sqrt(theme.scheme.line_scale)
        return self.add(pg.ScatterPlotItem(pen=None, brush=colour, size=size, symbol=symbol), 1)

    def crosses(self, x: Any = (), y: Any = (), size: float = 8) -> pg.ScatterPlotItem:
        """The marks of divergences, above all else."""
        marks = self.dots(theme.scheme.text, size, "x")
        marks.setData(x, y)
        marks.setZValue(4)
        return marks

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

    def view_changed(self) -> None:
        """Show the buttons that apply, in the top right corner."""
        can_enlarge = self.underMouse() and self.tab_page is not None and self.canvas.isVisible()
        self.enlarge_button.setText("Back" if self.is_enlarged else "Enlarge")
        self.enlarge_button.setVisible(self.is_enlarged or can_enlarge)
        self.unzoom_button.setVisible(self.zoom is not None)
        right = self.width()
        for button in (self.enlarge_button, self.unzoom_button):
            button.adjustSize()
            right -= 0 if button.isHidden() else button.width()
            button.move(right, 0)
            button.raise_()

    def event(self, event: QEvent) -> bool:
        kind = event.type()
        if kind in (QEvent.Type.Enter, QEvent.Type.Leave, QEvent.Type.Resize):
            self.view_changed()
        elif kind == QEvent.Type.ShortcutOverride and self._is_way_back(event):
            event.accept()  # or Esc would dismiss the caption
            return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        is_enter = event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and self.hasFocus()
        if self._is_way_back(event) and self.zoom:
            self.zoom_to(None)
        elif self._is_way_back(event) or is_enter:
            self.toggle_enlarged()
        else:
            super().keyPressEvent(event)

    def focusInEvent(self, event: QFocusEvent) -> None:
        self.heading.setForegroundRole(QPalette.ColorRole.Link)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self.heading.setForegroundRole(QPalette.ColorRole.NoRole)

    def _is_way_back(self, event: QEvent) -> bool:
        is_escape = isinstance(event, QKeyEvent) and event.key() == Qt.Key.Key_Escape
        return is_escape and (self.zoom is not None or self.is_enlarged)

    def _corner_button(self, about: str, slot: Callable[[], None]) -> QToolButton:
        button = QToolButton(self)
        button.setFont(theme.system_font())
        button.setToolTip(tooltip(about))
        button.setCursor(Qt.CursorShape.ArrowCursor)
        button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        button.clicked.connect(lambda: slot())
        button.hide()
        return button

    def _assemble_canvas(self) -> None:
        """A ViewBox and two axes. A PlotItem would spend most of its setup time on unused menus."""
        grid = pg.GraphicsLayout()
        scale = theme.scheme.text_scale  # the last tick labels reach into these margins
        grid.setContentsMargins(0, 7 * scale, 16 * scale, 3)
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
        self.enlarged: Plot | None = None
        self._cover: Enlarged | None = None
        self._had_legend = False

    def enlarge(self, plot: Plot | None) -> None:
        """Fill the tab with this plot, or with None put it back."""
        if self.enlarged and self._cover:
            earlier, self.enlarged = self.enlarged, None
            earlier.legend.setVisible(self._had_legend and bool(earlier.legend.entries))
            self._cover.give_back()
            earlier.setFocus()
            earlier.view_changed()
        if plot:
            # A plot whose legend is hidden relies on the tab's, which is now covered.
            self._had_legend = not (plot.legend.isHidden() and plot.legend.entries)
            plot.legend.setVisible(bool(plot.legend.entries))
            self.enlarged, self._cover = plot, Enlarged(self, plot)
            self._cover.setGeometry(self.area_to_fill())
            self._cover.show()
            plot.setFocus()
            plot.view_changed()

    def area_to_fill(self) -> QRect:
        return self.rect()

    def resizeEvent(self, event: QResizeEvent) -> None:
        if self.enlarged and self._cover:
            self._cover.setGeometry(self.area_to_fill())

    def focusNextPrevChild(self, forward: bool) -> bool:
        """Uncover the tab if the keyboard moves on to something that is covered."""
        has_moved = super().focusNextPrevChild(forward)
        focused = QApplication.focusWidget()
        if self.enlarged and self._cover and focused and self.isAncestorOf(focused):
            is_under = self.area_to_fill().contains(focused.mapTo(self, focused.rect().center()))
            if is_under and not self._cover.isAncestorOf(focused):
                self.enlarge(None)
                focused.setFocus()
        return has_moved

    def placeholder_text(self, frame: Frame) -> str:
        """The text to show in place of the tab, if this frame gives it nothing to draw."""
        return ""

    def draw(self, frame: Frame) -> None:
        raise NotImplementedError
