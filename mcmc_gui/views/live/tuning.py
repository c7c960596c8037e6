"""The course of the tuning: acceptance, σ and the jump that they buy."""

from __future__ import annotations

import pyqtgraph as pg

import core
from mcmc_gui import theme
from mcmc_gui.views.legend import AREA, DASHED, Key
from mcmc_gui.views.live.curves import Curves
from mcmc_gui.views.plot import Points

# Acceptance rates at which a random walk loses little of its best efficiency.
GOOD_RATES = (0.20, 0.50)


class Acceptance(Curves):
    title = "Acceptance"
    about = (
        f"The share of recent proposals that were accepted. In many dimensions a random walk "
        f"does best at {core.TARGET_RATE}, and loses little anywhere in the green band."
    )
    x_label, y_label, log_x = "step", "rate", True
    y_always = (0.0, 1.0)

    def __init__(self) -> None:
        super().__init__()
        green = theme.look.band
        band = pg.LinearRegionItem(GOOD_RATES, "horizontal", brush=green, pen=green, movable=False)
        self.add(band, -2)
        aim = Key(theme.look.ink, DASHED, str(core.TARGET_RATE))
        self.add(pg.InfiniteLine(core.TARGET_RATE, angle=0, pen=aim.pen), -1)
        self.own_keys = [Key(green, AREA * 2, "{:.2f}–{:.2f}".format(*GOOD_RATES)), aim]

    def points(self, snapshot: core.Snapshot) -> Points:
        return snapshot.history.steps, snapshot.history.acceptance_rate


class Scale(Curves):
    title = "Proposal scale"
    about = (
        "The size σ of a proposed step. Adaptation raises it while too many proposals are "
        "accepted and lowers it while too few are, then freezes it when warm-up ends."
    )
    x_label, y_label, log_x, log_y = "step", "σ", True, True

    def points(self, snapshot: core.Snapshot) -> Points:
        return snapshot.history.steps, snapshot.history.scale


class Jump(Curves):
    title = "Squared jump"
    about = (
        "ESJD: the mean squared distance that a step moves, with a rejection counting as zero. "
        "Higher is better."
    )
    x_label, y_label, log_x, log_y = "step", "ESJD", True, True

    def points(self, snapshot: core.Snapshot) -> Points:
        return snapshot.history.steps, snapshot.history.esjd
