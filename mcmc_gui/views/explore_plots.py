"""The Explore tab's plots: proposals, lag scatter, ACF, running mean and replicates' means."""

from __future__ import annotations

from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QPushButton, QSlider

import core
from mcmc_gui import theme
from mcmc_gui.plots.legend import AREA, DASHED, SOLID, LegendEntry
from mcmc_gui.plots.plot import Plot, bounds, stairs
from mcmc_gui.plots.regions import RegionItem, region_entries, region_items
from mcmc_gui.state.status_text import UNKNOWN
from mcmc_gui.text import elided
from mcmc_gui.worker.replies import ReplicateMeans

# Only this many of the latest steps are joined by lines, which would otherwise hide the rest.
LINKED_STEPS = 60
MARGIN = 0.35


class ProposalPlot(Plot):
    title = "Proposals"
    about = (
        "The first chain's latest steps. The thick line is the last proposal, and a rejected one "
        "leaves the chain where it was. The dashed outline is a step of two standard deviations. "
        "Click anywhere to start a walk from there."
    )

    def __init__(self) -> None:
        super().__init__()
        self.setCursor(Qt.CursorShape.CrossCursor)
        self._rejected_colour = theme.scheme.muted  # grey, since every hue stands for a method
        self.rejected_lines = self.line(pg.mkPen(theme.faded(self._rejected_colour, 0.35)), 1)
        self.rejected = self.dots(self._rejected_colour, 8, "x")
        self.path = self.line(None, 2)
        self.accepted = self.dots(None, 5)
        self.outline = self.line(pg.mkPen(theme.scheme.text, dash=(4, 3)), 3, antialias=True)
        self.latest = self.line(None, 4, antialias=True)
        self.position = self.dots(theme.scheme.text, 9)
        self.position.setZValue(5)
        self.regions: core.Regions | None = None
        self._shapes: list[RegionItem] = []

    def draw(
        self, moves: core.MovesView, regions: core.Regions | None, colour: str, is_1d: bool
    ) -> None:
        """With `is_1d` there is one parameter, and the vertical axis is the step number."""
        self._show_regions(regions)
        self.x_axis.name(moves.names[0])
        self.y_axis.name(moves.names[1])
        for axis, values in zip((self.x_axis, self.y_axis), moves.candidates.T, strict=True):
            axis.tick_like(values)
        shown = slice(-LINKED_STEPS if is_1d else 0, None)
        origins, accepted = moves.origins[shown], moves.accepted[shown]
        path = np.vstack([origins, moves.position])
        self.path.setData(*path[-LINKED_STEPS - 1 :].T, pen=pg.mkPen(colour))
        self.accepted.setData(pos=moves.candidates[shown][accepted], brush=pg.mkBrush(colour))
        self.position.setData(pos=moves.position[None])

        pairs = np.stack([moves.origins, moves.candidates], axis=1)[-LINKED_STEPS:]
        rejected_lines = pairs[~moves.accepted[-LINKED_STEPS:]]
        self.rejected_lines.setData(*rejected_lines.reshape(-1, 2).T, connect="pairs")
        self.rejected.setData(pos=rejected_lines[:, 1])
        last = pg.mkPen(colour if accepted[-1] else self._rejected_colour, width=3)
        self.latest.setData(*pairs[-1].T, pen=last, antialias=True)
        outline = np.empty((0, 2)) if moves.outline is None else moves.outline
        self.outline.setData(*outline.T, antialias=True)

        entries = [
            LegendEntry(colour, "●", "accepted"),
            LegendEntry(self._rejected_colour, "✕", "rejected"),
        ]
        entries += [LegendEntry(theme.scheme.text, DASHED, "proposal")] * bool(len(outline))
        if regions:
            inner, outer = region_entries(theme.scheme.border)
            whose = "target" if regions.is_exact else "draws"
            entries += [inner, outer._replace(text=f"{outer.text} of the {whose}")]
        self.set_entries(entries)
        # Include the contours and a margin, so that the range is steady while the chain is inside.
        lines = regions.outlines[-1] if regions and regions.outlines else []
        edge = np.vstack(lines) if lines else pairs[-LINKED_STEPS:, 1]
        edge = edge + MARGIN * bool(lines) * (edge - (edge.min(axis=0) + edge.max(axis=0)) / 2)
        self.include(bounds(path[:, 0], edge[:, 0]), bounds(path[:, 1], edge[:, 1]))

    def _show_regions(self, regions: core.Regions | None) -> None:
        if regions is not self.regions:
            for shape in self._shapes:
                self.box.removeItem(shape)
            self.regions = regions
            self._shapes = region_items(regions, theme.scheme.border) if regions else []
            for shape in self._shapes:
                self.add(shape, -1)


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

    def draw(self, memory: core.LagView, colour: str) -> None:
        rho = f"{memory.correlation:.2f}".replace("nan", UNKNOWN).replace("-", "−")
        self.heading.setText(f"Lag {memory.lag}: correlation {rho}")
        self.x_axis.name(memory.name)
        self.y_axis.name(f"{elided(memory.name, 8)} later")
        self.points.setData(memory.pairs.x, memory.pairs.y, brush=theme.faded(colour, 0.55))
        for axis in (self.x_axis, self.y_axis):
            axis.tick_like(memory.pairs.x)
        both = bounds(memory.pairs.x, memory.pairs.y)
        self.include(both, both)


