"""How long a chain remembers where it was: the ACF, and the IACT that sums it."""

from __future__ import annotations

import pyqtgraph as pg

import core
from mcmc_gui import theme
from mcmc_gui.views.live.curves import Curves
from mcmc_gui.views.plot import Points


class Autocorrelation(Curves):
    title = "Autocorrelation"
    about = "The correlation between draws this many steps apart. The faster it falls, the better."
    x_label, y_label, log_x = "lag in steps", "ACF", True
    y_always = (-0.1, 1.0)

    def __init__(self) -> None:
        super().__init__()
        self.add(pg.InfiniteLine(0, angle=0, pen=theme.look.rule))

    def points(self, snapshot: core.Snapshot) -> Points:
        return snapshot.parameter.acf.x, snapshot.parameter.acf.y


class AutocorrelationTime(Curves):
    title = "Autocorrelation time"
    about = (
        "IACT: the steps that it takes to gain one independent draw. Lower is better. "
        "While the estimate keeps rising, the chain is too short to tell."
    )
    x_label, y_label, log_x, log_y = "step", "IACT in steps", True, True

    def points(self, snapshot: core.Snapshot) -> Points:
        return snapshot.parameter.iact.x, snapshot.parameter.iact.y
