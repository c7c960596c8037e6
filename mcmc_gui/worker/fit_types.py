"""The plain data that the window and the worker exchange about fits."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import core


@dataclass(frozen=True)
class DataSpec:
    """Names a table that the worker holds: a file's as it was when read, or a saved fit's rows."""

    path: Path | None = None
    sheet: str | None = None
    version: str = ""

    @property
    def title(self) -> str:
        return self.path.name if self.path else "The rows saved with the fit"


class Entry(NamedTuple):
    """What the user typed for one parameter."""

    lower: str = ""
    upper: str = ""
    prior: str = ""
    fixed: str = ""
    start: str = ""


@dataclass(frozen=True)
class FitSpec:
    """A fit as the panel says it."""

    data: DataSpec
    x: str
    y: str
    error: str = ""
    formula: str = ""
    family: str = "normal"
    entries: dict[str, Entry] = field(default_factory=dict)  # may outlast their parameters
    other_words: dict[str, Any] = field(default_factory=dict)  # of a fit that Python made


@dataclass(frozen=True)
class TableView:
    rows: int
    numeric: list[str]
    head: dict[str, list[str]]  # the first cells of every column
    row_numbers: list[str]  # of those
    sheets: list[str]
    sheet: str
    notices: list[str]


@dataclass(frozen=True)
class PriorText:
    text: str
    is_assumed: bool


@dataclass(frozen=True)
class Draft:
    """What comes of the panel's fit before it is run."""

    spec: FitSpec
    table: TableView | None = None
    points: core.DataPoints | None = None
    names: list[str] | None = None  # of the parameters, if the formula can be read
    problem: str = ""
    position: int | None = None  # of the problem, in the formula as it was typed
    priors: dict[str, PriorText] = field(default_factory=dict)
    best: core.FitView | None = None  # the least-squares curve
    same_as: tuple[str, ...] = ()  # the labels of the runs of just this fit


@dataclass(frozen=True)
class StoredFit:
    """A run of a fit, as the panel would say it."""

    serial: int
    spec: FitSpec
    priors: dict[str, PriorText]


@dataclass(frozen=True)
class FitOptions:
    """The Fit tab's entry in `Selection.options`."""

    spec: FitSpec | None = None
    rival: str | None = None  # the fit to compare with; None leaves the choice to the worker


@dataclass(frozen=True)
class ShownFit:
    label: str
    view: core.FitView
    results: core.ResultsView | None  # once there are draws
    goodness: str = ""  # once the run has ended
    is_misfit: bool = False


@dataclass(frozen=True)
class FitTabData:
    fit: ShownFit | None = None
    rival_label: str = ""
    rival: ShownFit | None = None  # only if it has the same data
    comparison: str = ""
    needs_priors: dict[str, list[str]] = field(default_factory=dict)
