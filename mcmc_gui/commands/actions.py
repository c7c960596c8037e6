"""The QActions that the toolbar and the menus share, and when each is enabled."""

from collections.abc import Callable
from functools import partial

from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QWidget

import core
from mcmc_gui.commands.open_run import OpenAndRun
from mcmc_gui.state.chain_edits import lacks_chains
from mcmc_gui.worker.replies import Stage
from mcmc_gui.worker.requests import Mode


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
    def __init__(self, window: QWidget, open_run: OpenAndRun) -> None:
        app_model, save_export = open_run.app_model, open_run.save_export
        self._app_model, self.open_run = app_model, open_run
        make = partial(action, window)
        self.run = make("&Run", "Ctrl+R", open_run.run, "Start afresh with what is on the left")
        self.pause = make("&Pause", "Ctrl+P", self._pause_or_resume, "Pause, or go on")
        self.step = make("S&tep", "Ctrl+.", app_model.step, "One step of each chain")
        self.stop = make("&Stop", "Ctrl+K", app_model.stop, "Stop, and keep the draws")
        about = "Finish stopped runs, or double finished ones"
        self.continue_runs = make("&Continue", "Ctrl+G", app_model.continue_runs, about)
        about = "Sample the density itself with auto, starting from this stand-in"
        self.make_exact = make("Make e&xact", "Ctrl+Shift+G", app_model.make_exact, about)
        self.pin = make("P&in", "Ctrl+D", self._pin_or_unpin, "Keep this run beside the next ones")
        self.new_model = make("&New model…", "Ctrl+N", open_run.new_model)
        self.open = make(
            "&Open…", "Ctrl+O", open_run.choose_files, "A session, model, table or chains"
        )
        self.save = make("&Save", "Ctrl+S", save_export.save, "Save the session")
        self.save_as = make("Save &as…", "Ctrl+Shift+S", save_export.save_as)
        self.export = make("&Export…", "Ctrl+E", save_export.export, "A report, or the draws")
        self.script = make("Copy as &Python", "Ctrl+Shift+C", save_export.copy_script)
        self.run_group = [self.run, self.pause, self.step, self.stop, self.continue_runs, self.pin]
        self.run_group.append(self.make_exact)

    def refresh(self) -> None:
        app_model, frame = self._app_model, self._app_model.frame
        free = app_model.can_start
        is_over = free and app_model.stage is Stage.ENDED and bool(frame.snapshots)
        current = frame.runs.get(frame.selection.run)
        has_unpinned = not all(run.is_pinned for run in frame.runs.values())
        can_save = is_over or (bool(frame.sweeps) and not app_model.is_busy)
        can_export = can_save or (free and bool(frame.files and frame.runs))
        enabled = {
            (self.run, self.open): free,
            (self.pause, self.step): free and app_model.live,
            (self.stop,): app_model.stoppable,
            (self.continue_runs,): is_over and has_unpinned and not frame.is_written_elsewhere,
            (self.pin,): is_over and current is not None and current.snapshot is not None,
            (self.script,): is_over,
            (self.make_exact,): is_over and not frame.is_written_elsewhere,
            (self.save,): can_save and not frame.is_written_elsewhere,
            (self.save_as,): can_save,
            (self.export,): can_export and not lacks_chains(app_model),
        }
        for each in (*self.run_group, self.save, self.save_as, self.script):
            modes = [Mode.SAMPLE] if each is self.pin else [Mode.SAMPLE, Mode.FIT]
            each.setVisible(app_model.mode in modes)  # every fit is kept, so none is pinned
        # It takes the room of two that an ended run has no use for.
        is_offered = is_over and current is not None and current.method == core.Surrogate.name
        self.make_exact.setVisible(is_offered and app_model.mode is Mode.SAMPLE)
        for each in (self.pause, self.step) if self.make_exact.isVisible() else ():
            each.setVisible(False)
        for actions, is_enabled in enabled.items():
            for each in actions:
                each.setEnabled(is_enabled)
        self.stop.setText("Force &stop" if app_model.is_unresponsive else "&Stop")
        self.pause.setText("Res&ume" if app_model.stage is Stage.PAUSED else "&Pause")
        self.pin.setText("Unp&in" if current and current.is_pinned else "P&in")

    def _pause_or_resume(self) -> None:
        app_model = self._app_model
        app_model.resume() if app_model.stage is Stage.PAUSED else app_model.pause()

    def _pin_or_unpin(self) -> None:
        frame = self._app_model.frame
        is_pinned = frame.runs[frame.selection.run].is_pinned
        self._app_model.unpin() if is_pinned else self._app_model.pin()
