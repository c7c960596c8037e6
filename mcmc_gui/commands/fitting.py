"""Opens tables, runs and removes fits, and asks for the priors that a comparison needs."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QWidget

import core
from mcmc_gui.commands.dialogs import Button, Dialogs
from mcmc_gui.commands.priors_dialog import PriorsDialog
from mcmc_gui.commands.save_export import SaveAndExport
from mcmc_gui.state.app_model import RUNS_AND_REPLICATES, AppModel, ResultKind
from mcmc_gui.state.fit_editor import FitEditor
from mcmc_gui.state.preferences import Preferences
from mcmc_gui.views.fit import FitTab
from mcmc_gui.views.fit_panel import FitPanel
from mcmc_gui.worker.fit_types import FitSpec, FitTabData
from mcmc_gui.worker.handler import RequestHandler
from mcmc_gui.worker.replies import ErrorReply
from mcmc_gui.worker.requests import Tab

TABLES = ["Tables (*.csv *.tsv *.txt *.dat *.xlsx *.xlsm *.xls *.ods)", "All files (*)"]


class Fitting:
    def __init__(
        self,
        window: QWidget,
        app_model: AppModel,
        dialogs: Dialogs,
        save_export: SaveAndExport,
        preferences: Preferences,
    ) -> None:
        self._window, self._app_model = window, app_model
        self._dialogs, self._save_export = dialogs, save_export
        self._preferences = preferences
        self._priors: PriorsDialog | None = None
        self.editor = FitEditor(app_model)
        self.panel = panel = FitPanel(self.editor)
        panel.open.clicked.connect(self.choose_table)
        panel.reload.clicked.connect(lambda: self._read_again(None))
        panel.sheet.activated.connect(lambda _: self._read_again(panel.sheet.currentData()))

    def new_tab(self) -> FitTab:
        tab = FitTab(self.editor)
        tab.remove.clicked.connect(self.remove)
        tab.findings.set_priors.clicked.connect(self.set_priors)
        return tab

    def choose_table(self) -> None:
        def on_chosen(paths: list[Path]) -> None:
            self._preferences.add_recent(paths[:1])
            self.open(paths[0])

        self._dialogs.get_open_paths("Open a table", TABLES, on_chosen)

    def open(self, path: Path, sheet: str | None = None) -> None:
        """Earlier fits are kept, and other runs make way."""
        app_model = self._app_model

        def opened(spec: FitSpec) -> None:
            app_model.on_fits_changed(needs_saving=False)
            app_model.speed.choose(None)
            app_model.select(tab=Tab.FIT)
            self.editor.follow_selection()
            self.editor.set_spec(spec)
            self.panel.show_now()

        def proceed() -> None:
            read = partial(RequestHandler.open_table, path=path, sheet=sheet, earlier=earlier)
            app_model.hint = ""
            app_model.run_task(f"Reading {path.name}…", read, opened)

        earlier = self.editor.spec
        if app_model.can_start:
            self._offer_to_save("opening a table", proceed)

    def run(self) -> None:
        if spec := self.editor.spec:
            self.editor.set_rival(None)
            self._offer_to_save("the fit", partial(self._start, [spec]))
        else:
            self.choose_table()

    def remove(self) -> None:
        app_model, label = self._app_model, self._app_model.frame.selection.run

        def proceed() -> None:
            request = partial(RequestHandler.remove, label=label)
            app_model.run_task("Removing…", request, lambda _: app_model.on_fits_changed(True))

        if not app_model.can_start:
            return
        if ResultKind.RUNS not in app_model.unsaved:
            proceed()
            return
        question = f"Remove {label}? It is not saved."
        box = self._dialogs.question(question, Button.Yes | Button.Cancel, Button.Cancel)
        box.button(Button.Yes).setText("Remove")
        box.button(Button.Yes).clicked.connect(proceed)
        box.open()

    def set_priors(self) -> None:
        frame = self._app_model.frame
        data, label = frame.tab_data, frame.selection.run
        if not (isinstance(data, FitTabData) and data.needs_priors):
            return
        dialog = PriorsDialog(self._window, frame.fits, data.needs_priors)

        def started(labels: list[str]) -> None:
            renewed = dict(zip(dialog.specs, labels, strict=True))
            self._app_model.select(run=renewed.get(label, label))
            self.editor.set_rival(renewed.get(data.rival_label, data.rival_label))
            dialog.accept()

        def refused(error: ErrorReply) -> None:
            dialog.problem.setText(error.message)

        dialog.fit.clicked.connect(lambda: self._start([*dialog.specs.values()], started, refused))
        if self._priors:  # not deleted on closing, since a reply may still come for it
            self._priors.deleteLater()
        self._priors = dialog
        dialog.open()

    def _start(
        self,
        specs: list[FitSpec],
        on_success: Callable[[list[str]], None] | None = None,
        on_error: Callable[[ErrorReply], None] | None = None,
    ) -> None:
        app_model = self._app_model
        try:
            plan = self.panel.chosen_plan()
        except core.InputError as error:
            app_model.error_message = f"Cannot fit: {error}"
            return
        if app_model.can_start:
            started = on_success or (lambda labels: app_model.select(run=labels[0]))
            app_model.run_fits(specs, plan, started, on_error)

    def _read_again(self, sheet: str | None) -> None:
        if (spec := self.editor.spec) and spec.data.path:
            self.open(spec.data.path, sheet or spec.data.sheet)
            self.panel.show_now()  # if that sheet cannot be read, the list goes back

    def _offer_to_save(self, before: str, proceed: Callable[[], None]) -> None:
        frame = self._app_model.frame
        if any(not (run.is_pinned or label in frame.fits) for label, run in frame.runs.items()):
            self._save_export.offer_to_save(before, RUNS_AND_REPLICATES, proceed)
        else:
            proceed()
