"""The Results tab's table: estimates and intervals, with a tick for each parameter to plot."""

from __future__ import annotations

from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPalette
from PySide6.QtWidgets import QStyle, QStyledItemDelegate

import core
from mcmc_gui.state.listing import WORST, Line, Listing
from mcmc_gui.text import tooltip
from mcmc_gui.views.parameter_table import ABOUT, Role, RowModel, RowTable, cell_data

NAME_ABOUT = (
    "Tick parameters to plot them (Space). Click an array to open or fold it (Enter), "
    "and a heading to sort (Shift+Space)."
)
Check = Qt.CheckState


class EstimateModel(RowModel):
    headings = ("name", "median", "lower", "upper", "mean", "sd", "mcse", *WORST)
    about = ABOUT | {"name": NAME_ABOUT}

    def __init__(self) -> None:
        super().__init__()
        self.lines: list[Line] = []
        self.ticked: frozenset[str] = frozenset()

    def rowCount(self, parent: Any = None) -> int:
        return len(self.lines)

    def data(self, index: Any, role: int = 0) -> Any:
        line, heading = self.lines[index.row()], self.headings[index.column()]
        if heading == "name" and role == Role.CheckStateRole:
            count = sum(row.name in self.ticked for row in line.rows)
            some = Check.PartiallyChecked if count else Check.Unchecked
            return Check.Checked if count == len(line.rows) else some
        if heading == "name" and role == Role.DisplayRole:
            return name_of(line)
        if not line.is_array:
            return cell_data(line.rows[0], heading, role)
        if heading not in WORST:
            return tooltip(NAME_ABOUT) if role == Role.ToolTipRole else None
        if role == Role.ToolTipRole:
            return tooltip(f"The worst among the elements. {ABOUT[heading]}")
        return None if line.is_open else cell_data(line.worst[heading], heading, role)


def name_of(line: Line) -> str:
    name = " ".join(line.name.split())
    if line.is_array:
        return f"{'▾' if line.is_open else '▸'} {name} ({len(line.rows):,})"
    return f"    {name}" if line.is_element else name


class TickDelegate(QStyledItemDelegate):
    """The style outlines a tick box in a shade of the window's colour, too faint in the dark."""

    def initStyleOption(self, option: Any, index: Any) -> None:
        super().initStyleOption(option, index)
        palette = option.palette
        palette.setColor(QPalette.ColorRole.Window, QColor("#c8ccd4"))
        option.palette = palette


class EstimateTable(RowTable):
    listed = Signal()  # the rows, their order or their ticks have changed

    def __init__(self, ticked: frozenset[str]) -> None:
        self.table = EstimateModel()
        super().__init__(self.table, "estimates")
        self.table.ticked = ticked
        self.setItemDelegateForColumn(0, TickDelegate(self))
        self.setAlternatingRowColors(True)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 8)
        self.horizontalHeader().sortIndicatorChanged.connect(self._list)
        self.listing: Listing | None = None
        self._view: core.ResultsView | None = None
        self._search, self._toggled = "", set[str]()

    def draw(self, view: core.ResultsView, search: str) -> None:
        if view is not self._view:
            self.table.ticked &= {row.name for row in view.rows}
            indent = self.fontMetrics().horizontalAdvance("▸ ()") if view.arrays else 0
            self.measure(view.rows, self._tick_width() + indent)
        if search != self._search:
            self._toggled.clear()
        if view is not self._view or search != self._search:
            self._view, self._search = view, search
            self._list()

    def ticked_rows(self) -> list[core.TableRow]:
        """In the table's order, with those that the search hides."""
        if not (self._view and self.table.ticked):
            return []
        everything = Listing(self._view, "", *self.sorting()).rows
        return [row for row in everything if row.name in self.table.ticked]

    def untick(self) -> None:
        self._set_ticked(frozenset())

    def name_at(self, row: int) -> str:
        line = self.table.lines[row]
        return "" if line.is_array else line.name

    def mousePressEvent(self, event: QMouseEvent) -> None:
        super().mousePressEvent(event)
        place = event.position().toPoint()
        if (index := self.indexAt(place)).isValid() and event.button() == Qt.MouseButton.LeftButton:
            line = self.table.lines[index.row()]
            if index.column() == 0 and place.x() < self.visualRect(index).x() + self._tick_width():
                self._tick(line)
            elif line.is_array:
                self._fold(line)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        index, key = self.currentIndex(), event.key()
        line = self.table.lines[index.row()] if index.isValid() else None
        if line and key == Qt.Key.Key_Space and not event.modifiers():
            self._tick(line)
        elif line and line.is_array and key in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._fold(line)
        else:
            super().keyPressEvent(event)

    def _tick_width(self) -> int:
        return self.style().pixelMetric(QStyle.PixelMetric.PM_IndicatorWidth) + 8

    def _tick(self, line: Line) -> None:
        names, ticked = {row.name for row in line.rows}, self.table.ticked
        self._set_ticked(ticked - names if names <= ticked else ticked | names)

    def _set_ticked(self, names: frozenset[str]) -> None:
        self.table.ticked = names
        self.viewport().update()
        self.listed.emit()

    def _fold(self, line: Line) -> None:
        self._toggled ^= {line.name}
        self._list()

    def _list(self) -> None:
        if self._view is None:
            return
        table, current = self.table, self.currentIndex()
        name = table.lines[current.row()].name if current.isValid() else None
        self.listing = Listing(self._view, self._search, *self.sorting())
        scrolled = self.verticalScrollBar().value()
        table.beginResetModel()
        table.lines = self.listing.lines(self._toggled)
        table.endResetModel()
        if name in (names := [line.name for line in table.lines]):
            self.set_current(names.index(name), current.column())
        self.updateGeometries()
        self.verticalScrollBar().setValue(scrolled)
        self.share_width()
        self.listed.emit()
