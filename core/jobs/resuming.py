"""Going on with a run, once it is certain that the settings and the model are the same."""

import dataclasses
from typing import Any

import numpy as np

from core.errors import InputError
from core.jobs.crew import Crew
from core.jobs.plan import STOP_WORDS
from core.jobs.recording import plain_plan, sampler_from, target_record
from core.jobs.sampler import Sampler
from core.jobs.setup import Setup
from core.results.record import RunRecord

# Allows for another CPU's rounding, and for nothing that a change of the data would do.
TOLERANCE = 1e-10
WITNESSES = 4


def resumed(record: RunRecord, setup: Setup, crew: Crew, source: str) -> Sampler:
    """`source` names where the record is from, for messages."""
    if setup.plan.seed is None:
        setup = dataclasses.replace(
            setup, plan=dataclasses.replace(setup.plan, seed=record.plan["seed"])
        )
    target = target_record(setup.target)
    then: dict[str, Any] = (
        {"method": record.method} | record.settings | record.plan | _space(record.target)
    )
    now = {"method": setup.method.name} | setup.method.plain() | plain_plan(setup) | _space(target)
    for word, value in now.items():
        if word not in STOP_WORDS and not np.array_equal(value, np.asarray(then.get(word))):
            raise InputError(
                f"{source} was run with {word} = {_brief(then.get(word))}, not {_brief(value)}: "
                "give the same to go on with it, or use another file"
            )
    sampler = sampler_from(record, setup)
    if not _is_same_model(sampler, crew):
        raise InputError(
            f"the model or its data have changed since {source} was run, for the log density is "
            "no longer what it was: restore them to go on with it, or use another file"
        )
    return sampler


def _space(target: Any) -> dict[str, Any]:
    return {
        "target": target.builtin,
        "names": target.free,
        "lower bounds": target.lower,
        "upper bounds": target.upper,
        "periodic": target.periodic,
    }


def _brief(value: Any) -> str:
    return f"{value.tolist() if isinstance(value, np.ndarray) else value!r:.80}"


def _is_same_model(sampler: Sampler, crew: Crew) -> bool:
    course, dim = sampler.course, sampler.setup.target.dim
    rows = course.chains.values[:WITNESSES, 0] if course.chains else course.witnesses
    if rows is None:
        return True
    levels, derived, _ = crew.evaluate(rows[:, :dim].copy())
    if course.is_noisy:
        noise = np.abs(levels - crew.evaluate(rows[:, :dim].copy())[0]).max()
        return bool(np.abs(levels - rows[:, -1]).min() <= 10 * noise)
    if course.chains:
        if any(each.keys() != set(course.derived) for each in derived):
            return False
        extras = [[each[name] for name in course.derived] for each in derived]
        if not np.allclose(extras, rows[:, dim:-1], rtol=1e-6, atol=0, equal_nan=True):
            return False
    return np.allclose(levels, rows[:, -1], rtol=TOLERANCE, atol=TOLERANCE)
