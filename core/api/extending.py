"""More draws for a run that has ended."""

import warnings
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

from core.api.run import Job
from core.errors import FileError, InputError, whole_number
from core.jobs.checkpoint import Saver
from core.jobs.config import Plan, Setup, check_size
from core.jobs.launching import launching, saver_for
from core.jobs.resuming import CUT_SHORT, resumed
from core.jobs.stopping import evaluation_cap
from core.methods.settings import Method
from core.results.record import RunRecord
from core.targets.model_file import load_model
from core.targets.parameters import Start
from core.targets.target import Target, target


def extension(
    record: RunRecord,
    model: Target | None,
    method: Method,
    own_file: Path | None,
    draws: int | None,
    ess: float | None,
    in_background: bool,
    /,
    *,
    checkpoint: Any = ...,
    isolate: bool | None = None,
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
    if record.ending not in CUT_SHORT or any(
        word is not None for word in (draws, ess, max_evaluations, max_time)
    ):
        goal = _goal(record, draws, ess, is_capped=(max_evaluations, max_time) != (None, None))
        plan = replace(plan, max_evaluations=max_evaluations, max_time=max_time, **goal)
        check_size(plan, len(record.names), [method])
        # Caps count from where the run is now.
        cap = evaluation_cap(plan, model, method) + record.state.get("attempts", 0)
        plan = replace(
            plan,
            max_evaluations=int(cap) if cap < float("inf") else None,
            max_time=plan.max_time and plan.max_time + record.seconds,
        )
    setup = Setup(model, method, plan, None if start is None else Start(start))
    with launching(setup, workers, isolate, in_background) as launch:
        sampler = resumed(record, setup, launch.scheduler, "this run", is_extension=True)
        try:
            launch.saver = _saver(own_file if checkpoint is ... else checkpoint, record, method)
        except FileError as error:
            if checkpoint is not ...:
                raise
            warnings.warn(f"this extension is not checkpointed: {error}", stacklevel=4)
        return Job(sampler, launch.scheduler, launch.saver, pace, progress=progress)


def _saver(path: Any, record: RunRecord, method: Method) -> Saver | None:
    """The file must be new or hold this very run, since a longer one would lose its draws."""

    def progress(of: RunRecord) -> tuple[Any, ...]:
        return (
            of.method,
            of.plan["seed"],
            of.steps,
            of.evaluations,
            of.log_density[:, -1:].tobytes(),
        )

    with ExitStack() as on_failure:
        if saver := saver_for(path, method):
            on_failure.callback(saver.close)
            if (stored := saver.stored_run()) and progress(stored) != progress(record):
                raise FileError(
                    f"{path} holds another run, or a later part of this one: extend the run that "
                    "core.load gives, or give another checkpoint"
                )
        on_failure.pop_all()
    return saver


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
