"""Fills in a frame: every run in brief, and in detail only what the tab in view shows."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import core
from mcmc_gui.child.entry import Entry
from mcmc_gui.child.memo import Memo
from mcmc_gui.child.messages import Judgement, Ladder
from mcmc_gui.child.orders import Focus, Tab
from mcmc_gui.child.snapshots import brief_of, small_findings, snapshot_of

CORNER_PARAMETERS = 4
MIN_DRAWS = 8
# Between workings of a slow part, while its run goes on.
GAP_SECONDS = 1.0
MEMORY_SECONDS = 0.1


class Viewer:
    def __init__(self) -> None:
        self.memo = Memo()

    def parts(self, entries: dict[str, Entry], wanted: Focus) -> dict[str, Any]:
        """Fields of a Frame."""
        if not entries:
            return {"focus": wanted}
        # Loads the libraries behind the contours before they are wanted, and holds up no frame.
        self.memo.later("libraries", 0, 0, lambda: core.corner_view)
        label = wanted.run if wanted.run in entries else next(iter(entries))
        entry, seen = entries[label], core.glimpse(entries[label].source)
        name = wanted.parameter if wanted.parameter in seen.names else seen.names[0]
        snapshots = {k: snapshot_of(self.memo, k, each, name) for k, each in entries.items()}
        versions = {
            k: (e.serial, e.is_pinned, self.memo.count(("snapshot", k))) for k, e in entries.items()
        }
        briefs = {
            k: self.memo.now(("brief", k), versions[k], partial(brief_of, each, snapshots[k]))
            for k, each in entries.items()
        }
        runs = self.memo.now("runs", versions, lambda: briefs)
        others = [each for each in seen.names[: runs[label].free] if each != name] or [""]
        partner = wanted.partner if wanted.partner in others else others[0]
        focus = replace(wanted, run=label, parameter=name, partner=partner)

        parts = {"focus": focus, "runs": runs, "judgements": self._judgements(entries)}
        if focus.tab is Tab.TEMPERING:
            work = partial(_ladder, {label: snapshots[label]} | snapshots)
            parts["ladder"] = self.memo.now("ladder", (versions, label), work)
        if focus.tab is Tab.EXPLORE:
            parts |= self._close_up(entry, seen, focus, snapshots[label])
        if seen.draws.shape[1] >= MIN_DRAWS:
            parts["rows"] = self._slow("rows", entry, (), partial(_rows, entry.source, seen))
            if focus.tab is Tab.POSTERIOR:
                parts |= self._posterior(entry, seen, focus, snapshots[label])
        return parts

    def _slow(self, name: str, entry: Entry, about: Any, work: Callable[[], Any]) -> Any:
        return self.memo.later(
            name, (entry.serial, about), entry.version, work, GAP_SECONDS * bool(entry.job)
        )

    def _judgements(self, entries: dict[str, Entry]) -> dict[str, Judgement] | None:
        """A run is judged among the others, so not until those that were started with it end."""
        ended = {label: entry.source for label, entry in entries.items() if not entry.job}
        if any(entry.job and entry.file for entry in entries.values()):
            return None
        subject = [(label, entries[label].version) for label in ended]
        return self.memo.later("judgements", subject, 0, partial(_judged, ended))

    def _posterior(
        self, entry: Entry, seen: core.Glimpse, focus: Focus, snapshot: core.Snapshot | None
    ) -> dict[str, Any]:
        index, count = seen.names.index(focus.parameter), len(seen.names)
        first = index - index % CORNER_PARAMETERS
        first = max(0, min(first, count - CORNER_PARAMETERS))
        columns = range(first, min(count, first + CORNER_PARAMETERS))
        findings = snapshot.findings if snapshot else {}
        works: dict[str, tuple[Any, Callable[[], Any]]] = {
            "chains": (index, partial(core.chain_view, seen, index)),
            "corner": (columns, partial(core.corner_view, seen, columns)),
            "correlations": ((), partial(core.correlations, seen, findings)),
        }
        return {name: self._slow(name, entry, *work) for name, work in works.items()}

    def _close_up(
        self, entry: Entry, seen: core.Glimpse, focus: Focus, snapshot: core.Snapshot | None
    ) -> dict[str, Any]:
        across = seen.names.index(focus.parameter)
        up = seen.names.index(focus.partner) if focus.partner else None
        version = entry.version, focus, self.memo.count(("snapshot", focus.run))
        memory = partial(core.memory_view, seen, across, focus.lag)
        gap = MEMORY_SECONDS * bool(entry.job)
        parts = {"memory": self.memo.later("memory", entry.serial, version, memory, gap)}
        if snapshot and across < snapshot.proposals.origins.shape[1]:
            moves = partial(core.moves_view, snapshot, across, up)
            parts["moves"] = self.memo.now("moves", version, moves)
        has_draws = seen.draws.shape[1] >= MIN_DRAWS
        if up is not None and (family := entry.family):
            exact = partial(core.exact_regions, family, across, up)
            parts["regions"] = self.memo.later("regions", (family, across, up), 0, exact)
        elif up is not None and has_draws:
            drawn = partial(core.drawn_regions, seen, across, up)
            parts["regions"] = self._slow("regions", entry, (across, up), drawn)
        if entry.run and has_draws:
            means = partial(entry.run.running_mean, across)
            parts["running_mean"] = self._slow("running_mean", entry, across, means)
        return parts


def _ladder(snapshots: dict[str, core.Snapshot | None]) -> Ladder | None:
    for label, shot in snapshots.items():
        if shot and "ladder" in shot.findings:
            return Ladder(label, small_findings(shot), shot.proposals.replicas)
    return None


def _rows(source: core.Job | core.Run | core.Chains, seen: core.Glimpse) -> list[core.TableRow]:
    if isinstance(source, core.Job):
        return core.passing_rows(seen)
    return core.table_rows(source.summary(), len(source.draws))


def _judged(sources: dict[str, Any]) -> dict[str, Judgement]:
    session = core.Session({k: run for k, run in sources.items() if isinstance(run, core.Run)})
    compared = session.table().rows
    judgements = {}
    for label, source in (sources | session.runs).items():
        summary = source.summary()
        distance = compared[label].distance_from_exact if label in compared else math.nan
        reasons = list(summary.verdict.reasons)
        judgements[label] = Judgement(not reasons, reasons, list(summary.notes), distance)
    return judgements
