"""Everything that puts new work in the window: runs, examples, models and files."""

from __future__ import annotations

import shutil
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices

import core
from mcmc_gui.child.orders import Recipe, SweepOrder, Tab
from mcmc_gui.controls.dialogs import Dialogs
from mcmc_gui.controls.keeping import Keeping
from mcmc_gui.controls.setup_panel import SetupPanel
from mcmc_gui.controls.sweep_panel import SweepPanel
from mcmc_gui.state import examples
from mcmc_gui.state.model_watch import ModelWatch
from mcmc_gui.state.preferences import Preferences
from mcmc_gui.state.workbench import EVERYTHING, WITH_THE_RUNS, Work, Workbench

TEMPLATE = Path(__file__).parents[1] / "resources" / "model.py.txt"
MODELS = "Models (*.py)"
FILTERS = ["Sessions, models and chains (*)", "Sessions (*.mcmc)", MODELS]


@dataclass
class Launching:
    bench: Workbench
    setup: SetupPanel
    sweeps: SweepPanel
    dialogs: Dialogs
    keeping: Keeping
    preferences: Preferences
    _watch: ModelWatch = field(default_factory=ModelWatch)

    def begin(self) -> None:
        """The opening show. Nobody asked for it, so nobody is asked to save it."""
        if not self.setup.target.model:
            self._checked("run", lambda: self.bench.run(self.setup.chosen(), wanted=False))

    def run(self) -> None:
        def checked() -> None:
            setup = self.setup.chosen()

            def proceed() -> None:
                self.preferences.forms = self.setup.texts()
                self._watch.watch(setup.target.model)
                self.bench.run(setup)

            self.keeping.guard("the next run", WITH_THE_RUNS, proceed, waivable=True)

        self._checked("run", checked)

    def sweep(self) -> None:
        def checked() -> None:
            proceed = partial(self.bench.sweep, self._sweep_order())
            self.keeping.guard("the next sweep", Work.SWEEPS, proceed, waivable=True)

        self._checked("sweep", checked)

    def replicate(self) -> None:
        self.keeping.guard("the next ones", Work.REPLICATES, self.bench.replicate, waivable=True)

    def example(self, experiment: core.Experiment) -> None:
        def proceed() -> None:
            bench, setup = self.bench, examples.for_experiment(experiment)
            self.setup.fill(setup)
            bench.attend(tab=examples.tab_for(experiment))
            bench.speed.choose(None)
            bench.speed.starts_slowly = experiment.kind == "compare"
            if experiment.kind == "sweep":
                asked = experiment.dims, experiment.starts, experiment.budget, core.PROPOSALS[0]
                for name, value in zip(self.sweeps.form.editors, asked, strict=True):
                    self.sweeps.form.fill(name, value)
                self._checked("sweep", lambda: bench.sweep(self._sweep_order(), wanted=False))
            elif experiment.kind == "replicate":
                sizes = {"count": experiment.count, "draws": experiment.budget}
                bench.run(setup, wanted=False, then=partial(bench.replicate, False, **sizes))
            else:
                bench.run(setup, wanted=False)
            bench.hint = f"{experiment.title}. {experiment.look_for}"

        losing = Work.SWEEPS if experiment.kind == "sweep" else WITH_THE_RUNS
        self.keeping.guard("the example", losing, proceed)

    def choose_files(self) -> None:
        self.dialogs.read("Open a session, a model or chains", FILTERS, self.open)

    def choose_model(self) -> None:
        self.dialogs.read("Open a model", [MODELS], self.open)

    def open(self, paths: list[Path]) -> None:
        """A model is run, a session is shown, and anything else is taken for chains."""
        paths = [path.absolute() for path in paths]
        suffixes = {path.suffix.lower() for path in paths}
        if len(paths) > 1 and suffixes & {".py", ".mcmc"}:
            self.bench.problem = "Open one model or one session at a time."
            return
        self.preferences.used(paths)
        if suffixes == {".py"}:
            self._adopt(paths[0])
            self.run()
        elif suffixes == {".mcmc"}:
            proceed = partial(self.bench.open_session, paths[0])
            self.keeping.guard("opening another", EVERYTHING, proceed)
        else:
            proceed = partial(self.bench.open_chains, paths)
            self.keeping.guard("opening chains", WITH_THE_RUNS, proceed)

    def new_model(self) -> None:
        def use(path: Path) -> None:
            try:
                shutil.copyfile(TEMPLATE, path)
            except OSError as error:
                self.bench.problem = f"cannot write {path}: {error.strerror}"
                return
            self.preferences.used([path])
            self._adopt(path)
            self.bench.hint = f"{path.name} fits a line. Put your own model in it, then press Run."
            self.edit_model()

        self.dialogs.write("New model", {".py": "Model"}, use)

    def edit_model(self) -> None:
        path = self.setup.target.model
        if path and not QDesktopServices.openUrl(QUrl.fromLocalFile(path)):
            self.bench.problem = f"The system has no editor for {path}: open it in one yourself."

    def notice_edits(self) -> None:
        if (path := self._watch.edited()) and path == self.setup.target.model:
            self.bench.hint = f"{path.name} has changed on disk. Press Run to use the new version."

    def _sweep_order(self) -> SweepOrder:
        return self.sweeps.chosen(self.setup.target, self.setup.rest.values()["seed"])

    def _adopt(self, model: Path) -> None:
        """Settings that were made for one model stay for the next."""
        if self.setup.target.model:
            self.setup.target.fill(Recipe(model))
        else:
            self.setup.fill(examples.for_model(model))
            self.bench.speed.choose(None)
        self._watch.watch(model)
        if self.bench.focus.tab is Tab.SCALING:
            self.bench.attend(tab=Tab.LIVE)

    def _checked(self, verb: str, act: Callable[[], None]) -> None:
        try:
            act()
        except core.InputError as error:
            self.bench.problem = f"Cannot {verb}: {error}"
