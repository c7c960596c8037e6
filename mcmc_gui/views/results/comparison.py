"""The runs' efficiency in a table, with a column for each."""

import math

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QKeyEvent, QKeySequence, QResizeEvent
from PySide6.QtWidgets import (
    QAbstractItemView,
    QApplication,
    QHeaderView,
    QTableWidget,
    QTableWidgetItem,
)

from mcmc_gui import theme
from mcmc_gui.child.messages import Frame
from mcmc_gui.state.wording import figure
from mcmc_gui.text import shortened, tooltip

# The fields of core.Efficiency and one of a judgement, each with its heading and its explanation.
ROWS = {
    "ess_per_1000": ("ESS/1k", "ESS for 1,000 calls of the density, warm-up and all."),
    "ess_per_second": ("ESS/s", "ESS for a second of work. Waiting does not count."),
    "ess": ("ESS", "How many independent draws the run is worth, for its slowest parameter."),
    "iact": ("IACT", "Steps for one independent draw of the slowest parameter. Lower is better."),
    "esjd": ("ESJD", "The mean squared distance that a step moves. Higher is better."),
    "acceptance_rate": ("Accepted", "The share of proposals that were accepted."),
    "scale": ("σ", "The scale of the random walk's proposal."),
    "distance_from_exact": (
        "Off exact",
        "On a built-in target, once the run has ended: the largest gap between a parameter's "
        "distribution function and the true one. Lower is better.",
    ),
}


class Comparison(QTableWidget):
    def __init__(self) -> None:
        super().__init__(len(ROWS), 0)
        self.setAccessibleName("comparison")
        self.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
        self.setSelectionMode(QAbstractItemView.SelectionMode.NoSelection)
        self.setAlternatingRowColors(True)
        self.setShowGrid(False)
        self.setCornerButtonEnabled(False)
        self.setTabKeyNavigation(False)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.verticalHeader().setMinimumSectionSize(1)
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        for row, (heading, about) in enumerate(ROWS.values()):
            item = QTableWidgetItem(heading)
            item.setToolTip(tooltip(about))
            self.setVerticalHeaderItem(row, item)
        self.setFixedHeight((len(ROWS) + 1) * (self.fontMetrics().height() + 6) + 4)
        self.labels: list[str] = []
        self._needs: list[int] = []
        self._subject: object = None

    def draw(self, frame: Frame) -> None:
        snapshots = frame.snapshots
        methods = [(label, shot.method) for label, shot in snapshots.items()]
        if (methods, theme.look) != self._subject:
            self._subject, self.labels = (methods, theme.look), list(snapshots)
            self._lay_out(methods)
        for column, (label, snapshot) in enumerate(snapshots.items()):
            judgement = (frame.judgements or {}).get(label)
            numbers = vars(snapshot.efficiency) | (vars(judgement) if judgement else {})
            for row, name in enumerate(ROWS):
                if cell := self.item(row, column):
                    cell.setText(figure(numbers.get(name, math.nan)))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if not event.matches(QKeySequence.StandardKey.Copy):
            super().keyPressEvent(event)
            return
        lines = [["", *self.labels]]
        for row, (heading, _) in enumerate(ROWS.values()):
            cells = (self.item(row, column) for column in range(len(self.labels)))
            lines.append([heading, *(cell.text() for cell in cells if cell)])
        QApplication.clipboard().setText("\n".join(map("\t".join, lines)))

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._share_width()

    def _share_width(self) -> None:
        spare = max(0, self.viewport().width() - sum(self._needs))
        for column, need in enumerate(self._needs):
            self.setColumnWidth(column, need + spare // len(self._needs))

    def _lay_out(self, methods: list[tuple[str, str]]) -> None:
        self.setColumnCount(len(methods))
        names = [shortened(label, 12) for label, _ in methods]
        width = self.fontMetrics().horizontalAdvance
        self._needs = [max(width(name), width("0.00888")) + 8 for name in names]
        self._share_width()
        for column, (label, method) in enumerate(methods):
            heading = QTableWidgetItem(names[column])
            heading.setForeground(QColor(theme.colour_of(method)))
            heading.setToolTip(tooltip(label))
            self.setHorizontalHeaderItem(column, heading)
            for row, (_, about) in enumerate(ROWS.values()):
                cell = QTableWidgetItem()
                cell.setToolTip(tooltip(about))
                cell.setTextAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
                self.setItem(row, column, cell)
