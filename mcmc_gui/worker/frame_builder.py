"""Builds a frame: a summary of every run, and the plot data of the visible tab only."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import core
from mcmc_gui.worker.fit_tab import fit_tab_data
from mcmc_gui.worker.frame_cache import FrameCache
from mcmc_gui.worker.replies import Ladder, RunView, VerdictText
from mcmc_gui.worker.requests import Selection, Tab
from mcmc_gui.worker.results_tab import in_window_words, results_parts, without_continue
from mcmc_gui.worker.run_store import StoredRun

STILL_SAMPLING = "Another process is still sampling: wait for its next checkpoint."
MIN_DRAWS = 8
# The least time between recomputations of a slow part, and of the lag plots, during a run.
SLOW_INTERVAL_SECONDS = 1.0
LAG_INTERVAL_SECONDS = 0.1

# For the tabs that have data of their own: (cache, runs, selection) to `Frame.tab_data`.
TAB_DATA: dict[Tab, Callable[[FrameCache, dict[str, StoredRun], Selection], Any]] = {
    Tab.FIT: fit_tab_data,
}


class FrameBuilder:
    def __init__(self) -> None:
        self.cache = FrameCache()

    def parts(self, entries: dict[str, StoredRun], requested: Selection) -> dict[str, Any]:
        """Fields of a Frame."""
        if not entries:
            return {"selection": requested}
        # Import the contour libraries in the background, before the first plot needs them.
        self.cache.get_async("libraries", 0, 0, lambda: core.corner_view)
        label = requested.run if requested.run in entries else next(iter(entries))
        entry, view = entries[label], core.draws_view(entries[label].source)
        name = requested.parameter if requested.parameter in view.names else view.names[0]
        snapshots = {k: snapshot_of(self.cache, k, each, name) for k, each in entries.items()}
        versions, run_views = {}, {}
        for k, each in entries.items():
            versions[k] = each.serial, each.is_pinned, self.cache.count(("snapshot", k))
            compute: Callable[[], Any] = partial(run_view_of, each, snapshots[k])
            run_views[k] = self.cache.get(("run view", k), versions[k], compute)
        runs = self.cache.get("runs", versions, lambda: run_views)
        others = [each for each in view.names[: runs[label].free] if each != name] or [""]
        y_parameter = requested.y_parameter if requested.y_parameter in others else others[0]
        selection = replace(requested, run=label, parameter=name, y_parameter=y_parameter)

        parts = {"selection": selection, "runs": runs, "verdicts": self._verdicts(entries)}
        if selection.tab in TAB_DATA:
            parts["tab_data"] = TAB_DATA[selection.tab](self.cache, entries, selection)
        if selection.tab is Tab.TEMPERING:
            compute = partial(_ladder, {label: snapshots[label]} | snapshots)
            parts["ladder"] = self.cache.get("ladder", (versions, label), compute)
        if selection.tab is Tab.EXPLORE:
            parts |= self._explore(entry, view, selection, snapshots[label])
        if view.draws.shape[1] >= MIN_DRAWS:
            parts["rows"] = self._throttled("rows", entry, (), partial(_rows, entry.source, view))
            if selection.tab is Tab.RESULTS:
                parts |= results_parts(self.cache, entry, view, selection)
            if selection.tab is Tab.MIXING:
                parts |= self._mixing(entry, view, selection, snapshots[label])
        return parts

    def _throttled(self, name: str, entry: StoredRun, key: Any, compute: Callable[[], Any]) -> Any:
        interval = SLOW_INTERVAL_SECONDS if entry.job else 0
        return self.cache.get_async(name, (entry.serial, key), entry.version, compute, interval)

    def _verdicts(self, entries: dict[str, StoredRun]) -> dict[str, VerdictText] | None:
        """Verdicts compare the runs, so there are none until all but the manual walk have ended."""
        ended = {label: entry.source for label, entry in entries.items() if not entry.job}
        if any(entry.job and entry.file for entry in entries.values()):
            return None
        # The verdict on a growing file stays until the next one is ready.
        key = [
            (k, e.serial if e.is_followed else e.version) for k, e in entries.items() if k in ended
        ]
        versions = [entries[label].version for label in ended]
        unfinished = {label for label in ended if entries[label].is_written_elsewhere}
        compute = partial(_verdict_texts, ended, unfinished)
        return self.cache.get_async("verdicts", key, (versions, unfinished), compute)

    def _mixing(
        self,
        entry: StoredRun,
        view: core.DrawsView,
        selection: Selection,
        snapshot: core.Snapshot | None,
    ) -> dict[str, Any]:
        index = view.names.index(selection.parameter)
        findings = snapshot.findings if snapshot else {}
        tasks: dict[str, tuple[Any, Callable[[], Any]]] = {
            "chains": (index, partial(core.chain_view, view, index)),
            "correlations": ((), partial(core.correlations, view, findings)),
        }
        return {name: self._throttled(name, entry, *compute) for name, compute in tasks.items()}

    def _explore(
        self,
        entry: StoredRun,
        view: core.DrawsView,
        selection: Selection,
        snapshot: core.Snapshot | None,
    ) -> dict[str, Any]:
        across = view.names.index(selection.parameter)
        up = view.names.index(selection.y_parameter) if selection.y_parameter else None
        version = entry.version, selection, self.cache.count(("snapshot", selection.run))
        memory = partial(core.lag_view, view, across, selection.lag)
        interval = LAG_INTERVAL_SECONDS * bool(entry.job)
        parts = {"memory": self.cache.get_async("memory", entry.serial, version, memory, interval)}
        if snapshot and across < snapshot.proposals.origins.shape[1]:
            moves = partial(core.moves_view, snapshot, across, up)
            parts["moves"] = self.cache.get("moves", version, moves)
        has_draws = view.draws.shape[1] >= MIN_DRAWS
        if up is not None and (family := entry.family):
            exact = partial(core.exact_regions, family, across, up)
            parts["regions"] = self.cache.get_async("regions", (family, across, up), 0, exact)
        elif up is not None and has_draws:
            from_draws = partial(core.credible_regions, view, across, up)
            parts["regions"] = self._throttled("regions", entry, (across, up), from_draws)
        if entry.run and has_draws:
            means = partial(entry.run.running_mean, across)
            parts["running_mean"] = self._throttled("running_mean", entry, across, means)
        return parts


def _ladder(snapshots: dict[str, core.Snapshot | None]) -> Ladder | None:
    for label, snapshot in snapshots.items():
        if snapshot and "ladder" in snapshot.findings:
            return Ladder(label, small_findings(snapshot), snapshot.proposals.replicas)
    return None


def _rows(source: core.Job | core.Run | core.Chains, view: core.DrawsView) -> list[core.TableRow]:
    if isinstance(source, core.Job):
        return core.interim_rows(view)
    return core.table_rows(source.summary(), len(source.draws))


def _verdict_texts(sources: dict[str, Any], unfinished: set[str]) -> dict[str, VerdictText]:
    session = core.Session({k: run for k, run in sources.items() if isinstance(run, core.Run)})
    compared = session.table().rows
    verdicts = {}
    for label, source in (sources | session.runs).items():
        summary = source.summary()
        distance = compared[label].distance_from_exact if label in compared else math.nan
        reasons, notes = (
            in_window_words(each, source) for each in (summary.verdict.reasons, summary.notes)
        )
        if label in unfinished:
            reasons = without_continue(reasons) + [STILL_SAMPLING] * bool(reasons)
            notes = without_continue(notes)
        verdicts[label] = VerdictText(
            summary.verdict.ok, reasons, notes, distance, summary.verdict.caveat
        )
    return verdicts


SMALL_FINDINGS = ("moves", "ladder", "log_evidence", "normalisation")
# Time between updates of a job's histogram, ACF and ESS. Its trace updates every frame.
SNAPSHOT_INTERVAL_SECONDS = 0.08


def snapshot_of(cache: FrameCache, label: str, entry: StoredRun, name: str) -> core.Snapshot | None:
    """A cached snapshot. A job's slow statistics come from the latest background result."""
    source, version = entry.source, (entry.version, name)
    if isinstance(source, core.Chains):
        return None
    if isinstance(source, core.Run):
        return cache.get(("snapshot", label), version, partial(_full_snapshot, source, name))
    assert entry.settings
    compute_full = partial(_full_snapshot, source, name)
    earlier = cache.get_async(
        ("full snapshot", label),
        entry.serial,
        version,
        compute_full,
        SNAPSHOT_INTERVAL_SECONDS,
        timeout=0,
    )
    compute = partial(core.refreshed_snapshot, source, entry.settings, name, earlier)
    return cache.get(("snapshot", label), (version, id(earlier)), compute)


