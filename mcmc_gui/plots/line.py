"""A curve that is quick to draw, at any width."""

from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainter, QPen

from mcmc_gui import theme

# Qt is slow to draw a longer line in one piece with a pen of more than one pixel.
THICK_POINTS = 210


def widened(pen: QPen, scale: float, pixel_ratio: float = 1) -> QPen:
    """A line of one pixel grows by `scale`, and a wider one by as many pixels."""
    wide = QPen(pen)
    wide.setWidthF((pen.widthF() + scale - 1) * pixel_ratio)
    return wide


class Line(pg.PlotCurveItem):
    """Reports the whole view as its bounds, since computing them takes longer than drawing."""

    opts: dict[str, Any]

    def boundingRect(self) -> QRectF:
        box = self.getViewBox()
        return box.viewRect() if isinstance(box, pg.ViewBox) else QRectF()

    def paint(self, painter: QPainter, *rest: Any) -> None:
        """Widen the pen for teaching, and for a high-DPI screen, where lines would be too thin."""
        options, pen, scale = self.opts, self.opts["pen"], theme.scheme.line_scale
        is_long = self.xData is None or len(self.xData) > THICK_POINTS
        ratio = painter.device().devicePixelRatioF() if scale > 1 or not is_long else 1
        if pen and scale * ratio > 1:
            self.opts = options | {"pen": widened(pen, scale, ratio)}
            if is_long and pen.style() == Qt.PenStyle.SolidLine:
                self.opts["segmentedLineMode"] = "on"  # separate segments take a tenth of the time
        super().paint(painter, *rest)
        self.opts = options

    def show_points(self, x: Any, y: Any, **options: Any) -> None:
        """Set the data, but skip the repaint if they have not changed."""
        pairs = (x, self.xData), (y, self.yData)
        if not all(old is not None and new.tobytes() == old.tobytes() for new, old in pairs):
            self.setData(x, y, connect="finite", **options)
