"""Starts runs of fits, each beside the earlier ones."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

import core
from mcmc_gui.worker.fit_drafts import FitDrafts
from mcmc_gui.worker.fit_types import FitSpec
from mcmc_gui.worker.run_store import IN_THIS_PROCESS, RunStore, StoredRun


def kind_of_file(_: object, path: Path) -> str:
    """A request, since it loads the readers."""
    return core.data_or_chains(path)


def start_fits(
    store: RunStore,
    drafts: FitDrafts,
    specs: list[FitSpec],
    plan: dict[str, Any],
    pace: float | None,
) -> list[str]:
    """Add a paused job for each, and give their labels. If any cannot start, none does."""
    targets = [drafts.target(spec) for spec in specs]
    numbers = [int(found[1]) for k in store.entries if (found := re.match(r"fit (\d+)", k))]
    method, started = core.Auto(), {}
    plan = plan | IN_THIS_PROCESS | {"workers": 1, "paused": True, "pace": pace}
    try:
        for number, target in enumerate(targets, max(numbers, default=0) + 1):
            file = store.new_checkpoint_path(label := f"fit {number}")
            job = core.start(target, method, checkpoint=file, **plan)
            started[label] = StoredRun(job, file, loaded_target=target, settings=method)
    except Exception:
        store.discard(started.values())
        raise
    for entry, spec in zip(started.values(), specs, strict=True):
        drafts.remember(entry, spec)
    store.entries |= started
    return list(started)
