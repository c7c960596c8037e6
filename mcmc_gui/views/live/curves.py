"""A plot with a curve for each run."""

from __future__ import annotations

import numpy as np

import core
from mcmc_gui.views.legend import Key
from mcmc_gui.views.plot import Extent, Line, Plot, Points, bounds

# Antialiasing more than this would cost frames.
SMOOTH_POINTS = 80


class Curves(Plot):
    """A subclass picks its `points` out of a snapshot."""

    y_always: tuple[float, ...] = ()  # values that stay in view

    def __init__(self) -> None:
        super().__init__()
        self.curves: dict[str, Line] = {}
        self.own_keys: list[Key] = []  # for what it shows besides the runs

    def points(self, snapshot: core.Snapshot) -> Points:
        raise NotImplementedError

    def reset(self, keys: dict[str, Key]) -> None:
        """Make room for these runs, and forget the earlier ones."""
        for curve in self.curves.values():
            self.box.removeItem(curve)
        self.curves = {label: self.line(key.pen) for label, key in keys.items()}
        # Hidden, since the tab has one legend for all. An image of this plot alone shows it.
        self.legend.show_keys([*keys.values(), *self.own_keys])

    def draw(self, snapshots: dict[str, core.Snapshot]) -> None:
        for label, curve in self.curves.items():
            x, y = self.points(snapshots[label])
            is_short = len(x) <= SMOOTH_POINTS
            curve.show_points(self.x_axis.place(x), self.y_axis.place(y), antialias=is_short)
        self.cover(*self.extent())

    def extent(self) -> tuple[Extent, Extent]:
        """The positions that must be in view, across and up."""
        xs = [curve.xData[np.isfinite(curve.yData)] for curve in self.curves.values()]
        ys = [curve.yData for curve in self.curves.values()]
        return bounds(*xs), bounds(*ys, self.y_axis.place(self.y_always))
