"""Ready-made setups: the startup demo, the guide's experiments, and a new model's defaults."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import core
from mcmc_gui.worker.requests import Setup, Tab, TargetSpec

# The tab on which each kind of experiment is seen.
TABS = {"compare": Tab.LIVE, "sweep": Tab.SCALING}
RACE = core.EXPERIMENTS["race"]


def classic() -> Setup:
    return for_experiment(RACE)


def for_model(path: Path) -> Setup:
    """A user's model runs with the default method alone, not a comparison of methods."""
    return Setup(TargetSpec(path), _labelled([core.METHODS[core.DEFAULT_METHOD]()]), {})


def for_experiment(experiment: core.Experiment) -> Setup:
    target = TargetSpec(experiment.target, {"dim": experiment.dims[0], **experiment.options})
    if experiment.kind in TABS:
        plan = {"ess": None, "max_evaluations": experiment.budget}
    else:
        plan = {"ess": None, "chains": 1, "draws": experiment.budget}
    return Setup(target, _labelled(experiment.methods), plan)


def tab_for(experiment: core.Experiment) -> Tab:
    return TABS.get(experiment.kind, Tab.EXPLORE)


def caption(experiment: core.Experiment) -> str:
    return f"{experiment.title}. {experiment.look_for}\nWhy. {experiment.why}"


def is_classic(setup: Setup) -> bool:
    usual = classic()
    return setup.target == usual.target and set(setup.methods.values()) == {*usual.methods.values()}


def _labelled(methods: Sequence[core.Method]) -> dict[str, core.Method]:
    """Walks of one kind are told apart by their proposal, or else by their step size."""
    names = [each.name for each in methods]
    laws = {
        i: core.scaling_law(m.proposal) for i, m in enumerate(methods) if hasattr(m, "proposal")
    }
    if any(law.uses_gradient for law in laws.values()):
        names = [laws[i].name if i in laws else name for i, name in enumerate(names)]
    return {
        name + (f" σ={each.plain()['scale']:.2g}" if names.count(name) > 1 else ""): each
        for name, each in zip(names, methods, strict=True)
    }
