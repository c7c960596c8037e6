"""More draws for a run that has ended."""

from dataclasses import replace
from typing import Any

from core.api.job import Job
from core.errors import InputError, whole_number
from core.jobs.crew import Crew
from core.jobs.plan import Plan
from core.jobs.resuming import resumed
from core.jobs.setup import Setup
from core.jobs.size import check_size
from core.jobs.stopping import evaluation_cap
from core.jobs.workers import Workers
from core.methods.settings import Method
from core.results.record import RunRecord
from core.targets.model_file import load_model
from core.targets.start import Start
from core.targets.target import Target, target


def extension(
    record: RunRecord,
    model: Target | None,
    method: Method,
    draws: int | None,
    ess: float | None,
    *,
    max_evaluations: int | None = None,
    max_time: float | None = None,
    workers: int | None = None,
    progress: bool | None = False,
    pace: float | None = None,
    **others: Any,
) -> Job:
    if others:
        raise InputError(f"an extension keeps the run's settings, so it takes no {min(others)}")
    model = model or _target_again(record)
    words = dict(record.plan)
    start = words.pop("start")
    plan = Plan(**words)
    is_cut_short = record.ending in ("stopped", "running", "failed")
    if not is_cut_short or any(
        word is not None for word in (draws, ess, max_evaluations, max_time)
    ):
        goal = _goal(record, draws, ess, is_capped=(max_evaluations, max_time) != (None, None))
        plan = replace(plan, max_evaluations=max_evaluations, max_time=max_time, **goal)
        check_size(plan, len(record.names), [method])
        # Caps count from where the run is now.
        cap = evaluation_cap(plan, model, method) + record.state["course"]["attempts"]
        plan = replace(
            plan,
            max_evaluations=int(cap) if cap < float("inf") else None,
            max_time=plan.max_time and plan.max_time + record.seconds,
        )
    setup = Setup(model, method, plan, None if start is None else Start(start))
    crew = Crew(Workers(model, workers, setup.proposal))
    return Job(resumed(record, setup, crew, "this run"), crew, pace=pace, progress=progress)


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


def _target_again(record: RunRecord) -> Target:
    if record.target.builtin:
        return target(**record.target.builtin)
    if record.target.model_file:
        return load_model(record.target.model_file)
    raise InputError("a file holds no code: to go on, open it with core.load(path, target=...)")
