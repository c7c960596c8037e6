"""The left-hand panel for reading chains: the files, how they are shown, and their burn-in."""

from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QKeySequence, QShortcut
from PySide6.QtWidgets import (
    QHBoxLayout,
    QLineEdit,
    QPushButton,
    QRadioButton,
    QSizePolicy,
    QVBoxLayout,
    QWidget,
)

import core
from mcmc_gui.state.app_model import AppModel
from mcmc_gui.state.chain_edits import ChainEdits, burn_in_text, parse_burn_in
from mcmc_gui.text import elided, heading, muted_label, tooltip
from mcmc_gui.views.file_list import FileListView
from mcmc_gui.worker.file_rows import FileRow

ABOUT = {
    "add": "Add files to the list, or drop them on it. They are read as they grow, never changed.",
    "remove": "Take the selected file off the list (Delete). It stays on the disk.",
    "pooled": "The files are chains of one run: one table and one verdict, which compares them.",
    "apart": "Each file has its own table and verdict. Select one in the list to see them.",
    "burn_in": "Draws to leave out at the start of each chain in the selected file: a count such "
    "as 500, or a share such as 10%. You can also drag it on the trace.",
    "for_all": "Give every file this burn-in.",
}


class ChainsPanel(QWidget):
    files_dropped = Signal(list)

    def __init__(self, app_model: AppModel) -> None:
        super().__init__()
        self._app_model, self._edits = app_model, ChainEdits(app_model)
        self._editing: FileRow | None = None  # the row whose burn-in the box holds
        self.list = FileListView()
        self.add, self.remove = QPushButton("Add…"), QPushButton("Remove")
        self.pooled, self.apart = QRadioButton("Pooled"), QRadioButton("Apart")
        self.pool_problem, self._burn_in_title = muted_label(), heading()
        self.burn_in, self.for_all = QLineEdit(), QPushButton("Use for all")
        self.burn_in.setPlaceholderText("500 or 10%")
        self.burn_in.setAccessibleName("burn-in")
        for name, about in ABOUT.items():
            getattr(self, name).setToolTip(tooltip(about))
        self._lay_out()

        self.list.currentRowChanged.connect(self._choose)
        self.remove.clicked.connect(self._remove)
        delete = QShortcut(QKeySequence.StandardKey.Delete, self.list, self._remove)
        delete.setContext(Qt.ShortcutContext.WidgetShortcut)
        self.pooled.clicked.connect(lambda: self._edits.set_pooled(True))
        self.apart.clicked.connect(lambda: self._edits.set_pooled(False))
        self.burn_in.editingFinished.connect(self._set_typed)
        self.for_all.clicked.connect(lambda: self._set_burn_in(list(self.list.rows)))
        self.setAcceptDrops(True)
        self.refresh()

    def refresh(self) -> None:
        app_model, files = self._app_model, self._app_model.frame.files
        rows = files.rows if files else ()
        # Show the user's choice at once, without waiting for the worker's next frame.
        chosen = next((i for i, row in enumerate(rows) if row.label == app_model.selection.run), 0)
        self.list.show_rows(rows, chosen)
        self.add.setEnabled(app_model.can_start)
        self.remove.setVisible(bool(rows))
        self._pooling.setVisible(len(rows) > 1)
        self.for_all.setVisible(len(rows) > 1)
        problem = files.pool_problem if files else ""
        self.pool_problem.setText(problem and f"Shown apart, since {problem}.")
        self.pool_problem.setVisible(bool(problem))
        if files and app_model.is_idle:
            (self.pooled if files.is_pooled else self.apart).setChecked(True)
        self._show_burn_in(rows[chosen] if rows else None)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        urls = event.mimeData().urls()
        if urls and all(url.isLocalFile() for url in urls) and self._app_model.can_start:
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        self.files_dropped.emit([Path(url.toLocalFile()) for url in event.mimeData().urls()])

    def _lay_out(self) -> None:
        self._pooling, self._burn_in_row = QWidget(), QWidget()
        buttons = QWidget()
        for holder, widgets in (
            (buttons, (self.add, self.remove)),
            (self._pooling, (self.pooled, self.apart)),
            (self._burn_in_row, (self.burn_in, self.for_all)),
        ):
            row = QHBoxLayout(holder)
            row.setContentsMargins(0, 0, 0, 4)
            for widget in widgets:
                row.addWidget(widget)
        for label in (self.pool_problem, self._burn_in_title):
            label.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        column = QVBoxLayout(self)
        column.setContentsMargins(8, 8, 4, 4)
        column.setSpacing(4)
        top = heading("Chain files"), buttons, self._pooling, self.pool_problem
        for part in (*top, self._burn_in_title, self._burn_in_row):
            column.addWidget(part)
        column.insertWidget(2, self.list, stretch=1)

    def _show_burn_in(self, row: FileRow | None) -> None:
        for widget in (self._burn_in_title, self._burn_in_row):
            widget.setVisible(row is not None and row.takes_burn_in)
        whose = f" of {elided(row.label, 16)}" if row and len(self.list.rows) > 1 else ""
        self._burn_in_title.setText(f"Burn-in{whose}")
        earlier, self._editing = self._editing, row
        is_same = row and earlier and (row.path, row.burn_in) == (earlier.path, earlier.burn_in)
        # What was typed stays until it is entered, and until the worker has answered.
        if not (is_same and (self.burn_in.isModified() or not self._app_model.is_idle)):
            self._fill_burn_in()

    def _fill_burn_in(self) -> None:
        row = self._editing
        text = burn_in_text(row.burn_in) if row and row.burn_in else ""
        if text != self.burn_in.text():
            self.burn_in.setText(text)

    def _choose(self, index: int) -> None:
        if index >= 0:
            self._app_model.select(run=self.list.rows[index].label)

    def _remove(self) -> None:
        if self._editing:
            self._edits.remove(self._editing.path)

    def _set_typed(self) -> None:
        if self._editing and self.burn_in.isModified():
            self._set_burn_in([self._editing])

    def _set_burn_in(self, rows: list[FileRow]) -> None:
        self.burn_in.setModified(False)
        try:
            burn_in = parse_burn_in(self.burn_in.text())
        except core.InputError as error:
            self._app_model.error_message = str(error)
            self._fill_burn_in()
        else:
            self._app_model.error_message = ""
            self._edits.set_burn_in([row.path for row in rows], burn_in)
