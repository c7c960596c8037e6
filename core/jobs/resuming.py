"""Going on with a run, once it is certain that the settings and the model are the same."""

import dataclasses
from typing import Any

import numpy as np

from core.errors import InputError
from core.jobs.config import MAX_NUMBERS, STOP_WORDS, Plan, Setup
from core.jobs.portable import restored
from core.jobs.records import plain_plan, target_record
from core.jobs.sampler import Finished, Sampler
from core.methods.settings import Method
from core.parallel.scheduler import Scheduler
from core.results.record import RunRecord
from core.results.trace import RunTrace

# A run that ended so has yet to do what its plan asks.
CUT_SHORT = ("stopped", "running", "failed")


def resumed(
    record: RunRecord, setup: Setup, scheduler: Scheduler, source: str, is_extension: bool = False
) -> Sampler:
    """`source` names where the record is from, for messages."""
    if setup.plan.seed is None:
        plan = dataclasses.replace(setup.plan, seed=record.plan["seed"])
        setup = dataclasses.replace(setup, plan=plan)
    _check_settings(record, setup, source)
    try:
        course, tuner = restored(record, setup.method)
    except (ValueError, TypeError, LookupError) as error:
        raise InputError(f"{source} cannot go on, for its state is damaged ({error})") from None
    sampler = Sampler(setup, course, tuner, RunTrace.of(record))

    changed = {word for word in STOP_WORDS if getattr(setup.plan, word) != record.plan[word]}
    has_new_goal = bool(changed & {"draws", "ess"})
    if record.ending not in CUT_SHORT:
        sampler.finished = Finished(record, plan_is_unchanged=not changed)
    # Only a run that was interrupted, and goes on as planned, must do as an unbroken one would.
    if record.steps and (sampler.finished or has_new_goal or is_extension):
        course.is_delivered = True
        course.min_capacity = max(course.min_capacity, _room_for_draws(record))
    sampler.has_shown_draws = record.steps > 0
    if record.steps and has_new_goal:
        course.next_check = min(course.next_check, record.steps)

    if difference := scheduler.check_stored(sampler.check_points()):
        raise InputError(
            f"the model or its data have changed since {source} was run, for {difference}: "
            "restore them to go on with it, or use another file"
        )
    if tuner is None:  # a warm-up that starts again leaves its draws behind
        sampler.tracks = Sampler(setup).tracks
    return sampler


def _room_for_draws(record: RunRecord) -> int:
    """As much as the run had. Draws that were asked for by number may double before they thin."""
    chains, count, parameters = record.draws.shape
    plan = Plan(**{word: value for word, value in record.plan.items() if word != "start"})
    if not plan.draws:
        return plan.capacity(parameters + 1, is_warmup=False)
    return 2 * max(count // 2 + 1, min(count, MAX_NUMBERS // (2 * chains * (parameters + 1))))


def _check_settings(record: RunRecord, setup: Setup, source: str) -> None:
    then = _defaults(setup.method) | {"method": record.method} | record.settings | record.plan
    then |= _space(record.target)
    now = {"method": setup.method.name} | setup.method.plain() | plain_plan(setup)
    for word, value in (now | _space(target_record(setup.target))).items():
        if word not in STOP_WORDS and not np.array_equal(value, np.asarray(then.get(word))):
            raise InputError(
                f"{source} was run with {word} = {_brief(then.get(word))}, not {_brief(value)}: "
                "give the same to go on with it, or use another file"
            )


def _defaults(method: Method) -> dict[str, Any]:
    """For settings that are newer than the record."""
    return type(method)().plain()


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
