"""Going on with a run, once it is certain that the settings and the model are the same."""

import dataclasses
from typing import Any

import numpy as np

from core.arrays import Floats
from core.errors import InputError, whole_number
from core.jobs.config import MAX_NUMBERS, STOP_WORDS, Config, Plan, check_size, evaluation_cap
from core.jobs.portable import restored
from core.jobs.records import plain_plan, target_record
from core.jobs.state import Finished, Running, RunState
from core.methods.settings import Auto, Method
from core.parallel.scheduler import Scheduler
from core.results.record import RunRecord
from core.targets.start import Start
from core.targets.target import Target

# A run that ended so has yet to do what its plan asks.
CUT_SHORT = ("stopped", "running", "failed")
# Enough to fit q as well as a long warm-up would.
GUIDING_DRAWS = 3000


def resumed(
    record: RunRecord, config: Config, scheduler: Scheduler, source: str, is_extension: bool = False
) -> RunState:
    """`source` names where the record is from, for messages."""
    if config.plan.seed is None:
        plan = dataclasses.replace(config.plan, seed=record.plan["seed"])
        config = dataclasses.replace(config, plan=plan)
    _check_settings(record, config, source)
    try:
        state = restored(record, config)
    except (ValueError, TypeError, LookupError) as error:
        raise InputError(f"{source} cannot go on, for its state is damaged ({error})") from None

    changed = {word for word in STOP_WORDS if getattr(config.plan, word) != record.plan[word]}
    has_new_goal = bool(changed & {"draws", "ess"})
    if record.ending not in CUT_SHORT:
        state.finished = Finished(record, plan_is_unchanged=not changed)
    # Only a run that was interrupted, and goes on as planned, must do as an unbroken one would.
    if record.steps and (state.finished or has_new_goal or is_extension):
        state.is_delivered = True
        state.min_capacity = max(state.min_capacity, _room_for_draws(record))
    state.has_shown_draws = record.steps > 0
    if record.steps and has_new_goal:
        state.next_check = min(state.next_check, record.steps)

    if difference := scheduler.check_stored(state.check_points()):
        # A model that has yet to give a value may be mended.
        if state.learning and not np.isfinite(state.learning.evaluated.log_densities).any():
            scheduler.workers.reference = None
            return RunState.new(config)
        raise InputError(
            f"the model or its data have changed since {source} was run, for {difference}: "
            "restore them to go on with it, or use another file"
        )
    is_over = state.finished and state.finished.plan_is_unchanged
    if state.learning and state.learning.may_go_on and not is_over:
        return state.without_draws(config)
    if not isinstance(state, Running):  # a warm-up that starts again leaves its draws behind
        state.trace = RunState.new(config).trace
    return state


def guide_from(record: RunRecord, config: Config, source: str) -> Floats | None:
    """What an exact run takes from a surrogate's: its draws or, failing them, its best point."""
    _check_same(_parameters(record.target), _parameters(target_record(config.target)), source)
    if record.findings["audit"]["passed"] and record.steps:
        dim, length = len(record.target.free), 1 + GUIDING_DRAWS // len(record.draws)
        return np.concatenate(np.dstack([record.draws[..., :dim], record.log_density])[:, :length])
    points, log_densities = (record.state["surrogate"][key] for key in ("points", "log_densities"))
    if not np.isfinite(log_densities).any():
        return None
    return np.column_stack([points, log_densities])[[np.nanargmax(log_densities)]]


def exact_config(record: RunRecord, target: Target, method: Method, goal: dict[str, Any]) -> Config:
    """For the run that follows a surrogate's. `goal` holds the words that say when to stop."""
    if not record.is_approximate or not isinstance(method, Auto):
        raise InputError(
            f"an extension keeps the run's method, {record.method}. Only a surrogate's run goes on "
            'with another, method="auto"'
        )
    if goal["draws"] is not None and goal["ess"] is not None:
        raise InputError("give draws or ess, not both")
    kept: dict[str, Any] = {word: record.plan[word] for word in ("chains", "seed", "thin")}
    ess = record.plan["ess"] or Plan().ess if goal["ess"] is None else goal["ess"]
    kept["ess"], start = ess, record.plan["start"]
    plan = Plan(**goal | kept)
    return Config(target, method, plan, None if start is None else Start(start))


