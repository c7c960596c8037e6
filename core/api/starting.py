"""The tuning service: `start` a job, or `sample` and wait for it."""

import dataclasses
import os
from typing import Any

from core.api.emcee_words import refuse_emcee_words
from core.api.job import Job
from core.api.run import Run
from core.errors import InputError, one_of
from core.jobs.crew import Crew
from core.jobs.plan import Plan, fresh_seed
from core.jobs.resuming import resumed
from core.jobs.sampler import Sampler
from core.jobs.saving import Saver
from core.jobs.setup import Setup
from core.jobs.workers import Workers
from core.methods.settings import DEFAULT_METHOD, Method, as_method
from core.methods.tuner import tuner_for
from core.targets.coercion import TARGET_WORDS, as_target, split_target_words
from core.targets.model_file import users_path
from core.targets.start import checked_start

_PLAN_WORDS = [field.name for field in dataclasses.fields(Plan)]
_OWN_WORDS = ["start", "workers", "checkpoint", "progress"]


def start(
    target: Any,
    method: str | Method = DEFAULT_METHOD,
    *,
    start: Any = None,
    workers: int | None = None,
    checkpoint: str | os.PathLike[str] | None = None,
    progress: bool | None = False,
    pace: float | None = None,
    paused: bool = False,
    **words: Any,
) -> Job:
    """Begin a run and return at once. Takes what `sample` takes, and a first `pace` or `paused`."""
    target_words, plan_words = split_target_words(words)
    refuse_emcee_words(plan_words)
    for word in plan_words:
        one_of("keyword", word, [*_PLAN_WORDS, *_OWN_WORDS, *sorted(TARGET_WORDS)])
    target, method = as_target(target, start, **target_words), as_method(method)
    plan = Plan(**plan_words)
    tuner_for(method).check(method, target)
    first = target.start if start is None else checked_start(start, target.parameters)
    setup = Setup(target, method, plan, first)
    crew = Crew(Workers(target, workers, setup.proposal))

    if checkpoint is not None and not isinstance(checkpoint, str | os.PathLike):
        raise InputError(f"checkpoint must be a path, such as 'run.mcmc', not {checkpoint!r:.60}")
    saver = None if checkpoint is None else Saver(users_path(checkpoint), method.name)
    try:
        if saver and (record := saver.stored_run()):
            sampler = resumed(record, setup, crew, str(checkpoint))
        else:
            seed = fresh_seed() if plan.seed is None else plan.seed
            sampler = Sampler(dataclasses.replace(setup, plan=dataclasses.replace(plan, seed=seed)))
        return Job(sampler, crew, saver, pace, paused, progress)
    except BaseException:
        crew.workers.close()
        if saver:
            saver.close()
        raise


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
    progress                    a bar; by default shown in a terminal or a notebook

    After a cap or Ctrl-C, what there is comes back.
    """
    return start(target, method, progress=progress, **words).wait()
