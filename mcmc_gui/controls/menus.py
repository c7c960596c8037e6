"""The menu bar, from which everything can be reached by keyboard."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtGui import QActionGroup
from PySide6.QtWidgets import QAbstractItemView, QMenu, QMenuBar, QToolTip, QWidget

import core
from mcmc_gui import theme
from mcmc_gui.child.orders import Tab
from mcmc_gui.controls.verbs import action
from mcmc_gui.views.images import copy_image
from mcmc_gui.views.plot import Plot

if TYPE_CHECKING:
    from mcmc_gui.window import Window


class Menus(QMenuBar):
    def __init__(self, window: Window) -> None:
        super().__init__()
        self._window = window
        verbs, verb = window.verbs, partial(action, window)
        self.save_image = verb("Save &image…", "Ctrl+I", self._save_image)
        self.copy_image = verb("&Copy image", "Ctrl+Shift+I", self._copy_image)
        self.explain = verb("&Explain this", "F1", self._explain)

        file = self.addMenu("&File")
        file.addActions([verbs.new_model, verbs.open])
        self.recent = file.addMenu("Open &recent")
        self.recent.aboutToShow.connect(self._list_recent)
        file.addSeparator()
        file.addActions([verbs.save, verbs.export, verbs.script, self.save_image, self.copy_image])
        file.addSeparator()
        file.addAction(verb("&Quit", "Ctrl+Q", window.close))

        run = self.addMenu("&Run")
        run.addActions([verbs.run, verbs.pause, verbs.step, verbs.stop, verbs.go_on, verbs.pin])
        run.addSeparator()
        self.asks = run.addAction("&Ask before replacing unsaved results")
        self.asks.setCheckable(True)
        self.asks.triggered.connect(partial(setattr, window.preferences, "asks_before_runs"))
        run.aboutToShow.connect(lambda: self.asks.setChecked(window.preferences.asks_before_runs))

        self._add_view_menu()
        self.examples = self.addMenu("E&xamples")
        self.examples.setToolTipsVisible(True)
        for each in core.EXPERIMENTS.values():
            start = partial(window.launching.example, each)
            self.examples.addAction(verb(each.title, "", start, f"<qt>{each.look_for}</qt>"))
        self.addMenu("&Help").addAction(self.explain)

    def plot_menu(self) -> QMenu:
        menu = QMenu(self._window)
        menu.addActions([self.save_image, self.copy_image, self.explain])
        menu.aboutToHide.connect(menu.deleteLater)
        return menu

    def _add_view_menu(self) -> None:
        window, verb, view = self._window, partial(action, self._window), self.addMenu("&View")
        for number, tab in enumerate(Tab, 1):
            view.addAction(verb(tab.value, f"Ctrl+{number}", partial(window.bench.attend, tab=tab)))
        view.addSeparator()
        neighbour = window.results.parameters.neighbour
        view.addAction(verb("&Next parameter", "Ctrl+Down", partial(neighbour, 1)))
        view.addAction(verb("&Previous parameter", "Ctrl+Up", partial(neighbour, -1)))
        view.addSeparator()
        self.themes = QActionGroup(self)
        for choice in theme.CHOICES:
            item = verb(f"&{choice.capitalize()} theme", "", partial(window.set_theme, choice))
            item.setCheckable(True)
            item.setChecked(choice == window.preferences.theme)
            view.addAction(self.themes.addAction(item))

    def _list_recent(self) -> None:
        self.recent.clear()
        for names in self._window.preferences.recent:
            paths = [Path(name) for name in names]
            more = f" and {len(paths) - 1} more" if len(paths) > 1 else ""
            text = f"{paths[0].name}{more}  ({paths[0].parent.name})".replace("&", "&&")
            self.recent.addAction(
                action(self.recent, text, "", partial(self._window.open_files, paths))
            )
        if self.recent.isEmpty():
            self.recent.addAction("Nothing yet").setEnabled(False)

    def _subject(self) -> QWidget:
        """The plot that was last clicked or tabbed to, or else the whole tab."""
        focused = self._window.focusWidget()
        is_plot = isinstance(focused, Plot) and focused.isVisible()
        return focused if focused and is_plot else self._window.tabs.currentWidget()

    def _save_image(self) -> None:
        self._window.keeping.save_image(self._subject())

    def _copy_image(self) -> None:
        copy_image(self._subject())
        self._window.bench.notice = "Copied the image"

    def _explain(self) -> None:
        widget = self._window.focusWidget() or self._window
        words = widget.toolTip() or "Point at any plot, heading or setting to have it explained."
        if isinstance(widget, QAbstractItemView):
            words = widget.currentIndex().data(Qt.ItemDataRole.ToolTipRole) or words
        QToolTip.showText(widget.mapToGlobal(widget.rect().center()), words, widget)
