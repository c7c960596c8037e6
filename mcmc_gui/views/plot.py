"""One titled plot with a curve for each run, built to be redrawn thirty times a second."""

from __future__ import annotations

from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtGui import QPen
from PySide6.QtWidgets import QSizePolicy, QVBoxLayout, QWidget

import core
from mcmc_gui import theme
from mcmc_gui.text import plain_label, tooltip
from mcmc_gui.views.axis import Axis

Points = tuple[Any, Any]  # x and y, as arrays of one length


class Plot(QWidget):
    """A subclass names its axes, and picks its `points` out of a snapshot."""

    title = about = x_label = y_label = ""
    log_x = log_y = False
    y_always: tuple[float, ...] = ()  # values that stay in view

    def __init__(self) -> None:
        super().__init__()
        self.heading = plain_label(self.title, role="heading")
        self.heading.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.heading.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.x_axis = Axis("bottom", self.x_label, self.log_x)
        self.y_axis = Axis("left", self.y_label, self.log_y)
        self.curves: dict[str, pg.PlotCurveItem] = {}

        axes = {"bottom": self.x_axis, "left": self.y_axis}
        self.canvas = pg.PlotWidget(background=theme.PAPER, axisItems=axes, enableMenu=False)
        self.canvas.setMinimumSize(140, 100)
        self.canvas.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.canvas.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.canvas.plotItem.hideButtons()
        self.canvas.plotItem.layout.setContentsMargins(0, 6, 14, 0)
        self.box = self.canvas.plotItem.vb
        self.box.setMouseEnabled(False, False)
        self.box.disableAutoRange()
        self._ranges: tuple[Any, Any] | None = None

        self.setToolTip(tooltip(self.about))
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(0)
        column.addWidget(self.heading)
        column.addWidget(self.canvas, stretch=1)

    def points(self, snapshot: core.Snapshot) -> Points:
        raise NotImplementedError

    def reset(self, pens: dict[str, QPen]) -> None:
        """Make room for these runs, and forget the earlier ones."""
        for curve in self.curves.values():
            self.box.removeItem(curve)
        self.curves = {label: self.add_curve(pen) for label, pen in pens.items()}
        self.x_axis.forget()
        self.y_axis.forget()

    def add_curve(self, pen: QPen) -> pg.PlotCurveItem:
        curve = pg.PlotCurveItem(pen=pen, connect="finite")
        self.box.addItem(curve, ignoreBounds=True)
        return curve

    def draw(self, snapshots: dict[str, core.Snapshot]) -> None:
        for label, curve in self.curves.items():
            x, y = self.points(snapshots[label])
            curve.setData(self.x_axis.place(x), self.y_axis.place(y), connect="finite")
        x_extent, y_extent = self.extent()
        ranges = (self.x_axis.cover(*x_extent), self.y_axis.cover(*y_extent))
        if ranges != self._ranges:
            self._ranges = ranges
            self.box.setRange(xRange=ranges[0], yRange=ranges[1], padding=0)

    def extent(self) -> tuple[tuple[float, float], tuple[float, float]]:
        """The positions that must be in view, across and up."""
        xs = [curve.xData for curve in self.curves.values()]
        ys = [curve.yData for curve in self.curves.values()]
        return bounds(xs), bounds([*ys, self.y_axis.place(self.y_always)])


def bounds(arrays: list[Any]) -> tuple[float, float]:
    values = np.concatenate([[], *arrays])
    values = values[np.isfinite(values)]
    return (float(values.min()), float(values.max())) if values.size else (0.0, 1.0)
