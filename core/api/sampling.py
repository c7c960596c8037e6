"""The entry points: `sample`, `start` and `compare`."""

import dataclasses
import os
from collections.abc import Iterable, Mapping
from typing import Any

from core.api.job import Job
from core.api.run import Run
from core.api.session import Session
from core.errors import DensityError, InputError, one_of
from core.jobs.config import Config, Plan, check_size, fresh_seed
from core.jobs.launch import Launch
from core.jobs.runner import Throttle
from core.methods.settings import DEFAULT_METHOD, EXACT_METHODS, Method, as_method
from core.methods.tuner import tuner_for
from core.studies.experiments import DEFAULT_EVALUATIONS
from core.targets.model_file import TARGET_KEYWORDS, as_target, split_target_keywords
from core.targets.start import checked_start

_PLAN_WORDS = [field.name for field in dataclasses.fields(Plan)]
_OWN_WORDS = ["start", "workers", "isolate", "checkpoint", "progress"]


def start(
    target: Any,
    method: str | Method = DEFAULT_METHOD,
    *,
    progress: bool | None = False,
    pace: float | None = None,
    paused: bool = False,
    **words: Any,
) -> Job[Run]:
    """Begin a run and return at once. Takes what `sample` takes, and a first `pace` or `paused`."""
    job = _job(target, method, True, progress, pace=pace, paused=paused, **words)
    job.run_in_background()
    return job


def _job(
    given: Any,
    method: str | Method,
    in_background: bool,
    progress: bool | None,
    /,
    *,
    start: Any = None,
    workers: int | None = None,
    isolate: bool | None = None,
    checkpoint: str | os.PathLike[str] | None = None,
    pace: float | None = None,
    paused: bool = False,
    **words: Any,
) -> Job[Run]:
    target_words, plan_words = split_target_keywords(words)
    refuse_emcee_words(plan_words)
    for word in plan_words:
        one_of("keyword", word, [*_PLAN_WORDS, *_OWN_WORDS, *sorted(TARGET_KEYWORDS)])
    target, method = as_target(given, start, **target_words), as_method(method)
    plan = Plan(**plan_words)
    tuner_for(method, target).check(method, target)
    first = target.start if start is None else checked_start(start, target.parameters)
    config = Config(target, method, plan, first)

    throttle, launch = Throttle(pace, paused), Launch(config, workers, isolate, in_background)
    launch.start(checkpoint, was_loaded_earlier=given is target)
    return Job(launch, throttle, progress, Run)


def sample(
    target: Any,
    method: str | Method = DEFAULT_METHOD,
    *,
    progress: bool | None = None,
    **words: Any,
) -> Run:
    """Sample a target until the answer is good, and return the `Run`.

    `target` is a `Target`, or a function with `dim` or `names` and any other word of `Target`.

    chains=4, seed, start, workers
    draws, thin, warmup         keep exactly `draws` a chain, in place of stopping by itself
    ess=1000                    the smallest bulk ESS to stop at
    max_evaluations, max_time   caps on either
    checkpoint                  a file that is written as the run goes, and gone on from
    isolate                     call the density in another process, where it may hang or crash
    progress                    a bar; by default shown in a terminal or a notebook

    After a cap or Ctrl-C, what there is comes back.
    """
    return _job(target, method, False, progress, **words).run_here()


def compare(
    target: Any,
    methods: Iterable[str | Method] | Mapping[str, str | Method] | None = None,
    evaluations: int = DEFAULT_EVALUATIONS,
    *,
    seed: int | None = None,
    **words: Any,
) -> Session:
    """Run each method in turn until it has spent `evaluations`, at most half on warm-up.

    `methods` is a list, or a dict by label; by default all but the surrogate. A bare "tempering" is
    `Tempering(learn=False)`. Other keywords are those of `sample`.
    """
    target_words, words = split_target_keywords(words)
    target = as_target(target, words.get("start"), **target_words)
    labelled = _labelled(EXACT_METHODS if methods is None else methods)
    for method in labelled.values():
        tuner_for(method, target).check(method, target)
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


def _compared(method: Any) -> Method:
    return method if isinstance(method, Method) else as_method(method).for_comparison()


def _labelled(methods: Any) -> dict[str, Method]:
    if isinstance(methods, str | Method):
        methods = [methods]
    if not methods:
        raise InputError("give at least one method to compare")
    if isinstance(methods, Mapping):
        return {str(label): _compared(method) for label, method in methods.items()}
    labelled: dict[str, Method] = {}
    for method in map(_compared, methods):
        earlier = sum(other.name == method.name for other in labelled.values())
        labelled[f"{method.name} {earlier + 1}" if earlier else method.name] = method
    return labelled


# What to write in place of the words that people bring from emcee.
INSTEAD = {
    "ndim": "give dim or names",
    "nwalkers": "leave it out, since 4 chains do in any dimension",
    "nsteps": "leave it out, since the run stops when it has enough, or give draws",
    "initial_state": "give start",
    "p0": "give start",
    "pool": "give workers, a number of processes",
    "backend": "give checkpoint, the path of a file",
    "parameter_names": "give names, with named=True",
    "moves": "leave it out, since the moves are learned",
}


def refuse_emcee_words(words: Iterable[str]) -> None:
    for word in words:
        if word in INSTEAD:
            raise InputError(f"{word} is emcee's keyword: {INSTEAD[word]}")
