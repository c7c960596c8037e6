"""Ready-made setups: the startup demo, the guide's experiments, and a new model's defaults."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import core
from mcmc_gui.worker.requests import Setup, Tab, TargetSpec

# The tab on which each kind of experiment is seen.
TABS = {"compare": Tab.LIVE, "sweep": Tab.SCALING}


def classic() -> Setup:
    case = core.CLASSIC
    plan = {"ess": None, "max_evaluations": case.evaluations}
    return Setup(TargetSpec(case.target, {"dim": case.dim}), _labelled(case.methods), plan)


def for_model(path: Path) -> Setup:
    """A user's model runs with the default method alone, not a comparison of methods."""
    return Setup(TargetSpec(path), _labelled([core.METHODS[core.DEFAULT_METHOD]()]), {})


def for_experiment(experiment: core.Experiment) -> Setup:
    target = TargetSpec(experiment.target, {"dim": experiment.dims[0]})
    if experiment.kind in TABS:
        plan = {"ess": None, "max_evaluations": experiment.budget}
    else:
        plan = {"ess": None, "chains": 1, "draws": experiment.budget}
    return Setup(target, _labelled(experiment.methods), plan)


def tab_for(experiment: core.Experiment) -> Tab:
    return TABS.get(experiment.kind, Tab.EXPLORE)


def _labelled(methods: Sequence[core.Method]) -> dict[str, core.Method]:
    labelled: dict[str, core.Method] = {}
    for method in methods:
        earlier = sum(other.name == method.name for other in labelled.values())
        labelled[f"{method.name} {earlier + 1}" if earlier else method.name] = method
    return labelled
