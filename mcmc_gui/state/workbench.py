"""The runs on show, and the verbs that change them."""

import time
from collections.abc import Callable
from enum import Flag, auto
from functools import partial
from pathlib import Path
from typing import Any

from mcmc_gui.child.host import BY_HAND, Host
from mcmc_gui.child.messages import Failure, Stage
from mcmc_gui.child.orders import Setup, SweepOrder, Tab
from mcmc_gui.state.link import Link
from mcmc_gui.state.speed import Speed
from mcmc_gui.state.vault import Vault

STARTING, STEERING = "Starting…", "Steering…"
# A child that is silent for this long after Stop is held up by the model, and is replaced.
PATIENCE_SECONDS = 3.0


class Work(Flag):
    """The kinds of result that can be lost."""

    RUNS = auto()
    SWEEPS = auto()
    REPLICATES = auto()


EVERYTHING = ~Work(0)
# Replicates are of a run, and go when it does.
WITH_THE_RUNS = Work.RUNS | Work.REPLICATES


class Workbench(Link):
    """Verbs return at once. Their effects arrive through `poll`."""

    def __init__(self) -> None:
        super().__init__()
        self.speed = Speed()
        self.hint = ""  # in a banner
        self.chain_files: list[Path] = []  # those on show
        self._wanted = Work(0)  # asked for by the user, and not saved since
        self._stopped_at: float | None = None
        self._told_limit: float | None = None
        self._steering: tuple[float, dict[str, float]] | None = None

    @property
    def stage(self) -> Stage:
        return self.frame.stage

    @property
    def live(self) -> bool:
        return self.stage in (Stage.RUNNING, Stage.PAUSED)

    @property
    def is_busy(self) -> bool:
        return bool(self.chore or self.frame.study) or self.stage not in (Stage.EMPTY, Stage.ENDED)

    @property
    def can_start(self) -> bool:
        return self.chore in ("", STEERING) and self.stage is not Stage.STOPPING

    @property
    def news(self) -> tuple[Any, ...]:
        """What the window must show at once when it changes."""
        words = self.chore, self.problem, self.hint, self.notice
        speed = self.speed.chosen, self.speed.starts_slowly
        state = self.stage, self.frame.study, self.unsaved, self.silence > PATIENCE_SECONDS
        return words, speed, state, self.focus, self.frame.focus

    @property
    def is_steering(self) -> bool:
        return self._steering is not None or self.chore == STEERING

    @property
    def unsaved(self) -> Work:
        """What the user asked for and would lose."""
        has_sweeps = any(len(each.found.scales) for each in self.frame.sweeps)
        held = self.frame.snapshots, has_sweeps, self.frame.spread
        kinds = (kind.value for kind, is_held in zip(Work, held, strict=True) if is_held)
        return self._wanted & Work(sum(kinds))

    @property
    def stoppable(self) -> bool:
        is_slow = self.chore == STARTING or self.silence > PATIENCE_SECONDS
        is_going = (self.live or bool(self.frame.study)) and self.chore in ("", STEERING)
        return not self.is_writing and (is_slow or is_going)

    def poll(self) -> None:
        super().poll()
        if self._stopped_at is not None:
            self._insist(self._stopped_at)
        if self._steering and not self.chore:
            self._steer(*self._steering)
        if self.live and not self.chore:
            self._keep_pace()

    def run(
        self, setup: Setup, wanted: bool = True, then: Callable[[], None] = lambda: None
    ) -> None:
        """Runs that are not `wanted` are a show, which nobody is asked to save."""

        def started(_: None) -> None:
            self._replaced(wanted)
            then()

        self.hint = ""
        self.model = setup.target.model
        command = partial(Host.start, setup=setup, pace=self._first_pace(0))
        self.do(STARTING, command, started)

    def go_on(self) -> None:
        steps = min(shot.status.steps for shot in self.frame.snapshots.values())
        command = partial(Host.go_on, pace=self._first_pace(steps))
        self.do(STARTING, command, lambda _: self._want(Work.RUNS, True))

    def steer(self, scale: float, point: dict[str, float]) -> None:
        """Of a drag's many wishes, only the latest is sent when the child is free."""
        self._steering = scale, point

    def pause(self) -> None:
        self.ask(Host.pause)

    def resume(self) -> None:
        self.ask(Host.resume)

    def step(self) -> None:
        self.ask(Host.step)

    def stop(self) -> None:
        self._steering = None
        if self.chore == STARTING or self.silence > PATIENCE_SECONDS:
            self._end_by_force()
        else:
            self._stopped_at = time.monotonic()
            self.ask(Host.stop)

    def sweep(self, order: SweepOrder, wanted: bool = True) -> None:
        self.model = order.targets[0].model or self.model
        command = partial(Host.sweep, order=order)
        self.do(STARTING, command, lambda _: self._want(Work.SWEEPS, wanted))

    def replicate(self, wanted: bool = True, **words: Any) -> None:
        """Of the run in focus. Takes keywords of core.replicate."""
        command = partial(Host.replicate, label=self.frame.focus.run, words=words)
        self.do(STARTING, command, lambda _: self._want(Work.REPLICATES, wanted))

    def pin(self) -> None:
        command = partial(Host.pin, label=self.frame.focus.run)
        self.do("Pinning…", command, lambda label: self.attend(run=label))

    def unpin(self) -> None:
        self.do("Unpinning…", partial(Host.unpin, label=self.frame.focus.run))

    def recover(self, vault: Vault) -> None:
        self.close()
        self.vault = vault
        self.renew("", then=partial(self._replaced, True))

    def open_session(self, path: Path) -> None:
        def opened(_: None) -> None:
            self._replaced(False)
            self._want(Work.SWEEPS, False)
            if self.frame.sweeps and not self.frame.runs:
                self.attend(tab=Tab.SCALING)

        self.hint = ""
        self.do(f"Opening {path.name}…", partial(Host.open_session, path=path), opened)

    def open_chains(self, paths: list[Path], burn_in: float = 0) -> None:
        def opened(_: None) -> None:
            self._replaced(False)
            self.chain_files = paths
            self.attend(tab=Tab.POSTERIOR)

        self.hint = ""
        command = partial(Host.open_chains, paths=paths, burn_in=burn_in)
        self.do(f"Reading {paths[0].name}…", command, opened)

    def save(self, path: Path, then: Callable[[], None] = lambda: None) -> None:
        """Stop if need be, and write over `path`. `then` follows only on success."""

        def saved(_: None) -> None:
            # A study that goes on will find more than was saved.
            self._want(Work.RUNS if self.frame.study else EVERYTHING, False)
            self.notice = f"Saved {path.name}"
            then()

        self.do(f"Saving {path.name}…", partial(Host.save, path=path), saved)
        self.is_writing = True

    def export(self, path: Path, overwrite: bool, on_clash: Callable[[str], None]) -> None:
        def exported(paths: list[Path]) -> None:
            self.notice = f"Exported {', '.join(each.name for each in paths)}"

        def refused(failure: Failure) -> None:
            on_clash(failure.message) if failure.file_exists else self._report(failure)

        command = partial(Host.export, path=path, overwrite=overwrite)
        self.do(f"Exporting {path.name}…", command, exported, refused)
        self.is_writing = True

    def script(self, then: Callable[[Any], None]) -> None:
        self.do("Writing the script…", Host.script, then)

    def _want(self, work: Work, is_wanted: bool) -> None:
        self._wanted = self._wanted | work if is_wanted else self._wanted & ~work
        self.vault.want(Work.RUNS in self._wanted)

    def _replaced(self, wanted: bool) -> None:
        has_pins = any(run.is_pinned for run in self.frame.runs.values())
        self._want(Work.REPLICATES, False)
        self._want(Work.RUNS, wanted or (has_pins and Work.RUNS in self._wanted))
        self.chain_files = []
        if self.focus.run == BY_HAND or has_pins:
            self.attend(run="")

    def _first_pace(self, steps: int) -> float | None:
        self.speed.steps, self.speed.is_steering = steps, False
        self._told_limit, self._stopped_at = self.speed.limit, None
        return self._told_limit

    def _keep_pace(self) -> None:
        statuses = [shot.status for shot in self.frame.snapshots.values()]
        # One run that is still searching for its start must not hold the others back.
        going = [each.steps for each in statuses if each.steps and each.phase != "finished"]
        self.speed.steps = max(self.speed.steps, min(going, default=0))
        if self.speed.limit != self._told_limit:
            self._told_limit = self.speed.limit
            self.ask(partial(Host.pace, steps_per_second=self._told_limit))

    def _steer(self, scale: float, point: dict[str, float]) -> None:
        self._steering, self._stopped_at, self.speed.is_steering = None, None, True
        focus, pace = self.frame.focus, self.speed.limit
        self.attend(run=BY_HAND)
        self.do(STEERING, partial(Host.steer, focus=focus, scale=scale, point=point, pace=pace))

    def _insist(self, stopped_at: float) -> None:
        is_late = self.frame.study and time.monotonic() > stopped_at + PATIENCE_SECONDS
        if not (self.live or self.stage is Stage.STOPPING or self.frame.study):
            self._stopped_at = None
        elif self.model and (is_late or self.silence > PATIENCE_SECONDS):
            self._end_by_force()

    def _end_by_force(self) -> None:
        self._stopped_at = None
        if self.chore:
            self.renew("Stopped while the model was loading." if self.model else "")
        else:
            self.renew(
                "The model did not answer, so its process was ended. "
                "The runs are shown as they were at their last checkpoint."
            )
