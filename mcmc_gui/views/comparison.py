"""The runs' efficiency in a table, with a column for each."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QAbstractItemView, QHeaderView, QTableWidget, QTableWidgetItem

from mcmc_gui import theme
from mcmc_gui.child.messages import Frame
from mcmc_gui.state.wording import figure
from mcmc_gui.text import tooltip

# The fields of core.Efficiency, each with its heading and its explanation.
ROWS = {
    "acceptance_rate": ("Acceptance", "The share of proposals that were accepted."),
    "scale": ("σ", "The scale of the random walk's proposal."),
    "esjd": ("ESJD", "The mean squared distance that a step moves. Higher is better."),
    "iact": ("IACT", "Steps for one independent draw of the slowest parameter. Lower is better."),
    "ess": ("ESS", "How many independent draws the run is worth."),
    "ess_per_1000": ("ESS / 1k evals", "ESS for 1,000 calls of the density, warm-up and all."),
    "ess_per_second": ("ESS / second", "ESS for a second of work. Waiting does not count."),
}


class Comparison(QTableWidget):
    def __init__(self) -> None:
        super().__init__(len(ROWS), 0)
        self.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
        self.setAlternatingRowColors(True)
        self.setShowGrid(False)
        self.setCornerButtonEnabled(False)
        self.setTabKeyNavigation(False)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.horizontalHeader().setMinimumSectionSize(self.fontMetrics().horizontalAdvance("8" * 9))
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        for row, (heading, about) in enumerate(ROWS.values()):
            item = QTableWidgetItem(heading)
            item.setToolTip(tooltip(about))
            self.setVerticalHeaderItem(row, item)
        self.setFixedHeight((len(ROWS) + 1) * (self.fontMetrics().height() + 10))
        self._subject: object = None

    def draw(self, frame: Frame) -> None:
        methods = [(label, shot.method) for label, shot in frame.snapshots.items()]
        if methods != self._subject:
            self._subject = methods
            self._lay_out(methods)
        for column, snapshot in enumerate(frame.snapshots.values()):
            for row, name in enumerate(ROWS):
                if cell := self.item(row, column):
                    cell.setText(figure(getattr(snapshot.efficiency, name)))

    def _lay_out(self, methods: list[tuple[str, str]]) -> None:
        self.setColumnCount(len(methods))
        for column, (label, method) in enumerate(methods):
            heading = QTableWidgetItem(label)
            heading.setForeground(QColor(theme.colour_of(method)))
            heading.setToolTip(tooltip(label))
            self.setHorizontalHeaderItem(column, heading)
            for row in range(len(ROWS)):
                cell = QTableWidgetItem()
                cell.setTextAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
                self.setItem(row, column, cell)
