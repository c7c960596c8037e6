"""Message boxes and file dialogs. None blocks, so the plots keep updating behind them."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QMessageBox, QWidget

from mcmc_gui.state.preferences import Preferences

Button = QMessageBox.StandardButton


class Dialogs:
    def __init__(self, window: QWidget, preferences: Preferences) -> None:
        self._window, self._preferences = window, preferences

    def question(self, text: str, buttons: Button, default: Button) -> QMessageBox:
        """The caller connects to it and opens it."""
        box = QMessageBox(QMessageBox.Icon.Question, "mcmc-tuner", text, buttons, self._window)
        box.setTextFormat(Qt.TextFormat.PlainText)
        box.setDefaultButton(default)
        box.finished.connect(box.deleteLater)
        return box

    def get_open_paths(
        self, title: str, filters: list[str], on_chosen: Callable[[list[Path]], None]
    ) -> None:
        dialog = self._dialog(title, filters, on_chosen)
        dialog.setFileMode(QFileDialog.FileMode.ExistingFiles)
        dialog.open()

    def get_save_path(
        self,
        title: str,
        kinds: dict[str, str],
        on_chosen: Callable[[Path], None],
        confirm: bool = True,
        name: str = "",
    ) -> None:
        """`kinds` names the format of each suffix. `name` is offered, with the first of them."""
        suffixes = {f"{name} (*{suffix})": suffix for suffix, name in kinds.items()}
        dialog = self._dialog(title, list(suffixes), lambda paths: on_chosen(paths[0]))
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.setOption(QFileDialog.Option.DontConfirmOverwrite, not confirm)
        dialog.setDefaultSuffix(next(iter(kinds)))
        if name:
            dialog.selectFile(name + next(iter(kinds)))
        dialog.filterSelected.connect(lambda kind: dialog.setDefaultSuffix(suffixes[kind]))
        dialog.open()

    def _dialog(
        self, title: str, filters: list[str], on_chosen: Callable[[list[Path]], None]
    ) -> QFileDialog:
        def accepted() -> None:
            paths = [Path(name) for name in dialog.selectedFiles()]
            self._preferences.folder = str(paths[0].parent)
            on_chosen(paths)

        dialog = QFileDialog(self._window, title, self._preferences.folder)
        dialog.setNameFilters(filters)
        dialog.accepted.connect(accepted)
        dialog.finished.connect(dialog.deleteLater)
        return dialog
