"""A plot, or a whole tab, as PNG, SVG or PDF."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from PySide6.QtCore import QBuffer, QMarginsF, QSaveFile, QSize, QSizeF
from PySide6.QtGui import (
    QImage,
    QPageSize,
    QPdfWriter,
)
from PySide6.QtSvg import QSvgGenerator
from PySide6.QtWidgets import QApplication, QWidget

import core
from mcmc_gui.views.painting import paint
from mcmc_gui.views.plot import Plot

# Pixels of a PNG to one of the screen's, which is enough to print.
SHARPNESS = 3
MIN_SIZE = QSize(560, 400)


def _raster(widget: QWidget) -> QImage:
    image = QImage(widget.size() * SHARPNESS, QImage.Format.Format_RGB32)
    image.setDevicePixelRatio(SHARPNESS)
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


def copy_image(widget: QWidget) -> None:
    with _standing_alone(widget):
        QApplication.clipboard().setImage(_raster(widget))


def save_image(widget: QWidget, path: Path) -> None:
    """In the format that the suffix names. The file is complete or absent."""
    if (write := FORMATS.get(path.suffix.lower())) is None:
        raise core.InputError(f"cannot write {path.name}: choose from {', '.join(FORMATS)}")
    buffer, file = QBuffer(), QSaveFile(str(path))
    buffer.open(QBuffer.OpenModeFlag.WriteOnly)
    with _standing_alone(widget):
        write(widget, buffer)
    is_open = file.open(QSaveFile.OpenModeFlag.WriteOnly)
    if not (is_open and file.write(buffer.data()) > 0 and file.commit()):
        raise core.FileError(f"cannot write {path}: {file.errorString()}")


@contextmanager
def _standing_alone(widget: QWidget) -> Iterator[None]:
    """A single plot is made large enough for a slide, and shows its own legend."""
    if not isinstance(widget, Plot):
        yield
        return
    size, was_hidden = widget.size(), widget.legend.isHidden()
    widget.legend.setVisible(bool(widget.legend.keys))
    widget.resize(size.expandedTo(MIN_SIZE))
    widget.column.activate()
    widget.canvas.centralWidget.layout.activate()
    try:
        yield
    finally:
        widget.legend.setHidden(was_hidden)
        widget.resize(size)
