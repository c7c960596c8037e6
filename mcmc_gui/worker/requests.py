"""The plain data that the window sends to the worker process."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path
from typing import Any

import core


@dataclass(frozen=True)
class TargetSpec:
    """How to make a target: a built-in's name and options, or a model file."""

    source: str | Path
    options: dict[str, Any] = field(default_factory=dict)  # the other keywords of core.target

    @classmethod
    def of(cls, result: core.Run | core.Sweep) -> TargetSpec:
        info = result.record.target if isinstance(result, core.Run) else result.target
        if info.builtin:
            options = dict(info.builtin)
            if info.has_gradient:
                options["gradient"] = True
            return cls(options.pop("name"), options)
        if info.model_file:
            return cls(Path(info.model_file))
        raise core.InputError(f"{info.title} was a bare function, which a session does not hold")

    @property
    def model(self) -> Path | None:
        return self.source if isinstance(self.source, Path) else None

    @property
    def title(self) -> str:
        if self.model:
            return self.model.name
        return f"{self.source}, d = {self.options['dim']}" + ", with gradient" * self.has_gradient

    @property
    def has_gradient(self) -> bool:
        """Of a built-in. Only running a model file would tell."""
        return bool(self.options.get("gradient"))

    def load(self) -> core.Target:
        """Call this only in the worker process, since it may run the user's code."""
        if isinstance(self.source, Path):
            return core.load_model(self.source)
        return core.target(self.source, **self.options)


class MissingTarget(TargetSpec):
    """The target of a session that cannot be made again. `source` says why."""

    @property
    def title(self) -> str:
        return "not in the session"


def title_of_files(paths: list[Path]) -> str:
    return paths[0].name + (f" and {len(paths) - 1} more" if len(paths) > 1 else "")


@dataclass(frozen=True)
class Setup:
    """What to run, already checked."""

    target: TargetSpec
    methods: dict[str, core.Method]  # by label
    plan: dict[str, Any]  # keywords of core.start


class Tab(Enum):
    FIT = "Fit"
    LIVE = "Live"
    RESULTS = "Results"
    MIXING = "Mixing"
    EXPLORE = "Explore"
    SCALING = "Scaling"
    TEMPERING = "Tempering"
    TRACES = "Traces"


class Mode(Enum):
    """The job that the window is set up for. It decides the left-hand panel and the tabs."""

    SAMPLE = "Sample a target"
    FIT = "Fit data"
    CHAINS = "Read chains"


TABS = {
    Mode.SAMPLE: [Tab.LIVE, Tab.RESULTS, Tab.MIXING, Tab.EXPLORE, Tab.SCALING, Tab.TEMPERING],
    Mode.FIT: [Tab.FIT, Tab.LIVE, Tab.RESULTS, Tab.MIXING],
    Mode.CHAINS: [Tab.TRACES, Tab.RESULTS, Tab.MIXING],
}


@dataclass(frozen=True)
class Selection:
    """What the user has selected. A name that does not exist stands for the first that does."""

    tab: Tab = Tab.LIVE
    run: str = ""
    parameter: str = ""
    y_parameter: str = ""  # what `parameter` is plotted against in the Explore tab
    lag: int = 1
    options: dict[Tab, Any] = field(default_factory=dict)  # what each tab's own controls say


@dataclass(frozen=True)
class SweepRequest:
    targets: list[TargetSpec]
    proposal: str
    steps: int | None = None
    starts: list[float] = field(default_factory=list)  # each is used in every coordinate
    seed: int | None = None
