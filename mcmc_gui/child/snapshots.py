"""Each run's snapshot, in full for the child's own use and in brief for the window."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import Any

import core
from mcmc_gui.child.entry import Entry
from mcmc_gui.child.memo import Memo
from mcmc_gui.child.messages import Shown

SMALL_FINDINGS = ("moves", "ladder", "log_evidence", "normalisation")
# Between a job's histograms, ACFs and figures. Its trace and history are in every frame.
GAP_SECONDS = 0.08


def snapshot_of(memo: Memo, label: str, entry: Entry, name: str) -> core.Snapshot | None:
    """The same object for as long as nothing changes. It never waits for a job's slow figures."""
    source, version = entry.source, (entry.version, name)
    if isinstance(source, core.Chains):
        return None
    if isinstance(source, core.Run):
        return memo.now(("snapshot", label), version, partial(_whole, source, name))
    assert entry.settings
    whole = partial(_whole, source, name)
    earlier = memo.later(("whole", label), entry.serial, version, whole, GAP_SECONDS, patience=0)
    work = partial(core.refreshed, source, entry.settings, name, earlier)
    return memo.now(("snapshot", label), (version, id(earlier)), work)


def brief_of(entry: Entry, full: core.Snapshot | None) -> Shown:
    """Without what grows with the dimension, which would be megabytes a frame."""
    if full is None:
        names = core.glimpse(entry.source).names
        is_weighted = isinstance(entry.source, core.Chains) and entry.source.weights is not None
        return Shown("", names, len(names), False, None, is_weighted)
    none = core.Proposals(*(array[:0] for array in vars(full.proposals).values()))
    history = core.legible_history(full.history, entry.first_scale)
    brief = replace(full, history=history, proposals=none, findings=small_findings(full))
    return Shown(full.method, full.names, none.origins.shape[1], entry.is_pinned, brief)


def small_findings(snapshot: core.Snapshot) -> dict[str, Any]:
    return {key: found for key, found in snapshot.findings.items() if key in SMALL_FINDINGS}


def _whole(source: core.Job | core.Run, name: str) -> core.Snapshot:
    if name in core.glimpse(source).names:
        return source.snapshot(name)
    # A pinned run may be of another target.
    return replace(source.snapshot(), parameter=core.blank_view(name))
