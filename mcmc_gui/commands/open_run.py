"""Starts runs, sweeps and examples, and opens models, sessions, tables and chains."""

from __future__ import annotations

import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices

import core
from mcmc_gui.commands.data_or_chains import DataOrChains
from mcmc_gui.commands.dialogs import Dialogs
from mcmc_gui.commands.fitting import Fitting
from mcmc_gui.commands.save_export import SaveAndExport
from mcmc_gui.controls.setup_panel import SetupPanel, SweepPanel
from mcmc_gui.state import examples
from mcmc_gui.state.app_model import ALL_RESULTS, RUNS_AND_REPLICATES, AppModel, ResultKind
from mcmc_gui.state.file_watcher import FileWatcher
from mcmc_gui.state.preferences import Preferences
from mcmc_gui.worker.requests import Mode, SweepRequest, Tab, TargetSpec

TEMPLATE = Path(__file__).parents[1] / "resources" / "model.py.txt"
MODELS = "Models (*.py)"
FILTERS = ["Sessions, models, tables and chains (*)", "Sessions (*.mcmc)", MODELS]


@dataclass
class OpenAndRun:
    app_model: AppModel
    setup: SetupPanel
    sweeps: SweepPanel
    dialogs: Dialogs
    save_export: SaveAndExport
    preferences: Preferences
    fitting: Fitting
    on_example: Callable[[core.Experiment], None] = lambda experiment: None
    _watcher: FileWatcher = field(default_factory=FileWatcher)

    def __post_init__(self) -> None:
        self.reading = DataOrChains(self.app_model, self.fitting.open, self.open_chains)

    def start_demo(self) -> None:
        """Run the comparison shown at startup, unless a user's model is selected."""
        if not self.setup.target.model:
            with self._showing_input_errors("run"):
                self.app_model.run(setup := self.setup.chosen(), needs_saving=False)
                if examples.is_classic(setup):
                    self.app_model.hint = examples.caption(examples.RACE)

    def run(self) -> None:
        self.reading.withdraw()
        self.fitting.run() if self.app_model.mode is Mode.FIT else self._sample()

    def _sample(self) -> None:
        def proceed() -> None:
            self.preferences.forms = self.setup.texts()
            self._watcher.watch(setup.target.model)
            self.app_model.run(setup)

        with self._showing_input_errors("run"):
            setup = self.setup.chosen()
            self._offer_to_save("the next run", RUNS_AND_REPLICATES, proceed)

    def sweep(self) -> None:
        with self._showing_input_errors("sweep"):
            proceed = partial(self.app_model.sweep, self._sweep_request())
            self._offer_to_save("the next sweep", ResultKind.SWEEPS, proceed)

    def replicate(self) -> None:
        self._offer_to_save("the next ones", ResultKind.REPLICATES, self.app_model.replicate)

    def example(self, experiment: core.Experiment) -> None:
        def proceed() -> None:
            app_model, setup = self.app_model, examples.for_experiment(experiment)
            self.setup.fill(setup)
            app_model.set_mode(Mode.SAMPLE)
            app_model.select(tab=examples.tab_for(experiment))
            self.on_example(experiment)
            app_model.speed.choose(None)
            app_model.speed.starts_slowly = experiment.kind == "compare"
            if experiment.kind == "sweep":
                proposal = experiment.methods[0].plain()["proposal"]
                asked = experiment.dims, experiment.starts, experiment.budget, proposal
                for name, value in zip(self.sweeps.form.editors, asked, strict=True):
                    self.sweeps.form.fill(name, value)
                with self._showing_input_errors("sweep"):
                    app_model.sweep(self._sweep_request(), needs_saving=False)
            elif experiment.kind == "replicate":
                sizes = {"count": experiment.count, "draws": experiment.budget}
                replicate = partial(app_model.replicate, needs_saving=False, **sizes)
                app_model.run(setup, needs_saving=False, on_success=replicate)
            else:
                app_model.run(setup, needs_saving=False)
            app_model.hint = examples.caption(experiment)

        losing = ResultKind.SWEEPS if experiment.kind == "sweep" else RUNS_AND_REPLICATES
        self.save_export.offer_to_save("the example", losing, proceed)

    def choose_files(self) -> None:
        self.dialogs.get_open_paths(
            "Open a session, a model, a table or chains", FILTERS, self.open
        )

    def choose_model(self) -> None:
        self.dialogs.get_open_paths("Open a model", [MODELS], self.open)

    def open_if_idle(self, paths: list[Path]) -> None:
        if self.app_model.can_start:
            self.open(paths)

    def open(self, paths: list[Path]) -> None:
        """A model is run, a session is shown, and anything else is data or chains."""
        paths = [path.absolute() for path in paths]
        suffixes = {path.suffix.lower() for path in paths}
        if len(paths) > 1 and suffixes & {".py", ".mcmc"}:
            self.app_model.error_message = "Open one model or one session at a time."
            return
        self.preferences.add_recent(paths)
        self.reading.withdraw()
        if suffixes == {".py"}:
            self._select_model(paths[0])
            self._sample()
        elif suffixes == {".mcmc"}:
            proceed = partial(self.app_model.open_session, paths[0])
            self.save_export.offer_to_save("opening another", ALL_RESULTS, proceed)
        else:
            self.reading.open(paths)

    def open_chains(self, paths: list[Path]) -> None:
        proceed = partial(self.app_model.open_chains, paths)
        self.save_export.offer_to_save("opening chains", RUNS_AND_REPLICATES, proceed)

    def new_model(self) -> None:
        def on_chosen(path: Path) -> None:
            try:
                shutil.copyfile(TEMPLATE, path)
            except OSError as error:
                self.app_model.error_message = f"cannot write {path}: {error.strerror}"
                return
            self.preferences.add_recent([path])
            self._select_model(path)
            self.app_model.hint = (
                f"{path.name} fits a line. Put your own model in it, then press Run."
            )
            self.edit_model()

        self.dialogs.get_save_path("New model", {".py": "Model"}, on_chosen)

    def edit_model(self) -> None:
        path = self.setup.target.model
        if path and not QDesktopServices.openUrl(QUrl.fromLocalFile(path)):
            self.app_model.error_message = (
                f"The system has no editor for {path}: open it in one yourself."
            )

    def take_saved_setup(self) -> None:
        """Fill the left-hand panel from a session that was just opened or recovered."""
        if setup := self.app_model.saved_setup:
            self.app_model.saved_setup = None
            with self._showing_input_errors("show the session's settings"):
                self.setup.fill(setup)
            if setup.target.model:
                self.app_model.speed.choose(None)

    def check_model_file(self) -> None:
        if (path := self._watcher.edited()) and path == self.setup.target.model:
            self.app_model.hint = (
                f"{path.name} has changed on disk. Press Run to use the new version."
            )

    def _sweep_request(self) -> SweepRequest:
        return self.sweeps.chosen(self.setup.target, self.setup.advanced.values()["seed"])

    def _select_model(self, model: Path) -> None:
        """Select a model file. The settings are reset only when it replaces a built-in target."""
        self.app_model.set_mode(Mode.SAMPLE)
        if self.setup.target.model:
            self.setup.target.fill(TargetSpec(model))
        else:
            self.setup.fill(examples.for_model(model))
            self.app_model.speed.choose(None)
        self._watcher.watch(model)
        if self.app_model.selection.tab is Tab.SCALING:
            self.app_model.select(tab=Tab.LIVE)

    def _offer_to_save(self, before: str, losing: ResultKind, proceed: Callable[[], None]) -> None:
        self.save_export.offer_to_save(before, losing, proceed, optional=True)

    @contextmanager
    def _showing_input_errors(self, operation: str) -> Iterator[None]:
        try:
            yield
        except core.InputError as error:
            self.app_model.error_message = f"Cannot {operation}: {error}"
