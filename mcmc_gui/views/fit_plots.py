"""A fit's curve and bands over its data, and its residuals."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt

import core
from mcmc_gui import theme
from mcmc_gui.plots.legend import AREA, DASHED, SOLID, LegendEntry
from mcmc_gui.plots.line import Line
from mcmc_gui.plots.plot import Plot, bounds
from mcmc_gui.plots.zoom import Extent
from mcmc_gui.worker.figures import FigureSpec

DOT, RING = "●", "○"
# Above this many rows, points are small and error bars would hide them.
CROWD = 400
# The bands may stretch the axis by this share of the data's range, and no more near a pole.
MAX_STRETCH = 0.25
MARGIN = 0.02
AXIS_WIDTH, NAME_LENGTH = 62, 40


class Curve(NamedTuple):
    """One fit along one predictor."""

    label: str
    view: core.FitView
    panel: core.FitPanel

    @property
    def points(self) -> core.DataPoints:
        view, panel = self.view, self.panel
        names = panel.name, view.response
        return core.DataPoints(*names, panel.is_log, panel.x, panel.y, view.errors, view.caption)


def _padded(extent: Extent) -> Extent:
    low, high = extent
    room = MARGIN * (high - low) or abs(low) / 10 or 1.0
    return low - room, high + room


def _dot_size(count: int) -> float:
    return 6 if count <= CROWD / 4 else 4 if count <= CROWD else 2.5


class AlongData(Plot):
    """Its axis is as wide as the other's, so that each residual is under its point."""

    def __init__(self) -> None:
        super().__init__()
        self.heading.hide()
        self.y_axis.setWidth(AXIS_WIDTH * theme.scheme.text_scale)

    def across(self, points: core.DataPoints) -> Extent:
        if self.x_axis.logarithmic != points.is_log:
            self.x_axis.logarithmic, self.x_axis.picture = points.is_log, None
        self.x_axis.name(points.x_name, NAME_LENGTH)
        return _padded(bounds(self.x_axis.to_position(points.x)))


class CurvePlot(AlongData):
    title = "Fit"
    about = (
        "The dark band holds the true curve with a probability of 95%. The pale band should hold "
        "95% of new data."
    )

    def __init__(self) -> None:
        super().__init__()
        colour = theme.series(0)
        self.predictive, self.band = (
            self.line(None, -2, brush=theme.faded(colour, opacity), fillLevel="enclosed")
            for opacity in (0.16, 0.45)
        )
        self.curve = self.line(pg.mkPen(colour, width=2), 2, antialias=True)
        dashed = {"width": 2, "style": Qt.PenStyle.DashLine}
        self.best = self.line(pg.mkPen(colour, **dashed), 2, antialias=True)
        self.rival = self.line(pg.mkPen(theme.series(1), **dashed), 2, antialias=True)
        self.bars = self.add(Line(pen=pg.mkPen(theme.scheme.muted), connect="finite"))
        self.data = self.dots(theme.scheme.text, 6)
        self._points: object = None

    def draw(
        self,
        points: core.DataPoints,
        fit: Curve | None = None,
        rival: Curve | None = None,
        best: Curve | None = None,
    ) -> None:
        across, x = self.across(points), self.x_axis.to_position(points.x)
        self.y_axis.name(points.y_name, NAME_LENGTH)
        errors = 0 if points.errors is None else points.errors
        low, high = bounds(points.y - errors, points.y + errors)
        room = MAX_STRETCH * (high - low) or np.inf
        if (drawn := (x.tobytes(), points.y.tobytes())) != self._points:
            self._points = drawn
            self.data.setData(x, points.y, size=_dot_size(len(x)))
        has_bars = points.errors is not None and len(x) <= CROWD
        ends = np.column_stack([points.y - errors, points.y + errors, np.nan * x])
        self.bars.show_points(
            *(each[: has_bars * ends.size] for each in (x.repeat(3), ends.ravel()))
        )

        entries = [LegendEntry(theme.scheme.text, DOT, "data")]
        limits = low - 4 * room, high + 4 * room  # Qt is slow to draw far outside the view
        lines = (
            (self.curve, fit, 0, SOLID),
            (self.best, best, 0, DASHED),
            (self.rival, rival, 1, DASHED),
        )
        for line, curve, colour, mark in lines:
            line.setVisible(curve is not None)
            if curve:
                grid = self.x_axis.to_position(curve.panel.grid)
                line.show_points(grid, np.clip(curve.panel.curve, *limits))
                entries.append(LegendEntry(theme.series(colour), mark, curve.label))
        for area in (self.band, self.predictive):
            area.setVisible(fit is not None)
        if fit:
            grid, level = self.x_axis.to_position(fit.panel.grid), f"{fit.view.level:.0%}"
            for area, band in (
                (self.band, fit.panel.band),
                (self.predictive, fit.panel.predictive),
            ):
                kept = np.isfinite(band).all(axis=0)
                at, (below, above) = grid[kept], np.clip(band[:, kept], *limits)
                area.show_points(np.r_[at, at[::-1]], np.r_[below, above[::-1]])
            for opacity, text in ((0.55, "curve"), (0.25, "new data")):
                colour_name = theme.faded(theme.series(0), opacity)
                shade = colour_name.name(colour_name.NameFormat.HexArgb)
                entries.append(LegendEntry(shade, AREA, f"{text}, {level}"))
            least, most = bounds(fit.panel.predictive, [low, high])
            low, high = max(least, low - room), min(most, high + room)
        self.figure = FigureSpec("fit") if fit else None
        self.set_entries(entries)
        self.set_ranges(across, self.y_axis.include(*_padded((low, high))))


class ResidualPlot(AlongData):
    title, y_label = "Residuals", "residual (sd)"
    about = (
        "How far each point is from the curve, in standard deviations. If the model fits they "
        "show no pattern, and 95% lie in the shaded band."
    )

    def __init__(self) -> None:
        super().__init__()
        self.figure = FigureSpec("fit")
        if theme.scheme.text_scale > 1:
            self.y_axis.name("residual")
        self._usual = self.line(None, -2, brush=theme.scheme.warmup, fillLevel=-2)
        self._zero = self.line(pg.mkPen(theme.scheme.border), -1)
        self.own = self.dots(theme.series(0), 6)
        self.rival = self.add(pg.ScatterPlotItem(pen=theme.series(1), brush=None))

    def draw(self, fit: Curve, rival: Curve | None) -> None:
        across, reach = self.across(fit.points), 3.0
        self._usual.show_points(np.array(across), np.full(2, 2.0))
        self._zero.show_points(np.array(across), np.zeros(2))
        entries = []
        for index, (dots, curve) in enumerate(((self.own, fit), (self.rival, rival))):
            dots.setVisible(curve is not None)
            if curve:
                x, residuals = self.x_axis.to_position(curve.panel.x), curve.view.residuals
                dots.setData(x, residuals, size=_dot_size(len(x)))
                reach = max(reach, bounds(np.abs(residuals))[1])
                entries.append(LegendEntry(theme.series(index), (DOT, RING)[index], curve.label))
        self.set_entries(entries if rival else [])
        self.set_ranges(across, self.y_axis.include(-1.05 * reach, 1.05 * reach))
