"""The brief table beside the plots, whose selected row drives them, and what all tables share."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from PySide6.QtCore import QAbstractTableModel, Qt, Signal
from PySide6.QtGui import QColor, QFont, QKeyEvent, QKeySequence, QResizeEvent
from PySide6.QtWidgets import QAbstractItemView, QApplication, QHeaderView, QTableView

import core
from mcmc_gui import theme
from mcmc_gui.state.listing import sort_key
from mcmc_gui.state.status_text import UNKNOWN
from mcmc_gui.text import tooltip
from mcmc_gui.worker.replies import Frame

Role = Qt.ItemDataRole
ABOUT = {
    "name": "Worst first once the run ends. Click a heading to sort. The Results tab has more.",
    "median": "The estimate: half of the draws lie below it.",
    "5%": "The lower end of the 90% interval: one draw in twenty lies below it.",
    "95%": "The upper end of the 90% interval: one draw in twenty lies above it.",
    "lower": "The lower end of the posterior interval that is chosen above.",
    "upper": "The upper end of the posterior interval that is chosen above.",
    "mean": "The mean of the draws.",
    "sd": "The posterior standard deviation: how uncertain the parameter itself is.",
    "mcse": "The Monte Carlo error of the mean: how far another run's would differ. "
    "It is not the parameter's uncertainty.",
    "ESS bulk": "How many independent draws these are worth. It should be at least 100 a chain.",
    "ESS tail": "The ESS for the 5% and 95% quantiles. It should be at least 100 a chain.",
    "R-hat": "How much the chains disagree. 1 is perfect, and it should be under 1.01.",
}
SHORT = {"mcse": "MC error", "ESS bulk": "ESS"}
# Numbers give way before a name is cut to fewer letters than this.
MIN_NAME_LETTERS = 13


def cell_data(row: core.TableRow, heading: str, role: int) -> Any:
    if role == Role.DisplayRole:
        return text_of(row, heading)
    if role == Role.ToolTipRole:
        return tooltip(row.name if heading == "name" else ABOUT[heading])
    if role == Role.TextAlignmentRole and heading != "name":
        return Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
    if heading in row.failing and role == Role.ForegroundRole:
        return QColor(theme.scheme.bad)
    if heading in row.failing and role == Role.FontRole:
        bold = QFont()
        bold.setBold(True)
        return bold
    return None


def text_of(row: core.TableRow, heading: str) -> str:
    if heading == "name":
        return " ".join(row.name.split())
    is_constant = row.numbers.get("sd") == 0
    return row.cells.get("mean" if is_constant and heading == "median" else heading, UNKNOWN)


class RowModel(QAbstractTableModel):
    headings: Sequence[str]
    about = ABOUT

    def columnCount(self, parent: Any = None) -> int:
        return len(self.headings)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        if orientation == Qt.Orientation.Vertical:
            return None
        heading = self.headings[section]
        if role == Role.DisplayRole:
            return SHORT.get(heading, heading)
        if role == Role.TextAlignmentRole:
            side = Qt.AlignmentFlag.AlignRight if section else Qt.AlignmentFlag.AlignLeft
            return side | Qt.AlignmentFlag.AlignVCenter
        return tooltip(self.about[heading]) if role == Role.ToolTipRole else None


class RowTable(QTableView):
    """A sortable table of parameters, whose names get the room that the numbers leave."""

    chosen = Signal(str)
    copied = Signal()
    dispensable: Sequence[str] = ()  # the columns that a narrow table loses, in this order

    def __init__(self, model: RowModel, name: str) -> None:
        super().__init__()
        self._headings, self._is_drawing = model.headings, False
        self._widths: dict[str, int] = {}  # what each column needs
        self._least_name = 0
        self.setModel(model)
        self.setAccessibleName(name)
        self.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.setHorizontalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)  # long names differ in their index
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

    def name_at(self, row: int) -> str:
        """Of the parameter in this row, or "" if it has none."""
        raise NotImplementedError

    def sorting(self) -> tuple[str, bool]:
        """The heading that the user sorts by, if any, and whether from high to low."""
        header = self.horizontalHeader()
        column, order = header.sortIndicatorSection(), header.sortIndicatorOrder()
        return self._headings[column] if column >= 0 else "", order == Qt.SortOrder.DescendingOrder

    def measure(self, rows: list[core.TableRow], indent: int = 0) -> None:
        """`resizeColumnsToContents` would ask the model for every cell, which is slow in Python."""
        for heading in self._headings:
            texts = sorted((text_of(row, heading) for row in rows), key=len)[-5:]
            width = max(
                map(self.fontMetrics().horizontalAdvance, [SHORT.get(heading, heading), *texts])
            )
            is_bold = any(heading in row.failing for row in rows)
            self._widths[heading] = int((1.15 if is_bold else 1) * width) + 10
        self._widths["name"] += indent
        self._least_name = indent + MIN_NAME_LETTERS * self.fontMetrics().averageCharWidth()
        self.share_width()

    def share_width(self) -> None:
        if not self._widths:
            return
        numbers, total = dict(self._widths), self.viewport().width()
        if sorted_by := self.sorting()[0]:
            numbers[sorted_by] += self.fontMetrics().height()  # for the arrow
        name = numbers.pop("name")
        least = min(name, self._least_name)
        for heading in self.dispensable:
            if least + sum(numbers.values()) > total:
                del numbers[heading]
        if "5%" not in numbers:
            numbers.pop("95%", None)  # half an interval says nothing
        room = total - sum(numbers.values())
        spare = max(room - name, 0) // (len(numbers) + 1)
        self.setColumnWidth(0, max(room - spare * len(numbers), least))
        for column, heading in enumerate(self._headings[1:], 1):
            self.setColumnHidden(column, heading not in numbers)
            self.setColumnWidth(column, numbers.get(heading, 0) + spare)

    def set_current(self, row: int, column: int = 0) -> None:
        """Neither a choice of the user's, nor a reason to scroll."""
        self._is_drawing = True
        self.setAutoScroll(False)
        self.setCurrentIndex(self.model().index(row, column))
        self.setAutoScroll(True)
        self._is_drawing = False

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.share_width()

    def currentChanged(self, current: Any, previous: Any) -> None:
        super().currentChanged(current, previous)
        if current.isValid() and not self._is_drawing and (name := self.name_at(current.row())):
            self.chosen.emit(name)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Copy):
            self.copied.emit()
        elif event.key() == Qt.Key.Key_Space:
            header, column = self.horizontalHeader(), self.currentIndex().column()
            is_again = header.sortIndicatorSection() == column
            order = 1 - header.sortIndicatorOrder().value if is_again else 0
            header.setSortIndicator(column, Qt.SortOrder(order))
        else:
            super().keyPressEvent(event)


