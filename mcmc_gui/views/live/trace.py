"""The path of one chain of one run, with its warm-up shaded."""

from __future__ import annotations

import pyqtgraph as pg

import core
from mcmc_gui import theme
from mcmc_gui.text import shortened
from mcmc_gui.views.legend import AREA, SOLID, Key
from mcmc_gui.views.live.curves import Curves
from mcmc_gui.views.plot import Extent, Points, bounds, envelope

WAITING = {"compiling": "Compiling…", "searching": "Searching for a start…"}


class Trace(Curves):
    title = "Trace"
    about = (
        "The first chain, with warm-up shaded. A chain that mixes well looks like noise. "
        "Slow wandering means that the steps are too small, and flat stretches too large."
    )
    x_label = "step"

    def __init__(self) -> None:
        super().__init__()
        shade = theme.look.shade
        self.warmup = self.add(pg.LinearRegionItem(brush=shade, pen=shade, movable=False), -1)
        self.own_keys = [Key(theme.look.rule, AREA, "warm-up")]
        self._heights = (0.0, 1.0)

    def follow(self, key: Key) -> None:
        self.heading.setText(f"Trace: {shortened(key.text, 14)}")
        self.reset({key.text: key._replace(mark=SOLID)})

    def points(self, snapshot: core.Snapshot) -> Points:
        trace = snapshot.parameter.trace
        return envelope(trace.x, trace.y, max(50, int(self.box.width())))

    def draw(self, snapshots: dict[str, core.Snapshot]) -> None:
        own = snapshots[next(iter(self.curves))]
        why = "" if own.status.steps else WAITING.get(own.status.phase, "Starting…")
        if own.parameter.name not in own.names:
            why = f"This run has no {shortened(own.parameter.name)}."
        if self.excuse(why):
            return
        self.y_axis.name(own.parameter.name)
        self.warmup.setRegion((0, own.status.warmup_steps))
        # All traces share their vertical range, so that they can be compared.
        self._heights = bounds(*(shot.parameter.trace.y for shot in snapshots.values()))
        super().draw(snapshots)

    def extent(self) -> tuple[Extent, Extent]:
        return (0.0, super().extent()[0][1]), self._heights
