"""From a sampler to the plain record of its run."""

import dataclasses
import platform
from functools import cache
from importlib.metadata import version
from typing import Any

import numpy as np

from core.jobs.portable import scratch_of, state_of
from core.jobs.remarks import assessment, kept_totals
from core.jobs.sampler import Sampler
from core.jobs.setup import Setup
from core.kernels.state import COLD_ACCEPTED, SQUARED_JUMP
from core.results.record import RunRecord, TargetRecord
from core.targets.target import Target

# The IACT in a checkpoint is from this many draws, so that it costs the same in a long run.
CHECKPOINT_DRAWS = 4096


@cache
def versions() -> dict[str, str]:
    libraries = {name: version(name) for name in ("mcmc-tuner", "numpy", "numba")}
    return libraries | {"python": platform.python_version()}


def target_record(target: Target) -> TargetRecord:
    parameters, family = target.parameters, target.family
    return TargetRecord(
        title=target.title,
        free=target.names,
        lower=parameters.lower,
        upper=parameters.upper,
        periodic=np.array(target.names)[parameters.periodic].tolist(),
        labels=target.labels,
        builtin={"name": family.name, **dataclasses.asdict(family)} if family else None,
        model_file=str(target.model_file.path) if target.model_file else None,
    )


def plain_plan(setup: Setup) -> dict[str, Any]:
    return dataclasses.asdict(setup.plan) | {"start": setup.start and setup.start.points}


def rates(sampler: Sampler) -> tuple[float, float]:
    """The acceptance rate and the ESJD over every step after warm-up."""
    tried = sampler.tracks.kept.steps * sampler.setup.plan.chains or np.nan
    totals = kept_totals(sampler)
    return float(totals[COLD_ACCEPTED] / tried), float(totals[SQUARED_JUMP] / tried)


def record_of(sampler: Sampler, ending: str, advice: list[str]) -> RunRecord:
    setup, course, tracks = sampler.setup, sampler.course, sampler.tracks
    store, said = tracks.best_store(), assessment(sampler, ending)
    judged = store
    if ending == "running":
        judged = store.part(max(0, store.count - CHECKPOINT_DRAWS), store.count)
    acceptance_rate, esjd = rates(sampler)
    return RunRecord(
        target=dataclasses.replace(target_record(setup.target), fingerprint=setup.fingerprint),
        method=setup.method.name,
        settings=setup.method.plain(),
        plan=plain_plan(setup),
        versions=versions(),
        names=setup.target.names + (course.derived if sampler.tuner else []),
        draws=store.values[:, :, :-1],
        log_density=store.values[:, :, -1],
        thin=store.thin,
        warmup_draws=tracks.warmup.values[:, :, :-1],
        warmup_log_density=tracks.warmup.values[:, :, -1],
        warmup_thin=tracks.warmup.thin,
        steps=tracks.kept.steps,
        warmup_steps=tracks.warmup.steps,
        evaluations=sampler.evaluations,
        seconds=course.seconds,
        acceptance_rate=acceptance_rate,
        esjd=esjd,
        iact=judged.iact()[:-1],
        history=tracks.history(course.search_evaluations),
        ending=ending,
        doubts=said.doubts,
        notes=said.notes + advice,
        findings=said.findings,
        trace=tracks.besides_draws(),
        state=state_of(course, sampler.tuner),
        scratch=scratch_of(sampler.tuner),
    )
