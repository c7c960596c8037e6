"""The traces of all chain files, on which each file's burn-in is dragged."""

from __future__ import annotations

from pathlib import Path

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent

import core
from mcmc_gui import theme
from mcmc_gui.plots.legend import AREA, SOLID, LegendEntry, divergence_entry
from mcmc_gui.plots.plot import Line, Plot, bounds, envelope
from mcmc_gui.worker.file_rows import FileList, FileRow

# Columns of min/max decimation, shared among the lines, since Qt is slow to draw many points.
COLUMNS, MIN_COLUMNS = 1500, 120
GRAB_PIXELS = 10
ARROWS: dict[int, int] = {Qt.Key.Key_Left: -1, Qt.Key.Key_Right: 1}
KEY_STEP = 0.01  # of the chain's length
MARGIN = 0.01  # left of the first draw, so that a burn-in of 0 can be seen and grabbed
Cursor = Qt.CursorShape


class BurnInTrace(Plot):
    title = "Trace"
    about = (
        "Each chain, draw by draw. After the burn-in they should overlap in one level band of "
        "noise. Drag a file's upright line to set its burn-in, or press ← and → for the selected "
        "file's. A cross marks a transition that diverged."
    )
    x_label = "draw"
    dragged = Signal(object, int)  # a FileRow, and its new burn-in

    def __init__(self) -> None:
        super().__init__()
        self.setMouseTracking(True)
        self.curves: dict[Path, list[Line]] = {}
        self.handles: dict[Path, pg.InfiniteLine] = {}
        self._shown: tuple[FileList, core.FilesView] | None = None
        self._held: FileRow | None = None  # the file whose line the mouse holds
        self._moved: tuple[FileRow, int] | None = None  # a burn-in that the worker lacks so far

    def draw(self, files: FileList, view: core.FilesView) -> None:
        self._shown = files, view
        rows = [row for row in files.rows if row.path in view.traces]
        if self._moved and not self._held:
            moved, count = self._moved
            now = next((row for row in rows if row.path == moved.path), None)
            if now is None or now.burn_in != moved.burn_in or now.dropped == count:
                self._moved = None
        self.clear()
        self.curves, self.handles = {}, {}
        traces = [view.traces[row.path] for row in rows]
        active = self._active_row()
        columns = max(MIN_COLUMNS, COLUMNS // max(1, sum(len(each.values) for each in traces)))
        kept = [self._draw_file(files, row, row is active, columns) for row in rows]
        crosses = [np.column_stack([t.divergences.x, t.divergences.y]) for t in traces]
        self.divergences = self.crosses(*np.vstack([np.empty((0, 2)), *crosses]).T)
        self.set_entries(self._entries(files, rows, active, any(map(len, crosses))))
        self.y_axis.name(view.name)
        self.y_axis.tick_like(np.concatenate([[], *map(np.ravel, kept)]))
        _, end = self.x_axis.include(0, max((row.length for row in rows), default=1))
        # The axis fits what is kept, so that a transient does not flatten it.
        self.set_ranges((-MARGIN * end, end), self.y_axis.include(*bounds(*kept)))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        """A drag that begins away from the lines zooms, as in every plot."""
        self._held = self._row_at(event) if event.button() == Qt.MouseButton.LeftButton else None
        if not self._held:
            super().mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._held:
            self._move(self._held, self._coordinates_of(event.position().toPoint()).x())
        else:
            self.setCursor(Cursor.SplitHCursor if self._row_at(event) else Cursor.ArrowCursor)
            super().mouseMoveEvent(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        held, self._held = self._held, None
        if not held:
            super().mouseReleaseEvent(event)
        elif self._moved:
            self.dragged.emit(held, self._move(held, self._moved[1]))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """While the plot is zoomed, the arrows move the view."""
        direction = ARROWS.get(event.key())
        if direction and not self.zoom and (row := self._active_row()):
            step = max(1, round(KEY_STEP * row.length))
            self.dragged.emit(row, self._move(row, self._dropped(row) + direction * step))
        else:
            super().keyPressEvent(event)

    def _row_at(self, event: QMouseEvent) -> FileRow | None:
        """The file whose line is under the mouse. Where lines meet, the selected one."""
        if self._shown is None:
            return None
        draw = self._coordinates_of(event.position().toPoint()).x()
        reach, active = GRAB_PIXELS * self.box.viewPixelSize()[0], self._active_row()
        rows = (row for row in self._shown[0].rows if row.path in self.handles)
        near = [row for row in rows if abs(self._dropped(row) - draw) <= reach]
        return active if active in near else next(iter(near), None)

    def _active_row(self) -> FileRow | None:
        if self._shown is None:
            return None
        files, view = self._shown
        path = self._moved[0].path if self._moved else files.rows[files.chosen].path
        return next((row for row in files.rows if row.path == path and path in view.traces), None)

    def _dropped(self, row: FileRow) -> int:
        return self._moved[1] if self._moved and self._moved[0].path == row.path else row.dropped

    def _move(self, row: FileRow, draw: float) -> int:
        self._moved = row, (count := min(max(round(draw), 0), row.length - 1))
        if self._shown:
            self.draw(*self._shown)
        return count

    def _draw_file(
        self, files: FileList, row: FileRow, is_active: bool, columns: int
    ) -> np.ndarray:
        """Returns the values that the vertical axis should span."""
        assert self._shown
        trace, dropped = self._shown[1].traces[row.path], self._dropped(row)
        index, is_alone = files.rows.index(row), len(files.rows) == 1
        first = int(np.searchsorted(trace.draws, dropped))
        self.curves[row.path] = []
        for chain, values in enumerate(trace.values):
            colour = theme.series(chain if is_alone else index)
            for part, opacity in ((slice(first + 1), 0.25), (slice(first, None), 0.75)):
                share = max(1, columns * len(values[part]) // len(values))
                line = self.line(pg.mkPen(theme.faded(colour, opacity)), is_active)
                line.setData(*envelope(trace.draws[part], values[part], share), connect="finite")
            self.curves[row.path].append(line)

        colour = theme.scheme.text if is_alone else theme.series(index)
        handle = pg.InfiniteLine(dropped, pen=pg.mkPen(colour, width=3 if is_active else 1))
        handle.addMarker("<|>", 0.96, 11 if is_active else 7)
        self.handles[row.path] = self.add(handle, 2 + is_active)
        if is_active:
            shade = pg.LinearRegionItem(
                (0, dropped), brush=theme.scheme.warmup, pen=pg.mkPen(None), movable=False
            )
            self.add(shade, -1)
        # During a drag the axis stands still.
        kept = trace.values[:, trace.draws >= row.dropped]
        diverged = trace.divergences.y[trace.divergences.x >= row.dropped]
        return np.append(kept, diverged) if kept.size else trace.values

    def _entries(
        self, files: FileList, rows: list[FileRow], active: FileRow | None, has_divergences: bool
    ) -> list[LegendEntry]:
        entries = []
        if len(files.rows) == 1 and rows and rows[0].chains > 1:
            count = len(self.curves[rows[0].path])
            entries = [LegendEntry("", "", "chain")]
            entries += [LegendEntry(theme.series(n), SOLID, str(n + 1)) for n in range(count)]
            entries += [LegendEntry("", "", f"of {rows[0].chains:,}")] * (rows[0].chains > count)
        if has_divergences:
            entries.append(divergence_entry())
        if active:
            dropped = self._dropped(active)
            text = f"burn-in: {dropped:,}" if dropped else "burn-in: drag the line from 0"
            entries.append(LegendEntry(theme.scheme.border, AREA, text))
        return entries
