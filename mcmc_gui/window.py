"""The main window: lays out the panels, and refreshes them from the app model on a timer."""

import time
from functools import partial
from pathlib import Path

from PySide6.QtCore import QByteArray, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QContextMenuEvent, QDragEnterEvent, QDropEvent, QShortcut
from PySide6.QtWidgets import (
    QLineEdit,
    QMainWindow,
    QSplitter,
    QStackedWidget,
    QVBoxLayout,
    QWidget,
)

from mcmc_gui import theme
from mcmc_gui.commands.actions import Actions
from mcmc_gui.commands.add_chains import add_chains, choose_chains
from mcmc_gui.commands.dialogs import Dialogs
from mcmc_gui.commands.fitting import Fitting
from mcmc_gui.commands.menus import Menus
from mcmc_gui.commands.open_run import OpenAndRun
from mcmc_gui.commands.save_export import SaveAndExport
from mcmc_gui.commands.save_figure import SaveFigure
from mcmc_gui.commands.teaching import Teaching
from mcmc_gui.commands.toolbar import Toolbar
from mcmc_gui.controls.mode_switch import ModeSwitch
from mcmc_gui.controls.placement import first_geometry
from mcmc_gui.controls.setup_panel import SetupPanel, SweepPanel
from mcmc_gui.plots.plot import Plot
from mcmc_gui.state import examples
from mcmc_gui.state.app_model import ALL_RESULTS, AppModel
from mcmc_gui.state.autosave import AutosaveFolder
from mcmc_gui.state.chain_edits import lacks_chains
from mcmc_gui.state.preferences import Preferences
from mcmc_gui.views.chains_panel import ChainsPanel
from mcmc_gui.views.results import ResultsPanel
from mcmc_gui.views.status import Banner, StatusBar
from mcmc_gui.views.tabs import Tabs
from mcmc_gui.worker.requests import Mode, Tab

# The timer ticks several times a frame, so that a reply from the worker is drawn promptly.
TICK_MILLISECONDS = 7
# Tables and labels refresh at this interval during a run, so that they can be read.
NUMBERS_SECONDS = 0.2
PANEL_WIDTHS = [220, 870, 350]


