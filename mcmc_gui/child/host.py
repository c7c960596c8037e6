"""Does what the window asks, inside the child. Each public method is a command."""

from __future__ import annotations

from dataclasses import fields, replace
from functools import partial
from pathlib import Path
from typing import Any

import core
from mcmc_gui.child.entry import CUT_SHORT, IN_THIS_PROCESS, Entry, further_plan
from mcmc_gui.child.hangs import Wedged
from mcmc_gui.child.lab import Lab
from mcmc_gui.child.messages import Frame, Stage
from mcmc_gui.child.orders import Focus, Recipe, Setup, SweepOrder
from mcmc_gui.child.shelf import Shelf
from mcmc_gui.child.snapshots import snapshot_of
from mcmc_gui.child.viewer import Viewer

# The label of the run whose σ and start the user sets in the Explore tab.
BY_HAND = "by hand"
HAND_PLAN: dict[str, Any] = {"chains": 1, "warmup": 0, "ess": None, "max_evaluations": 200_000}
HAND_PLAN |= IN_THIS_PROCESS


class Host:
    def __init__(self, vault: Path) -> None:
        self._viewer, self._lab = Viewer(), Lab()
        self._shelf = Shelf(vault, is_alone=lambda: not self._lab.doing)
        self._title = ""
        self._seed: int | None = None  # the user's, which walks by hand and replicates share
        self._going = Stage.RUNNING  # the stage for as long as there are jobs
        self._sent: Frame | None = None

    def look(self, focus: Focus) -> dict[str, Any]:
        """The fields of the Frame that have changed since the last look."""
        shelf, lab, memo = self._shelf, self._lab, self._viewer.memo
        lab.give_up_if_stuck()
        study = lab.doing  # read first, so that a frame with no study holds its last results
        shelf.reap()
        if lab.unchecked and not (study or shelf.jobs):
            lab.trouble = lab.trouble or shelf.hangs.check(lab.unchecked)
            lab.unchecked = []
        memo.is_behind = False
        parts = self._viewer.parts(shelf.entries, focus)
        if shelf.jobs or not shelf.entries:
            stage = self._going if shelf.jobs else Stage.EMPTY
        else:
            stage = Stage.JUDGING if parts["judgements"] is None and memo.is_behind else Stage.ENDED
        name = parts["focus"].parameter
        frame = Frame(
            title=self._title if shelf.entries or lab.sweeps else "",
            stage=stage,
            sweeps=lab.sweeps,
            spread=memo.now("spread", (lab.replicates, name), partial(lab.spread, name)),
            study=study,
            study_fraction=lab.fraction,
            is_settled=not (shelf.jobs or study or memo.is_behind),
            trouble=shelf.trouble or lab.trouble or memo.trouble,
            is_wedged=shelf.hangs.found,
            **parts,
        )
        # Trouble is told once each time it comes, even in the same words.
        shelf.trouble = lab.trouble = memo.trouble = ""
        sent, self._sent = self._sent, replace(frame, trouble="")
        values = {field.name: getattr(frame, field.name) for field in fields(Frame)}
        return {k: v for k, v in values.items() if not (sent and _is_same(v, getattr(sent, k)))}

    def start(self, setup: Setup, pace: float | None) -> None:
        """Race the methods. If one is refused, the runs that were here stay."""
        self._make_room()
        target, fresh = setup.target.load(), {}
        # Several runs keep the cores busy already.
        plan = {"workers": 1} | setup.plan if len(setup.methods) > 1 else setup.plan
        plan = plan | IN_THIS_PROCESS
        try:
            for label, method in setup.methods.items():
                file = self._shelf.new_file(label)
                job = core.start(target, method, pace=pace, checkpoint=file, paused=True, **plan)
                fresh[label] = Entry(job, file, loaded=target, settings=method)
        except Exception:
            self._shelf.discard(fresh.values())
            raise
        self._replace(setup.target.title, fresh)
        self._seed = setup.plan.get("seed")
        self.resume()

    def go_on(self, pace: float | None) -> None:
        """Continue the runs that were cut short or, if none was, all of them."""
        self._make_room()
        shelf = self._shelf
        runs = {label: run for label, run in shelf.runs.items() if label in shelf.unpinned}
        short = {label: run for label, run in runs.items() if run.record.ending in CUT_SHORT}
        self._going = Stage.RUNNING
        for label, run in (short or runs).items():
            entry, plan = shelf.entries[label], further_plan(run) | IN_THIS_PROCESS
            entry.settings = run.method
            entry.source = core.start(
                entry.target(), run.method, checkpoint=shelf.filed(label), pace=pace, **plan
            )
            entry.legs += [] if short else [core.Leg.of(run)]

    def steer(
        self, focus: Focus, scale: float, point: dict[str, float], pace: float | None
    ) -> None:
        """A fixed walk goes on from where the run in focus is, but for the coordinates given."""
        shelf, entry = self._shelf, self._shelf.entries[focus.run]
        target, seen = entry.target(), core.glimpse(entry.source)
        snapshot = snapshot_of(self._viewer.memo, focus.run, entry, focus.parameter)
        assert snapshot
        here = dict(zip(target.names, seen.recent[0, -1].tolist(), strict=False))
        start = {name: point.get(name, value) for name, value in here.items()}
        walk = core.walk_like(seen, snapshot, scale)
        job = core.start(
            target, walk, start=start, pace=pace, paused=True, seed=self._seed, **HAND_PLAN
        )
        if earlier := shelf.entries.get(BY_HAND):
            shelf.discard([earlier])
        # At once, so that there is always a move to show and a point to go on from.
        job.step(2)
        self._going = self._going if shelf.jobs else Stage.RUNNING
        shelf.entries[BY_HAND] = Entry(job, loaded=target, settings=walk)
        if self._going is not Stage.PAUSED:
            job.resume()

    def pause(self) -> None:
        self._going = Stage.PAUSED
        for job in self._shelf.jobs:
            job.pause(wait=False)

    def resume(self) -> None:
        self._going = Stage.RUNNING
        for job in self._shelf.jobs:
            job.resume()

    def step(self) -> None:
        self._going = Stage.PAUSED
        for job in self._shelf.jobs:
            job.step(1, wait=False)

    def pace(self, steps_per_second: float | None) -> None:
        for job in self._shelf.jobs:
            job.pace(steps_per_second)

    def stop(self) -> None:
        self._going = Stage.STOPPING
        self._lab.stop()
        for job in self._shelf.jobs:
            job.stop()

    def sweep(self, order: SweepOrder) -> None:
        self._lab.sweep(order)

    def replicate(self, label: str, words: dict[str, Any]) -> None:
        entry = self._shelf.entries[label]
        method = entry.run.method if entry.run else entry.settings
        self._lab.replicate(entry.target, method, words | {"seed": self._seed})

    def pin(self, label: str) -> str:
        return self._shelf.pin(label)

    def unpin(self, label: str) -> None:
        """The run stays until the next ones replace it."""
        self._shelf.entries[label].is_pinned = False

    def recover(self) -> None:
        self._shelf.recover()
        runs = self._shelf.runs.values()
        self._title = next((Recipe.of(run).title for run in runs), "")

    def open_session(self, path: Path) -> None:
        session = core.load(path)
        self._shelf.halt()
        runs = session.runs.items()
        self._replace(path.name, {k: Entry(run, legs=core.Leg.before(run)) for k, run in runs})
        self._lab.take(session)

    def open_chains(self, paths: list[Path], burn_in: float) -> None:
        chains = core.read_chains(paths, burn_in)
        self._shelf.halt()
        more = f" and {len(paths) - 1} more" if len(paths) > 1 else ""
        self._replace(paths[0].name + more, {chains.kind: Entry(chains)})

    def save(self, path: Path) -> None:
        self._shelf.halt()
        self._lab.beside(self._shelf.runs_with_legs).save(path, overwrite=True)

    def export(self, path: Path, overwrite: bool) -> list[Path]:
        return self._lab.beside(self._shelf.runs).export(path, overwrite=overwrite)

    def script(self) -> str:
        return core.as_python(self._shelf.runs_with_legs)

    def _make_room(self) -> None:
        self._shelf.halt()
        if self._shelf.hangs.found:
            raise Wedged

    def _replace(self, title: str, fresh: dict[str, Entry]) -> None:
        self._title = title
        self._shelf.replace(fresh)
        self._viewer.memo.forget()
        self._shelf.trouble = ""  # with the runs that it was about
        self._lab.replicates = None


def _is_same(one: Any, other: Any) -> bool:
    return one is other or (isinstance(one, str | Focus) and one == other)
