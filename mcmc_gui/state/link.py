"""Keeps a child alive and its latest frame at hand. A child that is lost is replaced."""

import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from mcmc_gui.child.host import Host
from mcmc_gui.child.messages import Failure, Frame
from mcmc_gui.child.orders import Focus
from mcmc_gui.child.process import Child, ChildDied
from mcmc_gui.state.vault import Vault

# With the wait for the timer's next tick, this makes about 35 frames a second.
FRAME_SECONDS = 0.024
RECOVERING = "Recovering the runs…"
Command = Callable[[Host], Any]


class Link:
    """Nothing here waits. Replies arrive through `poll`, which a timer should call."""

    def __init__(self) -> None:
        self.vault = Vault.new()
        self.frame, self.focus = Frame(), Focus()
        self.chore = ""  # something slow, during which the window offers no other such thing
        self.is_writing = False
        self.problem = ""
        self.notice = ""  # of what the last chore did
        self.model: Path | None = None  # the file that was last run
        self._child: Child | None = None
        self._looked = 0.0
        self._is_stale = False

    @property
    def is_idle(self) -> bool:
        return self._child is None or self._child.idle

    @property
    def is_settled(self) -> bool:
        """Whether the frame shows the effect of all that was asked, and will not change."""
        is_asking = self._child is not None and (self._is_stale or not self.is_idle)
        return self.frame.is_settled and not (is_asking or self.chore)

    @property
    def silence(self) -> float:
        return self._child.silence if self._child else 0.0

    def poll(self) -> None:
        if self._child is None:
            return
        try:
            self._child.collect()
        except ChildDied as cause:
            self._after_death(f"({cause}){self.vault.crash_site(self.model)}")
        if self.frame.is_wedged and not self.chore:
            self.renew(self.problem)
        has_news = self._is_stale or not self.frame.is_settled
        if has_news and self.is_idle and time.monotonic() >= self._looked + FRAME_SECONDS:
            self._look()

    def attend(self, **changes: Any) -> None:
        """Change some of the focus."""
        self.focus, self._is_stale = replace(self.focus, **changes), True

    def ask(
        self,
        command: Command,
        then: Callable[[Any], None] = lambda reply: None,
        otherwise: Callable[[Failure], None] | None = None,
    ) -> None:
        self._child, self._is_stale = self._child or Child(self.vault.folder), True
        self._child.ask(command, then, otherwise or self._report)

    def do(
        self,
        chore: str,
        command: Command,
        then: Callable[[Any], None] = lambda reply: None,
        otherwise: Callable[[Failure], None] | None = None,
    ) -> None:
        """The chore lasts until the frame shows its effect."""

        def finish(callback: Callable[[], None]) -> None:
            self.chore, self.is_writing = "", False
            callback()

        def done(reply: Any) -> None:
            self._look(partial(finish, partial(then, reply)))

        def failed(failure: Failure) -> None:
            if failure.is_wedged:
                self.renew("", then=partial(self.do, chore, command, then, otherwise))
            else:
                finish(partial(otherwise or self._report, failure))

        self.chore, self.problem, self.notice = chore, "", ""
        self.ask(command, done, failed)

    def renew(self, problem: str, then: Callable[[], None] = lambda: None) -> None:
        """Kill the child, and have another take up the runs from their checkpoints."""
        self.kill()
        if self.vault.files:
            self.do(RECOVERING, Host.recover, lambda _: then())
        else:
            then()
        self.problem = problem

    def kill(self) -> None:
        if self._child is not None:
            self._child.kill()
        self._child, self.frame, self._is_stale = None, Frame(), False
        self.chore, self.is_writing = "", False

    def close(self, keep: bool = False) -> None:
        """`keep` leaves the checkpoints for a later window. Only the first call counts."""
        self.kill()
        if self.vault.is_held:
            self.vault.release() if keep else self.vault.destroy()

    def _look(self, then: Callable[[], None] = lambda: None) -> None:
        def seen(changes: dict[str, Any]) -> None:
            if changes:
                self.frame = replace(self.frame, **changes)
            if changes.get("trouble"):
                self.problem = self.frame.trouble
            then()

        def blind(failure: Failure) -> None:
            self.kill()  # asking again would fail again
            self._report(failure)

        self.ask(partial(Host.look, focus=self.focus), seen, blind)
        self._looked, self._is_stale = time.monotonic(), False

    def _after_death(self, how: str) -> None:
        message = f"The sampling process died {how}."
        # If recovering is what killed it, that would kill the next one too.
        if self.vault.files and self.chore != RECOVERING:
            self.renew(f"{message} The runs are shown as they were at their last checkpoint.")
        else:
            self.kill()
            self.problem = f"{message} Run starts a new one."

    def _report(self, failure: Failure) -> None:
        self.problem = failure.message
