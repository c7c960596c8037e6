"""The dialogs around Open, Save and Export. None blocks, so the plots go on behind them."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QFileDialog, QMessageBox, QWidget

import core
from mcmc_gui.state.workbench import Workbench

Button = QMessageBox.StandardButton
SESSIONS = {"Sessions (*.mcmc)": ".mcmc"}


class Files:
    def __init__(self, window: QWidget, bench: Workbench) -> None:
        self._window = window
        self._bench = bench
        self._folder = Path()
        self._ask_before_runs = True

    def open(self) -> None:
        def pick() -> None:
            dialog = self._dialog("Open a session", [*SESSIONS, "All files (*)"])
            dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
            self._show(dialog, self._bench.open)

        self.guard("opening another", pick)

    def save(self, then: Callable[[], None] = lambda: None) -> None:
        dialog = self._writing_dialog("Save the session", SESSIONS)
        self._show(dialog, partial(self._bench.save, then=then))

    def export(self) -> None:
        kinds = {f"{kind.name} (*{suffix})": suffix for suffix, kind in core.EXPORTS.items()}
        dialog = self._writing_dialog("Export the draws", kinds)
        # An export may be several files, and only core knows their names.
        dialog.setOption(QFileDialog.Option.DontConfirmOverwrite)
        self._show(dialog, self._export_to)

    def guard(self, doing: str, proceed: Callable[[], None], waivable: bool = False) -> None:
        """Call `proceed`, but first offer to save the runs that it would lose."""
        if not self._bench.unsaved or (waivable and not self._ask_before_runs):
            proceed()
            return
        question = f"These runs are not saved. Save them before {doing}?"
        box = self._question(question, Button.Save | Button.Discard | Button.Cancel)
        box.setDefaultButton(Button.Save)
        if waivable:
            box.setCheckBox(QCheckBox("Do not ask before each new run", box))

        def answered(answer: int) -> None:
            if waivable and answer != Button.Cancel:
                self._ask_before_runs = not box.checkBox().isChecked()
            if answer == Button.Save:
                self.save(then=proceed)
            elif answer == Button.Discard:
                proceed()

        box.finished.connect(answered)
        box.open()

    def _export_to(self, path: Path, overwrite: bool = False) -> None:
        def offer_to_overwrite(message: str) -> None:
            box = self._question(f"{message}.\n\nOverwrite?", Button.Yes | Button.Cancel)
            box.setDefaultButton(Button.Cancel)
            box.button(Button.Yes).clicked.connect(lambda: self._export_to(path, overwrite=True))
            box.open()

        self._bench.export(path, overwrite, offer_to_overwrite)

    def _question(self, text: str, buttons: QMessageBox.StandardButton) -> QMessageBox:
        box = QMessageBox(QMessageBox.Icon.Question, "mcmc-tuner", text, buttons, self._window)
        box.setTextFormat(Qt.TextFormat.PlainText)
        box.finished.connect(box.deleteLater)
        return box

    def _dialog(self, title: str, filters: list[str]) -> QFileDialog:
        dialog = QFileDialog(self._window, title, str(self._folder))
        dialog.setNameFilters(filters)
        dialog.finished.connect(dialog.deleteLater)
        return dialog

    def _writing_dialog(self, title: str, suffixes: dict[str, str]) -> QFileDialog:
        dialog = self._dialog(title, list(suffixes))
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.setDefaultSuffix(next(iter(suffixes.values())))
        dialog.filterSelected.connect(lambda kind: dialog.setDefaultSuffix(suffixes[kind]))
        return dialog

    def _show(self, dialog: QFileDialog, use: Callable[[Path], None]) -> None:
        def accepted() -> None:
            path = Path(dialog.selectedFiles()[0])
            self._folder = path.parent
            use(path)

        dialog.accepted.connect(accepted)
        dialog.open()
