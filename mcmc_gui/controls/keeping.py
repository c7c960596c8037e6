"""Everything that gets work out of the window, and the questions that keep it from being lost."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QApplication, QCheckBox, QWidget

import core
from mcmc_gui.controls.dialogs import Button, Dialogs
from mcmc_gui.state.preferences import Preferences
from mcmc_gui.state.vault import Vault
from mcmc_gui.state.workbench import Work, Workbench
from mcmc_gui.views import images


class Keeping:
    def __init__(self, bench: Workbench, dialogs: Dialogs, preferences: Preferences) -> None:
        self._bench, self._dialogs, self._preferences = bench, dialogs, preferences

    def save(self, then: Callable[[], None] = lambda: None) -> None:
        def use(path: Path) -> None:
            def saved() -> None:
                self._preferences.used([path])
                then()

            self._bench.save(path, saved)

        self._dialogs.write("Save the session", {".mcmc": "Session"}, use)

    def export(self) -> None:
        kinds = {suffix: kind.name for suffix, kind in core.EXPORTS.items()}
        # An export may be several files, and only core knows their names.
        self._dialogs.write("Export", kinds, self._export_to, confirm=False)

    def copy_script(self) -> None:
        def copy(script: str) -> None:
            QApplication.clipboard().setText(script)
            self._bench.notice = "Copied a script that repeats these runs"

        self._bench.script(copy)

    def save_image(self, plot: QWidget) -> None:
        def use(path: Path) -> None:
            try:
                images.save_image(plot, path)
            except core.InputError as error:
                self._bench.problem = str(error)
            else:
                self._bench.notice = f"Saved {path.name}"

        kinds = {suffix: suffix[1:].upper() for suffix in images.FORMATS}
        self._dialogs.write("Save as an image", kinds, use)

    def guard(
        self, doing: str, losing: Work, proceed: Callable[[], None], waivable: bool = False
    ) -> None:
        """Call `proceed`, but first offer to save whatever of `losing` is not saved."""
        at_risk = self._bench.unsaved & losing
        if not at_risk or (waivable and not self._preferences.asks_before_runs):
            proceed()
            return
        what = " and ".join(str(kind.name).lower() for kind in at_risk)
        question = f"These {what} are not saved. Save them before {doing}?"
        buttons = Button.Save | Button.Discard | Button.Cancel
        box = self._dialogs.question(question, buttons, Button.Save)
        box.button(Button.Discard).setText("Discard")
        if waivable:
            box.setCheckBox(QCheckBox("Do not ask before each new run", box))

        def answered(answer: int) -> None:
            if waivable and answer != Button.Cancel:
                self._preferences.asks_before_runs = not box.checkBox().isChecked()
            if answer == Button.Save:
                self.save(then=proceed)
            elif answer == Button.Discard:
                proceed()

        box.finished.connect(answered)
        box.open()

    def offer_recovery(self, vault: Vault, otherwise: Callable[[], None]) -> None:
        question = (
            f"The window did not close properly, and left unsaved runs from "
            f"{vault.written:%d %B at %H:%M}. Recover them?"
        )
        buttons = Button.Open | Button.Discard | Button.Cancel
        box = self._dialogs.question(question, buttons, Button.Open)
        names = {Button.Open: "Recover", Button.Discard: "Discard", Button.Cancel: "Later"}
        for button, name in names.items():
            box.button(button).setText(name)

        def answered(answer: int) -> None:
            if answer == Button.Open:
                self._bench.recover(vault)
            else:
                vault.destroy() if answer == Button.Discard else vault.release()
                otherwise()

        box.finished.connect(answered)
        box.open()

    def _export_to(self, path: Path, overwrite: bool = False) -> None:
        def offer_to_overwrite(message: str) -> None:
            question = f"{message.rpartition(': ')[0]}. Overwrite it?"
            box = self._dialogs.question(question, Button.Yes | Button.Cancel, Button.Cancel)
            box.button(Button.Yes).clicked.connect(lambda: self._export_to(path, overwrite=True))
            box.open()

        self._bench.export(path, overwrite, offer_to_overwrite)
