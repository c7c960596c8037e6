"""The menu bar, from which everything can be reached by keyboard."""

from functools import partial
from itertools import zip_longest
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QActionGroup
from PySide6.QtWidgets import QAbstractItemView, QMenu, QMenuBar, QToolTip, QWidget

import core
from mcmc_gui import theme
from mcmc_gui.commands.actions import Actions, action
from mcmc_gui.commands.help import show_about, show_manual
from mcmc_gui.commands.save_figure import SaveFigure
from mcmc_gui.views.parameter_table import ParameterTable
from mcmc_gui.worker.requests import TABS, Mode, title_of_files


class Menus(QMenuBar):
    def __init__(
        self, window: QWidget, actions: Actions, figures: SaveFigure, table: ParameterTable
    ) -> None:
        super().__init__()
        self._window, self._figures = window, figures
        self._open_run = open_run = actions.open_run
        self._app_model, self._preferences = open_run.app_model, open_run.preferences
        make = partial(action, window)
        self.explain = make("&Explain this", "F1", self._explain)

        file = self.addMenu("&File")
        file.addActions([actions.new_model, actions.open])
        self.recent = file.addMenu("Open &recent")
        self.recent.aboutToShow.connect(self._list_recent)
        file.addSeparator()
        file.addActions([actions.save, actions.save_as, actions.export, actions.script])
        file.addSeparator()
        file.addActions([figures.save, figures.copy])
        file.addMenu(figures.widths)
        file.addSeparator()
        file.addAction(make("&Quit", "Ctrl+Q", window.close))

        run = self.run = self.addMenu("&Run")
        run.addActions(actions.run_group)
        run.addSeparator()
        self.asks = run.addAction("&Ask before replacing unsaved results")
        self.asks.setCheckable(True)
        self.asks.triggered.connect(partial(setattr, self._preferences, "asks_before_runs"))
        run.aboutToShow.connect(lambda: self.asks.setChecked(self._preferences.asks_before_runs))

        self._add_view_menu(table)
        self.examples = self.addMenu("E&xamples")
        self.examples.setToolTipsVisible(True)
        for group in (core.EXPERIMENTS, core.GRADIENT_EXPERIMENTS):
            if self.examples.actions():
                self.examples.addSeparator()
            for each in group.values():
                start = partial(self._open_run.example, each)
                self.examples.addAction(make(each.title, "", start, f"<qt>{each.look_for}</qt>"))
        self.manual = make("&Manual", "Ctrl+F1", partial(show_manual, window))
        self.about = make("&About", "", partial(show_about, window))
        self.addMenu("&Help").addActions([self.manual, self.explain, self.about])

    def add_modes(self, modes: QActionGroup) -> None:
        first = self.view.actions()[0]
        self.view.insertActions(first, modes.actions())
        self.view.insertSeparator(first)

    def show_mode(self, mode: Mode) -> None:
        """List only this mode's tabs, numbered as they stand."""
        self.run.menuAction().setVisible(mode is not Mode.CHAINS)
        for item, tab in zip_longest(self._tabs, TABS[mode]):
            item.setVisible(tab is not None)
            item.setText(tab.value if tab else "")

    def plot_menu(self) -> QMenu:
        menu = QMenu(self._window)
        menu.addActions([self._figures.save, self._figures.copy, self.explain])
        menu.aboutToHide.connect(menu.deleteLater)
        return menu

    def _add_view_menu(self, table: ParameterTable) -> None:
        make, view = partial(action, self._window), self.addMenu("&View")
        self.view = view
        places = range(max(map(len, TABS.values())))
        self._tabs = [make("", f"Ctrl+{at + 1}", partial(self._select_tab, at)) for at in places]
        view.addActions(self._tabs)
        view.addSeparator()
        view.addAction(make("&Next parameter", "Ctrl+Down", partial(table.select_neighbour, 1)))
        view.addAction(make("&Previous parameter", "Ctrl+Up", partial(table.select_neighbour, -1)))
        view.addSeparator()
        self.themes = QActionGroup(self)
        for choice in theme.CHOICES:
            item = make(f"&{choice.capitalize()} theme", "", partial(self._set_theme, choice))
            item.setCheckable(True)
            item.setChecked(choice == self._preferences.theme)
            view.addAction(self.themes.addAction(item))

    def _select_tab(self, place: int) -> None:
        for tab in TABS[self._app_model.mode][place : place + 1]:
            self._app_model.select(tab=tab)

    def _set_theme(self, choice: str) -> None:
        self._preferences.theme = choice
        theme.apply(choice)

    def _list_recent(self) -> None:
        self.recent.clear()
        for names in self._preferences.recent:
            paths = [Path(name) for name in names]
            text = f"{title_of_files(paths)}  ({paths[0].parent.name})".replace("&", "&&")
            reopen = partial(self._open_run.open_if_idle, paths)
            self.recent.addAction(action(self.recent, text, "", reopen))
        if self.recent.isEmpty():
            self.recent.addAction("Nothing yet").setEnabled(False)

    def _explain(self) -> None:
        widget = self._window.focusWidget() or self._window
        text = widget.toolTip() or "Point at any plot, heading or setting to have it explained."
        if isinstance(widget, QAbstractItemView):
            text = widget.currentIndex().data(Qt.ItemDataRole.ToolTipRole) or text
        QToolTip.showText(widget.mapToGlobal(widget.rect().center()), text, widget)