def run_view_of(entry: StoredRun, full: core.Snapshot | None) -> RunView:
    """Drop the arrays that grow with the dimension, which would be megabytes a frame."""
    if full is None:
        names = core.draws_view(entry.source).names
        is_weighted = isinstance(entry.source, core.Chains) and entry.source.weights is not None
        return RunView("", names, len(names), False, None, is_weighted)
    no_proposals = core.Proposals(*(array[:0] for array in vars(full.proposals).values()))
    history = core.shown_history(
        core.pooled_history(full.history, entry.first_scale), full.findings
    )
    compact = replace(full, history=history, proposals=no_proposals, findings=small_findings(full))
    if len(history.scale) and math.isnan(history.scale[-1]):
        compact = replace(compact, efficiency=replace(full.efficiency, scale=math.nan))
    view = RunView(full.method, full.names, no_proposals.origins.shape[1], entry.is_pinned, compact)
    return replace(view, proposal=entry.proposal, divergences=_divergences(entry, full))


def _divergences(entry: StoredRun, snapshot: core.Snapshot) -> core.Curve | None:
    view, name = core.draws_view(entry.source), snapshot.parameter.name
    if view.diverging is None or name not in view.names:
        return None
    return core.divergence_curve(view, view.names.index(name), 1, snapshot.status.warmup_steps)


def small_findings(snapshot: core.Snapshot) -> dict[str, Any]:
    return {key: found for key, found in snapshot.findings.items() if key in SMALL_FINDINGS}


def _full_snapshot(source: core.Job | core.Run, name: str) -> core.Snapshot:
    if name in core.draws_view(source).names:
        return source.snapshot(name)
    # A pinned run may be of another target.
    return replace(source.snapshot(), parameter=core.blank_view(name))
