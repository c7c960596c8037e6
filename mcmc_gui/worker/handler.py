"""Carries out the window's requests in the worker process. Each public method is a request."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import fields, replace
from functools import partial
from pathlib import Path
from typing import Any

import core
from mcmc_gui.worker.chain_list import ChainList
from mcmc_gui.worker.fit_drafts import FitDrafts
from mcmc_gui.worker.fit_runs import start_fits
from mcmc_gui.worker.fit_types import FitOptions, FitSpec
from mcmc_gui.worker.following import SessionFollower, publish
from mcmc_gui.worker.frame_builder import FrameBuilder, snapshot_of
from mcmc_gui.worker.replies import Frame, Stage
from mcmc_gui.worker.requests import Selection, Setup, SweepRequest, Tab, TargetSpec
from mcmc_gui.worker.run_store import (
    IN_THIS_PROCESS,
    INTERRUPTED,
    ModelHung,
    RunStore,
    StoredRun,
    continuation_plan,
)
from mcmc_gui.worker.saved_setup import setup_of
from mcmc_gui.worker.study_thread import StudyThread

# The label of the run whose σ and start the user sets in the Explore tab.
MANUAL_WALK = "by hand"
MANUAL_PLAN: dict[str, Any] = {"chains": 1, "warmup": 0, "ess": None, "max_evaluations": 200_000}
MANUAL_PLAN |= IN_THIS_PROCESS


class RequestHandler:
    def __init__(self, autosave: Path) -> None:
        self._builder, self._studies = FrameBuilder(), StudyThread()
        self._store = RunStore(autosave, no_study_running=lambda: not self._studies.activity)
        self._drafts, self._title = FitDrafts(), ""
        self._seed: int | None = None  # the user's seed, reused by manual walks and replicates
        self._active_stage = Stage.RUNNING  # the stage for as long as there are jobs
        self._followed: ChainList | SessionFollower | None = None
        self._sent: Frame | None = None

    def frame_changes(self, selection: Selection) -> dict[str, Any]:
        """The fields of the Frame that have changed since the previous call."""
        store, studies, cache = self._store, self._studies, self._builder.cache
        studies.abandon_if_hung()
        study = studies.activity  # read first, so that a frame with no study holds its last results
        store.collect_finished()
        if studies.unchecked_targets and not (study or store.jobs):
            targets, studies.unchecked_targets = studies.unchecked_targets, []
            studies.error_text = studies.error_text or store.hang_detector.check(targets)
        cache.is_stale = False
        if followed := self._followed:
            followed.update(store, cache)
        parts = self._builder.parts(store.entries, selection)
        drafted = selection.options.get(Tab.FIT, FitOptions()).spec
        parts |= self._drafts.parts(store.entries, drafted)
        if store.entries or studies.sweeps:
            parts["title"] = self._title
        if followed:
            parts |= followed.parts(cache, parts["selection"], selection.run)
        if store.jobs or not store.entries:
            stage = self._active_stage if store.jobs else Stage.EMPTY
        else:
            is_diagnosing = parts["verdicts"] is None and cache.is_stale
            stage = Stage.DIAGNOSING if is_diagnosing else Stage.ENDED
        name = parts["selection"].parameter
        means = partial(studies.replicate_means, name)
        frame = Frame(
            stage=stage,
            sweeps=studies.sweeps,
            replicate_means=cache.get("replicate means", (studies.replicates, name), means),
            study=study,
            study_fraction=studies.fraction,
            is_up_to_date=not (
                store.jobs or study or cache.is_stale or self._drafts.cache.is_stale
            ),
            error_text=store.error_text or studies.error_text or cache.error_text,
            is_hung=store.hang_detector.has_hung,
            **parts,
        )
        # Report each error once. It is left out of `_sent`, so the same text can be sent again.
        store.error_text = studies.error_text = cache.error_text = ""
        sent, self._sent = self._sent, replace(frame, error_text="")
        values = {field.name: getattr(frame, field.name) for field in fields(Frame)}
        return {k: v for k, v in values.items() if not (sent and _is_same(v, getattr(sent, k)))}

    def start(self, setup: Setup, pace: float | None) -> None:
        """Start a job for each method. If any cannot start, the previous runs are kept."""
        self._prepare_to_start()
        target, new_runs = setup.target.load(), {}
        # Several runs keep the cores busy already.
        plan = {"workers": 1} | setup.plan if len(setup.methods) > 1 else setup.plan
        plan = plan | IN_THIS_PROCESS
        try:
            for label, method in setup.methods.items():
                file = self._store.new_checkpoint_path(label)
                job = core.start(target, method, pace=pace, checkpoint=file, paused=True, **plan)
                new_runs[label] = StoredRun(job, file, loaded_target=target, settings=method)
                new_runs[label].workers = plan.get("workers")
        except Exception:
            self._store.discard(new_runs.values())
            raise
        self._replace(setup.target.title, new_runs)
        self._seed = setup.plan.get("seed")
        self.resume()

    def open_table(self, path: Path, sheet: str | None, earlier: FitSpec | None) -> FitSpec:
        spec = self._drafts.read(path, sheet, earlier)
        self._keep_only_fits(spec)
        return spec

    def start_fits(
        self, specs: list[FitSpec], plan: dict[str, Any], pace: float | None
    ) -> list[str]:
        labels = start_fits(self._store, self._drafts, specs, plan, pace)
        self._keep_only_fits(specs[0])
        self.resume()
        return labels

    def remove(self, label: str) -> None:
        self._store.drop([label])

    def continue_runs(self, pace: float | None, only: str = "") -> None:
        """Continue the interrupted runs or, if there are none, extend all unpinned runs."""
        if isinstance(self._followed, SessionFollower):
            self._followed.check_not_written()
        self._prepare_to_start()
        store = self._store
        runs = {label: run for label, run in store.runs.items() if label in store.unpinned}
        runs = {only: runs[only]} if only in runs else runs
        interrupted = {k: run for k, run in runs.items() if run.record.ending in INTERRUPTED}
        self._active_stage = Stage.RUNNING
        for label, run in (interrupted or runs).items():
            entry, plan = store.entries[label], continuation_plan(run) | IN_THIS_PROCESS
            entry.settings, entry.is_followed, self._followed = run.method, False, None
            target, file = entry.target(), store.checkpoint_of(label)
            plan |= {"workers": entry.workers} if entry.workers else {}
            entry.source = core.start(target, run.method, checkpoint=file, pace=pace, **plan)
            entry.segments += [] if interrupted else [core.Leg.of(run)]

    def make_exact(self, label: str, pace: float | None) -> str:
        self._prepare_to_start()
        self._active_stage = Stage.RUNNING
        return self._store.make_exact(label, pace)

    def steer(
        self, selection: Selection, scale: float, point: dict[str, float], pace: float | None
    ) -> None:
        """Start a fixed walk at the selected run's position, changed as `point` says."""
        store, entry = self._store, self._store.entries[selection.run]
        target, view = entry.target(), core.draws_view(entry.source)
        snapshot = snapshot_of(self._builder.cache, selection.run, entry, selection.parameter)
        assert snapshot
        position = dict(zip(target.names, view.recent[0, -1].tolist(), strict=False))
        start = {name: point.get(name, value) for name, value in position.items()}
        walk = core.walk_like(view, snapshot, scale)
        job = core.start(
            target, walk, start=start, pace=pace, paused=True, seed=self._seed, **MANUAL_PLAN
        )
        if earlier := store.entries.get(MANUAL_WALK):
            store.discard([earlier])
        # Take two steps now, so that there is a move to plot and a position for the next drag.
        job.step(2)
        self._active_stage = self._active_stage if store.jobs else Stage.RUNNING
        store.entries[MANUAL_WALK] = StoredRun(job, loaded_target=target, settings=walk)
        if self._active_stage is not Stage.PAUSED:
            job.resume()

    def pause(self) -> None:
        self._active_stage = Stage.PAUSED
        for job in self._store.jobs:
            job.pause(wait=False)

    def resume(self) -> None:
        self._active_stage = Stage.RUNNING
        for job in self._store.jobs:
            job.resume()

    def step(self) -> None:
        self._active_stage = Stage.PAUSED
        for job in self._store.jobs:
            job.step(1, wait=False)

    def pace(self, steps_per_second: float | None) -> None:
        for job in self._store.jobs:
            job.pace(steps_per_second)

    def stop(self) -> None:
        self._active_stage = Stage.STOPPING
        self._studies.stop()
        for job in self._store.jobs:
            job.stop()

    def sweep(self, request: SweepRequest) -> None:
        self._studies.sweep(request)

    def replicate(self, label: str, options: dict[str, Any]) -> None:
        entry = self._store.entries[label]
        method = entry.run.method if entry.run else entry.settings
        self._studies.replicate(entry.target, method, options | {"seed": self._seed})

    def pin(self, label: str) -> str:
        return self._store.pin(label)

    def unpin(self, label: str) -> None:
        """The run stays until the next ones replace it."""
        self._store.entries[label].is_pinned = False

    def recover(self) -> None:
        self._store.recover()
        runs = self._store.runs.values()
        self._title = next(
            (
                run.record.target.title if run.record.target.fit else TargetSpec.of(run).title
                for run in runs
            ),
            "",
        )

    def open_session(self, path: Path) -> None:
        follower = SessionFollower(path)
        self._store.stop_jobs()
        self._replace(path.name, {})
        publish(self._store, follower.session.runs, has_grown=False)
        self._studies.restore(follower.session)
        self._followed = follower

    def open_chains(self, paths: list[Path]) -> None:
        chains = ChainList(core.open_chain_files(paths))
        self._store.stop_jobs()
        self._replace("", {})
        self._followed = chains

    def edit_chains(self, edit: Callable[[ChainList], None]) -> None:
        if isinstance(self._followed, ChainList):
            edit(self._followed)

    def save(self, path: Path) -> None:
        self._store.stop_jobs()
        self._studies.session_with(self._store.runs_with_segments).save(path, overwrite=True)

    def export(self, path: Path, overwrite: bool) -> list[Path]:
        label = self._sent.selection.run if self._sent else ""
        if isinstance(self._followed, ChainList) and label not in self._store.runs:
            return self._followed.export(label, path, overwrite)
        return self._studies.session_with(self._store.runs).export(path, overwrite=overwrite)

    def source_of(self, label: str) -> core.Job | core.Run | core.Chains:
        if label not in self._store.entries:
            raise core.InputError(f"There is no longer a run called {label}.")
        return self._store.entries[label].source

    def saved_setup(self) -> Setup | None:
        """What made the runs of the session that was just opened or recovered."""
        store = self._store
        runs = {k: run for k, run in store.runs.items() if k in store.unpinned} or store.runs
        runs.pop(MANUAL_WALK, None)
        return setup_of(runs, [each.result for each in self._studies.sweeps])

    def script(self) -> str:
        return core.as_python(self._store.runs_with_segments)

    def _prepare_to_start(self) -> None:
        self._store.stop_jobs()
        if self._store.hang_detector.has_hung:
            raise ModelHung

    def _keep_only_fits(self, spec: FitSpec) -> None:
        store = self._store
        store.drop([label for label in store.unpinned if not store.entries[label].fit])
        self._title = spec.data.path.name if spec.data.path else self._title
        self._followed = self._studies.replicates = None

    def _replace(self, title: str, new_runs: dict[str, StoredRun]) -> None:
        self._title, self._followed = title, None
        self._store.replace(new_runs)
        self._builder.cache.clear()
        self._store.error_text = ""  # it was about the runs that were just replaced
        self._studies.replicates = None


def _is_same(one: Any, other: Any) -> bool:
    return one is other or (isinstance(one, str | Selection) and one == other)
