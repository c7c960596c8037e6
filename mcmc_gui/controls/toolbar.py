"""The row of verbs, each enabled only when it makes sense."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QSizePolicy, QStyle, QToolBar

from mcmc_gui.controls.speed_control import SpeedControl
from mcmc_gui.state.workbench import Stage, Workbench

Icon = QStyle.StandardPixmap


class Toolbar(QToolBar):
    def __init__(self, bench: Workbench) -> None:
        super().__init__("Run")
        self._bench = bench
        self.setMovable(False)
        self.toggleViewAction().setVisible(False)
        self.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.setIconSize(self.iconSize() * 2 / 3)

        self.run = self._verb("Run", Icon.SP_MediaPlay, "Ctrl+R", "Start afresh")
        self.pause = self._verb("Resume", Icon.SP_MediaPause, "Ctrl+P", "Pause, or go on")
        self.step = self._verb("Step", Icon.SP_MediaSkipForward, "Ctrl+.", "One step of each chain")
        self.stop = self._verb("Stop", Icon.SP_MediaStop, "Ctrl+K", "Stop, and keep the draws")
        self.addSeparator()
        self.speed = SpeedControl(bench.speed)
        self.speed.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        self.addWidget(self.speed)
        self.open = self._verb("Open", Icon.SP_DialogOpenButton, "Ctrl+O", "Open a session")
        self.save = self._verb("Save", Icon.SP_DialogSaveButton, "Ctrl+S", "Save the session")
        self.export = self._verb("Export", Icon.SP_FileIcon, "Ctrl+E", "Write the draws for others")

        # Sized for the longer of its two words, so that Step never moves from under the pointer.
        button = self.widgetForAction(self.pause)
        button.setFixedWidth(button.sizeHint().width())
        self.pause.triggered.connect(self._pause_or_resume)
        self.step.triggered.connect(bench.step)
        self.stop.triggered.connect(bench.stop)

    def refresh(self) -> None:
        stage, free = self._bench.stage, not self._bench.chore
        for action in (self.run, self.open):
            action.setEnabled(free and stage not in (Stage.STOPPING, Stage.JUDGING))
        for action in (self.pause, self.step):
            action.setEnabled(free and self._bench.live)
        for action in (self.save, self.export):
            action.setEnabled(free and stage is Stage.ENDED and bool(self._bench.frame.snapshots))
        self.stop.setEnabled(self._bench.stoppable)
        self.stop.setText("Force stop" if self._bench.stuck else "Stop")
        self.pause.setText("Resume" if stage is Stage.PAUSED else "Pause")
        self.speed.refresh()

    def _verb(self, text: str, icon: QStyle.StandardPixmap, keys: str, about: str) -> QAction:
        action = self.addAction(self.style().standardIcon(icon), text)
        action.setShortcut(QKeySequence(keys))
        native = action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
        action.setToolTip(f"{about} ({native})")
        return action

    def _pause_or_resume(self) -> None:
        if self._bench.stage is Stage.PAUSED:
            self._bench.resume()
        else:
            self._bench.pause()
