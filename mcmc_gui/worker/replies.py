"""The plain data that the worker process sends to the window."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any

import core
from mcmc_gui.worker.file_rows import FileList
from mcmc_gui.worker.fit_types import Draft, StoredFit
from mcmc_gui.worker.requests import Selection


class Stage(Enum):
    EMPTY = auto()
    RUNNING = auto()
    PAUSED = auto()
    STOPPING = auto()
    DIAGNOSING = auto()
    ENDED = auto()


@dataclass(frozen=True)
class RunView:
    """One run as the window sees it. Chains from another program have no snapshot."""

    method: str
    names: list[str]
    free: int  # the number of sampled parameters; the names after them are derived quantities
    is_pinned: bool
    snapshot: core.Snapshot | None
    is_weighted: bool = False
    proposal: str = ""  # of a method that has that setting
    divergences: core.Curve | None = None  # on the snapshot's trace

    @property
    def law(self) -> core.ScalingLaw | None:
        """The one that its acceptance rate follows. None holds for the moves of auto."""
        has_one = self.snapshot and self.method not in (core.Auto.name, core.Surrogate.name)
        return core.scaling_law(self.proposal) if has_one else None


@dataclass(frozen=True)
class VerdictText:
    """A run's verdict in words."""

    ok: bool
    reasons: list[str]
    notes: list[str]
    distance_from_exact: float
    caveat: str = ""  # of approximate draws


@dataclass(frozen=True)
class Frame:
    """All that the window shows. An unchanged field keeps its identity, so views test with `is`."""

    title: str = ""
    stage: Stage = Stage.EMPTY
    selection: Selection = field(default_factory=Selection)  # with names that exist
    runs: dict[str, RunView] = field(default_factory=dict)
    verdicts: dict[str, VerdictText] | None = None
    rows: list[core.TableRow] | None = None
    sweeps: list[SweepResult] = field(default_factory=list)
    study: str = ""  # what a sweep or replicates in progress are doing
    study_fraction: float = 0.0
    is_up_to_date: bool = True  # another request would return the same frame
    error_text: str = ""
    is_hung: bool = False  # a call of the model never returned, so the worker must be replaced
    fits: dict[str, StoredFit] = field(default_factory=dict)  # the runs that are of a formula
    draft: Draft | None = None  # of the fit that is being set up
    files: FileList | None = None  # the open chain files
    is_watching: bool = False  # files are open that may change at any time
    is_written_elsewhere: bool = False  # another process is writing the open session

    # Each of these is filled only for the tab that shows it.
    tab_data: Any = None  # from the tab's entry in `TAB_DATA`
    files_view: core.FilesView | None = None
    corner: core.CornerView | None = None
    chains: core.ChainView | None = None
    correlations: core.Correlations | None = None
    regions: core.Regions | None = None
    moves: core.MovesView | None = None
    memory: core.LagView | None = None
    running_mean: core.RunningMean | None = None
    replicate_means: ReplicateMeans | None = None
    ladder: Ladder | None = None

    @property
    def snapshots(self) -> dict[str, core.Snapshot]:
        return {label: run.snapshot for label, run in self.runs.items() if run.snapshot}

    @property
    def active_statuses(self) -> list[core.Status]:
        statuses = (snapshot.status for snapshot in self.snapshots.values())
        return [status for status in statuses if status.phase != "finished"]


@dataclass(frozen=True)
class Ladder:
    """A tempered run's ladder, and which replica was on each rung in its latest steps."""

    label: str
    findings: dict[str, Any]
    replicas: Any  # (step, rung)


@dataclass(frozen=True)
class SweepResult:
    result: core.Sweep
    adaptive: tuple[float, float] | None = None  # the acceptance rate and ESJD of an adaptive walk


@dataclass(frozen=True)
class ReplicateMeans:
    """The replicates' means of one parameter, and the normals predicted with and without τ."""

    name: str
    method: str
    count: int
    histogram: core.Curve
    predicted: core.Curve
    independent: core.Curve


@dataclass(frozen=True)
class ErrorReply:
    """The reply to a request that raised an exception."""

    message: str
    file_exists: bool = False  # the request may be repeated with `overwrite`
    is_hung: bool = False  # the request may be repeated in a new worker
