"""The main window: lays out the panels, and refreshes them from the workbench on a timer."""

import time
from pathlib import Path

from PySide6.QtCore import QByteArray, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QContextMenuEvent, QDragEnterEvent, QDropEvent, QShortcut
from PySide6.QtWidgets import QLineEdit, QMainWindow, QSplitter, QVBoxLayout, QWidget

from mcmc_gui import theme
from mcmc_gui.controls.dialogs import Dialogs
from mcmc_gui.controls.keeping import Keeping
from mcmc_gui.controls.launching import Launching
from mcmc_gui.controls.menus import Menus
from mcmc_gui.controls.setup_panel import SetupPanel
from mcmc_gui.controls.sweep_panel import SweepPanel
from mcmc_gui.controls.toolbar import Toolbar
from mcmc_gui.controls.verbs import Verbs
from mcmc_gui.state import examples
from mcmc_gui.state.preferences import Preferences
from mcmc_gui.state.vault import Vault
from mcmc_gui.state.workbench import EVERYTHING, Workbench
from mcmc_gui.views.banner import Banner
from mcmc_gui.views.plot import Plot
from mcmc_gui.views.results.panel import Results
from mcmc_gui.views.status import StatusBar
from mcmc_gui.views.tabs import Tabs

# Several ticks to a frame, so that the child's reply never waits long to be drawn.
TICK_MILLISECONDS = 7
# Numbers that changed faster than this could not be read.
NUMBERS_SECONDS = 0.2
SIZE = (1440, 860)
PANEL_WIDTHS = [220, 870, 350]


