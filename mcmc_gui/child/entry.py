"""One column of the comparison: a job, the run that it ended in, or another program's chains."""

from __future__ import annotations

import itertools
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import core
from mcmc_gui.child.orders import Recipe

# A run that ended so has yet to do what its plan asks.
CUT_SHORT = ("stopped", "running", "failed")
# The child is there to be killed, and nothing in it depends on the working folder.
IN_THIS_PROCESS: dict[str, Any] = {"isolate": False}


@dataclass(eq=False)
class Entry:
    source: core.Job | core.Run | core.Chains
    file: Path | None = None  # its checkpoint in the vault
    is_pinned: bool = False
    legs: list[core.Leg] = field(default_factory=list)  # those before the present one
    loaded: core.Target | None = None
    settings: core.Method | None = None  # of a job; a run knows its own
    serial: int = field(default_factory=itertools.count().__next__)

    @property
    def job(self) -> core.Job | None:
        return self.source if isinstance(self.source, core.Job) else None

    @property
    def run(self) -> core.Run | None:
        return self.source if isinstance(self.source, core.Run) else None

    @property
    def version(self) -> Any:
        """Changes whenever there is something new to show."""
        return self.serial, self.job.status() if self.job else self.run and self.run.evaluations

    @property
    def first_scale(self) -> float | None:
        """The σ that the user set, if it is one number."""
        settings = self.settings.plain() if self.settings else {}
        settings = self.run.record.settings if self.run else settings
        return scale if isinstance(scale := settings.get("scale"), float) else None

    @property
    def family(self) -> Any:
        """A built-in's exact answers. Looking at a session must never run a model file."""
        is_builtin = self.run is not None and self.run.record.target.builtin
        return self.target().family if self.loaded or is_builtin else None

    def target(self) -> core.Target:
        if self.loaded is None:
            if self.run is None:
                raise core.InputError("chains from a file come with no density to sample")
            self.loaded = Recipe.of(self.run).load()
        return self.loaded


def further_plan(run: core.Run) -> dict[str, Any]:
    """What is left of the run's plan or, if nothing is, a plan for twice as much."""
    plan, ending = dict(run.record.plan), run.record.ending
    if ending in CUT_SHORT:
        return plan
    if ending == "hopeless":
        raise core.InputError("this run cannot converge, so more steps will not help: see why")
    for word in ("draws", "ess", "max_evaluations", "max_time"):
        is_goal = word in ("draws", "ess")
        if plan[word] and (not is_goal or ending in ("draws", "converged")):
            plan[word] *= 2
    if ending == "max_evaluations" and not plan["max_evaluations"]:
        plan["max_evaluations"] = 2 * run.evaluations
    return plan
