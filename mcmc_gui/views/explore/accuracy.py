"""Monte Carlo error made visible: a running mean, and the means of many chains."""

from __future__ import annotations

from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QPushButton

import core
from mcmc_gui import theme
from mcmc_gui.child.messages import Spread
from mcmc_gui.text import shortened
from mcmc_gui.views.legend import AREA, DASHED, SOLID, Key
from mcmc_gui.views.plot import Plot, bounds, stairs

ERRORS = 2  # on either side of a running mean


class RunningMean(Plot):
    title = "Running mean ± 2 errors"
    about = (
        "The mean as draws accrue, within two Monte Carlo standard errors. On a built-in target, "
        "independent draws are shown too: their band is narrower by the root of the IACT."
    )
    x_label, log_x = "draws", True

    def draw(self, found: core.RunningMean, name: str, colour: str) -> None:
        self.clear()
        x = self.x_axis.place(found.counts)
        keys = [Key(colour, SOLID, "MCMC")]
        self.curve = self._band(x, found.means, found.errors, keys[0])
        if found.exact is not None:
            keys.append(Key(theme.look.muted, SOLID, "independent"))
            self._band(x, found.independent_means, found.independent_errors, keys[1])
            keys.append(Key(theme.look.ink, DASHED, "exact"))
            self.line(keys[2].pen).setData(x[[0, -1]], [found.exact] * 2)
        self.show_keys(keys)
        self.y_axis.name(name)
        # The first few draws would dwarf the rest.
        late = slice(len(x) // 10, None)
        reach = ERRORS * found.errors[late]
        means = found.means[late]
        self.cover(bounds(x), bounds(means, means - reach, means + reach))

    def _band(self, x: Any, means: Any, errors: Any, key: Key) -> pg.PlotCurveItem:
        rim = np.concatenate([means - ERRORS * errors, (means + ERRORS * errors)[::-1]])
        band = self.line(None, -1, brush=theme.faded(key.colour, 0.22), fillLevel="enclosed")
        band.setData(np.concatenate([x, x[::-1]]), rim)
        curve = self.line(key.pen)
        curve.setData(x, means, antialias=True)
        return curve


class Replicates(Plot):
    title = "Replicates"
    about = (
        "The means of many independent chains. The central limit theorem predicts a normal with "
        "variance τ·Var/N, where τ is the IACT. Independent draws would give Var/N."
    )
    y_label = "density"

    def __init__(self) -> None:
        super().__init__()
        self.button = QPushButton("Run replicates")
        self.column.addWidget(self.button, alignment=Qt.AlignmentFlag.AlignCenter)

    def draw(self, spread: Spread) -> None:
        self.clear()
        colour = theme.colour_of(spread.method)
        self.heading.setText(f"Means of {spread.count:,} chains")
        keys = [
            Key(colour, AREA, "seen"),
            Key(theme.look.ink, SOLID, "τ·Var/N"),
            Key(theme.look.muted, DASHED, "Var/N"),
        ]
        self.bars = self.area(colour)
        self.bars.setData(*stairs(spread.histogram))
        for key, curve in zip(keys[1:], (spread.predicted, spread.independent), strict=True):
            self.line(key.pen).setData(curve.x, curve.y, antialias=True, connect="finite")
        self.show_keys(keys)
        self.x_axis.name(f"mean of {shortened(spread.name, 12)}")
        heights = bounds(0, spread.histogram.y, spread.predicted.y, spread.independent.y)
        self.cover(bounds(spread.histogram.x, spread.predicted.x), heights)
