"""Each run's draws of one parameter, over the true density."""

from __future__ import annotations

import numpy as np
import pyqtgraph as pg

import core
from mcmc_gui import theme
from mcmc_gui.views.live.curves import Curves
from mcmc_gui.views.plot import Extent, Points, bounds, stairs

# A chain that has hardly moved is one tall spike, which must not flatten the true density.
HEADROOM = 3.2


class Histogram(Curves):
    title = "Histogram"
    about = (
        "Where the draws fall, over the true density where that is known. "
        "During warm-up it shows the latter half of the steps so far."
    )
    y_label = "density"
    y_always = (0.0,)

    def __init__(self) -> None:
        super().__init__()
        self.exact = self.line(pg.mkPen(theme.look.ink), 1)
        self._mass = self.line(None, -1, brush=theme.look.truth, fillLevel="enclosed")

    def points(self, snapshot: core.Snapshot) -> Points:
        return stairs(snapshot.parameter.histogram)

    def draw(self, snapshots: dict[str, core.Snapshot]) -> None:
        first = next(iter(snapshots.values())).parameter
        self.x_axis.name(first.name)
        exact = first.exact_density or core.Curve(np.empty(0), np.empty(0))
        self.exact.show_points(exact.x, exact.y, antialias=True)
        self._mass.show_points(
            np.concatenate([exact.x[:1], exact.x, exact.x[-1:]]),
            np.pad(exact.y, min(1, len(exact.y))),
        )
        super().draw(snapshots)

    def extent(self) -> tuple[Extent, Extent]:
        across, (_, top) = super().extent()
        if not len(self.exact.xData):
            return across, (0.0, top)
        peak = bounds(self.exact.yData)[1]
        drawn = [curve.xData for curve in self.curves.values()]
        return bounds(*drawn, self.exact.xData), (0.0, min(max(top, peak), HEADROOM * peak))
