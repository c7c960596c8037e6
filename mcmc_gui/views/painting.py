"""Paints a plot or a tab as shapes and text, on any device."""

from html import escape
from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import QPoint, QRect, Qt
from PySide6.QtGui import QPaintDevice, QPainter, QPainterPath, QPen, QTextDocument, QTextOption
from PySide6.QtWidgets import QGraphicsPathItem, QGraphicsView, QLabel, QWidget

from mcmc_gui import theme
from mcmc_gui.views.page import Page
from mcmc_gui.views.plot import Plot


def paint(widget: QWidget, device: QPaintDevice) -> None:
    """Part by part, since a widget that renders itself to a vector device leaves a bitmap."""
    with QPainter(device) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.fillRect(widget.rect(), theme.look.paper)
        for part in widget.findChildren(QWidget):
            place = QRect(part.mapTo(widget, QPoint()), part.size())
            if isinstance(part, QGraphicsView) and part.isVisible():
                _draw(painter, part, place)
            elif isinstance(part, QLabel) and part.isVisible() and _is_of_picture(part):
                _write(painter, part, place)


def _is_of_picture(label: QLabel) -> bool:
    """Others belong to controls, or stand in for a plot that is empty."""
    parent = label.parent()
    return parent.note.isHidden() if isinstance(parent, Plot) else isinstance(parent, Page)


def _write(painter: QPainter, label: QLabel, place: QRect) -> None:
    text = QTextDocument()
    text.setDocumentMargin(0)
    text.setDefaultFont(label.font())
    text.setDefaultTextOption(QTextOption(label.alignment()))
    text.setTextWidth(place.width())
    is_rich = label.textFormat() == Qt.TextFormat.RichText
    words = label.text() if is_rich else escape(label.text()).replace("\n", "<br>")
    text.setHtml(f'<span style="color:{theme.look.ink}">{words}</span>')
    painter.save()
    painter.translate(place.topLeft())
    text.drawContents(painter)
    painter.restore()


def _draw(painter: QPainter, view: QGraphicsView, place: QRect) -> None:
    shown: list[Any] = [item for item in view.items() if item.isVisible()]
    doubles = {item: double for item in shown if (double := _in_pixels(item))}
    exported = [item for item in shown if isinstance(item, pg.GraphicsItem)]
    for item in exported:
        item.setExportMode(True, {"antialias": True, "painter": painter})
    for item in doubles:
        item.hide()
    # One at a time, since in an SVG each would be clipped to the one before it.
    parts = [item for item in shown if isinstance(item, pg.ViewBox | pg.AxisItem)]
    for part in parts:
        for each in parts:
            each.setOpacity(each is part)
        view.scene().render(painter, place, view.sceneRect())
    for part in parts:
        part.setOpacity(1)
    for item, double in doubles.items():
        view.scene().removeItem(double)
        item.show()
    for item in exported:
        item.setExportMode(False)


def _in_pixels(item: Any) -> QGraphicsPathItem | None:
    """A stand-in for a line or a shape.

    In the data's units a line has a width that ignores scaling, which many programs do not draw,
    and an SVG would round its points to six digits.
    """
    if isinstance(item, pg.PlotCurveItem):
        path, pen, brush = item.getPath(), item.opts["pen"], item.opts["brush"]
    elif isinstance(item, QGraphicsPathItem):
        path, pen, brush = item.path(), item.pen(), item.brush()
    elif isinstance(item, pg.InfiniteLine):
        path, pen, brush = QPainterPath(), item.pen, None
        path.moveTo(item.boundingRect().left(), 0)
        path.lineTo(item.boundingRect().right(), 0)
    else:
        return None
    double = QGraphicsPathItem(item.mapToScene(path), item.parentItem())
    double.setTransform(pg.invertQTransform(item.parentItem().sceneTransform()))
    double.setZValue(item.zValue())
    double.stackBefore(item)
    pen = QPen(pen or Qt.PenStyle.NoPen)
    pen.setCosmetic(False)
    double.setPen(pen)
    double.setBrush(pg.mkBrush(brush))
    return double
