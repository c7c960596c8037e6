"""The actions that the toolbar and the menus share, each enabled only when it makes sense."""

from collections.abc import Callable
from functools import partial

from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QWidget

from mcmc_gui.commands.open_run import OpenAndRun
from mcmc_gui.commands.save_export import SaveAndExport
from mcmc_gui.state.app_model import UNRESPONSIVE_SECONDS, AppModel
from mcmc_gui.worker.replies import Stage


def action(
    parent: QWidget, text: str, shortcut: str, slot: Callable[[], object], about: str = ""
) -> QAction:
    created = QAction(text, parent)
    created.setShortcut(QKeySequence(shortcut))
    native = created.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
    created.setToolTip(f"{about} ({native})" if about and shortcut else about)
    created.triggered.connect(lambda: slot())
    return created


class Actions:
    def __init__(
        self, window: QWidget, app_model: AppModel, open_run: OpenAndRun, save_export: SaveAndExport
    ) -> None:
        self._app_model, self.open_run, self.save_export = app_model, open_run, save_export
        new_action = partial(action, window)
        self.run = new_action(
            "&Run", "Ctrl+R", open_run.run, "Start afresh with what is on the left"
        )
        self.pause = new_action("&Pause", "Ctrl+P", self._pause_or_resume, "Pause, or go on")
        self.step = new_action("S&tep", "Ctrl+.", app_model.step, "One step of each chain")
        self.stop = new_action("&Stop", "Ctrl+K", app_model.stop, "Stop, and keep the draws")
        self.continue_runs = new_action(
            "&Continue",
            "Ctrl+G",
            app_model.continue_runs,
            "Finish stopped runs, or double finished ones",
        )
        self.pin = new_action(
            "P&in", "Ctrl+D", self._pin_or_unpin, "Keep this run beside the next ones"
        )
        self.new_model = new_action("&New model…", "Ctrl+N", open_run.new_model)
        self.open = new_action(
            "&Open…", "Ctrl+O", open_run.choose_files, "A session, model or chains"
        )
        self.save = new_action("&Save…", "Ctrl+S", save_export.save, "Save the session")
        self.export = new_action("&Export…", "Ctrl+E", save_export.export, "A report, or the draws")
        self.script = new_action("Copy as &Python", "Ctrl+Shift+C", save_export.copy_script)

    def refresh(self) -> None:
        app_model, frame = self._app_model, self._app_model.frame
        free = app_model.can_start
        is_over = free and app_model.stage is Stage.ENDED and bool(frame.snapshots)
        current = frame.runs.get(frame.selection.run)
        enabled = {
            (self.run, self.open): free,
            (self.pause, self.step): free and app_model.live,
            (self.stop,): app_model.stoppable,
            (self.continue_runs,): is_over
            and not all(run.is_pinned for run in frame.runs.values()),
            (self.pin,): is_over and current is not None and current.snapshot is not None,
            (self.script,): is_over,
            (self.save, self.export): is_over or (bool(frame.sweeps) and not app_model.is_busy),
        }
        for actions, is_enabled in enabled.items():
            for each in actions:
                each.setEnabled(is_enabled)
        self.stop.setText(
            "Force &stop" if app_model.seconds_waiting > UNRESPONSIVE_SECONDS else "&Stop"
        )
        self.pause.setText("Res&ume" if app_model.stage is Stage.PAUSED else "&Pause")
        self.pin.setText("Unp&in" if current and current.is_pinned else "P&in")

    def _pause_or_resume(self) -> None:
        app_model = self._app_model
        app_model.resume() if app_model.stage is Stage.PAUSED else app_model.pause()

    def _pin_or_unpin(self) -> None:
        frame = self._app_model.frame
        self._app_model.unpin() if frame.runs[
            frame.selection.run
        ].is_pinned else self._app_model.pin()
