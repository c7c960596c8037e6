"""The runs on show, and the verbs that change them."""

from collections.abc import Callable
from enum import Enum, auto
from functools import partial
from pathlib import Path
from typing import Any

from mcmc_gui.child.host import Host
from mcmc_gui.child.messages import Failure, Frame, Setup
from mcmc_gui.child.process import Child, ChildDied
from mcmc_gui.state.speed import Speed

# Long enough that a double click on Stop cannot throw the draws away.
PATIENCE_SECONDS = 3.0


class Stage(Enum):
    EMPTY = auto()
    RUNNING = auto()
    PAUSED = auto()
    STOPPING = auto()
    JUDGING = auto()
    ENDED = auto()


class Workbench:
    """Verbs return at once. Their effects arrive through `poll`, which a timer should call."""

    def __init__(self) -> None:
        self.stage = Stage.EMPTY
        self.frame = Frame()
        self.parameter = 0
        self.speed = Speed()
        self.unsaved = False  # the user would lose runs that they asked for
        self.chore = ""  # the start, opening or writing that the child is busy with
        self.writing = False
        self.problem = ""
        self.notice = ""
        self._child: Child | None = None
        self._told_limit: float | None = None

    @property
    def live(self) -> bool:
        return self.stage in (Stage.RUNNING, Stage.PAUSED)

    @property
    def stuck(self) -> bool:
        """Whether the child has owed a reply for so long that the user may want to kill it."""
        return self._child is not None and self._child.silence > PATIENCE_SECONDS

    @property
    def stoppable(self) -> bool:
        return self.stuck or (self.live and not self.chore)

    def poll(self) -> None:
        if self._child is None:
            return
        try:
            self._child.collect()
        except ChildDied as cause:
            lost = " The runs in it are lost." if self.stage is not Stage.EMPTY else ""
            self.abandon()
            self.problem = f"The sampling process died ({cause}).{lost} Run starts a new one."
        if self._child is not None and self._child.idle and self.live:
            self._keep_pace()
            self._ask(partial(Host.look, parameter=self.parameter), self._watch, self._give_up)

    def run(self, setup: Setup, precious: bool = True) -> None:
        self.speed.follow(0)
        self._told_limit = self.speed.limit
        command = partial(Host.start, setup=setup, pace=self.speed.limit)
        self._do("Starting…", command, partial(self._replace, Stage.RUNNING, precious))

    def open(self, path: Path) -> None:
        command = partial(Host.open, path=path)
        self._do(f"Opening {path.name}…", command, partial(self._replace, Stage.ENDED, False))

    def pause(self) -> None:
        self.stage = Stage.PAUSED
        self._ask(Host.pause)

    def resume(self) -> None:
        self.stage = Stage.RUNNING
        self._ask(Host.resume)

    def step(self) -> None:
        if self.stage is Stage.RUNNING:
            self.pause()
        self._ask(Host.step)

    def stop(self) -> None:
        """Keep what has been drawn. Kill the child if there is nothing, or if it is stuck."""
        drawn = any(shot.status.steps for shot in self.frame.snapshots.values())
        if self.live and drawn and not self.stuck:
            self._halt()
        else:
            self.abandon()
            self.notice = "Stopped. No draws were kept."

    def show_parameter(self, index: int) -> None:
        self.parameter = index
        if not self.live and self.stage is not Stage.EMPTY and not self.chore:
            self._ask(partial(Host.look, parameter=index), self._show)

    def save(self, path: Path, then: Callable[[], None] = lambda: None) -> None:
        """Stop if need be, and write over `path`. `then` follows only on success."""

        def saved(paths: list[Path]) -> None:
            self.unsaved, self.notice = False, f"Saved {path}"
            then()

        if self.live:
            self._halt()
        self._do(f"Saving {path.name}…", partial(Host.save, path=path, overwrite=True), saved)
        self.writing = True

    def export(self, path: Path, overwrite: bool, on_clash: Callable[[str], None]) -> None:
        def exported(paths: list[Path]) -> None:
            self.notice = f"Exported {', '.join(each.name for each in paths)} to {path.parent}"

        def refused(failure: Failure) -> None:
            if failure.file_exists:
                on_clash(failure.message)
            else:
                self._report(failure)

        command = partial(Host.export, path=path, overwrite=overwrite)
        self._do(f"Exporting {path.name}…", command, exported, refused)
        self.writing = True

    def abandon(self) -> None:
        """Kill the child, and with it the runs. The next verb starts another."""
        if self._child is not None:
            self._child.kill()
        self._child, self.stage, self.frame = None, Stage.EMPTY, Frame()
        self.unsaved, self.writing, self.chore = False, False, ""

    def _ask(
        self,
        command: Callable[[Host], Any],
        then: Callable[[Any], None] = lambda reply: None,
        otherwise: Callable[[Failure], None] | None = None,
    ) -> None:
        self._child = self._child or Child()
        self._child.ask(command, then, otherwise or self._report)

    def _do(
        self,
        chore: str,
        command: Callable[[Host], Any],
        then: Callable[[Any], None],
        otherwise: Callable[[Failure], None] | None = None,
    ) -> None:
        """Ask for something slow, during which the window offers no other such thing."""

        def finish(callback: Callable[[Any], None], reply: Any) -> None:
            self.chore, self.writing = "", False
            callback(reply)

        self.chore, self.problem, self.notice = chore, "", ""
        self._ask(command, partial(finish, then), partial(finish, otherwise or self._report))

    def _keep_pace(self) -> None:
        statuses = [shot.status for shot in self.frame.snapshots.values()]
        going = [status.steps for status in statuses if status.phase != "finished"]
        if going:
            self.speed.follow(min(going))
        if self.speed.limit != self._told_limit:
            self._told_limit = self.speed.limit
            self._ask(partial(Host.pace, steps_per_second=self.speed.limit))

    def _replace(self, stage: Stage, precious: bool, frame: Frame) -> None:
        self.stage, self.unsaved, self.frame, self.parameter = stage, precious, frame, 0

    def _show(self, frame: Frame) -> None:
        self.frame = frame

    def _watch(self, frame: Frame) -> None:
        self.frame = frame
        # Behind a chore, the jobs that the child would conclude may be the next ones.
        if frame.at_rest and self.live and not self.chore:
            self.stage = Stage.JUDGING
            self._conclude()

    def _halt(self) -> None:
        def halted(frame: Frame) -> None:
            self.stage, self.frame = Stage.JUDGING, frame

        self.stage = Stage.STOPPING
        self._ask(partial(Host.halt, parameter=self.parameter), halted, self._give_up)
        self._conclude()

    def _conclude(self) -> None:
        def concluded(frame: Frame) -> None:
            self.stage, self.frame = Stage.ENDED, frame

        self._ask(partial(Host.conclude, parameter=self.parameter), concluded, self._give_up)

    def _report(self, failure: Failure) -> None:
        self.problem = failure.message

    def _give_up(self, failure: Failure) -> None:
        """The runs cannot be shown, and asking again would fail again."""
        self.abandon()
        self._report(failure)