def _room_for_draws(record: RunRecord) -> int:
    """As much as the run had. Draws that were asked for by number may double before they thin."""
    chains, count, parameters = record.draws.shape
    plan = Plan(**{word: value for word, value in record.plan.items() if word != "start"})
    if not plan.draws:
        return plan.capacity(parameters + 1, is_warmup=False)
    return 2 * max(count // 2 + 1, min(count, MAX_NUMBERS // (2 * chains * (parameters + 1))))


def _check_settings(record: RunRecord, config: Config, source: str) -> None:
    then = _defaults(config.method) | {"method": record.method} | record.settings | record.plan
    then |= _parameters(record.target)
    now = {"method": config.method.name} | config.method.plain() | plain_plan(config)
    _check_same(then, now | _parameters(target_record(config.target)), source)


def _check_same(then: dict[str, Any], now: dict[str, Any], source: str) -> None:
    for word, value in now.items():
        if word not in STOP_WORDS and not np.array_equal(value, np.asarray(then.get(word))):
            raise InputError(
                f"{source} was run with {word} = {_brief(then.get(word))}, not {_brief(value)}: "
                "give the same to go on with it, or use another file"
            )


def _defaults(method: Method) -> dict[str, Any]:
    """For settings that are newer than the record."""
    return type(method)().plain()


def _parameters(target: Any) -> dict[str, Any]:
    return {
        "target": target.builtin,
        "gradient": target.has_gradient,
        "names": target.free,
        "lower bounds": target.lower,
        "upper bounds": target.upper,
        "periodic": target.periodic,
        "integer": target.integers,
        "simplex": str(target.simplexes),
        "ordered": str(target.orderings),
    }


def _brief(value: Any) -> str:
    return f"{value.tolist() if isinstance(value, np.ndarray) else value!r:.80}"


def extended_config(
    record: RunRecord,
    target: Target,
    method: Method,
    draws: int | None,
    ess: float | None,
    max_evaluations: int | None,
    max_time: float | None,
) -> Config:
    """With `draws` more a chain, or `ess` in all. Caps count from where the run is now."""
    words = dict(record.plan)
    start = words.pop("start")
    plan, is_capped = Plan(**words), (max_evaluations, max_time) != (None, None)
    if record.ending not in CUT_SHORT or is_capped or (draws, ess) != (None, None):
        goal = _goal(record, draws, ess, is_capped)
        plan = dataclasses.replace(plan, max_evaluations=max_evaluations, max_time=max_time, **goal)
        check_size(plan, len(record.names), [method])
        spent = record.state.get("attempts", 0) if method.is_exact else record.evaluations
        cap = evaluation_cap(plan, target, method) + spent
        plan = dataclasses.replace(
            plan,
            max_evaluations=int(cap) if cap < float("inf") else None,
            max_time=plan.max_time and plan.max_time + record.seconds,
        )
    return Config(target, method, plan, None if start is None else Start(start))


def _goal(
    record: RunRecord, draws: int | None, ess: float | None, is_capped: bool
) -> dict[str, Any]:
    if draws is not None and ess is not None:
        raise InputError("give draws or ess, not both")
    if draws is not None:
        held = record.draws.shape[1] if record.steps else 0
        return {"draws": held + whole_number("draws", draws)}
    if ess is not None:
        return {"draws": None, "ess": ess}
    if record.ending in ("converged", "draws"):
        if not is_capped:
            raise InputError("say how much more: give draws or ess")
        return {"draws": None, "ess": None}
    # A goal that has not been met still stands.
    has_end = is_capped or record.plan["draws"] or record.plan["ess"]
    return {} if has_end else {"ess": Plan().ess}
