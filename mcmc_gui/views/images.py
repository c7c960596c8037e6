"""A plot, or a whole tab, as PNG, SVG or PDF."""

from collections.abc import Iterator
from contextlib import contextmanager
from html import escape
from pathlib import Path

from PySide6.QtCore import QBuffer, QMarginsF, QPoint, QRect, QSaveFile, QSizeF, Qt
from PySide6.QtGui import (
    QImage,
    QPageSize,
    QPaintDevice,
    QPainter,
    QPdfWriter,
    QTextDocument,
    QTextOption,
)
from PySide6.QtSvg import QSvgGenerator
from PySide6.QtWidgets import QGraphicsView, QLabel, QWidget

import core
from mcmc_gui import theme
from mcmc_gui.views.page import Page
from mcmc_gui.views.plot import Plot

# Pixels of a PNG to one of the screen's, which is enough to print.
SHARPNESS = 3


def raster(widget: QWidget) -> QImage:
    image = QImage(widget.size() * SHARPNESS, QImage.Format.Format_RGB32)
    image.setDevicePixelRatio(SHARPNESS)
    _paint(widget, image)
    return image


def _png(widget: QWidget, buffer: QBuffer) -> None:
    raster(widget).save(buffer, "PNG")  # type: ignore[call-overload]


def _svg(widget: QWidget, buffer: QBuffer) -> None:
    drawing = QSvgGenerator(QSvgGenerator.SvgVersion.Svg11)  # the older version cannot clip
    drawing.setOutputDevice(buffer)
    drawing.setResolution(widget.logicalDpiX())
    drawing.setSize(widget.size())
    drawing.setViewBox(widget.rect())
    _paint(widget, drawing)


def _pdf(widget: QWidget, buffer: QBuffer) -> None:
    document = QPdfWriter(buffer)
    document.setResolution(widget.logicalDpiX())
    inches = QSizeF(widget.size()) / widget.logicalDpiX()
    exactly = QPageSize.SizeMatchPolicy.ExactMatch
    document.setPageSize(QPageSize(inches, QPageSize.Unit.Inch, "", exactly))
    document.setPageMargins(QMarginsF())
    _paint(widget, document)


FORMATS = {".png": _png, ".svg": _svg, ".pdf": _pdf}


def save_image(widget: QWidget, path: Path) -> None:
    """In the format that the suffix names. The file is complete or absent."""
    if (write := FORMATS.get(path.suffix.lower())) is None:
        raise core.InputError(f"cannot write {path.name}: choose from {', '.join(FORMATS)}")
    buffer, file = QBuffer(), QSaveFile(str(path))
    buffer.open(QBuffer.OpenModeFlag.WriteOnly)
    write(widget, buffer)
    if not (file.open(QSaveFile.OpenModeFlag.WriteOnly) and file.write(buffer.data()) > 0):
        raise core.FileError(f"cannot write {path}: {file.errorString()}")
    if not file.commit():
        raise core.FileError(f"cannot write {path}: {file.errorString()}")


def _paint(widget: QWidget, device: QPaintDevice) -> None:
    """Part by part, since a widget that renders itself to a vector device leaves a bitmap."""
    with _standing_alone(widget), QPainter(device) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.fillRect(widget.rect(), theme.look.paper)
        for part in widget.findChildren(QWidget):
            place = QRect(part.mapTo(widget, QPoint()), part.size())
            if isinstance(part, QGraphicsView) and part.isVisible():
                part.scene().render(painter, place, part.sceneRect())
            elif isinstance(part, QLabel) and part.isVisible() and _is_of_picture(part):
                _write(painter, part, place)


def _is_of_picture(label: QLabel) -> bool:
    """Others belong to controls."""
    return isinstance(label.parent(), Plot | Page)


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


@contextmanager
def _standing_alone(widget: QWidget) -> Iterator[None]:
    """A plot that shares its tab's legend shows its own."""
    if not (isinstance(widget, Plot) and widget.legend.keys and widget.legend.isHidden()):
        yield
        return
    widget.legend.show()
    widget.column.activate()
    yield
    widget.legend.hide()
