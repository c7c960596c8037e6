"""Saves or copies the figure in view: that of `run.plot` if there is one, or else the screen's."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtGui import QActionGroup, QImage
from PySide6.QtWidgets import QApplication, QInputDialog, QMenu, QWidget

import core
from mcmc_gui.commands.actions import action
from mcmc_gui.commands.dialogs import Dialogs
from mcmc_gui.plots import images
from mcmc_gui.plots.plot import Page, Plot
from mcmc_gui.state.app_model import AppModel
from mcmc_gui.state.chain_edits import lacks_chains
from mcmc_gui.state.file_names import suggested_name
from mcmc_gui.state.preferences import Preferences
from mcmc_gui.views.tabs import Tabs
from mcmc_gui.worker.figures import FigureSpec

MM_PER_INCH = 25.4
FORMATS = {".pdf": "PDF", ".svg": "SVG", ".png": "PNG"}
WIDTH_NAMES = {"column": "&One column", "page": "&Two columns"}


class SaveFigure:
    def __init__(
        self,
        window: QWidget,
        app_model: AppModel,
        tabs: Tabs,
        dialogs: Dialogs,
        preferences: Preferences,
    ) -> None:
        self._window, self._app_model, self._tabs = window, app_model, tabs
        self._dialogs, self._preferences = dialogs, preferences
        about = "Save the plot that you last clicked, or else this tab's, as PDF, SVG or PNG"
        self.save = action(window, "Save &figure…", "Ctrl+I", self._save, about)
        self.save.setIconText("Save figure…")
        self.copy = action(window, "&Copy figure", "Ctrl+Shift+I", self._copy)
        self.widths, self._group = QMenu("Figure &width", window), QActionGroup(window)
        for name, inches in core.FIGURE_WIDTHS.items():
            text = f"{WIDTH_NAMES[name]} ({_in_mm(inches)})"
            self._group.addAction(action(window, text, "", partial(self._set_width, inches)))
        self._group.addAction(action(window, "", "", self._ask_width))
        self.widths.addActions(self._group.actions())
        self.widths.aboutToShow.connect(self._mark_width)
        tabs.save_figure.setDefaultAction(self.save)
        tabs.save_figure.setMenu(self.widths)

    def refresh(self) -> None:
        frame = self._app_model.frame
        has_plots = bool(frame.runs or frame.sweeps) and not lacks_chains(self._app_model)
        has_plots = has_plots and not self._tabs.shows_placeholder
        for each in (self.save, self.copy):
            each.setEnabled(has_plots and not self._app_model.task)

    def _in_view(self) -> FigureSpec | QWidget:
        """The plot that was last clicked or tabbed to, or else the whole tab."""
        focused, tab = self._window.focusWidget(), self._tabs.pages[self._app_model.selection.tab]
        shown: Plot | Page = tab.page
        if isinstance(focused, Plot) and focused.isVisible():
            shown = focused
        if shown.figure is None:
            return shown if isinstance(shown, Plot) else tab
        return replace(shown.figure, run=shown.figure.run or self._app_model.frame.selection.run)

    def _save(self) -> None:
        shown, app_model = self._in_view(), self._app_model
        if isinstance(shown, FigureSpec):
            title = f"Save the {shown.kind} plot, {_in_mm(self._preferences.figure_width)} wide"
            what, write = shown.kind, partial(self._write_figure, shown)
        else:
            title = "Save the plot as it is on screen"
            what = shown.title if isinstance(shown, Plot) else app_model.selection.tab.value
            write = partial(self._write_screen, shown)
        name = suggested_name(app_model.frame.title, what.lower())
        self._dialogs.get_save_path(title, FORMATS, write, name=name)

    def _write_figure(self, figure: FigureSpec, path: Path) -> None:
        app_model, width = self._app_model, self._preferences.figure_width

        def saved(_: None) -> None:
            app_model.notice = f"Saved {path.name}, {_in_mm(width)} wide"

        request = partial(figure.save, width=width, path=path)
        app_model.run_task(f"Saving {path.name}…", request, saved)
        app_model.is_writing = True

    def _write_screen(self, plot: QWidget, path: Path) -> None:
        try:
            with self._tabs.on_white(plot) as light:
                images.save_image(light, path)
        except core.InputError as error:
            self._app_model.error_message = str(error)
        else:
            self._app_model.notice = f"Saved {path.name}"

    def _copy(self) -> None:
        def copy(image: QImage) -> None:
            QApplication.clipboard().setImage(image)
            self._app_model.notice = "Copied the figure"

        if isinstance(shown := self._in_view(), FigureSpec):
            request = partial(shown.png, width=self._preferences.figure_width)
            self._app_model.run_task("Drawing…", request, lambda png: copy(QImage.fromData(png)))
        else:
            with self._tabs.on_white(shown) as light:
                copy(images.image_of(light))

    def _set_width(self, inches: float) -> None:
        self._preferences.figure_width = inches

    def _mark_width(self) -> None:
        width, named = self._preferences.figure_width, list(core.FIGURE_WIDTHS.values())
        items = self._group.actions()
        items[-1].setText("Ot&her…" if width in named else f"Ot&her ({_in_mm(width)})…")
        for item in items:
            item.setCheckable(True)
        items[named.index(width) if width in named else -1].setChecked(True)

    def _ask_width(self) -> None:
        low, high = (inches * MM_PER_INCH for inches in core.FIGURE_WIDTH_LIMITS)
        dialog = QInputDialog(self._window)
        dialog.setWindowTitle("Figure width")
        dialog.setLabelText("Width in millimetres")
        dialog.setDoubleDecimals(1)
        dialog.setDoubleRange(low, high)
        dialog.setDoubleValue(self._preferences.figure_width * MM_PER_INCH)
        dialog.doubleValueSelected.connect(lambda mm: self._set_width(round(mm / MM_PER_INCH, 6)))
        dialog.finished.connect(dialog.deleteLater)
        dialog.open()


def _in_mm(inches: float) -> str:
    return f"{inches * MM_PER_INCH:.0f} mm"
