"""The Posterior tab: one run's corner plot, traces, rank plot and correlation matrix."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtGui import QPainterPath, QResizeEvent
from PySide6.QtWidgets import QGraphicsPathItem, QHBoxLayout, QVBoxLayout

import core
from mcmc_gui import theme
from mcmc_gui.plots.axis import offset_for, offset_suffix, panel_ticks
from mcmc_gui.plots.legend import AREA, LegendEntry
from mcmc_gui.plots.plot import Page, Plot, bounds, envelope, stairs
from mcmc_gui.plots.regions import region_entries, region_items
from mcmc_gui.text import elided
from mcmc_gui.worker.replies import Frame

# The gap between the corner plot's panels, as a fraction of a panel's side.
PANEL_GAP = 0.05
HEADROOM = 1.1


class Corner(Plot):
    """All panels are unit squares in one ViewBox, since sixteen plots would be slow to build."""

    title = "Corner plot"
    about = (
        "Each parameter's histogram, and for each pair the smallest regions that hold 68% and 95% "
        "of the draws. Select a row of the parameter table to see that one and its neighbours."
    )

    def __init__(self) -> None:
        super().__init__()
        self.shown: tuple[core.CornerView, str] | None = None
        for axis in (self.x_axis, self.y_axis):
            axis.setPen(theme.scheme.background)
            axis.setTickPen(theme.scheme.border)

    def draw(self, corner: core.CornerView | None, colour: str, total: int) -> None:
        if self.set_placeholder("" if corner else "Computing the contours…") or corner is None:
            return
        count = len(corner.names)
        part = f": {count} of {total:,} parameters" if count < total else ""
        self.heading.setText(self.title + part)
        self.set_entries(region_entries(colour, "of the draws") if corner.pairs else [])
        if self.shown is None or corner is not self.shown[0] or colour != self.shown[1]:
            self.shown = corner, colour
            self._fill(corner, colour)

    def resizeEvent(self, event: QResizeEvent) -> None:
        if self.shown:
            self._fill(*self.shown)

    def _fill(self, corner: core.CornerView, colour: str) -> None:
        self.clear()
        count = len(corner.names)
        limits = np.array([bins.x[[0, -1]] for bins in corner.histograms])
        side = self.width() / (count + 0.6)
        for index, bins in enumerate(corner.histograms):
            ends = [limits[index], (0, HEADROOM * bins.y.max() or 1)]
            outline = _to_panel((index, count - 1 - index), ends, np.column_stack(stairs(bins)))
            self.area(colour).setData(*outline.T)
            self._border(index, count - 1 - index)
            self._title(index, corner, side, offset_for(limits[index, 0], limits[index, 1]))
        for (across, up), regions in corner.pairs.items():
            place = partial(_to_panel, (across, count - 1 - up), limits[[across, up]])
            for shape in region_items(regions, colour, place):
                self.add(shape)
            self._border(across, count - 1 - up)

        def ticks(index: int, origin: int) -> list[tuple[float, str]]:
            marks = panel_ticks(limits[index, 0], limits[index, 1], side)
            return [(origin + share * (1 - PANEL_GAP), text) for share, text in marks]

        self.x_axis.setTicks([[tick for i in range(count) for tick in ticks(i, i)]])
        self.y_axis.setTicks([[tick for i in range(1, count) for tick in ticks(i, count - 1 - i)]])
        title_height = 1.6 * self.fontMetrics().height() * count / max(self.height() - 80, 100)
        self.set_ranges((-0.01, count - PANEL_GAP / 2), (-0.01, count + title_height))

    def _title(self, index: int, corner: core.CornerView, side: float, offset: float) -> None:
        """Put the name above its histogram. A long one extends into the empty upper triangle."""
        metrics, row = self.fontMetrics(), len(corner.names) - index
        letters = int(0.75 * side * row / metrics.averageCharWidth()) - len(offset_suffix(offset))
        text = elided(corner.names[index], max(letters, 4)) + offset_suffix(offset)
        middle = 0.5 * (metrics.horizontalAdvance(text) < 0.8 * side)
        item = self.add(pg.TextItem(text, theme.scheme.text, anchor=(middle, 1)))
        item.setPos(index + middle * (1 - PANEL_GAP), row - PANEL_GAP)

    def _border(self, column: int, row: int) -> None:
        square = QPainterPath()
        square.addRect(column, row, 1 - PANEL_GAP, 1 - PANEL_GAP)
        border = QGraphicsPathItem(square)
        border.setPen(pg.mkPen(theme.scheme.border))
        self.add(border, 1)


def _to_panel(origin: tuple[int, int], limits: Any, points: Any) -> Any:
    lows, highs = np.transpose(limits)
    return origin + (points - lows) / (highs - lows) * (1 - PANEL_GAP)


# The height of a uniform rank histogram, as a fraction of each chain's row.
UNIFORM_HEIGHT = 0.45


class Traces(Plot):
    title = "Each chain's trace"
    about = (
        "Every chain after warm-up. They should overlap in one band of noise: one that keeps "
        "apart or drifts has not found what the others have."
    )
    x_label = "step"

    def draw(self, view: core.ChainView) -> None:
        self.clear()
        self.curves = []
        for chain, trace in enumerate(view.traces):
            self.curves.append(self.line(pg.mkPen(theme.faded(theme.series(chain), 0.7))))
            self.curves[-1].setData(*envelope(view.steps, trace, 150), connect="finite")
        entries = [LegendEntry(theme.series(n), AREA, str(n + 1)) for n in range(len(view.traces))]
        more = [LegendEntry("", "", f"of {view.chains:,}")] * (view.chains > len(entries))
        self.set_entries([LegendEntry("", "", "chain"), *entries, *more])
        self.y_axis.name(view.name)
        self.include((0, view.steps[-1]), bounds(view.traces))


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
        self.heading.setText(self.title if correlations.is_learned else "Covariance of the draws")
        self.set_entries([LegendEntry("", "", "correlation"), *self._entries])
        count = len(correlations.names)
        self.image.setImage(np.nan_to_num(correlations.matrix), levels=(-1, 1))
        marked = range(0, count, -(-count // MAX_LABELS))
        self.x_axis.setTicks([[(index + 0.5, str(index + 1)) for index in marked]])
        self.y_axis.setTicks([[(i + 0.5, elided(correlations.names[i], 9)) for i in marked]])
        self.set_ranges((0, count), (0, count))


class PosteriorTab(Page):
    def __init__(self) -> None:
        super().__init__()
        self.corner = Corner()
        self.traces, self.ranks, self.covariance = Traces(), Ranks(), Covariance()
        self._drawn: dict[Any, Any] = {}
        row, side = QHBoxLayout(), QVBoxLayout()
        for plot in (self.traces, self.ranks, self.covariance):
            side.addWidget(plot, stretch=1)
        row.addWidget(self.corner, stretch=5)
        row.addLayout(side, stretch=3)
        self.column.addLayout(row)

    def placeholder_text(self, frame: Frame) -> str:
        if frame.runs:
            has_too_few = frame.is_up_to_date and not frame.chains
            return "This run has too few draws to show." if has_too_few else ""
        return "Press Run, or open or drop a session or another sampler's chains."

    def draw(self, frame: Frame) -> None:
        run = frame.runs[frame.selection.run]
        self.corner.draw(frame.corner, theme.colour_of(run.method), len(run.names))
        parts: dict[Any, Any] = {
            self.traces: frame.chains,
            self.ranks: frame.chains,
            self.covariance: frame.correlations,
        }
        self.covariance.setVisible(len(run.names) > 1)
        for chain_plot in (self.traces, self.ranks):
            chain_plot.setVisible(not run.is_weighted)
        for plot, part in parts.items():
            is_missing = plot.set_placeholder("" if part else "Waiting for draws…")
            if not is_missing and part is not self._drawn.get(plot):
                plot.draw(part)
        self._drawn = parts
