"""From a sampler to the plain record of its run."""

import dataclasses
import platform
from functools import cache
from importlib.metadata import version
from typing import Any

import numpy as np

from core.arrays import Floats
from core.jobs.config import Setup
from core.jobs.one_thread import one_thread
from core.jobs.portable import scratch_of, state_of
from core.jobs.sampler import Sampler
from core.kernels.state import COLD_ACCEPTED, INVALID, SQUARED_JUMP
from core.methods.tuner import Diagnosis
from core.results.record import RunRecord, TargetRecord
from core.results.summary import with_normalised_evidence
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
    store, said = tracks.best_store(), diagnosis(sampler, ending)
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
        warnings=said.warnings,
        notes=said.notes + advice,
        findings=said.findings,
        trace=tracks.besides_draws(),
        state=state_of(course, sampler.tuner),
        scratch=scratch_of(sampler.tuner),
    )


# Above this share of proposals, NaN may be cutting off mass that the user meant to have.
CROWDED = 0.01

_SHORT_ENDINGS = {
    "max_evaluations": "The run ended at its cap on evaluations: raise max_evaluations to go on.",
    "max_time": "The run ended at its cap on time: raise max_time to go on.",
    "stopped": "The run was stopped early.",
    "running": "The run had not finished when this was written.",
}


def kept_totals(sampler: Sampler) -> Floats:
    course = sampler.course
    if sampler.is_sampling and course.statistics:
        return course.kept_totals + course.statistics.totals.sum(axis=0)
    return course.kept_totals


def findings(sampler: Sampler) -> dict[str, Any]:
    course, tuner = sampler.course, sampler.tuner
    if not (tuner and course.chains and course.statistics):
        return {}
    with one_thread():
        found = tuner.findings(course.chains, course.statistics)
    return with_normalised_evidence(found, sampler.setup.target)


def diagnosis(sampler: Sampler, ending: str) -> Diagnosis:
    course, tuner, said = sampler.course, sampler.tuner, Diagnosis()
    if tuner and course.chains:
        with one_thread():
            said = tuner.diagnose(sampler.seen())
        said.findings |= findings(sampler)
        said.warnings[:0] = tuner.improper
    if ending == "failed":
        said.warnings.insert(0, "The run ended in an error: mend its cause, and run it again.")
    elif not sampler.tracks.kept.steps and sampler.tracks.warmup.count:
        said.warnings.append(
            "The run ended in warm-up, so these draws are only the latter half of that: "
            "run for longer."
        )
    if ending in _SHORT_ENDINGS and not (sampler.setup.plan.spends_budget and ending[:3] == "max"):
        said.notes.append(_SHORT_ENDINGS[ending])
    _tell_of_invalid_values(sampler, said)
    if course.is_noisy:
        said.notes.append(
            "The density gave two values at one point. The draws follow the mean of "
            "exp(log_density), and the seed does not fix them."
        )
    said.notes += [
        f"The density gave a {at}: {text}" for at, text in course.density_warnings.items()
    ]
    said.notes += course.notes
    return said


def _tell_of_invalid_values(sampler: Sampler, said: Diagnosis) -> None:
    course = sampler.course
    count, value = int(sampler.totals[INVALID]) + course.search_invalid, course.invalid_value
    if count == 0:
        return
    for latest in course.chains.invalid_value if course.chains else []:
        value = latest if np.isfinite(latest).all() else value
    place = "" if value is None else f", such as {sampler.setup.target.parameters.describe(value)}"
    error = (course.arithmetic_error or "").rpartition("\n")[2]
    what = f"was not a number or raised {error}" if error else "was NaN"
    points = f"{count:,} point{'s' * (count > 1)}"
    said.notes.append(f"The density {what} at {points}{place}. Such points are rejected.")
    share = kept_totals(sampler)[INVALID] / max(
        1, sampler.tracks.kept.steps * sampler.setup.plan.chains
    )
    if share > CROWDED:
        said.warnings.append(
            f"The density was NaN or raised an arithmetic error at {share:.1%} of the proposals, "
            "so the draws may be cut off there. Return -inf where the density is meant to be "
            "zero, or give bounds."
        )
