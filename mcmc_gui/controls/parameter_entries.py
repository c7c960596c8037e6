"""Bounds, a prior, a fixed value and a start for each parameter of a formula."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QGridLayout, QLabel, QLineEdit, QSizePolicy, QWidget

from mcmc_gui.text import elided, heading, muted_label, tooltip
from mcmc_gui.worker.fit_types import Entry, PriorText

BOUNDS = "With both bounds and no prior, the prior is uniform between them."
COLUMNS = {
    "lower": ("From", f"The least value that it may take. {BOUNDS}"),
    "upper": ("To", f"The greatest value that it may take. {BOUNDS}"),
    "prior": ("Prior", "Any of SciPy's, such as norm(5, 2) or loguniform(0.1, 100)."),
    "fixed": ("Fixed", "Hold it at this value, and do not fit it."),
    "start": ("Start", "A rough value, in case the search misses the best fit."),
}
LEAST_WIDTH = 44


class ParameterEntries(QWidget):
    """Two lines a parameter: its boxes, and under them the prior that it has as a result."""

    edited = Signal(str, object)  # a name and its Entry
    submitted = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.editors: dict[str, dict[str, QLineEdit]] = {}
        self.priors: dict[str, QLabel] = {}
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setHorizontalSpacing(3)
        self._grid.setVerticalSpacing(1)
        for column, field in enumerate(COLUMNS, 1):
            self._grid.setColumnStretch(column, 9 if field == "prior" else 5)

    def show_entries(
        self, names: list[str], entries: dict[str, Entry], priors: dict[str, PriorText]
    ) -> None:
        if names != list(self.editors):
            self._build(names)
        for name, editors in self.editors.items():
            entry = entries.get(name, Entry())
            for field, editor in editors.items():
                if editor.text().strip() != getattr(entry, field):
                    editor.setText(getattr(entry, field))
                    editor.setCursorPosition(0)
                editor.setEnabled(field == "fixed" or not entry.fixed)
            self.priors[name].setText(priors[name].text if name in priors else " ")

    def entry(self, name: str) -> Entry:
        return Entry(*(editor.text().strip() for editor in self.editors[name].values()))

    def _build(self, names: list[str]) -> None:
        grid = self._grid
        for child in self.findChildren(QLabel) + self.findChildren(QLineEdit):
            grid.removeWidget(child)
            child.hide()
            child.deleteLater()
        self.editors, self.priors = {name: {} for name in names}, {}
        for column, (title, about) in enumerate(COLUMNS.values() if names else [], 1):
            label = muted_label(title)
            label.setWordWrap(False)
            label.setToolTip(tooltip(about))
            grid.addWidget(label, 0, column)
        previous: QWidget = self
        for index, name in enumerate(names):
            label, row = heading(elided(name, 8)), 1 + 2 * index
            label.setToolTip(tooltip(name))
            grid.addWidget(label, row, 0)
            for column, (field, (title, about)) in enumerate(COLUMNS.items(), 1):
                editor = self.editors[name][field] = QLineEdit()
                editor.setAccessibleName(f"{name}: {title}")
                editor.setToolTip(tooltip(about))
                editor.setMinimumWidth(LEAST_WIDTH)
                editor.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
                editor.textEdited.connect(partial(self._on_edit, name))
                editor.returnPressed.connect(self.submitted)
                grid.addWidget(editor, row, column)
                insert_after(previous, editor)
                previous = editor
            self.priors[name] = muted_label()
            grid.addWidget(self.priors[name], row + 1, 1, 1, len(COLUMNS))

    def _on_edit(self, name: str, _: str) -> None:
        self.edited.emit(name, self.entry(name))


def insert_after(previous: QWidget, widget: QWidget) -> None:
    """In the order of the Tab key, where a new widget would come last. Qt ignores `NoFocus`."""
    policy = previous.focusPolicy()
    previous.setFocusPolicy(widget.focusPolicy())
    QWidget.setTabOrder(previous, widget)
    previous.setFocusPolicy(policy)
