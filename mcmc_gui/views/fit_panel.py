"""The left-hand column of "Fit data": the table, its columns, the formula and its parameters."""

from __future__ import annotations

from contextlib import suppress
from functools import partial
from typing import Any

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import (
    QComboBox,
    QFormLayout,
    QHBoxLayout,
    QMenu,
    QPushButton,
    QVBoxLayout,
    QWidget,
)

import core
from mcmc_gui import theme
from mcmc_gui.controls.form import Form
from mcmc_gui.controls.formula_edit import FormulaEdit
from mcmc_gui.controls.parameter_entries import ParameterEntries
from mcmc_gui.controls.side_panel import SidePanel
from mcmc_gui.state.fields import form_fields
from mcmc_gui.state.fit_editor import FitEditor
from mcmc_gui.text import elided, heading, muted_label, plain_label, tooltip
from mcmc_gui.views.fit_findings import set_colour
from mcmc_gui.worker.fit_types import Draft, Entry, FitSpec, TableView

WIDTH = 330
FAMILIES = {
    "normal": "Normal",
    "student": "Student-t, for data with outliers",
    "poisson": "Poisson, for counts",
}
ASSUMED = "Leave the boxes empty, and a wide prior is assumed around the best fit."
ERROR = (
    "The standard deviation of each y: a column, a number, or an expression of columns. "
    "With none, the noise is a parameter."
)


def _choice(name: str, about: str) -> QComboBox:
    box = QComboBox()
    box.setAccessibleName(name)
    box.setToolTip(tooltip(about))
    box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    return box


def _fill(box: QComboBox, texts: dict[str, str], current: str) -> None:
    """`texts` are what is shown for each value."""
    with QSignalBlocker(box):
        if [box.itemData(at) for at in range(box.count())] != list(texts):
            box.clear()
            for value, text in texts.items():
                box.addItem(text, value)
        if not box.isEditable():
            box.setCurrentIndex(box.findData(current))
        elif box.currentText().strip() != current:
            box.setCurrentIndex(box.findData(current))
            box.setEditText(current)


