"""Asks for the priors that two fits need before they have a Bayes factor."""

from dataclasses import replace
from functools import partial

from PySide6.QtWidgets import QDialog, QDialogButtonBox, QFrame, QScrollArea, QVBoxLayout, QWidget

from mcmc_gui.controls.parameter_entries import ParameterEntries
from mcmc_gui.text import elided, heading, muted_label, plain_label
from mcmc_gui.worker.fit_types import Entry, FitSpec, StoredFit

WHY = (
    "A Bayes factor depends on the priors, so they must not come from these data. For each "
    "parameter, give the range that you thought possible before you measured, or a prior such as "
    "norm(5, 2). The earlier fits are kept."
)
SIZE = (560, 460)


class PriorsDialog(QDialog):
    def __init__(
        self, parent: QWidget, fits: dict[str, StoredFit], needed: dict[str, list[str]]
    ) -> None:
        """`needed` lists the parameters that lack a prior, for each fit that has any."""
        super().__init__(parent)
        self.setWindowTitle("Priors for a Bayes factor")
        self._needed = needed
        self.specs: dict[str, FitSpec] = {label: fits[label].spec for label in needed}
        self.tables = {label: ParameterEntries() for label in needed}
        self.problem, self._missing = plain_label(wrap=True), muted_label()
        self.buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        self.fit = self.buttons.addButton("Fit again", QDialogButtonBox.ButtonRole.ActionRole)
        self.fit.setDefault(True)
        self.buttons.rejected.connect(self.reject)

        page, scroll = QWidget(), QScrollArea()
        tables = QVBoxLayout(page)
        tables.setContentsMargins(0, 0, 4, 0)
        for label, table in self.tables.items():
            tables.addWidget(heading(elided(f"{label}: {fits[label].spec.formula}", 64)))
            tables.addWidget(table)
            table.edited.connect(partial(self._set_entry, label))
        tables.addStretch()
        scroll.setWidget(page)
        scroll.setWidgetResizable(True)
        scroll.setFrameShape(QFrame.Shape.NoFrame)
        column = QVBoxLayout(self)
        for widget in (plain_label(WHY, wrap=True), scroll, self._missing, self.problem):
            column.addWidget(widget)
        column.addWidget(self.buttons)
        self.resize(*SIZE)
        self._refresh()
        first = next(iter(needed))
        self.tables[first].editors[needed[first][0]]["lower"].setFocus()

    def _set_entry(self, label: str, name: str, entry: Entry) -> None:
        spec = self.specs[label]
        self.specs[label] = replace(spec, entries=spec.entries | {name: entry})
        self._refresh()

    def _refresh(self) -> None:
        missing = []
        for label, table in self.tables.items():
            entries, names = self.specs[label].entries, self._needed[label]
            lacking = [name for name in names if not _is_proper(entries.get(name, Entry()))]
            table.show_entries(names, entries, {})  # the assumed ranges would only get copied
            missing += [f"{', '.join(lacking)} in {label}"] if lacking else []
        self._missing.setText(f"Still to set: {'; '.join(missing)}." if missing else "")
        self.fit.setEnabled(not missing)


def _is_proper(entry: Entry) -> bool:
    return bool(entry.prior or entry.fixed or (entry.lower and entry.upper))