class ParameterModel(RowModel):
    headings = ("name", "median", "5%", "95%", "ESS bulk", "R-hat")

    def __init__(self) -> None:
        super().__init__()
        self.rows: list[core.TableRow] = []

    def rowCount(self, parent: Any = None) -> int:
        return len(self.rows)

    def data(self, index: Any, role: int = 0) -> Any:
        return cell_data(self.rows[index.row()], self.headings[index.column()], role)

    def show(self, rows: list[core.TableRow]) -> None:
        if len(rows) != len(self.rows):
            self.beginResetModel()
            self.rows = rows
            self.endResetModel()
        elif rows:
            self.rows = rows
            last = self.index(len(rows) - 1, len(self.headings) - 1)
            self.dataChanged.emit(self.index(0, 0), last)


class ParameterTable(RowTable):
    def __init__(self) -> None:
        self.table = ParameterModel()
        super().__init__(self.table, "parameters")
        self._unsorted: list[core.TableRow] = []
        self._source: object = None
        self._name = ""
        self.horizontalHeader().sortIndicatorChanged.connect(self._sort)
        self.chosen.connect(self._remember)
        self.copied.connect(self._copy)
        self._sort()

    def draw(self, frame: Frame, name: str) -> None:
        run = frame.runs.get(frame.selection.run)
        names = run.names if run else []
        # Someone who reads another sampler's log looks for the ESS first.
        self.dispensable = ("5%",) if frame.files else ("ESS bulk", "R-hat")
        if frame.rows is not self._source if frame.rows else names != self._source:
            self._source = frame.rows or names
            self._unsorted = frame.rows or [core.TableRow(n, {}, {}, frozenset()) for n in names]
            self._name = name
            self._sort()
        elif name != self._name:
            self._name = name
            self._select()

    def name_at(self, row: int) -> str:
        return self.table.rows[row].name

    def select_neighbour(self, step: int) -> None:
        if count := len(self.table.rows):
            self.selectRow((self.currentIndex().row() + step) % count)

    def _remember(self, name: str) -> None:
        self._name = name

    def _copy(self) -> None:
        QApplication.clipboard().setText(core.rows_as_text(self.table.rows))

    def _sort(self) -> None:
        (heading, is_falling), rows = self.sorting(), list(self._unsorted)
        if heading:
            rows.sort(key=lambda row: sort_key(row, heading), reverse=is_falling)
        self.table.show(rows)
        self.measure(rows)
        self._select()

    def _select(self) -> None:
        names = [row.name for row in self.table.rows]
        if self._name in names and self.currentIndex().row() != names.index(self._name):
            self.set_current(names.index(self._name))
