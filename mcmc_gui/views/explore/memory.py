"""What a chain remembers: each value against a later one, and their correlation at every lag."""

from __future__ import annotations

import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSlider

import core
from mcmc_gui import theme
from mcmc_gui.state.wording import UNKNOWN
from mcmc_gui.text import shortened
from mcmc_gui.views.plot import Plot, bounds


class LagScatter(Plot):
    title = "Lag scatter"
    about = (
        "Each value against the one so many steps later. Points along the diagonal mean that the "
        "chain has hardly moved. Slide the lag up until the cloud is round."
    )

    def __init__(self) -> None:
        super().__init__()
        self.points = self.dots(None, 3)
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setRange(1, core.MAX_LAG)
        self.slider.setAccessibleName("lag")
        self.column.insertWidget(1, self.slider)

    def draw(self, memory: core.Memory, colour: str) -> None:
        rho = f"{memory.correlation:.2f}".replace("nan", UNKNOWN).replace("-", "−")
        self.heading.setText(f"Lag {memory.lag}: correlation {rho}")
        self.x_axis.name(memory.name)
        self.y_axis.name(f"{shortened(memory.name, 8)} later")
        self.points.setData(memory.pairs.x, memory.pairs.y, brush=theme.faded(colour, 0.55))
        both = bounds(memory.pairs.x, memory.pairs.y)
        self.cover(both, both)


class RecentAutocorrelation(Plot):
    title = "Autocorrelation"
    about = (
        "The correlation between the latest draws this many steps apart. The faster it falls, the "
        "better. The dotted line marks the lag of the scatter plot."
    )
    x_label, y_label = "lag in steps", "ACF"

    def __init__(self) -> None:
        super().__init__()
        self.add(pg.InfiniteLine(0, angle=0, pen=theme.look.rule))
        self.mark = self.add(pg.InfiniteLine(1, pen=pg.mkPen(theme.look.muted, dash=(1, 3))))
        self.curve = self.line(None)

    def draw(self, memory: core.Memory, colour: str) -> None:
        self.curve.setData(memory.acf.x, memory.acf.y, pen=pg.mkPen(colour), connect="finite")
        self.mark.setValue(memory.lag)
        self.cover((0, core.MAX_LAG), bounds(memory.acf.y, (-0.2, 1)))
