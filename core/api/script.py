"""A Python script that makes the same draws again."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from core.api.run import Run
from core.errors import InputError
from core.jobs.config import Plan
from core.methods.settings import METHODS
from core.results.record import Plain, RunRecord
from core.scaling_laws import scaling_law

# These end a run at a step that its settings do not determine.
UNREPEATABLE_ENDINGS = ("stopped", "running", "failed", "max_time")


@dataclass(frozen=True)
class Leg:
    """The part of a run that had one plan. Continuing a run adds one."""

    plan: Plain
    steps: int  # from the run's beginning
    ending: str

    @classmethod
    def of(cls, run: Run) -> "Leg":
        record = run.record
        return cls(record.plan, record.warmup_steps + record.steps, record.ending)

    @classmethod
    def before(cls, run: Run) -> list["Leg"]:
        return [cls(**leg) for leg in run.record.legs]


def continued(run: Run, earlier: Sequence[Leg]) -> Run:
    """The run with the legs before its last one, which its script and its saved file then keep."""
    return Run(replace(run.record, legs=[asdict(leg) for leg in earlier]))


def as_python(runs: Mapping[str, Run]) -> str:
    """The script leaves its runs in a dict `runs`."""
    lines, target = ["runs = {}"], ""
    has_legs = any(run.record.legs or _is_guided(run) for run in runs.values())
    surrogate = None  # the label of the latest
    if has_legs:
        lines.append("folder = tempfile.mkdtemp()  # for runs that went on from a checkpoint")
    for number, (label, run) in enumerate(runs.items(), 1):
        if (wanted := _target(run.record)) != target:
            target = wanted
            lines += ["", f"target = {target}"]
        legs = [*Leg.before(run), Leg.of(run)]
        path, is_guided = f'folder + "/{number}.mcmc"', _is_guided(run) and surrogate is not None
        file = f", checkpoint={path}" if len(legs) > 1 or is_guided else ""
        lines += ["", f"method = {_method(run)}"]
        lines += [f"runs[{surrogate!r}].save({path})  # for auto to start from"] * is_guided
        surrogate = label if run.record.is_approximate else surrogate
        for leg, before in zip(legs, [0, *(leg.steps for leg in legs)], strict=False):
            lines += _leg(f"runs[{label!r}]", leg, leg.steps - before, file)
    imports = ["import tempfile", ""] if has_legs else []
    return "\n".join([*imports, "import core", "", *lines, "", "print(core.Session(runs))", ""])


def _is_guided(run: Run) -> bool:
    return run.record.state.get("guide") is not None and not run.record.is_approximate


def _target(record: RunRecord) -> str:
    if record.target.builtin:
        options = dict(record.target.builtin) | {"gradient": record.target.has_gradient}
        return f"core.target({options.pop('name')!r}, {_keywords(options, {'gradient': False})})"
    if record.target.fit:
        return _formula(record.target.fit)
    if record.target.model_file:
        return f"core.load_model({record.target.model_file!r})"
    raise InputError(f"{record.target.title} was a bare function, which a session does not hold")


def _formula(fit: Plain) -> str:
    """With the data themselves, so that the script needs no file."""
    columns = [f"        {name!r}: {values.tolist()!r}," for name, values in fit["columns"].items()]
    words = {"error": fit["error"], "family": fit["family"]} | fit["given"]
    given = [f"    {word}={value!r}," for word, value in words.items() if value]
    return "\n".join(
        ["core.from_formula(", f"    {fit['formula']!r},", "    {", *columns, "    },", *given, ")"]
    )


def _method(run: Run) -> str:
    kind = METHODS[run.record.method]
    settings, defaults = run.method.plain(), kind().plain()
    if "target_rate" in defaults:
        defaults["target_rate"] = scaling_law(settings["proposal"]).rate
    return f"core.{kind.__name__}({_keywords(settings, defaults)})"


def _leg(name: str, leg: Leg, steps: int, file: str) -> list[str]:
    plan = dict(leg.plan)
    if leg.ending in UNREPEATABLE_ENDINGS and plan["max_time"]:
        plan["max_time"] = 1e9  # another machine may be slower
    arguments = f"target, method, {_keywords(plan, asdict(Plan()) | {'start': None})}{file}"
    if leg.ending not in UNREPEATABLE_ENDINGS:
        return [f"{name} = core.sample({arguments})"]
    return [
        f"job = core.start({arguments}, paused=True)",
        *([f"job.step({steps})  # where it was stopped"] if steps else []),
        "job.stop()",
        f"{name} = job.wait()",
    ]


def _keywords(values: Plain, defaults: Plain) -> str:
    def plain(value: Any) -> Any:
        return value.tolist() if isinstance(value, np.ndarray | np.generic) else value

    given = {word: plain(value) for word, value in values.items()}
    changed = (word for word in given if word not in defaults or given[word] != defaults[word])
    return ", ".join(f"{word}={given[word]!r}" for word in changed)
