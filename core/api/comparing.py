"""Several methods on one target, each with the same budget."""

from collections.abc import Iterable, Mapping
from typing import Any

from core.api.run import Run
from core.api.session import Session
from core.api.starting import sample
from core.errors import DensityError, InputError
from core.jobs.plan import Plan, fresh_seed
from core.jobs.size import check_size
from core.methods.settings import METHODS, Method, as_method
from core.methods.tuner import tuner_for
from core.studies.classic import DEFAULT_EVALUATIONS
from core.targets.coercion import as_target, split_target_words


def compare(
    target: Any,
    methods: Iterable[str | Method] | Mapping[str, str | Method] | None = None,
    evaluations: int = DEFAULT_EVALUATIONS,
    *,
    seed: int | None = None,
    **words: Any,
) -> Session:
    """Run each method in turn until it has spent `evaluations`, at most half on warm-up.

    `methods` is a list, or a dict by label. Other keywords are those of `sample`.
    """
    target_words, words = split_target_words(words)
    target = as_target(target, words.get("start"), **target_words)
    labelled = _labelled(METHODS if methods is None else methods)
    for method in labelled.values():
        tuner_for(method).check(method, target)
    if taken := {"draws", "ess", "max_evaluations", "checkpoint"} & words.keys():
        raise InputError(f"compare takes no {taken.pop()}: each run spends `evaluations`")
    plan = Plan(words.get("chains", Plan.chains), ess=None, max_evaluations=evaluations)
    check_size(plan, target.dim, labelled.values())
    words |= {
        "ess": None,
        "max_evaluations": plan.max_evaluations,
        "seed": fresh_seed() if seed is None else seed,
    }

    runs: dict[str, Run] = {}
    for label, method in labelled.items():
        try:
            runs[label] = sample(target, method, **words)
        except DensityError as error:
            error.session = Session(runs | ({label: error.run} if error.run else {}))
            raise
        if runs[label].record.ending == "stopped":
            break
    return Session(runs)


def _labelled(methods: Any) -> dict[str, Method]:
    if isinstance(methods, str | Method):
        methods = [methods]
    if not methods:
        raise InputError("give at least one method to compare")
    if isinstance(methods, Mapping):
        return {str(label): as_method(method) for label, method in methods.items()}
    labelled: dict[str, Method] = {}
    for method in map(as_method, methods):
        earlier = sum(other.name == method.name for other in labelled.values())
        labelled[f"{method.name} {earlier + 1}" if earlier else method.name] = method
    return labelled
