"""Exports what is on screen as PNG, SVG or PDF, for the plots that `run.plot` does not draw."""

from collections.abc import Iterator
from contextlib import contextmanager
from html import escape
from pathlib import Path
from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import QBuffer, QMarginsF, QPoint, QRect, QSaveFile, QSize, QSizeF, Qt
from PySide6.QtGui import (
    QImage,
    QPageSize,
    QPaintDevice,
    QPainter,
    QPainterPath,
    QPdfWriter,
    QPen,
    QTextDocument,
    QTextOption,
)
from PySide6.QtSvg import QSvgGenerator
from PySide6.QtWidgets import QGraphicsPathItem, QGraphicsView, QLabel, QWidget

import core
from mcmc_gui import theme
from mcmc_gui.plots.plot import Page, Plot

# PNG pixels per screen pixel, enough for print.
PNG_SCALE = 3
MIN_SIZE = QSize(560, 400)


def _raster(widget: QWidget) -> QImage:
    image = QImage(widget.size() * PNG_SCALE, QImage.Format.Format_RGB32)
    image.setDevicePixelRatio(PNG_SCALE)
    paint(widget, image)
    return image


def _png(widget: QWidget, buffer: QBuffer) -> None:
    _raster(widget).save(buffer, "PNG")  # type: ignore[call-overload]


def _svg(widget: QWidget, buffer: QBuffer) -> None:
    drawing = QSvgGenerator(QSvgGenerator.SvgVersion.Svg11)  # the older version cannot clip
    drawing.setOutputDevice(buffer)
    drawing.setResolution(widget.logicalDpiX())
    drawing.setSize(widget.size())
    drawing.setViewBox(widget.rect())
    paint(widget, drawing)
    # Qt's own alias for the system's font means nothing to other programs.
    alias, family = widget.font().family(), widget.fontInfo().family()
    text = bytes(buffer.data().data()).decode()
    buffer.close()
    buffer.setData(text.replace(f'"{alias}"', f'"{family}, sans-serif"').encode())


def _pdf(widget: QWidget, buffer: QBuffer) -> None:
    document = QPdfWriter(buffer)
    document.setResolution(widget.logicalDpiX())
    inches = QSizeF(widget.size()) / widget.logicalDpiX()
    exactly = QPageSize.SizeMatchPolicy.ExactMatch
    document.setPageSize(QPageSize(inches, QPageSize.Unit.Inch, "", exactly))
    document.setPageMargins(QMarginsF())
    paint(widget, document)


FORMATS = {".png": _png, ".svg": _svg, ".pdf": _pdf}


def image_of(widget: QWidget) -> QImage:
    with _prepared_for_export(widget):
        return _raster(widget)


def save_image(widget: QWidget, path: Path) -> None:
    """In the format that the suffix names. The file is complete or absent."""
    if (write := FORMATS.get(path.suffix.lower())) is None:
        raise core.InputError(f"cannot write {path.name}: choose from {', '.join(FORMATS)}")
    buffer, file = QBuffer(), QSaveFile(str(path))
    buffer.open(QBuffer.OpenModeFlag.WriteOnly)
    with _prepared_for_export(widget):
        write(widget, buffer)
    is_open = file.open(QSaveFile.OpenModeFlag.WriteOnly)
    if not (is_open and file.write(buffer.data()) > 0 and file.commit()):
        raise core.FileError(f"cannot write {path}: {file.errorString()}")


@contextmanager
def _prepared_for_export(widget: QWidget) -> Iterator[None]:
    """A single plot is made large enough for a slide, and shows its own legend."""
    if not isinstance(widget, Plot):
        yield
        return
    size, was_hidden = widget.size(), widget.legend.isHidden()
    widget.legend.setVisible(bool(widget.legend.entries))
    widget.resize(size.expandedTo(MIN_SIZE))
    widget.column.activate()
    widget.canvas.centralWidget.layout.activate()
    try:
        yield
    finally:
        widget.legend.setHidden(was_hidden)
        widget.resize(size)


def paint(widget: QWidget, device: QPaintDevice) -> None:
    """Paint each child separately, since `QWidget.render` puts a bitmap on a vector device."""
    with QPainter(device) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.fillRect(widget.rect(), theme.scheme.background)
        for part in widget.findChildren(QWidget):
            rect = QRect(part.mapTo(widget, QPoint()), part.size())
            if isinstance(part, QGraphicsView) and part.isVisible():
                _paint_view(painter, part, rect)
            elif isinstance(part, QLabel) and part.isVisible() and _belongs_in_image(part):
                _paint_label(painter, part, rect)


def _belongs_in_image(label: QLabel) -> bool:
    """True for titles and legends, and false for the labels of controls and for placeholders."""
    parent = label.parent()
    return parent.placeholder.isHidden() if isinstance(parent, Plot) else isinstance(parent, Page)


def _paint_label(painter: QPainter, label: QLabel, rect: QRect) -> None:
    text = QTextDocument()
    text.setDocumentMargin(0)
    text.setDefaultFont(label.font())
    text.setDefaultTextOption(QTextOption(label.alignment()))
    text.setTextWidth(rect.width())
    is_rich = label.textFormat() == Qt.TextFormat.RichText
    html = label.text() if is_rich else escape(label.text()).replace("\n", "<br>")
    text.setHtml(f'<span style="color:{theme.scheme.text}">{html}</span>')
    painter.save()
    painter.translate(rect.topLeft())
    text.drawContents(painter)
    painter.restore()


def _paint_view(painter: QPainter, view: QGraphicsView, rect: QRect) -> None:
    shown: list[Any] = [item for item in view.items() if item.isVisible()]
    copies = {item: copy for item in shown if (copy := _pixel_copy(item))}
    exported = [item for item in shown if isinstance(item, pg.GraphicsItem)]
    for item in exported:
        item.setExportMode(True, {"antialias": True, "painter": painter})
    for item in copies:
        item.hide()
    # One at a time, since in an SVG each would be clipped to the one before it.
    parts = [item for item in shown if isinstance(item, pg.ViewBox | pg.AxisItem)]
    for part in parts:
        for each in parts:
            each.setOpacity(each is part)
        view.scene().render(painter, rect, view.sceneRect())
    for part in parts:
        part.setOpacity(1)
    for item, copy in copies.items():
        view.scene().removeItem(copy)
        item.show()
    for item in exported:
        item.setExportMode(False)


def _pixel_copy(item: Any) -> QGraphicsPathItem | None:
    """A copy of a line or shape in pixel coordinates, or None for other items.

    In data coordinates a line needs a cosmetic pen, which many SVG viewers do not draw, and an SVG
    would round its points to six digits.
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
    copy = QGraphicsPathItem(item.mapToScene(path), item.parentItem())
    copy.setTransform(pg.invertQTransform(item.parentItem().sceneTransform()))
    copy.setZValue(item.zValue())
    copy.stackBefore(item)
    pen = QPen(pen or Qt.PenStyle.NoPen)
    pen.setCosmetic(False)
    copy.setPen(pen)
    copy.setBrush(pg.mkBrush(brush))
    return copy
