"""The course of the tuning: acceptance, σ and the jump that they buy."""

from __future__ import annotations

import pyqtgraph as pg
from PySide6.QtCore import Qt

import core
from mcmc_gui import theme
from mcmc_gui.views.plot import Plot, Points

# Acceptance rates at which a random walk loses little of its best efficiency.
GOOD_RATES = (0.20, 0.50)


class Acceptance(Plot):
    title = "Acceptance"
    about = (
        f"The share of recent proposals that were accepted. In many dimensions a random walk "
        f"does best at {core.TARGET_RATE}, and loses little anywhere in the green band."
    )
    x_label, y_label, log_x = "step", "rate", True
    y_always = (0.0, 1.0)

    def __init__(self) -> None:
        super().__init__()
        self.band = pg.LinearRegionItem(
            GOOD_RATES, "horizontal", brush=theme.BAND, pen=theme.BAND, movable=False
        )
        self.band.setZValue(-2)
        dashes = pg.mkPen(theme.INK, style=Qt.PenStyle.DashLine)
        self.aim = pg.InfiniteLine(core.TARGET_RATE, angle=0, pen=dashes)
        for item in (self.band, self.aim):
            self.box.addItem(item, ignoreBounds=True)

    def points(self, snapshot: core.Snapshot) -> Points:
        return snapshot.history.steps, snapshot.history.acceptance_rate


class Scale(Plot):
    title = "Proposal scale"
    about = (
        "The size σ of a proposed step. Adaptation raises it while too many proposals are "
        "accepted and lowers it while too few are, then freezes it when warm-up ends."
    )
    x_label, y_label, log_x, log_y = "step", "σ", True, True

    def points(self, snapshot: core.Snapshot) -> Points:
        return snapshot.history.steps, snapshot.history.scale


class Jump(Plot):
    title = "Squared jump"
    about = (
        "ESJD: the mean squared distance that a step moves, with a rejection counting as zero. "
        "Higher is better."
    )
    x_label, y_label, log_x = "step", "ESJD", True
    y_always = (0.0,)

    def points(self, snapshot: core.Snapshot) -> Points:
        return snapshot.history.steps, snapshot.history.esjd
