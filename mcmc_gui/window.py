"""The main window: lays out the panels, and refreshes them from the workbench on a timer."""

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QCloseEvent, QKeySequence, QShortcut
from PySide6.QtWidgets import QMainWindow, QSplitter, QVBoxLayout, QWidget

import core
from mcmc_gui.controls.files import Files
from mcmc_gui.controls.setup_panel import SetupPanel
from mcmc_gui.controls.toolbar import Toolbar
from mcmc_gui.state.workbench import Workbench
from mcmc_gui.text import plain_label
from mcmc_gui.views.findings import Findings
from mcmc_gui.views.status import StatusBar
from mcmc_gui.views.tabs import Tabs

FRAME_MILLISECONDS = 30
SIZE = (1440, 860)
PANEL_WIDTHS = [225, 715, 340]


class Window(QMainWindow):
    def __init__(self, bench: Workbench) -> None:
        super().__init__()
        self.bench = bench
        self.files = Files(self, bench)
        self.toolbar = Toolbar(bench)
        self.setup = SetupPanel()
        self.tabs = Tabs(bench)
        self.findings = Findings(bench)
        self.status = StatusBar(bench)
        self.problem = plain_label(role="problem", wrap=True)
        self.problem.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self._lay_out()

        self.toolbar.run.triggered.connect(self._run)
        self.toolbar.open.triggered.connect(lambda: self.files.open())
        self.toolbar.save.triggered.connect(lambda: self.files.save())
        self.toolbar.export.triggered.connect(lambda: self.files.export())
        QShortcut(QKeySequence("Ctrl+Q"), self).activated.connect(self.close)
        self._closing = False
        self._timer = QTimer(self, interval=FRAME_MILLISECONDS)
        self._timer.setTimerType(Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._refresh)
        self._timer.start()
        self._refresh()

    def run_classic(self) -> None:
        """The opening show. Nobody asked for it, so nobody is asked to save it."""
        self.bench.run(self.setup.chosen(), precious=False)

    def closeEvent(self, event: QCloseEvent) -> None:
        if self.bench.writing:
            self._closing = True
            event.ignore()
        elif self.bench.unsaved:
            event.ignore()
            self.files.guard("closing", self._close_anyway)
        else:
            self._timer.stop()
            self.bench.abandon()
            event.accept()

    def _lay_out(self) -> None:
        panels = QSplitter()
        panels.setChildrenCollapsible(False)
        for panel in (self.setup, self.tabs, self.findings):
            panels.addWidget(panel)
        panels.setStretchFactor(1, 1)
        panels.setSizes(PANEL_WIDTHS)
        page = QWidget()
        column = QVBoxLayout(page)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(0)
        column.addWidget(self.problem)
        column.addWidget(panels, stretch=1)
        self.setCentralWidget(page)
        self.addToolBar(self.toolbar)
        self.setStatusBar(self.status)
        room = self.screen().availableSize()
        self.resize(min(SIZE[0], room.width()), min(SIZE[1], room.height()))

    def _refresh(self) -> None:
        self.bench.poll()
        if self._closing and not self.bench.writing:
            self._closing = False
            if not self.bench.problem:
                self.close()
        for view in (self.toolbar, self.tabs, self.findings, self.status):
            view.refresh()
        self.problem.setText(self.bench.problem)
        self.problem.setVisible(bool(self.bench.problem))
        self.setWindowTitle(" — ".join(filter(None, [self.bench.frame.title, "mcmc-tuner[*]"])))
        self.setWindowModified(self.bench.unsaved)

    def _run(self) -> None:
        try:
            setup = self.setup.chosen()
        except core.InputError as error:
            self.bench.problem = f"Cannot run: {error}"
        else:
            self.files.guard("the next run", lambda: self.bench.run(setup), waivable=True)

    def _close_anyway(self) -> None:
        self.bench.abandon()
        self._closing = True
        self.bench.problem = ""