class Window(QMainWindow):
    def __init__(self, preferences: Preferences) -> None:
        super().__init__()
        theme.apply(preferences.theme)
        self.preferences, self._look = preferences, theme.look
        self.bench = bench = Workbench()
        self.setup, self.sweeps = SetupPanel(), SweepPanel()
        self.setup.fill(examples.classic())
        self.setup.restore(preferences.forms)
        bench.speed.starts_slowly = not self.setup.target.model
        dialogs = Dialogs(self, preferences)
        self.keeping = keeping = Keeping(bench, dialogs, preferences)
        self.launching = Launching(bench, self.setup, self.sweeps, dialogs, keeping, preferences)
        self.verbs = Verbs(self, bench, self.launching, keeping)
        self.toolbar = Toolbar(self.verbs, bench.speed)
        self.tabs = Tabs(bench, self.sweeps, self.launching.replicate)
        self.results = Results(bench)
        self.status, self.menus = StatusBar(bench), Menus(self)
        self.problem, self.hint = Banner(is_problem=True), Banner(is_problem=False)
        self._lay_out()

        self.setup.target.open.clicked.connect(self.launching.choose_model)
        self.setup.target.edit.clicked.connect(self.launching.edit_model)
        self.sweeps.button.clicked.connect(self.launching.sweep)
        for panel, verb in (
            (self.setup, self.verbs.run.trigger),
            (self.sweeps, self.sweeps.button.click),
        ):
            for editor in panel.findChildren(QLineEdit):
                editor.returnPressed.connect(verb)
        for banner in (self.problem, self.hint):
            banner.dismiss.clicked.connect(self._dismiss)
        QShortcut(Qt.Key.Key_Escape, self).activated.connect(self._dismiss)
        self._shown: object = None
        self._frame, self._refreshed = bench.frame, 0.0
        self._is_closing = self._may_drop = False
        self._timer = QTimer(self, interval=TICK_MILLISECONDS)
        self._timer.setTimerType(Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self.refresh)
        self._timer.start()

    def greet(self, files: list[Path]) -> None:
        """Open the files, or else offer what a crash left, or else start the opening show."""
        if files:
            self.open_files(files)
        elif vault := Vault.left_behind():
            self.keeping.offer_recovery(vault, otherwise=self.launching.begin)
        else:
            self.launching.begin()

    def open_files(self, paths: list[Path]) -> None:
        if self.bench.can_start:
            self.launching.open(paths)

    def set_theme(self, choice: str) -> None:
        self.preferences.theme = choice
        theme.apply(choice)

    def shut(self) -> None:
        """Stop the timer and the child. Unsaved runs stay in the vault, to be offered next time."""
        self._timer.stop()
        self.bench.close(keep=bool(self.bench.unsaved) and not self._may_drop)

    def closeEvent(self, event: QCloseEvent) -> None:
        if self.bench.is_writing:
            self._is_closing = True
            event.ignore()
        elif self.bench.unsaved and not self._may_drop:
            event.ignore()
            self.keeping.guard("closing", EVERYTHING, self._close_anyway)
        else:
            self._remember()
            self.shut()

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        plot, place = self.focusWidget(), event.globalPos()
        if isinstance(plot, Plot) and plot.rect().contains(plot.mapFromGlobal(place)):
            self.menus.plot_menu().popup(place)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        urls = event.mimeData().urls()
        if urls and all(url.isLocalFile() for url in urls) and self.bench.can_start:
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        self.open_files([Path(url.toLocalFile()) for url in event.mimeData().urls()])

    def _lay_out(self) -> None:
        self.panels = QSplitter()
        self.panels.setChildrenCollapsible(False)
        for panel in (self.setup, self.tabs, self.results):
            self.panels.addWidget(panel)
        self.panels.setStretchFactor(1, 1)
        self.panels.setSizes(PANEL_WIDTHS)
        page = QWidget()
        column = QVBoxLayout(page)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(0)
        column.addWidget(self.problem)
        column.addWidget(self.hint)
        column.addWidget(self.panels, stretch=1)
        self.setCentralWidget(page)
        self.setMenuBar(self.menus)
        self.addToolBar(self.toolbar)
        self.setStatusBar(self.status)
        self.setAcceptDrops(True)
        room = self.screen().availableSize()
        self.resize(min(SIZE[0], room.width()), min(SIZE[1], room.height()))
        self.restoreGeometry(QByteArray.fromHex(self.preferences.geometry.encode()))
        self.panels.restoreState(QByteArray.fromHex(self.preferences.panels.encode()))

    def _remember(self) -> None:
        self.preferences.geometry = bytes(self.saveGeometry().data()).hex()
        self.preferences.panels = bytes(self.panels.saveState().data()).hex()
        self.preferences.save()

    def refresh(self) -> None:
        bench = self.bench
        bench.poll()
        self.launching.notice_edits()
        if theme.look is not self._look:
            self._look, self._shown = theme.look, None
            self.tabs.restyle()
            self.toolbar.restyle()
        self.tabs.refresh()
        is_due = not bench.live or time.monotonic() >= self._refreshed + NUMBERS_SECONDS
        if bench.news != self._shown or (is_due and bench.frame is not self._frame):
            self._shown, self._frame, self._refreshed = bench.news, bench.frame, time.monotonic()
            self._refresh_panels()
        if self._is_closing and not bench.is_writing:
            self._is_closing = False
            if not bench.problem:
                self.close()

    def _refresh_panels(self) -> None:
        bench = self.bench
        for view in (self.verbs, self.toolbar.speed, self.results, self.status):
            view.refresh()
        self.menus.examples.setEnabled(bench.can_start and not bench.frame.study)
        self.problem.say(bench.problem)
        self.hint.say(bench.hint)
        title = bench.frame.title.replace("[*]", "[*][*]")
        self.setWindowTitle(" — ".join(filter(None, [title, "mcmc-tuner[*]"])))
        self.setWindowModified(bool(bench.unsaved))

    def _dismiss(self) -> None:
        if self.bench.problem:
            self.bench.problem = ""
        else:
            self.bench.hint = ""

    def _close_anyway(self) -> None:
        self._is_closing = self._may_drop = True
        self.bench.problem = ""
