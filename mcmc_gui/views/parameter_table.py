"""The table of one run's parameters. Its selected row drives the plots."""

from __future__ import annotations

import math
import re
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, Qt, Signal
from PySide6.QtGui import QColor, QFont, QKeyEvent, QKeySequence
from PySide6.QtWidgets import QAbstractItemView, QApplication, QHeaderView, QTableView

import core
from mcmc_gui import theme
from mcmc_gui.state.status_text import UNKNOWN
from mcmc_gui.text import elided, tooltip
from mcmc_gui.worker.replies import Frame

Role = Qt.ItemDataRole
COLUMNS = {
    "name": "Worst first once the run ends. Click a heading to sort, and Ctrl+C copies the table.",
    "mean": "The mean of the draws, to as many digits as its error allows.",
    "mcse": "The Monte Carlo standard error of the mean: how far another run's would differ.",
    "ESS bulk": "How many independent draws these are worth. It should be at least 100 a chain.",
    "R-hat": "How much the chains disagree. 1 is perfect, and it should be under 1.01.",
    "sd": "The standard deviation of the draws: how uncertain the parameter itself is.",
    "5%": "One draw in twenty lies below this.",
    "median": "Half of the draws lie below this.",
    "95%": "One draw in twenty lies above this.",
    "ESS tail": "The ESS for the 5% and 95% quantiles. It should be at least 100 a chain.",
    "IACT": "The steps that it takes to gain one independent draw.",
}
HEADINGS = list(COLUMNS)
SHORT = {"mcse": "±", "ESS bulk": "ESS"}


class ParameterTableModel(QAbstractTableModel):
    def __init__(self) -> None:
        super().__init__()
        self.rows: list[core.TableRow] = []

    def rowCount(self, parent: Any = None) -> int:
        return len(self.rows)

    def columnCount(self, parent: Any = None) -> int:
        return len(COLUMNS)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        if orientation == Qt.Orientation.Vertical:
            return None
        heading = HEADINGS[section]
        if role == Role.DisplayRole:
            return SHORT.get(heading, heading)
        return tooltip(COLUMNS[heading]) if role == Role.ToolTipRole else None

    def data(self, index: Any, role: int = 0) -> Any:
        row, heading = self.rows[index.row()], HEADINGS[index.column()]
        if role == Role.DisplayRole:
            return text_of(row, heading)
        if role == Role.ToolTipRole:
            return tooltip(COLUMNS[heading] if index.column() else row.name)
        if role == Role.TextAlignmentRole and index.column():
            return Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
        if heading in row.failing and role == Role.ForegroundRole:
            return QColor(theme.scheme.bad)
        if heading in row.failing and role == Role.FontRole:
            return QFont(QApplication.font().family(), weight=QFont.Weight.Bold)
        return None

    def show(self, rows: list[core.TableRow]) -> None:
        if len(rows) != len(self.rows):
            self.beginResetModel()
            self.rows = rows
            self.endResetModel()
        elif rows:
            self.rows = rows
            self.dataChanged.emit(self.index(0, 0), self.index(len(rows) - 1, len(COLUMNS) - 1))


def text_of(row: core.TableRow, heading: str) -> str:
    return elided(row.name, 14) if heading == "name" else row.cells.get(heading, UNKNOWN)


class ParameterTable(QTableView):
    chosen = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.table = ParameterTableModel()
        self.setModel(self.table)
        self.setAccessibleName("parameters")
        self.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.setHorizontalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.verticalHeader().hide()
        self.verticalHeader().setMinimumSectionSize(1)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 4)
        header = self.horizontalHeader()
        header.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        header.setHighlightSections(False)
        header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        header.setSortIndicatorShown(True)
        header.setSortIndicatorClearable(True)
        header.sortIndicatorChanged.connect(self._sort)
        self._unsorted: list[core.TableRow] = []
        self._source: object = None
        self._name, self._is_drawing = "", False
        self._sort()

    def draw(self, frame: Frame, name: str) -> None:
        run = frame.runs.get(frame.selection.run)
        names = run.names if run else []
        if frame.rows is not self._source if frame.rows else names != self._source:
            self._source = frame.rows or names
            self._unsorted = frame.rows or [core.TableRow(n, {}, {}, frozenset()) for n in names]
            self._name = name
            self._sort()
        elif name != self._name:
            self._name = name
            self._select()

    def select_neighbour(self, step: int) -> None:
        if count := len(self.table.rows):
            self.selectRow((self.currentIndex().row() + step) % count)

    def currentChanged(self, current: Any, previous: Any) -> None:
        super().currentChanged(current, previous)
        if current.isValid() and not self._is_drawing:
            self._name = self.table.rows[current.row()].name
            self.chosen.emit(self._name)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Copy):
            QApplication.clipboard().setText(core.rows_as_text(self.table.rows))
        elif event.key() == Qt.Key.Key_Space:
            header, column = self.horizontalHeader(), self.currentIndex().column()
            is_again = header.sortIndicatorSection() == column
            order = 1 - header.sortIndicatorOrder().value if is_again else 0
            header.setSortIndicator(column, Qt.SortOrder(order))
        else:
            super().keyPressEvent(event)

    def _sort(self) -> None:
        header, rows = self.horizontalHeader(), list(self._unsorted)
        if (column := header.sortIndicatorSection()) >= 0:
            is_falling = header.sortIndicatorOrder() == Qt.SortOrder.DescendingOrder
            rows.sort(key=lambda row: _sort_key(row, HEADINGS[column]), reverse=is_falling)
        self.table.show(rows)
        # `resizeColumnsToContents` would ask the model for every cell, which is slow in Python.
        for column, heading in enumerate(HEADINGS):
            texts = [SHORT.get(heading, heading) + "  ", *(text_of(row, heading) for row in rows)]
            longest = sorted(texts, key=len)[-5:]
            width = max(map(self.fontMetrics().horizontalAdvance, longest))
            self.setColumnWidth(column, int(1.12 * width) + 10)  # with room for bold
        self._select()

    def _select(self) -> None:
        names = [row.name for row in self.table.rows]
        if self._name in names and self.currentIndex().row() != names.index(self._name):
            self._is_drawing = True
            self.setAutoScroll(False)  # keep the worst parameters, at the top, in view
            self.setCurrentIndex(self.table.index(names.index(self._name), 0, QModelIndex()))
            self.setAutoScroll(True)
            self._is_drawing = False


def _sort_key(row: core.TableRow, heading: str) -> Any:
    if heading == "name":
        return re.sub(r"\d+", lambda digits: digits[0].zfill(12), row.name)  # x2 before x10
    value = row.numbers.get(heading, math.nan)
    return math.inf if math.isnan(value) else value
