"""Zooming into a plot's axes and back, by mouse and by keyboard."""

import pyqtgraph as pg
from PySide6.QtCore import QPoint, QPointF, QRect, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QWheelEvent
from PySide6.QtWidgets import QRubberBand, QWidget

from mcmc_gui.plots.axis import Axis

Extent = tuple[float, float]
Ranges = tuple[Extent, Extent]

Key = Qt.Key
KEY_FACTORS = {Key.Key_Plus: 0.5, Key.Key_Equal: 0.5, Key.Key_Minus: 2.0}
KEY_SHIFTS = {
    Key.Key_Left: (-1, 0),
    Key.Key_Right: (1, 0),
    Key.Key_Down: (0, -1),
    Key.Key_Up: (0, 1),
}
PAN_FRACTION = 0.2
WHEEL_FACTOR, WHEEL_NOTCH = 0.8, 120
# A drag shorter than this leaves that axis alone, and in both directions it is a click.
DRAG_PIXELS = 8
# Qt is slow to draw a dashed line that reaches much further out of view.
MAX_MAGNIFICATION = 1000


class Zoomable(QWidget):
    """Shows the ranges that its data ask for, or the part of them that the user chose."""

    clicked = Signal(float, float)  # in the axes' coordinates
    canvas: pg.GraphicsView
    box: pg.ViewBox
    x_axis: Axis
    y_axis: Axis

    def __init__(self) -> None:
        super().__init__()
        self.zoom: Ranges | None = None
        self._full_view: Ranges | None = None
        self._view: Ranges | None = None
        self._quantities = "", ""
        self._pressed_at: QPoint | None = None
        self._rubber_band: QRubberBand | None = None

    def set_ranges(self, across: Extent, up: Extent) -> None:
        names = self.x_axis.quantity, self.y_axis.quantity
        self._full_view = across, up
        if names != self._quantities:  # the zoom was into another parameter
            self._quantities = names
            self.zoom_to(None)
        self._apply_ranges()

    def zoom_to(self, ranges: Ranges | None) -> None:
        """Show these ranges, moved to lie within the whole plot. None shows all of it."""
        if ranges and self._full_view:
            ranges = _within(ranges[0], self._full_view[0]), _within(ranges[1], self._full_view[1])
        self.zoom = None if ranges == self._full_view or not self._full_view else ranges
        self._apply_ranges()
        self.view_changed()

    def view_changed(self) -> None:
        """Called after a zoom."""

    def mousePressEvent(self, event: QMouseEvent) -> None:
        place = event.position().toPoint()
        if event.button() == Qt.MouseButton.LeftButton and self._plot_area().contains(place):
            self._pressed_at = place
        else:
            event.ignore()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if dragged := self._dragged_rect(event):
            self._rubber_band = self._rubber_band or QRubberBand(QRubberBand.Shape.Rectangle, self)
            self._rubber_band.setGeometry(dragged)
            self._rubber_band.show()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._rubber_band:
            self._rubber_band.hide()
        if dragged := self._dragged_rect(event):
            one, other = (
                self._coordinates_of(dragged.topLeft()),
                self._coordinates_of(dragged.bottomRight()),
            )
            (left, right), (low, high) = sorted((one.x(), other.x())), sorted((one.y(), other.y()))
            self.zoom_to(((left, right), (low, high)))
        elif self._pressed_at is not None:
            point = self._coordinates_of(self._pressed_at)
            self.clicked.emit(point.x(), point.y())
        self._pressed_at = None

    def wheelEvent(self, event: QWheelEvent) -> None:
        """Only with Ctrl, so that a page of plots can still scroll."""
        if event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            factor = WHEEL_FACTOR ** (event.angleDelta().y() / WHEEL_NOTCH)
            self._magnify(factor, self._coordinates_of(event.position().toPoint()))
        else:
            event.ignore()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = next((each for each in (*KEY_FACTORS, *KEY_SHIFTS) if each == event.key()), None)
        if key in KEY_FACTORS:
            self._magnify(KEY_FACTORS[key], self.box.viewRect().center())
        elif key in KEY_SHIFTS and self.zoom:
            right, up = KEY_SHIFTS[key]
            right *= -1 if self.box.xInverted() else 1
            up *= -1 if self.box.yInverted() else 1
            self.zoom_to((_panned(self.zoom[0], right), _panned(self.zoom[1], up)))
        else:
            super().keyPressEvent(event)

    def _apply_ranges(self) -> None:
        if (ranges := self.zoom or self._full_view) and ranges != self._view:
            self._view = across, up = ranges
            self.x_axis.update_offset(across)
            self.y_axis.update_offset(up)
            self.box.setRange(xRange=across, yRange=up, padding=0)

    def _magnify(self, factor: float, centre: QPointF) -> None:
        if self._view:
            across, up = self._view
            self.zoom_to((_scaled(across, factor, centre.x()), _scaled(up, factor, centre.y())))

    def _plot_area(self) -> QRect:
        if not self.canvas.isVisible():
            return QRect()
        area = self.canvas.mapFromScene(self.box.sceneBoundingRect()).boundingRect()
        return area.translated(self.canvas.mapTo(self, QPoint()))

    def _coordinates_of(self, pixel: QPoint) -> QPointF:
        return self.box.mapSceneToView(self.canvas.mapToScene(self.canvas.mapFrom(self, pixel)))

    def _dragged_rect(self, event: QMouseEvent) -> QRect | None:
        if self._pressed_at is None:
            return None
        area, dragged = self._plot_area(), QRect.span(self._pressed_at, event.position().toPoint())
        if max(dragged.width(), dragged.height()) < DRAG_PIXELS:
            return None
        if dragged.width() < DRAG_PIXELS:
            dragged.setRect(area.left(), dragged.top(), area.width(), dragged.height())
        if dragged.height() < DRAG_PIXELS:
            dragged.setRect(dragged.left(), area.top(), dragged.width(), area.height())
        return dragged.intersected(area)


def _within(part: Extent, whole: Extent) -> Extent:
    full = whole[1] - whole[0]
    length = max(part[1] - part[0], full / MAX_MAGNIFICATION)
    if length > 0.99 * full:
        return whole
    start = min(max((part[0] + part[1] - length) / 2, whole[0]), whole[1] - length)
    return start, start + length


def _scaled(extent: Extent, factor: float, centre: float) -> Extent:
    return centre + factor * (extent[0] - centre), centre + factor * (extent[1] - centre)


def _panned(extent: Extent, direction: int) -> Extent:
    shift = direction * PAN_FRACTION * (extent[1] - extent[0])
    return extent[0] + shift, extent[1] + shift
