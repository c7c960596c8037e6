"""Each run's draws of one parameter, over the true density."""

from __future__ import annotations

from html import escape

import numpy as np
import pyqtgraph as pg

import core
from mcmc_gui import theme
from mcmc_gui.views.plot import Plot, Points, bounds

# A chain that has hardly moved is one tall spike, which must not flatten the true density.
HEADROOM = 2.0


class Histogram(Plot):
    title = "Histogram"
    about = (
        "Where the draws fall, over the true density where that is known. "
        "During warm-up it shows the latter half of the steps so far."
    )
    y_label = "density"
    y_always = (0.0,)

    def __init__(self) -> None:
        super().__init__()
        self.exact = self.add_curve(pg.mkPen(theme.INK))
        self.exact.setBrush(theme.TRUTH)
        self.exact.setFillLevel(0)
        self._name = ""

    def points(self, snapshot: core.Snapshot) -> Points:
        bins = snapshot.parameter.histogram
        if not len(bins.y):
            return [], []
        return np.repeat(bins.x, 2), np.pad(np.repeat(bins.y, 2), 1)

    def draw(self, snapshots: dict[str, core.Snapshot]) -> None:
        first = next(iter(snapshots.values())).parameter
        if first.name != self._name:
            self._name = first.name
            self.x_axis.setLabel(escape(first.name), color=theme.MUTED)
        exact = first.exact_density or core.Curve(np.empty(0), np.empty(0))
        self.exact.setData(exact.x, exact.y, antialias=True)
        super().draw(snapshots)

    def extent(self) -> tuple[tuple[float, float], tuple[float, float]]:
        across, (_, top) = super().extent()
        if not len(self.exact.xData):
            return across, (0.0, top)
        peak = bounds([self.exact.yData])[1]
        drawn = [curve.xData for curve in self.curves.values()]
        return bounds([*drawn, self.exact.xData]), (0.0, min(max(top, peak), HEADROOM * peak))
