"""The tuning service: `start` a job, or `sample` and wait for it."""

import dataclasses
import os
from typing import Any

from core.api.emcee_words import refuse_emcee_words
from core.api.job import Job
from core.api.run import Run
from core.errors import one_of
from core.jobs.launching import launching, saver_for
from core.jobs.plan import Plan, fresh_seed
from core.jobs.resuming import resumed
from core.jobs.sampler import Sampler
from core.jobs.setup import Setup
from core.methods.settings import DEFAULT_METHOD, Method, as_method
from core.methods.tuner import tuner_for
from core.targets.coercion import TARGET_WORDS, as_target, split_target_words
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
) -> Job:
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
) -> Job:
    target_words, plan_words = split_target_words(words)
    refuse_emcee_words(plan_words)
    for word in plan_words:
        one_of("keyword", word, [*_PLAN_WORDS, *_OWN_WORDS, *sorted(TARGET_WORDS)])
    target, method = as_target(given, start, **target_words), as_method(method)
    plan = Plan(**plan_words)
    tuner_for(method).check(method, target)
    first = target.start if start is None else checked_start(start, target.parameters)
    setup = Setup(target, method, plan, first)

    with launching(setup, workers, isolate, in_background) as launch:
        launch.saver = saver = saver_for(checkpoint, method)
        if saver and (record := saver.stored_run()):
            sampler = resumed(record, setup, launch.crew, str(checkpoint))
        else:
            seed = fresh_seed() if plan.seed is None else plan.seed
            sampler = Sampler(dataclasses.replace(setup, plan=dataclasses.replace(plan, seed=seed)))
            if given is target:
                launch.take_reference(sampler)
        return Job(sampler, launch.crew, saver, pace, paused, progress)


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
