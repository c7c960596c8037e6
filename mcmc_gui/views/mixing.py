"""The Mixing tab: one run's traces, rank plot and correlation matrix."""

from __future__ import annotations

from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtWidgets import QHBoxLayout

import core
from mcmc_gui import theme
from mcmc_gui.plots.legend import AREA, LegendEntry, divergence_entry
from mcmc_gui.plots.plot import Page, Plot, bounds, envelope, stairs
from mcmc_gui.text import elided
from mcmc_gui.worker.figures import FigureSpec
from mcmc_gui.worker.replies import Frame

# The height of a uniform rank histogram, as a fraction of each chain's row.
UNIFORM_HEIGHT = 0.45


class Traces(Plot):
    title = "Each chain's trace"
    about = (
        "Every chain after warm-up. They should overlap in one band of noise: one that keeps "
        "apart or drifts has not found what the others have. A cross marks a divergence."
    )
    x_label = "step"

    def draw(self, view: core.ChainView) -> None:
        self.clear()
        self.curves = []
        for chain, trace in enumerate(view.traces):
            self.curves.append(self.line(pg.mkPen(theme.faded(theme.series(chain), 0.7))))
            self.curves[-1].setData(*envelope(view.steps, trace, 300), connect="finite")
        entries = [LegendEntry(theme.series(n), AREA, str(n + 1)) for n in range(len(view.traces))]
        more = [LegendEntry("", "", f"of {view.chains:,}")] * (view.chains > len(entries))
        self.divergences = self.crosses(view.divergences.x, view.divergences.y)
        more += [divergence_entry()] * bool(len(view.divergences.x))
        self.set_entries([LegendEntry("", "", "chain"), *entries, *more])
        self.y_axis.name(view.name)
        self.y_axis.tick_like(view.traces)
        self.include((0, view.steps[-1]), bounds(view.traces, view.divergences.y))


class Ranks(Plot):
    title = "Rank plot"
    about = (
        "All draws are ranked together, and each chain's ranks are counted. If the chains agree, "
        "every histogram is level with its dashed line."
    )
    x_label, y_label = "rank, as a fraction of all draws", "chain"

    def draw(self, view: core.ChainView) -> None:
        self.clear()
        self.curves = []
        count, bins = view.ranks.shape
        uniform = min(UNIFORM_HEIGHT, 0.95 / view.ranks.max())
        dashes = pg.mkPen(theme.scheme.text, dash=(4, 4))
        for chain, shares in enumerate(view.ranks):
            x, y = stairs(core.Curve(np.linspace(0, 1, bins + 1), uniform * shares))
            floor, colour = count - 1 - chain, theme.series(chain)
            self.curves.append(self.area(colour))
            self.curves[-1].setData(x, floor + y)
            self.line(dashes).setData([0, 1], [floor + uniform] * 2)
        self.y_axis.setTicks([[(count - 1 - n + uniform, str(n + 1)) for n in range(count)]])
        self.set_ranges((0, 1), (0, count))


MAX_LABELS = 5


class Covariance(Plot):
    title = "Learned covariance"
    about = (
        "The correlation of each pair of parameters, in the covariance that the method learned "
        "or, if it learned none, in the draws. A walk that ignores strong ones crawls."
    )
    x_label = "parameter number"

    def __init__(self) -> None:
        super().__init__()
        colours = [theme.series(5), theme.scheme.background, theme.series(0)]
        self.image = self.add(pg.ImageItem(lut=pg.ColorMap(None, colours).getLookupTable(nPts=255)))
        self.box.invertY()
        marks = (colours[0], AREA, "−1"), (theme.scheme.border, "□", "0"), (colours[2], AREA, "+1")
        self._entries = [LegendEntry(*mark) for mark in marks]

    def draw(self, correlations: core.Correlations) -> None:
        self.heading.setText(self.title if correlations.is_learned else "Correlation of the draws")
        self.set_entries([LegendEntry("", "", "correlation"), *self._entries])
        count = len(correlations.names)
        self.image.setImage(np.nan_to_num(correlations.matrix), levels=(-1, 1))
        marked = range(0, count, -(-count // MAX_LABELS))
        self.x_axis.setTicks([[(index + 0.5, str(index + 1)) for index in marked]])
        self.y_axis.setTicks([[(i + 0.5, elided(correlations.names[i], 9)) for i in marked]])
        self.set_ranges((0, count), (0, count))


class MixingTab(Page):
    def __init__(self) -> None:
        super().__init__()
        self.traces, self.ranks, self.covariance = Traces(), Ranks(), Covariance()
        self._drawn: dict[Any, Any] = {}
        self._below = below = QHBoxLayout()
        for plot in (self.ranks, self.covariance):
            below.addWidget(plot, stretch=1)
        self.column.addWidget(self.traces, stretch=1)
        self.column.addLayout(below, stretch=1)

    def placeholder_text(self, frame: Frame) -> str:
        if run := frame.runs.get(frame.selection.run):
            if run.is_weighted and len(run.names) == 1:
                return "Weighted samples have no traces. See Results."
            has_too_few = frame.is_up_to_date and not frame.chains
            return "This run has too few draws to show." if has_too_few else ""
        return "Press Run, or open or drop a session or another sampler's chains."

    def draw(self, frame: Frame) -> None:
        run = frame.runs[frame.selection.run]
        self.traces.figure = FigureSpec("trace", [frame.selection.parameter])
        self.figure = None if run.is_weighted else self.traces.figure
        parts: dict[Any, Any] = {
            self.traces: frame.chains,
            self.ranks: frame.chains,
            self.covariance: frame.correlations,
        }
        self.covariance.setVisible(len(run.names) > 1)
        self.traces.setVisible(not run.is_weighted)
        is_alone = frame.chains is not None and frame.chains.chains == 1  # its ranks are level
        self.ranks.setVisible(not (run.is_weighted or is_alone))
        has_row_below = not (self.ranks.isHidden() and self.covariance.isHidden())
        self.column.setStretchFactor(self._below, int(has_row_below))
        for plot, part in parts.items():
            is_missing = plot.set_placeholder("" if part else "Waiting for draws…")
            if not is_missing and part is not self._drawn.get(plot):
                plot.draw(part)
        self._drawn = parts