class Window(QMainWindow):
    def __init__(self, preferences: Preferences) -> None:
        super().__init__()
        theme.apply(preferences.theme)
        theme.set_sizes(is_teaching=False, zoom=0)  # the controls measure the system's font
        self.preferences, self._scheme = preferences, theme.scheme
        self.app_model = app_model = AppModel()
        self.setup, self.sweeps = SetupPanel(), SweepPanel()
        self.setup.fill(examples.classic())
        self.setup.restore(preferences.forms)
        app_model.speed.starts_slowly = not self.setup.target.model
        dialogs = Dialogs(self, preferences)
        self.save_export = save_export = SaveAndExport(app_model, dialogs, preferences)
        self.fitting = Fitting(self, app_model, dialogs, save_export, preferences)
        self.open_run = OpenAndRun(
            app_model, self.setup, self.sweeps, dialogs, save_export, preferences, self.fitting
        )
        self.app_actions = Actions(self, self.open_run)
        self.toolbar = Toolbar(self.app_actions, app_model.speed)
        self.modes = ModeSwitch(app_model)
        self.toolbar.insertWidget(self.toolbar.actions()[0], self.modes)
        self.tabs = Tabs(app_model, self.sweeps, self.open_run.replicate, self.fitting.new_tab)
        self.results = ResultsPanel(app_model)
        self.status = StatusBar(app_model)
        self.figures = SaveFigure(self, app_model, self.tabs, dialogs, preferences)
        self.menus = Menus(self, self.app_actions, self.figures, self.results.parameters)
        self.side_panels: dict[Mode, QWidget] = {Mode.SAMPLE: self.setup}
        self.menus.add_modes(self.modes.group)
        self.chains = self.side_panels[Mode.CHAINS] = ChainsPanel(app_model)
        self.side_panels[Mode.FIT] = self.fitting.panel
        self.error_banner, self.hint = Banner(is_error=True), Banner(is_error=False)
        self._lay_out()
        self.open_run.on_example = self.tabs.show_example
        self.teaching = Teaching(self, preferences, self._refresh_panels)
        self.teaching.add_to(self.menus.view)
        self.toolbar.addAction(self.teaching.toggle)
        controls = self.menus, self.toolbar, self._left, self.results
        self.teaching.start(controls)

        self.setup.target.open.clicked.connect(self.open_run.choose_model)
        self.setup.target.edit.clicked.connect(self.open_run.edit_model)
        self.chains.add.clicked.connect(lambda: choose_chains(self.open_run))
        self.chains.files_dropped.connect(partial(add_chains, self.open_run))
        self.fitting.panel.submitted.connect(self.app_actions.run.trigger)
        self.sweeps.button.clicked.connect(self.open_run.sweep)
        for panel, submit in (
            (self.setup, self.app_actions.run.trigger),
            (self.fitting.panel.plan, self.app_actions.run.trigger),
            (self.sweeps, self.sweeps.button.click),
        ):
            for editor in panel.findChildren(QLineEdit):
                editor.returnPressed.connect(submit)
        for banner in (self.error_banner, self.hint):
            banner.dismiss.clicked.connect(self._dismiss)
        QShortcut(Qt.Key.Key_Escape, self).activated.connect(self._dismiss)
        self._shown_state: object = None
        self._frame, self._refreshed = app_model.frame, 0.0
        self._is_closing = self._may_discard = False
        self._timer = QTimer(self, interval=TICK_MILLISECONDS)
        self._timer.setTimerType(Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self.refresh)
        self._timer.start()

    def open_initial(self, files: list[Path]) -> None:
        """Open the files, or else offer to recover runs after a crash, or else start the demo."""
        if files:
            self.open_run.open_if_idle(files)
        elif autosave := AutosaveFolder.find_orphaned():
            self.save_export.offer_recovery(autosave, on_declined=self.open_run.start_demo)
        else:
            self.open_run.start_demo()

    def shut_down(self) -> None:
        """Stop the timer and the worker. Unsaved runs stay on disk, to be recovered next time."""
        self._timer.stop()
        self.app_model.close(keep=bool(self.app_model.unsaved) and not self._may_discard)

    def closeEvent(self, event: QCloseEvent) -> None:
        if self.app_model.is_writing:
            self._is_closing = True
            event.ignore()
        elif self.app_model.unsaved and not self._may_discard:
            event.ignore()
            self.save_export.offer_to_save("closing", ALL_RESULTS, self._close_anyway)
        else:
            self._save_preferences()
            self.shut_down()

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        plot, place = self.focusWidget(), event.globalPos()
        if isinstance(plot, Plot) and plot.rect().contains(plot.mapFromGlobal(place)):
            self.menus.plot_menu().popup(place)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        urls = event.mimeData().urls()
        if urls and all(url.isLocalFile() for url in urls) and self.app_model.can_start:
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        self.open_run.open_if_idle([Path(url.toLocalFile()) for url in event.mimeData().urls()])

    def _lay_out(self) -> None:
        self.panels = QSplitter()
        self.panels.setChildrenCollapsible(False)
        self._left = QStackedWidget()
        self._side_widths: dict[QWidget | None, int] = {}
        for side in self.side_panels.values():
            self._left.addWidget(side)
        self._show_side(self.setup)
        for panel in (self._left, self.tabs, self.results):
            self.panels.addWidget(panel)
        self.panels.setStretchFactor(1, 1)
        self.panels.setSizes(PANEL_WIDTHS)
        page = QWidget()
        column = QVBoxLayout(page)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(0)
        column.addWidget(self.error_banner)
        column.addWidget(self.hint)
        column.addWidget(self.open_run.reading.banner)
        column.addWidget(self.panels, stretch=1)
        self.setCentralWidget(page)
        self.setMenuBar(self.menus)
        self.addToolBar(self.toolbar)
        self.setStatusBar(self.status)
        self.setAcceptDrops(True)
        self.setGeometry(first_geometry(self.screen().availableGeometry()))
        self.restoreGeometry(QByteArray.fromHex(self.preferences.geometry.encode()))
        self.panels.restoreState(QByteArray.fromHex(self.preferences.panels.encode()))

    def _save_preferences(self) -> None:
        self.preferences.geometry = bytes(self.saveGeometry().data()).hex()
        self.preferences.panels = bytes(self.panels.saveState().data()).hex()
        self.preferences.save()

    def refresh(self) -> None:
        app_model = self.app_model
        app_model.poll()
        self.open_run.check_model_file()
        self.open_run.take_saved_setup()
        if theme.scheme is not self._scheme:
            self._scheme, self._shown_state = theme.scheme, None
            self.tabs.restyle()
            self.toolbar.restyle()
            self.teaching.refresh()
        self.fitting.panel.refresh()
        self.tabs.refresh()
        is_due = not app_model.live or time.monotonic() >= self._refreshed + NUMBERS_SECONDS
        state, frame = app_model.display_state, app_model.frame
        if state != self._shown_state or (is_due and frame is not self._frame):
            self._shown_state, self._frame, self._refreshed = state, frame, time.monotonic()
            self._refresh_panels()
        if self._is_closing and not app_model.is_writing:
            self._is_closing = False
            if not app_model.error_message:
                self.close()

    def _refresh_panels(self) -> None:
        app_model = self.app_model
        for view in (self.app_actions, self.figures, self.toolbar.speed, self.results, self.status):
            view.refresh()
        self.modes.refresh()
        self.chains.refresh()
        self.open_run.reading.refresh()
        self.toolbar.show_run_controls(app_model.mode is not Mode.CHAINS)
        self.menus.show_mode(app_model.mode)
        self._show_side(self.side_panels[app_model.mode])
        self.menus.examples.setEnabled(app_model.can_start and not app_model.frame.study)
        has_panels = self.teaching.panels.isChecked()
        has_own_verdict = app_model.selection.tab in (Tab.RESULTS, Tab.FIT)
        self.results.setVisible(has_panels and not (has_own_verdict or lacks_chains(app_model)))
        self._left.setVisible(has_panels or app_model.mode is not Mode.SAMPLE)
        self.error_banner.set_text(app_model.error_message)
        self.hint.set_text(app_model.hint)
        title = app_model.frame.title.replace("[*]", "[*][*]")
        self.setWindowTitle(" — ".join(filter(None, [title, "mcmc-tuner[*]"])))
        self.setWindowModified(bool(app_model.unsaved))

    def _show_side(self, side: QWidget) -> None:
        """Each mode's panel has its own width, and the tabs take what is left."""
        earlier = self._left.currentWidget()
        self._left.setMinimumWidth(side.minimumWidth() or side.minimumSizeHint().width())
        if side is not earlier:
            # A hidden panel reports a width of 0, which it must not keep.
            sizes = zip(self.panels.sizes(), PANEL_WIDTHS, strict=True)
            left, _, right = (size or usual for size, usual in sizes)
            self._side_widths[earlier] = left
            width = max(self._side_widths.get(side, left), self._left.minimumWidth())
            self._left.setCurrentWidget(side)
            self.panels.setSizes([width, max(self.panels.width() - width - right, 1), right])

    def _dismiss(self) -> None:
        if self.app_model.error_message:
            self.app_model.error_message = ""
        else:
            self.app_model.hint = ""
            self.open_run.reading.withdraw()

    def _close_anyway(self) -> None:
        self._is_closing = self._may_discard = True
        self.app_model.error_message = ""
