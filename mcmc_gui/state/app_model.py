"""The application's state, and the operations on it that the window's actions call."""

from collections.abc import Callable
from enum import Flag, auto
from functools import partial
from pathlib import Path
from typing import Any

import core
from mcmc_gui.state.autosave import AutosaveFolder
from mcmc_gui.state.run_control import STARTING, STEERING, RunControl
from mcmc_gui.worker.fit_types import FitSpec
from mcmc_gui.worker.handler import MANUAL_WALK, RequestHandler
from mcmc_gui.worker.replies import ErrorReply, Stage
from mcmc_gui.worker.requests import TABS, Mode, Setup, SweepRequest, Tab


class ResultKind(Flag):
    """The kinds of result that can be lost."""

    RUNS = auto()
    SWEEPS = auto()
    REPLICATES = auto()


ALL_RESULTS = ~ResultKind(0)
# Replicates belong to a run, and are discarded with it.
RUNS_AND_REPLICATES = ResultKind.RUNS | ResultKind.REPLICATES


class AppModel(RunControl):
    """Operations send a request and return at once. Their effects arrive through `poll`."""

    def __init__(self) -> None:
        super().__init__()
        self.mode = Mode.SAMPLE
        self.hint = ""  # in a banner
        self._advice = ""  # on a very long run, which the banner gives once
        self.session_file: Path | None = None  # where Save writes these runs
        self.saved_setup: Setup | None = None  # of a session just opened, until a panel takes it
        self._to_save = ResultKind(0)  # asked for by the user, and not saved since
        self._shows_results_at_end = self._has_only_fits = False

    @property
    def is_busy(self) -> bool:
        return bool(self.task or self.frame.study) or self.stage not in (Stage.EMPTY, Stage.ENDED)

    @property
    def can_start(self) -> bool:
        return self.task in ("", STEERING) and self.stage is not Stage.STOPPING

    @property
    def display_state(self) -> tuple[Any, ...]:
        """The values whose change makes the window refresh its panels at once."""
        messages = self.task, self.error_message, self.hint, self.notice
        speed = self.speed.chosen, self.speed.starts_slowly
        state = self.mode, self.stage, self.frame.study, self.unsaved, self.is_unresponsive
        return messages, speed, state, self.selection, self.frame.selection

    @property
    def unsaved(self) -> ResultKind:
        """The results that the user asked for and has not saved."""
        has_sweeps = any(len(each.result.scales) for each in self.frame.sweeps)
        held = self.frame.snapshots, has_sweeps, self.frame.replicate_means
        kinds = (kind.value for kind, is_held in zip(ResultKind, held, strict=True) if is_held)
        return self._to_save & ResultKind(sum(kinds))

    def set_mode(self, mode: Mode) -> None:
        begins_to_fit = mode is Mode.FIT and self.mode is not mode
        self.mode, self.hint = mode, self.hint if mode is self.mode else ""
        if begins_to_fit or self.selection.tab not in TABS[mode]:
            self.select(tab=TABS[mode][0])

    def set_options(self, tab: Tab, options: Any) -> None:
        self.select(options=self.selection.options | {tab: options})

    def poll(self) -> None:
        super().poll()
        advice = next((each.advice for each in self.frame.active_statuses if each.is_long), "")
        if advice and advice != self._advice:
            self.hint, self._advice = core.for_window(advice), advice
        if self._shows_results_at_end and self.stage is Stage.ENDED and not self.task:
            self._shows_results_at_end = False
            if self.selection.tab is Tab.LIVE and not self.error_message:
                self.select(tab=Tab.RESULTS)

    def run(
        self, setup: Setup, needs_saving: bool = True, on_success: Callable[[], None] = lambda: None
    ) -> None:
        """Start the runs. A demo passes `needs_saving=False`, so nobody is asked to save it."""

        def started(_: None) -> None:
            self._on_runs_replaced(needs_saving)
            self._shows_results_at_end = setup.target.model is not None
            on_success()

        self.hint = ""
        self.model = setup.target.model
        request = partial(RequestHandler.start, setup=setup, pace=self._initial_pace(0))
        self.run_task(STARTING, request, started)

    def run_fits(
        self,
        specs: list[FitSpec],
        plan: dict[str, Any],
        on_success: Callable[[list[str]], None],
        on_error: Callable[[ErrorReply], None] | None,
    ) -> None:
        """Start them beside the earlier fits. `on_success` is given their labels."""

        def started(labels: list[str]) -> None:
            self.on_fits_changed(needs_saving=True)
            on_success(labels)

        pace, self.model = self._initial_pace(0), None
        request = partial(RequestHandler.start_fits, specs=specs, plan=plan, pace=pace)
        self.run_task(STARTING, request, started, on_error)

    def on_fits_changed(self, needs_saving: bool) -> None:
        """Other runs have gone, so a session that held those is not where these are saved."""
        if not self._has_only_fits:
            self.session_file = None
        self._has_only_fits = True
        self._mark(ResultKind.RUNS, needs_saving or ResultKind.RUNS in self.unsaved)
        self.set_mode(Mode.FIT)

    def continue_runs(self) -> None:
        steps = min(snapshot.status.steps for snapshot in self.frame.snapshots.values())
        only = self.frame.selection.run if self.mode is Mode.FIT else ""
        request = partial(RequestHandler.continue_runs, pace=self._initial_pace(steps), only=only)
        self.run_task(STARTING, request, lambda _: self._mark(ResultKind.RUNS, True))

    def make_exact(self) -> None:
        def started(label: str) -> None:
            self._mark(ResultKind.RUNS, True)
            self.select(run=label)

        label, pace = self.frame.selection.run, self._initial_pace(0)
        self.run_task(STARTING, partial(RequestHandler.make_exact, label=label, pace=pace), started)

    def stop(self) -> None:
        self._shows_results_at_end = False
        super().stop()

    def sweep(self, sweep: SweepRequest, needs_saving: bool = True) -> None:
        self.model = sweep.targets[0].model or self.model
        if self.frame.sweeps:  # which saving in place would lose
            self.session_file = None
        request = partial(RequestHandler.sweep, request=sweep)
        self.run_task(STARTING, request, lambda _: self._mark(ResultKind.SWEEPS, needs_saving))

    def replicate(self, needs_saving: bool = True, **options: Any) -> None:
        """Replicate the selected run. Takes keywords of core.replicate."""
        if self.frame.replicate_means:
            self.session_file = None
        request = partial(RequestHandler.replicate, label=self.frame.selection.run, options=options)
        self.run_task(STARTING, request, lambda _: self._mark(ResultKind.REPLICATES, needs_saving))

    def pin(self) -> None:
        request = partial(RequestHandler.pin, label=self.frame.selection.run)
        self.run_task("Pinning…", request, lambda label: self.select(run=label))

    def unpin(self) -> None:
        self.run_task("Unpinning…", partial(RequestHandler.unpin, label=self.frame.selection.run))

    def recover(self, autosave: AutosaveFolder) -> None:
        def recovered() -> None:
            self._on_runs_replaced(True)
            self._ask_for_setup()

        self.close()
        self.autosave = autosave
        self.restart("", on_success=recovered)

    def open_session(self, path: Path) -> None:
        def opened(_: None) -> None:
            self._on_runs_replaced(False)
            self._mark(ResultKind.SWEEPS, False)
            self.session_file = path
            self._ask_for_setup()
            has_only_sweeps = self.frame.sweeps and not self.frame.runs
            usual = Tab.FIT if self.mode is Mode.FIT else Tab.RESULTS
            self.select(tab=Tab.SCALING if has_only_sweeps else usual)

        self.hint = ""
        request = partial(RequestHandler.open_session, path=path)
        self.run_task(f"Opening {path.name}…", request, opened)

    def open_chains(self, paths: list[Path]) -> None:
        def opened(_: None) -> None:
            self._on_runs_replaced(False)
            self.set_mode(Mode.CHAINS)
            self.select(tab=Tab.TRACES, run="")

        self.hint = ""
        request = partial(RequestHandler.open_chains, paths=paths)
        self.run_task(f"Reading {paths[0].name}…", request, opened)

    def save(self, path: Path, on_success: Callable[[], None] = lambda: None) -> None:
        """Stop if need be, and write over `path`. `on_success` follows only on success."""

        def saved(_: None) -> None:
            # A study that is still running will have more results than were saved.
            self._mark(ResultKind.RUNS if self.frame.study else ALL_RESULTS, False)
            self.session_file, self.notice = path, f"Saved {path.name}"
            on_success()

        self.run_task(f"Saving {path.name}…", partial(RequestHandler.save, path=path), saved)
        self.is_writing = True

    def export(self, path: Path, overwrite: bool, on_exists: Callable[[str], None]) -> None:
        def exported(paths: list[Path]) -> None:
            self.notice = f"Exported {', '.join(each.name for each in paths)}"

        def refused(error: ErrorReply) -> None:
            on_exists(error.message) if error.file_exists else self._report(error)

        request = partial(RequestHandler.export, path=path, overwrite=overwrite)
        self.run_task(f"Exporting {path.name}…", request, exported, refused)
        self.is_writing = True

    def script(self, on_success: Callable[[Any], None]) -> None:
        self.run_task("Writing the script…", RequestHandler.script, on_success)

    def _ask_for_setup(self) -> None:
        self.send(RequestHandler.saved_setup, partial(setattr, self, "saved_setup"))

    def kill(self) -> None:
        """Only runs with a checkpoint come back, and saving those in place would lose the rest."""
        super().kill()
        self.session_file = None

    def _mark(self, kinds: ResultKind, needs_saving: bool) -> None:
        self._to_save = self._to_save | kinds if needs_saving else self._to_save & ~kinds
        self.autosave.set_needs_saving(ResultKind.RUNS in self._to_save)

    def _on_runs_replaced(self, needs_saving: bool) -> None:
        self.session_file, self._shows_results_at_end = None, False
        self._has_only_fits = self.frame.runs.keys() == self.frame.fits.keys() != set()
        has_pins = any(run.is_pinned for run in self.frame.runs.values())
        self._mark(ResultKind.REPLICATES, False)
        has_unsaved_pins = has_pins and ResultKind.RUNS in self._to_save
        self._mark(ResultKind.RUNS, needs_saving or has_unsaved_pins)
        self.set_mode(
            Mode.FIT if next(iter(self.frame.runs), "") in self.frame.fits else Mode.SAMPLE
        )
        if self.selection.run == MANUAL_WALK or has_pins:
            self.select(run="")
