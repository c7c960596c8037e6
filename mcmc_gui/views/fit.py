"""The Fit tab: the data under the curve, the residuals, whether it fits, and a rival fit."""

from __future__ import annotations

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPalette
from PySide6.QtWidgets import (
    QHBoxLayout,
    QLabel,
    QPushButton,
    QSizePolicy,
    QTableWidget,
    QTableWidgetItem,
)

import core
from mcmc_gui import theme
from mcmc_gui.controls.form import NameComboBox
from mcmc_gui.plots.plot import Page
from mcmc_gui.state.fit_editor import FitEditor
from mcmc_gui.text import elided, heading, muted_label, plain_label, tooltip
from mcmc_gui.views.fit_plots import Curve, CurvePlot, ResidualPlot
from mcmc_gui.worker.figures import FigureSpec
from mcmc_gui.worker.fit_types import Draft, FitTabData, ShownFit, TableView
from mcmc_gui.worker.replies import Frame

NO_TABLE = "Drop a CSV or Excel file here, or press Open table."
NO_RIVAL = "none"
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
        self._compare, self.rival = plain_label("Compare with"), NameComboBox("compare with")
        self.rival.setToolTip(tooltip("Another fit, whose curve and residuals are drawn too."))
        self.rival.chosen.connect(lambda label: editor.set_rival(label * (label != NO_RIVAL)))
        self.remove, self.set_priors = QPushButton("Remove"), QPushButton("Set priors…")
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
        self.goodness, self.rival_goodness, self.comparison = (
            plain_label(wrap=True) for _ in range(3)
        )
        self.goodness.setToolTip(
            tooltip(
                "Whether the model fits the data. The verdict says only whether sampling worked."
            )
        )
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
        others = [label for label in frame.fits if label != frame.selection.run]
        self.residuals.setVisible(data is not None)
        self.cells.setVisible(data is None)
        self.remove.setVisible(data is not None)
        self.back.setVisible(bool(self._editor.selected) and not self._editor.shows_run)
        self.back.setText(f"Back to {elided(frame.selection.run)}".replace("&", "&&"))
        for widget in (self._compare, self.rival):
            widget.setVisible(bool(data and others))
        self.set_priors.setVisible(bool(data and data.needs_priors))
        _say(self.comparison, data.comparison if data else "")
        for label, fit in (
            (self.goodness, data and data.fit),
            (self.rival_goodness, data and data.rival),
        ):
            _judge(label, fit, is_rival=label is self.rival_goodness)
        if data:
            self.rival.set_names([NO_RIVAL, *others], data.rival_label or NO_RIVAL)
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
        _say(self.caption, fit.view.caption)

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
        _say(self.caption, points.caption)
        self._show_cells(draft.table)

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
        top, bottom = QHBoxLayout(), QHBoxLayout()
        top.addWidget(self.title, stretch=1)
        for widget in (self._compare, self.rival, self.remove, self.back):
            top.addWidget(widget)
        bottom.addWidget(self.comparison, stretch=1)
        bottom.addWidget(self.set_priors)
        self.column.setSpacing(4)
        self.column.addLayout(top)
        self.column.addWidget(self.plot, stretch=5)
        self.column.addWidget(self.residuals, stretch=2)
        self.column.addWidget(self.cells, stretch=2)
        for label in (self.caption, self.goodness, self.rival_goodness):
            self.column.addWidget(label)
        self.column.addLayout(bottom)
        for label in (self.goodness, self.rival_goodness, self.comparison):
            label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)


def _say(label: QLabel, text: str) -> None:
    label.setText(text)
    label.setVisible(bool(text))


def _judge(label: QLabel, fit: ShownFit | None, is_rival: bool) -> None:
    if fit is None:
        _say(label, "")
        return
    name = f"{fit.label} ({elided(fit.view.formula, 60)})" if is_rival else fit.label
    _say(label, f"{name}: {fit.goodness or 'Sampling…'}")
    palette = QPalette()
    colour = theme.scheme.bad if fit.is_misfit else theme.scheme.text
    palette.setColor(QPalette.ColorRole.WindowText, QColor(colour))
    label.setPalette(palette)
