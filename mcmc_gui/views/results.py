"""The right-hand column: the comparison of the runs, their verdicts and the parameter table."""

import math
from html import escape

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QKeyEvent, QKeySequence, QResizeEvent
from PySide6.QtWidgets import (
    QAbstractItemView,
    QApplication,
    QHeaderView,
    QSizePolicy,
    QTableWidget,
    QTableWidgetItem,
    QVBoxLayout,
    QWidget,
)

from mcmc_gui import theme
from mcmc_gui.plots.legend import run_entries
from mcmc_gui.state.app_model import AppModel
from mcmc_gui.state.status_text import format_number
from mcmc_gui.text import elided, heading, tooltip
from mcmc_gui.views.findings import FittedText, paragraph
from mcmc_gui.views.parameter_table import ParameterTable
from mcmc_gui.worker.replies import Frame, VerdictText

# Fields of core.Efficiency and of VerdictText, each with its row heading and tooltip.
ROWS = {
    "ess_per_1000": ("ESS/1k", "ESS per 1,000 evaluations of the log density, with warm-up."),
    "ess_per_second": ("ESS/s", "ESS for a second of work. Waiting does not count."),
    "ess": ("ESS", "How many independent draws the run is worth, for its slowest parameter."),
    "iact": ("IACT", "Steps for one independent draw of the slowest parameter. Lower is better."),
    "esjd": ("ESJD", "The mean squared distance that a step moves. Higher is better."),
    "acceptance_rate": ("Accepted", "The fraction of proposals that were accepted."),
    "scale": ("σ", "The scale of the walk's proposal, or the size of its leapfrog step."),
    "distance_from_exact": (
        "KS distance",
        "On a built-in target, once the run has ended: the largest gap between a parameter's "
        "distribution function and the true one. Lower is better.",
    ),
}