class RecentAutocorrelation(Plot):
    title = "Autocorrelation"
    about = (
        "The correlation between the latest draws this many steps apart. The faster it falls, the "
        "better. The dotted line marks the lag of the scatter plot."
    )
    x_label, y_label = "lag in steps", "ACF"

    def __init__(self) -> None:
        super().__init__()
        self.add(pg.InfiniteLine(0, angle=0, pen=theme.scheme.border))
        self.mark = self.add(pg.InfiniteLine(1, pen=pg.mkPen(theme.scheme.muted, dash=(1, 3))))
        self.curve = self.line(None)

    def draw(self, memory: core.LagView, colour: str) -> None:
        self.curve.setData(memory.acf.x, memory.acf.y, pen=pg.mkPen(colour), connect="finite")
        self.mark.setValue(memory.lag)
        self.include((0, core.MAX_LAG), bounds(memory.acf.y, (-0.2, 1)))


BAND_MCSE = 2  # half-width of the running mean's band, in Monte Carlo standard errors


class RunningMean(Plot):
    title = "Running mean ± 2 MCSE"
    about = (
        "The mean as draws accrue, within two Monte Carlo standard errors. On a built-in target, "
        "independent draws are shown too: their band is narrower by the root of the IACT."
    )
    x_label, log_x = "draws", True

    def draw(self, running: core.RunningMean, name: str, colour: str) -> None:
        self.clear()
        x = self.x_axis.to_position(running.counts)
        entries = [LegendEntry(colour, SOLID, "MCMC")]
        self.curve = self._band(x, running.means, running.errors, entries[0])
        if running.exact is not None:
            entries.append(LegendEntry(theme.scheme.muted, SOLID, "independent"))
            self._band(x, running.independent_means, running.independent_errors, entries[1])
            entries.append(LegendEntry(theme.scheme.text, DASHED, "exact"))
            self.line(entries[2].pen).setData(x[[0, -1]], [running.exact] * 2)
        self.set_entries(entries)
        self.y_axis.name(name)
        # Leave the first tenth of the points out of the range, since their errors are far larger.
        late = slice(len(x) // 10, None)
        half_width = BAND_MCSE * running.errors[late]
        means = running.means[late]
        self.include(bounds(x), bounds(means, means - half_width, means + half_width))

    def _band(self, x: Any, means: Any, errors: Any, entry: LegendEntry) -> pg.PlotCurveItem:
        outline = np.concatenate([means - BAND_MCSE * errors, (means + BAND_MCSE * errors)[::-1]])
        band = self.line(None, -1, brush=theme.faded(entry.colour, 0.22), fillLevel="enclosed")
        band.setData(np.concatenate([x, x[::-1]]), outline)
        curve = self.line(entry.pen)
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

    def draw(self, means: ReplicateMeans) -> None:
        self.clear()
        colour = theme.colour_of(means.method)
        self.heading.setText(f"Means of {means.count:,} chains")
        entries = [
            LegendEntry(colour, AREA, "observed"),
            LegendEntry(theme.scheme.text, SOLID, "τ·Var/N"),
            LegendEntry(theme.scheme.muted, DASHED, "Var/N"),
        ]
        self.bars = self.area(colour)
        self.bars.setData(*stairs(means.histogram))
        for entry, curve in zip(entries[1:], (means.predicted, means.independent), strict=True):
            self.line(entry.pen).setData(curve.x, curve.y, antialias=True, connect="finite")
        self.set_entries(entries)
        self.x_axis.name(f"mean of {elided(means.name, 12)}")
        heights = bounds(0, means.histogram.y, means.predicted.y, means.independent.y)
        self.include(bounds(means.histogram.x, means.predicted.x), heights)
