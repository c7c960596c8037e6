"""The Fit tab: the data under the curve, the residuals, whether it fits, and a rival fit."""

from __future__ import annotations

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QHBoxLayout,
    QPushButton,
    QSizePolicy,
    QTableWidget,
    QTableWidgetItem,
    QVBoxLayout,
)

import core
from mcmc_gui.plots.plot import Page
from mcmc_gui.state.fit_editor import FitEditor
from mcmc_gui.text import elided, heading, muted_label, tooltip
from mcmc_gui.views.fit_findings import NO_RIVAL, FitFindings, say
from mcmc_gui.views.fit_plots import Curve, CurvePlot, ResidualPlot
from mcmc_gui.worker.figures import FigureSpec
from mcmc_gui.worker.fit_types import Draft, FitTabData, TableView
from mcmc_gui.worker.replies import Frame

NO_TABLE = "Drop a CSV or Excel file here, or press Open table."
BEST = "best fit"


def _curve(label: str, view: core.FitView, x: str) -> Curve:
    """Along `x` if that is one of its predictors."""
    return Curve(label, view, next((p for p in view.panels if p.name == x), view.panels[0]))


class FitTab(Page):
    def __init__(self, editor: FitEditor) -> None:
        super().__init__()
        self._editor = editor
        self._table: TableView | None = None
        self.title = heading()
        self.title.setWordWrap(True)
        self.title.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.findings, self.remove = FitFindings(), QPushButton("Remove")
        self.findings.rival.chosen.connect(
            lambda label: editor.set_rival(label * (label != NO_RIVAL))
        )
        self.remove.setToolTip(tooltip("Remove this fit. Every fit is kept until you do."))
        self.back = QPushButton()
        self.back.clicked.connect(editor.revert)
        self.plot, self.residuals = CurvePlot(), ResidualPlot()
        self.cells = QTableWidget()
        self.cells.setAccessibleName("the first rows of the table")
        self.cells.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        self.cells.setTabKeyNavigation(False)
        self.cells.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 4)
        self.cells.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.caption = muted_label()
        self._lay_out()

    def placeholder_text(self, frame: Frame) -> str:
        if self._editor.spec is None:
            return NO_TABLE
        draft = self._editor.draft
        if self._fitted(frame) or (draft and draft.points):
            return ""
        return (draft and draft.problem) or "Working…"

    def draw(self, frame: Frame) -> None:
        data, draft = self._fitted(frame), self._editor.draft
        self.figure = FigureSpec("fit") if data else None
        self.findings.setVisible(data is not None)
        self.residuals.setVisible(data is not None)
        self.cells.setVisible(data is None)
        self.remove.setVisible(data is not None)
        self.back.setVisible(bool(self._editor.selected) and not self._editor.shows_run)
        self.back.setText(f"Back to {elided(frame.selection.run)}".replace("&", "&&"))
        if data:
            self.findings.draw(frame, data)
            self._draw_fit(data)
        elif draft:
            self._draw_draft(draft)

    def _fitted(self, frame: Frame) -> FitTabData | None:
        data = frame.tab_data
        is_ready = isinstance(data, FitTabData) and data.fit is not None
        return data if is_ready and self._editor.shows_run else None

    def _draw_fit(self, data: FitTabData) -> None:
        assert data.fit
        assert self._editor.spec
        fit, rival = _curve(data.fit.label, data.fit.view, self._editor.spec.x), None
        if data.rival:
            rival = _curve(data.rival.label, data.rival.view, fit.panel.name)
        if rival and rival.panel.name != fit.panel.name:
            rival = None
        self.title.setText(f"{fit.label}:  {elided(fit.view.formula, 140)}")
        self.plot.draw(fit.points, fit, rival)
        self.residuals.draw(fit, rival)
        self._say_caption(fit.points, len(fit.view.panels))

    def _draw_draft(self, draft: Draft) -> None:
        assert draft.points
        assert draft.table
        best = _curve(BEST, draft.best, draft.spec.x) if draft.best else None
        points = best.points if best else draft.points
        self.plot.draw(points, best=best)
        if draft.same_as:
            step = f"This is {draft.same_as[-1]}, which the Run list holds."
        elif best:
            step = "Press Run for the estimates and their uncertainty."
        elif draft.problem:
            step = "The fit cannot run yet: the panel says why."
        else:
            step = "Looking for the best fit…" if draft.names else "Type a formula, or pick one."
        self.title.setText(step)
        self._say_caption(points, len(best.view.panels) if best else 1)
        self._show_cells(draft.table)

    def _say_caption(self, points: core.DataPoints, predictors: int) -> None:
        """The chosen columns' gaps are those of the fit only if it uses no others."""
        chosen = self._editor.draft.points if self._editor.draft else None
        is_plain = chosen and (chosen.x_name, chosen.y_name, 1) == (
            points.x_name,
            points.y_name,
            predictors,
        )
        gaps = chosen.gaps if chosen and is_plain else ""
        say(self.caption, f"{gaps} {points.caption}".strip())

    def _show_cells(self, table: TableView) -> None:
        if table == self._table:
            return
        self._table, cells = table, self.cells
        cells.setColumnCount(len(table.head))
        cells.setRowCount(len(table.row_numbers))
        cells.setHorizontalHeaderLabels([elided(name, 30) for name in table.head])
        cells.setVerticalHeaderLabels(table.row_numbers)
        for column, texts in enumerate(table.head.values()):
            for row, text in enumerate(texts):
                item = QTableWidgetItem(elided(text, 30))
                item.setTextAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
                cells.setItem(row, column, item)
        cells.resizeColumnsToContents()

    def _lay_out(self) -> None:
        top, plots, row = QHBoxLayout(), QVBoxLayout(), QHBoxLayout()
        top.addWidget(self.title, stretch=1)
        top.addWidget(self.remove)
        top.addWidget(self.back)
        plots.setSpacing(4)
        plots.addLayout(top)
        plots.addWidget(self.plot, stretch=5)
        plots.addWidget(self.residuals, stretch=2)
        plots.addWidget(self.cells, stretch=2)
        plots.addWidget(self.caption)
        row.addLayout(plots, stretch=1)
        row.addWidget(self.findings)
        self.column.addLayout(row)
