"""The path of one chain of one run, with its warm-up shaded."""

from __future__ import annotations

from html import escape
from typing import Any

import numpy as np
import pyqtgraph as pg

import core
from mcmc_gui import theme
from mcmc_gui.views.plot import Plot, Points, bounds


def envelope(x: Any, y: Any, columns: int) -> Points:
    """The lowest and highest point in each column of pixels, which look like all of them."""
    if len(x) <= 2 * columns:
        return x, y
    starts = np.linspace(0, len(x), columns, endpoint=False).astype(int)
    ends = np.column_stack([np.minimum.reduceat(y, starts), np.maximum.reduceat(y, starts)])
    ends[1::2] = ends[1::2, ::-1]  # up one column and down the next, for half the ink
    return np.repeat(x[starts], 2), ends.ravel()


class Trace(Plot):
    about = (
        "The first chain, with warm-up shaded. A chain that mixes well looks like noise. "
        "Slow wandering means that the steps are too small, and flat stretches too large."
    )
    x_label = "step"

    def __init__(self, label: str) -> None:
        super().__init__()
        self.label = label
        self.heading.setText(f"Trace: {label}")
        self.warmup = pg.LinearRegionItem((0, 0), brush=theme.SHADE, pen=theme.SHADE, movable=False)
        self.warmup.setZValue(-1)
        self.box.addItem(self.warmup, ignoreBounds=True)
        self._name = ""
        self._heights = (0.0, 1.0)

    def points(self, snapshot: core.Snapshot) -> Points:
        trace = snapshot.parameter.trace
        return envelope(trace.x, trace.y, max(50, int(self.box.width())))

    def draw(self, snapshots: dict[str, core.Snapshot]) -> None:
        own = snapshots[self.label]
        if own.parameter.name != self._name:
            self._name = own.parameter.name
            self.y_axis.setLabel(escape(self._name), color=theme.MUTED)
        self.warmup.setRegion((0, own.status.warmup_steps))
        # All traces share their vertical range, so that they can be compared.
        self._heights = bounds([shot.parameter.trace.y for shot in snapshots.values()])
        super().draw(snapshots)

    def extent(self) -> tuple[tuple[float, float], tuple[float, float]]:
        return (0.0, super().extent()[0][1]), self._heights
