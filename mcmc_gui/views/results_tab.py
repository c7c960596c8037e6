"""The Results tab: the verdict, the table of estimates, and the corner and forest plots."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import (
    QApplication,
    QCheckBox,
    QComboBox,
    QFrame,
    QHBoxLayout,
    QLineEdit,
    QMenu,
    QPushButton,
    QSplitter,
    QTabWidget,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

import core
from mcmc_gui.plots.legend import run_entries
from mcmc_gui.plots.plot import Page
from mcmc_gui.state.app_model import AppModel
from mcmc_gui.text import plain_label, tooltip
from mcmc_gui.views.corner import Corner
from mcmc_gui.views.estimate_table import EstimateTable
from mcmc_gui.views.findings import FittedText, findings_html, verdict_html
from mcmc_gui.views.forest import Forest
from mcmc_gui.worker.figures import FigureSpec
from mcmc_gui.worker.replies import Frame
from mcmc_gui.worker.requests import Tab
from mcmc_gui.worker.results_tab import ResultsOptions, latex_of

LEVELS = ("50%", "68%", "68.27%", "89%", "90%", "95%", "99%")
KIND_ABOUT = (
    "Equal tails leaves the same probability on each side. HPD, the highest posterior density, "
    "is the shortest interval that holds the level."
)
RELABELLED_ABOUT = "Some parameters can trade places. Show the draws with each in one place."
# For the corner plot and the forest plot: how many are shown if none is ticked, and at most.
COUNTS = ((4, 8), (14, 100))


class ResultsTab(Page):
    def __init__(self, app_model: AppModel) -> None:
        super().__init__()
        self._app_model, self._frame = app_model, Frame()
        options = self._options
        self.verdict, self.findings = FittedText("verdict", 8), FittedText("findings", 13)
        self.verdict.setFrameShape(QFrame.Shape.NoFrame)
        self.search = QLineEdit(options.search, placeholderText="Search", clearButtonEnabled=True)
        self.search.setToolTip(tooltip("Lists the names that hold any of these words (Ctrl+F)."))
        self.level, self.kind = QComboBox(editable=True), QComboBox()
        self.level.addItems(LEVELS)
        self.level.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
        self.level.setCompleter(None)  # type: ignore[arg-type]
        self.level.setToolTip(tooltip("The probability that each interval holds. Type any."))
        self._show_level()
        self.kind.addItems(list(core.INTERVAL_KINDS.values()))
        self.kind.setCurrentText(core.INTERVAL_KINDS[options.kind])
        self.kind.setToolTip(tooltip(KIND_ABOUT))
        self.relabelled = QCheckBox("One labelling")
        self.relabelled.setChecked(options.relabelled)
        self.relabelled.setToolTip(tooltip(RELABELLED_ABOUT))
        self.copy, menu = QPushButton("Copy table"), QMenu(self)
        self.copy.setToolTip(tooltip("Copies all rows that match the search, folded ones too."))
        self.copy.setMenu(menu)
        menu.addAction("For a &spreadsheet").triggered.connect(self._copy_text)
        menu.addAction("As &LaTeX").triggered.connect(self._copy_latex)
        self.table = EstimateTable(options.ticked)
        self.corner, self.forest, self.plots = Corner(), Forest(), QTabWidget(documentMode=True)
        self.untick = QToolButton(autoRaise=True)
        self.untick.setText("Untick all")
        for name, widget in (("search", self.search), ("level", self.level), ("kind", self.kind)):
            widget.setAccessibleName(name)
        self._lay_out()
        self.plots.setCurrentIndex(options.plot)

        self.search.textChanged.connect(self._search)
        self.level.activated.connect(self._set_level)
        self.level.lineEdit().editingFinished.connect(self._set_level)  # type: ignore[union-attr]
        self.kind.currentIndexChanged.connect(lambda i: self._set(kind=[*core.INTERVAL_KINDS][i]))
        self.relabelled.toggled.connect(lambda is_on: self._set(relabelled=is_on))
        self.untick.clicked.connect(self.table.untick)
        self.table.listed.connect(self._draw_listed)
        self.table.copied.connect(self._copy_text)
        self.table.chosen.connect(lambda name: app_model.select(parameter=name))
        self.plots.currentChanged.connect(self._draw_listed)
        QShortcut(QKeySequence.StandardKey.Find, self).activated.connect(self.search.setFocus)

    def placeholder_text(self, frame: Frame) -> str:
        if not frame.runs:
            return "Press Run, or open or drop a session, a table or another sampler's chains."
        if frame.tab_data:
            return ""
        return "This run has too few draws to show." if frame.is_up_to_date else "Working…"

    def draw(self, frame: Frame) -> None:
        earlier, self._frame = self._frame, frame
        view, label = frame.tab_data, frame.selection.run
        snapshot = frame.runs[label].snapshot
        is_running = snapshot is not None and snapshot.status.phase != "finished"
        self.verdict.show_html(verdict_html(view, (frame.verdicts or {}).get(label), is_running))
        self.relabelled.setVisible(view.has_symmetry)
        if earlier.runs and earlier.runs[earlier.selection.run].names != frame.runs[label].names:
            self.search.clear()  # it was for another model
        self.table.draw(view, self.search.text())
        if frame.corner is not earlier.corner:
            self._draw_listed()

    @property
    def _view(self) -> core.ResultsView | None:
        return self._frame.tab_data

    @property
    def _options(self) -> ResultsOptions:
        return self._app_model.selection.options.get(Tab.RESULTS, ResultsOptions())

    def _set(self, **changes: Any) -> None:
        if (options := replace(self._options, **changes)) != self._options:
            self._app_model.set_options(Tab.RESULTS, options)

    def _lay_out(self) -> None:
        controls, left = QHBoxLayout(), QWidget()
        controls.addWidget(self.search, stretch=1)
        for each in (self.relabelled, plain_label("Interval"), self.level, self.kind, self.copy):
            controls.addWidget(each)
        column = QVBoxLayout(left)
        column.setContentsMargins(0, 0, 4, 0)
        column.addLayout(controls)
        column.addWidget(self.table, stretch=1)
        column.addWidget(self.findings)
        self.plots.addTab(self.corner, "Corner")
        self.plots.addTab(self.forest, "Forest")
        self.plots.setCornerWidget(self.untick)
        halves = QSplitter(Qt.Orientation.Horizontal, childrenCollapsible=False)
        halves.addWidget(left)
        halves.addWidget(self.plots)
        halves.setSizes([5900, 4100])
        self.column.setSpacing(2)
        self.column.addWidget(self.verdict)
        self.column.addWidget(halves, stretch=1)

    def _search(self, text: str) -> None:
        self._set(search=text)
        if self._view:
            self.table.draw(self._view, text)

    def _show_level(self) -> None:
        text = f"{100 * self._options.level:.6g}%"
        self.level.setCurrentIndex(self.level.findText(text))
        self.level.setEditText(text)

    def _set_level(self) -> None:
        text = self.level.currentText().strip()
        try:
            number = float(text.removesuffix("%"))
        except ValueError:
            number = 0
        level = number if number < 1 and not text.endswith("%") else number / 100
        if 0 < level < 1:
            self._set(level=round(level, 12))
        else:
            self._app_model.error_message = f"The level must be between 0% and 100%, not {text!r}."
        self._show_level()

    def _draw_listed(self) -> None:
        """Draw all that depends on which rows are listed and ticked."""
        view, listing, run = self._view, self.table.listing, self._frame.selection.run
        if view is None or listing is None:
            return
        self.findings.show_html(findings_html(view, [row.name for row in listing.rows]))
        index, ticked = self.plots.currentIndex(), self.table.ticked_rows()
        usual, most = COUNTS[index]
        rows = ticked[:most] or listing.foremost(usual)
        names, colour = [row.name for row in rows], run_entries(self._frame)[run].colour
        keywords: dict[str, Any] = {}
        if view.has_symmetry:
            keywords["relabelled"] = self._options.relabelled
        plot = self.forest if index else self.corner
        if plot is self.forest:
            self.forest.draw(view, rows, colour)
            keywords |= {"level": view.level, "interval": view.kind}
        else:
            self.corner.draw(self._frame.corner, colour, names)
        total, hint = len(ticked or listing.rows), "ticked" if ticked else "(tick rows to choose)"
        part = f": {len(rows)} of {total:,} {hint}" if 0 < len(rows) < total else ""
        plot.heading.setText(plot.title + part)
        spec = FigureSpec("forest" if index else "corner", names, keywords)
        self.figure = plot.figure = spec if names else None
        self.untick.setEnabled(bool(ticked))
        corner_names = () if index else tuple(names)
        self._set(corner=corner_names, ticked=self.table.table.ticked, plot=index)

    def _copy_text(self) -> None:
        if self._view and self.table.listing:
            self._copy("for a spreadsheet", self._view.as_text(self.table.listing.rows))

    def _copy_latex(self) -> None:
        if self._view and self.table.listing:
            verdict = (self._frame.verdicts or {}).get(self._frame.selection.run)
            reasons = verdict.reasons if verdict else ["there is no verdict yet."]
            request = partial(latex_of, self._view, self.table.listing.rows, reasons)
            self._app_model.send(request, partial(self._copy, "as LaTeX"))

    def _copy(self, how: str, text: str) -> None:
        QApplication.clipboard().setText(text)
        self._app_model.notice = f"Copied the table {how}"