class FitPanel(SidePanel):
    submitted = Signal()

    def __init__(self, editor: FitEditor) -> None:
        super().__init__()
        self._editor = editor
        self._shown: object = None
        self.open, self.reload = QPushButton("Open table…"), QPushButton("Reload")
        self.reload.setToolTip(tooltip("Read the file again, as it is now."))
        self.about = muted_label()
        self.sheet = _choice("sheet", "The workbook's sheet.")
        self.across = _choice("x", "The column along the plot, for which x stands in the formula.")
        self.up = _choice("y", "The measured column, for which y stands in the formula.")
        self.error = _choice("error of y", ERROR)
        self.error.setEditable(True)
        self.error.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
        self.error.setCompleter(None)  # type: ignore[arg-type]
        error_text = self.error.lineEdit()
        assert error_text
        error_text.setPlaceholderText("none: estimate the noise")
        self.family = _choice("scatter", "How the data scatter about the curve.")
        self.formula, self.problem = FormulaEdit(), plain_label(wrap=True)
        # Room for most messages, so that the parameters keep still while a formula is typed.
        self.problem.setMinimumHeight(2 * self.fontMetrics().lineSpacing())
        self.problem.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.common, self.insert = QPushButton("Common formulas"), QPushButton("Insert column")
        for button, fill in ((self.common, self._list_common), (self.insert, self._list_columns)):
            menu = QMenu(button)
            menu.aboutToShow.connect(partial(fill, menu))
            button.setMenu(menu)
        self.parameters, self.assumed = ParameterEntries(), muted_label(ASSUMED)
        unused = {field.name for field in form_fields(core.Plan)} - {"ess", "seed"}
        self.plan = Form(core.Plan, without=unused)
        self.plan.fill("ess", float(core.Plan().ess or 0))
        self._lay_out()

        for axis, box in (("x", self.across), ("y", self.up)):
            box.activated.connect(partial(self._choose_column, axis, box))
        self.error.currentTextChanged.connect(lambda text: editor.change(error=text.strip()))
        self.family.activated.connect(lambda _: editor.change(family=self.family.currentData()))
        self.formula.textChanged.connect(lambda: editor.change(formula=self.formula.toPlainText()))
        self.parameters.edited.connect(self._set_entry)
        for signal in (self.formula.submitted, self.parameters.submitted):
            signal.connect(self.submitted)
        self.refresh()

    def chosen_plan(self) -> dict[str, Any]:
        """Raises InputError, naming the value that cannot be used."""
        plan = self.plan.values()
        core.Plan(**plan)
        return plan

    def show_now(self) -> None:
        """Show the fit as it stands, ready for its formula."""
        self._shown = None
        self.refresh()
        self.formula.setFocus()

    def refresh(self) -> None:
        self._editor.follow_selection()
        spec, draft = self._editor.spec, self._editor.draft
        shown = id(spec), id(draft), theme.scheme
        if shown == self._shown:
            return
        self._shown, self._held = shown, (spec, draft)  # held, so that their ids are not reused
        self._settings.setVisible(spec is not None)
        self.reload.setVisible(spec is not None and spec.data.path is not None)
        if spec is None:
            self.about.setText("A CSV or Excel file, with a column for each quantity.")
            return
        self.formula.show_text(spec.formula)
        _fill(self.family, FAMILIES, spec.family)
        self._columns.setRowVisible(self.error, spec.family != "poisson")
        if draft and draft.table:
            self._show_table(spec, draft.table)
        self._show_draft(spec, draft or Draft(spec, names=[]))

    def _show_table(self, spec: FitSpec, table: TableView) -> None:
        size = f"{elided(spec.data.title, 40)}: {table.rows:,} rows."
        self.about.setText(" ".join([size, *table.notices]))
        self._columns.setRowVisible(self.sheet, len(table.sheets) > 1)
        _fill(self.sheet, {name: name for name in table.sheets}, table.sheet)
        columns = {name: name for name in table.numeric}
        _fill(self.across, columns | ({} if spec.x else {"": "the row's number"}), spec.x)
        _fill(self.up, columns, spec.y)
        _fill(self.error, {"": ""} | columns, spec.error)

    def _show_draft(self, spec: FitSpec, draft: Draft) -> None:
        set_colour(self.problem, theme.scheme.bad)
        self.problem.setText(draft.problem)
        self.formula.mark(draft.position if draft.spec.formula == spec.formula else None)
        # Half a formula has no parameters, and the last ones stay so that the panel keeps still.
        names = list(self.parameters.editors) if draft.names is None else draft.names
        self.parameters.show_entries(names, spec.entries, draft.priors)
        for widget in (self._parameters_heading, self.assumed):
            widget.setVisible(bool(names))

    def _set_entry(self, name: str, entry: Entry) -> None:
        if spec := self._editor.spec:
            self._editor.change(entries=spec.entries | {name: entry})

    def _choose_column(self, axis: str, box: QComboBox, index: int) -> None:
        if spec := self._editor.spec:
            column, formula = box.itemData(index), spec.formula
            with suppress(core.FormulaError):  # which the panel is showing
                formula = core.with_column(formula, getattr(spec, axis), column)
            self._editor.change(formula=formula, **{axis: column})

    def _names(self) -> list[str]:
        draft = self._editor.draft
        return draft.table.numeric if draft and draft.table else []

    def _list_common(self, menu: QMenu) -> None:
        menu.clear()
        spec, columns = self._editor.spec, self._names()
        assert spec
        # The short names are free unless the table has such columns.
        y, x = (getattr(spec, axis) if axis in columns else axis for axis in "yx")
        for common in core.COMMON_FORMULAS:
            formula = common.written(y, x, columns)
            item = menu.addAction(f"{common.title}\t{elided(formula, 70)}".replace("&", "&&"))
            item.triggered.connect(partial(self._pick, formula))

    def _pick(self, formula: str, *_: object) -> None:
        """Another formula's parameters mean other things, so their entries are not carried over."""
        self._editor.change(formula=formula, entries={}, other_words={})
        self.formula.setFocus()

    def _list_columns(self, menu: QMenu) -> None:
        menu.clear()
        for name in self._names():
            item = menu.addAction(elided(name, 60).replace("&", "&&"))
            item.triggered.connect(partial(self._insert, name))

    def _insert(self, column: str, *_: object) -> None:
        self.formula.insertPlainText(core.quoted_column(column))
        self.formula.setFocus()

    def _lay_out(self) -> None:
        def row(*widgets: QWidget) -> QHBoxLayout:
            line = QHBoxLayout()
            for widget in widgets:
                line.addWidget(widget)
            return line

        self._columns = QFormLayout()
        self._columns.setVerticalSpacing(3)
        boxes = self.sheet, self.across, self.up, self.error, self.family
        for title, box in zip(("Sheet", "x", "y", "Error of y", "Scatter"), boxes, strict=True):
            self._columns.addRow(plain_label(title), box)
        self._columns.setRowVisible(self.sheet, False)
        self._settings, self._parameters_heading = QWidget(), heading("Parameters")
        settings = QVBoxLayout(self._settings)
        settings.setContentsMargins(0, 0, 0, 0)
        settings.setSpacing(3)
        settings.addLayout(self._columns)
        settings.addSpacing(6)
        settings.addWidget(heading("Formula"))
        settings.addWidget(self.formula)
        settings.addLayout(row(self.common, self.insert))
        settings.addWidget(self.problem)
        for widget in (self._parameters_heading, self.assumed, self.parameters):
            settings.addWidget(widget)
        settings.addSpacing(6)
        settings.addWidget(heading("Sampling"))
        settings.addWidget(self.plan)

        page = QWidget()
        column = QVBoxLayout(page)
        column.setContentsMargins(8, 6, 4, 4)
        column.setSpacing(3)
        column.addWidget(heading("Data"))
        column.addLayout(row(self.open, self.reload))
        column.addWidget(self.about)
        column.addWidget(self._settings)
        column.addStretch()
        self.set_page(page)
        self.setMinimumWidth(WIDTH)
