"""The Traces tab: one parameter's trace, density and autocorrelation in each chain file."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

import pyqtgraph as pg
from PySide6.QtWidgets import QHBoxLayout

import core
from mcmc_gui import theme
from mcmc_gui.plots.legend import SOLID, LegendEntry
from mcmc_gui.plots.plot import Line, Page, Plot, Points, bounds, stairs
from mcmc_gui.state.app_model import AppModel
from mcmc_gui.state.chain_edits import ChainEdits
from mcmc_gui.views.burn_in_trace import BurnInTrace
from mcmc_gui.worker.figures import FigureSpec
from mcmc_gui.worker.file_rows import FileList, FileRow
from mcmc_gui.worker.replies import Frame

EMPTY = (
    "Drop a sampler's files or their folder here, or press Add.\n\n"
    "Stan, BEAST, MrBayes, Cobaya, GetDist, emcee, ArviZ, CODA, nested samplers and plain tables "
    "are read, even while they are still being written."
)
NO_DRAWS_LEFT = "The burn-in leaves no draws."


def why_no_chains(frame: Frame) -> str:
    if frame.files is None:
        return EMPTY
    if not any(row.length for row in frame.files.rows):
        return "There are no draws so far. They will show here as they are written."
    return NO_DRAWS_LEFT if frame.is_up_to_date else "Working…"


class ByFile(Plot):
    """A curve for each file in its colour, and a heavier one for the pooled files."""

    def __init__(self) -> None:
        super().__init__()
        self.curves: dict[Path | None, Line] = {}  # None is the pool

    def draw_curves(
        self,
        files: FileList,
        view: core.FilesView,
        points_of: Callable[[core.Marginal], Points | None],
    ) -> list[Points]:
        self.clear()
        self.curves, drawn = {}, []
        marginals = [
            (row.path, view.marginals.get(row.path), theme.series(index))
            for index, row in enumerate(files.rows)
        ]
        for path, marginal, colour in [*marginals, (None, view.pooled, theme.scheme.text)]:
            if marginal and (points := points_of(marginal)):
                is_main = path is None or (
                    not view.pooled and path == files.rows[files.chosen].path
                )
                line = self.line(pg.mkPen(colour, width=1 + is_main), is_main, antialias=True)
                line.setData(*points, connect="finite", antialias=True)
                self.curves[path] = line
                drawn.append(points)
        self.set_entries([LegendEntry(theme.scheme.text, SOLID, "pooled")] * (None in self.curves))
        return drawn


class Densities(ByFile):
    title = "Marginal density"
    about = (
        "The density of each file's draws after its burn-in, with their weights if they have "
        "any. Files of one run should agree."
    )
    y_label = "density"

    def draw(self, files: FileList, view: core.FilesView) -> None:
        drawn = self.draw_curves(files, view, _outline)
        self.x_axis.name(view.name)
        self.include(bounds(*(x for x, _ in drawn)), bounds(0, *(y for _, y in drawn)))


def _outline(marginal: core.Marginal) -> Points:
    density = marginal.density
    return stairs(density) if marginal.is_histogram else (density.x, density.y)


def _acf_points(marginal: core.Marginal) -> Points | None:
    return None if marginal.acf is None else (marginal.acf.x, marginal.acf.y)


class Autocorrelations(ByFile):
    title = "Autocorrelation"
    about = (
        "The correlation between draws this far apart, after the burn-in. The faster it falls, "
        "the better. The pooled curve stays above zero if the files disagree."
    )
    x_label, y_label = "lag in draws", "ACF"

    def draw(self, files: FileList, view: core.FilesView) -> None:
        drawn = self.draw_curves(files, view, _acf_points)
        self.add(pg.InfiniteLine(0, angle=0, pen=theme.scheme.border), -1)
        self.include(bounds(*(x for x, _ in drawn)), bounds((-0.2, 1), *(y for _, y in drawn)))


class TracesTab(Page):
    def __init__(self, app_model: AppModel) -> None:
        super().__init__()
        self._app_model = app_model
        self.trace, self.density, self.acf = BurnInTrace(), Densities(), Autocorrelations()
        row = QHBoxLayout()
        row.addWidget(self.density, stretch=1)
        row.addWidget(self.acf, stretch=1)
        self.column.addWidget(self.trace, stretch=5)
        self.column.addLayout(row, stretch=4)
        self.trace.dragged.connect(self._set_burn_in)
        self._frame = Frame()

    def placeholder_text(self, frame: Frame) -> str:
        if not (frame.files and any(row.length for row in frame.files.rows)):
            return why_no_chains(frame)
        return "" if frame.files_view else "Drawing the traces…"

    def draw(self, frame: Frame) -> None:
        files, view, earlier, self._frame = frame.files, frame.files_view, self._frame, frame
        if not (files and view) or (files is earlier.files and view is earlier.files_view):
            return
        # Nested samples have no order that a trace could show, and weighted ones no ACF.
        self.trace.setVisible(bool(view.traces))
        self.acf.setVisible(any(marginal.acf for marginal in view.marginals.values()))
        self.density.set_placeholder("" if view.marginals else NO_DRAWS_LEFT)
        for kind, plot in (("trace", self.trace), ("corner", self.density), ("acf", self.acf)):
            plot.draw(files, view)
            plot.figure = FigureSpec(kind, [view.name])
        self.figure = (self.trace if view.traces else self.density).figure

    def _set_burn_in(self, row: FileRow, burn_in: int) -> None:
        self._app_model.select(run=row.label)
        ChainEdits(self._app_model).set_burn_in([row.path], burn_in)
