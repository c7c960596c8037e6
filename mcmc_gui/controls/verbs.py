"""The actions that the toolbar and the menus share, each enabled only when it makes sense."""

from collections.abc import Callable
from functools import partial

from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QWidget

from mcmc_gui.child.messages import Stage
from mcmc_gui.controls.keeping import Keeping
from mcmc_gui.controls.launching import Launching
from mcmc_gui.state.workbench import PATIENCE_SECONDS, Workbench


def action(
    parent: QWidget, text: str, keys: str, act: Callable[[], object], about: str = ""
) -> QAction:
    made = QAction(text, parent)
    made.setShortcut(QKeySequence(keys))
    native = made.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
    made.setToolTip(f"{about} ({native})" if about and keys else about)
    made.triggered.connect(lambda: act())
    return made


class Verbs:
    def __init__(
        self, window: QWidget, bench: Workbench, launching: Launching, keeping: Keeping
    ) -> None:
        self._bench = bench
        verb = partial(action, window)
        self.run = verb("&Run", "Ctrl+R", launching.run, "Start afresh with what is on the left")
        self.pause = verb("&Pause", "Ctrl+P", self._pause_or_resume, "Pause, or go on")
        self.step = verb("S&tep", "Ctrl+.", bench.step, "One step of each chain")
        self.stop = verb("&Stop", "Ctrl+K", bench.stop, "Stop, and keep the draws")
        self.go_on = verb(
            "&Continue", "Ctrl+G", bench.go_on, "Finish stopped runs, or double finished ones"
        )
        self.pin = verb("P&in", "Ctrl+D", self._pin_or_drop, "Keep this run beside the next ones")
        self.new_model = verb("&New model…", "Ctrl+N", launching.new_model)
        self.open = verb("&Open…", "Ctrl+O", launching.choose_files, "A session, model or chains")
        self.save = verb("&Save…", "Ctrl+S", keeping.save, "Save the session")
        self.export = verb("&Export…", "Ctrl+E", keeping.export, "A report, or the draws")
        self.script = verb("Copy as &Python", "Ctrl+Shift+C", keeping.copy_script)

    def refresh(self) -> None:
        bench, frame = self._bench, self._bench.frame
        free = bench.can_start
        is_over = free and bench.stage is Stage.ENDED and bool(frame.snapshots)
        focused = frame.runs.get(frame.focus.run)
        enabled = {
            (self.run, self.open): free,
            (self.pause, self.step): free and bench.live,
            (self.stop,): bench.stoppable,
            (self.go_on,): is_over and not all(run.is_pinned for run in frame.runs.values()),
            (self.pin,): is_over and focused is not None and focused.snapshot is not None,
            (self.script,): is_over,
            (self.save, self.export): is_over or (bool(frame.sweeps) and not bench.is_busy),
        }
        for actions, is_enabled in enabled.items():
            for each in actions:
                each.setEnabled(is_enabled)
        self.stop.setText("Force &stop" if bench.silence > PATIENCE_SECONDS else "&Stop")
        self.pause.setText("Res&ume" if bench.stage is Stage.PAUSED else "&Pause")
        self.pin.setText("Unp&in" if focused and focused.is_pinned else "P&in")

    def _pause_or_resume(self) -> None:
        self._bench.resume() if self._bench.stage is Stage.PAUSED else self._bench.pause()

    def _pin_or_drop(self) -> None:
        frame = self._bench.frame
        self._bench.unpin() if frame.runs[frame.focus.run].is_pinned else self._bench.pin()
