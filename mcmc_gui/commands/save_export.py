"""Saves and exports results, and asks before unsaved ones are discarded."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QApplication, QCheckBox

import core
from mcmc_gui.commands.dialogs import Button, Dialogs
from mcmc_gui.state.app_model import AppModel, ResultKind
from mcmc_gui.state.autosave import AutosaveFolder
from mcmc_gui.state.file_names import suggested_name
from mcmc_gui.state.preferences import Preferences


class SaveAndExport:
    def __init__(self, app_model: AppModel, dialogs: Dialogs, preferences: Preferences) -> None:
        self._app_model, self._dialogs, self._preferences = app_model, dialogs, preferences

    def save(self, on_success: Callable[[], None] = lambda: None) -> None:
        """To the file that these runs came from or were last saved in, if there is one."""
        if path := self._app_model.session_file:
            self._save_to(on_success, path)
        else:
            self.save_as(on_success)

    def save_as(self, on_success: Callable[[], None] = lambda: None) -> None:
        on_chosen, name = partial(self._save_to, on_success), self._name()
        self._dialogs.get_save_path("Save the session", {".mcmc": "Session"}, on_chosen, name=name)

    def export(self) -> None:
        kinds = {suffix: kind.name for suffix, kind in core.EXPORTS.items()}
        name = self._name("results")  # never that of the data or the chains that were read
        # An export may be several files, and only core knows their names.
        self._dialogs.get_save_path("Export", kinds, self._export_to, confirm=False, name=name)

    def copy_script(self) -> None:
        def copy(script: str) -> None:
            QApplication.clipboard().setText(script)
            self._app_model.notice = "Copied a script that repeats these runs"

        self._app_model.script(copy)

    def offer_to_save(
        self,
        before: str,
        losing: ResultKind,
        proceed: Callable[[], None],
        optional: bool = False,
    ) -> None:
        """Offer to save unsaved results of the kinds in `losing`, then call `proceed`.

        The user can switch off an `optional` question.
        """
        at_risk = self._app_model.unsaved & losing
        if not at_risk or (optional and not self._preferences.asks_before_runs):
            proceed()
            return
        what = " and ".join(str(kind.name).lower() for kind in at_risk)
        question = f"These {what} are not saved. Save them before {before}?"
        buttons = Button.Save | Button.Discard | Button.Cancel
        box = self._dialogs.question(question, buttons, Button.Save)
        box.button(Button.Discard).setText("Discard")
        if optional:
            box.setCheckBox(QCheckBox("Do not ask before each new run", box))

        def answered(answer: int) -> None:
            if optional and answer != Button.Cancel:
                self._preferences.asks_before_runs = not box.checkBox().isChecked()
            if answer == Button.Save:
                self.save(on_success=proceed)
            elif answer == Button.Discard:
                proceed()

        box.finished.connect(answered)
        box.open()

    def offer_recovery(self, autosave: AutosaveFolder, on_declined: Callable[[], None]) -> None:
        question = (
            f"The window did not close properly, and left unsaved runs from "
            f"{autosave.modified_at:%d %B at %H:%M}. Recover them?"
        )
        buttons = Button.Open | Button.Discard | Button.Cancel
        box = self._dialogs.question(question, buttons, Button.Open)
        names = {Button.Open: "Recover", Button.Discard: "Discard", Button.Cancel: "Later"}
        for button, name in names.items():
            box.button(button).setText(name)

        def answered(answer: int) -> None:
            if answer == Button.Open:
                self._app_model.recover(autosave)
            else:
                autosave.destroy() if answer == Button.Discard else autosave.release()
                on_declined()

        box.finished.connect(answered)
        box.open()

    def _name(self, what: str = "") -> str:
        return suggested_name(self._app_model.frame.title, what)

    def _save_to(self, on_success: Callable[[], None], path: Path) -> None:
        def saved() -> None:
            self._preferences.add_recent([path])
            on_success()

        self._app_model.save(path, saved)

    def _export_to(self, path: Path, overwrite: bool = False) -> None:
        def offer_to_overwrite(message: str) -> None:
            question = f"{message.rpartition(': ')[0]}. Overwrite it?"
            box = self._dialogs.question(question, Button.Yes | Button.Cancel, Button.Cancel)
            box.button(Button.Yes).clicked.connect(lambda: self._export_to(path, overwrite=True))
            box.open()

        self._app_model.export(path, overwrite, offer_to_overwrite)