class ComparisonTable(QTableWidget):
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
        for row, (title, about) in enumerate(ROWS.values()):
            item = QTableWidgetItem(title)
            item.setToolTip(tooltip(about))
            self.setVerticalHeaderItem(row, item)
        self.labels: list[str] = []
        self._min_widths: list[int] = []
        self._layout_key: object = None

    def draw(self, frame: Frame) -> None:
        snapshots = frame.snapshots
        colours = [(k, entry.colour) for k, entry in run_entries(frame).items() if k in snapshots]
        if colours != self._layout_key:
            self._layout_key, self.labels = colours, list(snapshots)
            self._lay_out(colours)
        for column, (label, snapshot) in enumerate(snapshots.items()):
            verdict = (frame.verdicts or {}).get(label)
            numbers = vars(snapshot.efficiency) | (vars(verdict) if verdict else {})
            for row, name in enumerate(ROWS):
                if cell := self.item(row, column):
                    cell.setText(format_number(numbers.get(name, math.nan)))
        # The last row applies only to a built-in target.
        distances = (each.distance_from_exact for each in (frame.verdicts or {}).values())
        self.setRowHidden(len(ROWS) - 1, is_unknown := all(map(math.isnan, distances)))
        self.setFixedHeight((len(ROWS) + 1 - is_unknown) * (self.fontMetrics().height() + 6) + 4)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if not event.matches(QKeySequence.StandardKey.Copy):
            super().keyPressEvent(event)
            return
        lines = [["", *self.labels]]
        for row, (title, _) in enumerate(ROWS.values()):
            cells = (self.item(row, column) for column in range(len(self.labels)))
            lines.append([title, *(cell.text() for cell in cells if cell)])
        QApplication.clipboard().setText("\n".join(map("\t".join, lines)))

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._share_width()

    def _share_width(self) -> None:
        spare = max(0, self.viewport().width() - sum(self._min_widths))
        for column, need in enumerate(self._min_widths):
            self.setColumnWidth(column, need + spare // len(self._min_widths))

    def _lay_out(self, colours: list[tuple[str, str]]) -> None:
        self.setColumnCount(len(colours))
        names = [elided(label, 13) for label, _ in colours]
        width = self.fontMetrics().horizontalAdvance
        self._min_widths = [max(width(name), width("0.00888")) + 8 for name in names]
        self._share_width()
        for column, (label, colour) in enumerate(colours):
            header = QTableWidgetItem(names[column])
            header.setForeground(QColor(colour))
            header.setToolTip(tooltip(label))
            self.setHorizontalHeaderItem(column, header)
            for row, (_, about) in enumerate(ROWS.values()):
                cell = QTableWidgetItem()
                cell.setToolTip(tooltip(about))
                cell.setTextAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
                self.setItem(row, column, cell)


PLACEHOLDER = (
    "When the runs end, this says whether to trust each one.",
    "Point at any plot or heading to have it explained.",
)


class VerdictView(FittedText):
    def __init__(self) -> None:
        super().__init__("verdict", max_lines=13)

    def draw(self, frame: Frame) -> None:
        """Show each run's headline, then the reasons, starting with those of the selected run."""
        verdicts = frame.verdicts or {}
        lines = [_headline(*each) for each in verdicts.items()]
        for label in sorted(verdicts, key=lambda label: label != frame.selection.run):
            run_name = f"<b>{escape(label)}:</b> " * (len(verdicts) > 1)
            verdict = verdicts[label]
            texts = [(why, theme.scheme.text) for why in verdict.reasons]
            texts += [(verdict.caveat, theme.scheme.text)] * bool(verdict.caveat)
            if label == frame.selection.run:
                texts += [(note, theme.scheme.muted) for note in verdict.notes]
            # A chain file's notices begin with its name, which is also its label.
            own = f"{label}: "
            lines += [paragraph(text.removeprefix(own), colour, run_name) for text, colour in texts]
        self.show_html("".join(lines or [paragraph(t, theme.scheme.muted) for t in PLACEHOLDER]))


def _headline(label: str, verdict: VerdictText) -> str:
    colour, mark, advice = (
        (theme.scheme.good, "✓", "trust these draws")
        if verdict.ok
        else (theme.scheme.bad, "✗", "do not trust these draws")
    )
    return f'<p style="color:{colour}; margin:0 0 1px"><b>{mark} {escape(label)}:</b> {advice}</p>'


class ResultsPanel(QWidget):
    def __init__(self, app_model: AppModel) -> None:
        super().__init__()
        self._app_model = app_model
        self.title, self.run_name = heading(), heading()
        self.comparison, self.verdicts = ComparisonTable(), VerdictView()
        self.parameters = ParameterTable()

        column = QVBoxLayout(self)
        column.setContentsMargins(4, 8, 6, 0)
        column.setSpacing(4)
        for label in (self.title, self.run_name):
            label.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        for widget in (self.title, self.comparison, heading("Verdict")):
            column.addWidget(widget)
        column.addWidget(self.verdicts)
        column.addWidget(self.run_name)
        column.addWidget(self.parameters, stretch=1)

        self.parameters.chosen.connect(lambda name: app_model.select(parameter=name))
        self.comparison.horizontalHeader().sectionClicked.connect(self._choose)
        self.comparison.cellClicked.connect(lambda row, column: self._choose(column))

    def refresh(self) -> None:
        app_model, frame = self._app_model, self._app_model.frame
        self.title.setText(elided(frame.title, 40) or "Comparison")
        run_name = f": {elided(frame.selection.run)}" if len(frame.runs) > 1 else ""
        self.run_name.setText(f"Parameters{run_name}")
        self.comparison.setVisible(bool(frame.snapshots) or not frame.runs)
        self.comparison.draw(frame)
        self.verdicts.draw(frame)
        # Show the user's selection at once, without waiting for the worker's next frame.
        run = frame.runs.get(frame.selection.run)
        is_offered = run is not None and app_model.selection.parameter in run.names
        selection = app_model.selection if is_offered else frame.selection
        self.parameters.draw(frame, selection.parameter)

    def _choose(self, column: int) -> None:
        self._app_model.select(run=self.comparison.labels[column])
