"""Options that commands share: the target, its start, the methods' settings and the workers."""

import dataclasses
import gc
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import MISSING, Field, fields
from pathlib import Path
from typing import Any, TypeVar

import click

import core
from core.cli.cluster import scheduler_option
from core.errors import InputError, one_of
from core.formats.exports import EXPORTS

Command = TypeVar("Command", bound=Callable[..., Any])
Given = Mapping[str, Any]  # a command's options by name; None where one was left out


class Number(click.ParamType):
    """Takes 1e6 for a count. The settings check its range."""

    def __init__(self, name: str) -> None:
        self.name = name

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        for kind in (int, float):
            try:
                return kind(str(value))
            except ValueError:
                continue
        raise click.BadParameter(f"{value!r} is not a number", ctx, param)


COUNT, NUMBER = Number("count"), Number("number")


def offered(settings: Any) -> dict[str, Field[Any]]:
    return {field.name: field for field in fields(settings) if "type" in field.metadata}


def field_options(
    owners: Mapping[str, Any], only: Collection[str] | None = None
) -> Callable[[Command], Command]:
    """Add an option for each field name. Its help says which of the `owners` take it."""
    by_name: dict[str, dict[str, Field[Any]]] = defaultdict(dict)
    for owner, settings in owners.items():
        for name, field in offered(settings).items():
            if only is None or name in only:
                by_name[name][owner] = field

    def add(command: Command) -> Command:
        for name, takers in reversed(by_name.items()):
            kind = next(iter(takers.values())).metadata["type"]
            flags = f"{flag(name)}/{flag('no_' + name)}" if kind is bool else flag(name)
            kind = {int: COUNT, float: NUMBER}.get(kind, kind)
            command = click.option(flags, type=kind, default=None, help=_help(takers))(command)
        return command

    return add


def values_for(settings: Any, given: Given) -> dict[str, Any]:
    return {name: given[name] for name in offered(settings) if given.get(name) is not None}


def refuse_unused(owners: Mapping[str, Any], chosen: Collection[str], given: Given) -> None:
    """An option that none of the chosen owners takes would otherwise be ignored in silence."""
    for name in (name for name, value in given.items() if value is not None):
        takers = [owner for owner, settings in owners.items() if name in offered(settings)]
        if takers and not set(takers) & set(chosen):
            raise InputError(f"{flag(name)} is for {' or '.join(takers)}, not {', '.join(chosen)}")


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def _help(takers: Mapping[str, Field[Any]]) -> str:
    uses: dict[str, list[str]] = defaultdict(list)
    for owner, field in takers.items():
        default = "" if field.default in (None, MISSING) else f"default {field.default}"
        uses[field.metadata["help"].rstrip(".")].append(": ".join(filter(None, [owner, default])))
    return " ".join(
        f"{text} ({'; '.join(notes)})." if any(notes) else f"{text}."
        for text, notes in uses.items()
    )


dim_option = click.option("--dim", "-d", type=COUNT, help="Dimension of a built-in target.")
_gradient_option = click.option(
    "--gradient",
    is_flag=True,
    default=None,
    help="Use the gradient of a built-in target: for NUTS, Langevin and Hamiltonian steps.",
)
method_options = field_options(core.METHODS)
_workers_option = click.option(
    "--workers",
    type=COUNT,
    help="Chains advanced at once (default: every core, but one for a Python density).",
)
quiet_option = click.option("--quiet", "-q", is_flag=True, help="Show no progress.")


def family_options(command: Command) -> Command:
    return _gradient_option(field_options(core.FAMILIES)(command))


def workers_option(command: Callable[..., int]) -> Callable[..., int]:
    return _workers_option(scheduler_option(command))


def worker_keywords(workers: int | None) -> dict[str, Any]:
    """Call the density in a worker process, so that a hang or a crash loses no draws.

    On a cluster the command calls it too, to check that the other machines have the same data.
    """
    return {"workers": workers, "isolate": not click.get_current_context().params["scheduler"]}


def listing(title: str, kinds: dict[str, Any]) -> str:
    r"""A paragraph of help. Click leaves one that begins with \b as it is."""
    width = max(map(len, kinds))
    lines = [f"  {name:{width}}  {kind.about}" for name, kind in kinds.items()]
    return "\n".join(["\b", f"{title}:", *lines])


EPILOG = f"{listing('Built-in targets', core.FAMILIES)}\n\n{listing('Methods', core.METHODS)}"


def chosen_target(name: str, dim: int | None, given: Given) -> "core.Target":
    path = Path(name)
    if path.suffix.lower() == ".mcmc":
        raise InputError(
            f"{name} is a session, not a target: go on with it by repeating the command that "
            f"made it, or read it with mcmc-tune diagnose {name}"
        )
    if name not in core.FAMILIES and (path.suffix or path.name != name or path.is_file()):
        refuse_unused(core.FAMILIES, ["a model file"], given)
        if dim is not None:
            raise InputError("--dim is for a built-in target: a model file gives its own")
        if given.get("gradient"):
            raise InputError(
                "--gradient is for a built-in target: a model file defines gradient(x)"
            )
        start_workers()
        return core.load_model(path)
    family = core.FAMILIES[one_of("target", name, core.FAMILIES)]
    refuse_unused(core.FAMILIES, [name], given)
    words = without_none(dim=dim) | values_for(family, given)
    return core.target(name, gradient=bool(given.get("gradient")), **words)


def start_workers() -> None:
    """Start a worker early, so that it loads the sampler while this process does."""
    from core.parallel.process_pool import ProcessPool

    options = click.get_current_context().params
    if not options["scheduler"] and options["workers"] in (None, 1):
        ProcessPool(1, None).start_early(_load_the_sampler)


def _load_the_sampler() -> None:
    core.sample(lambda x: -x @ x, "fixed", dim=1, draws=1, warmup=0, progress=False)
    gc.freeze()  # or collecting numba's objects would hold up the command's exit


def default_methods(names: Sequence[str]) -> list[Any]:
    return [core.METHODS[one_of("method", name, core.METHODS)]() for name in names]


def with_settings(methods: Sequence[Any], given: Given) -> list[Any]:
    """Each option goes to every method that has such a setting."""
    refuse_unused(core.METHODS, [method.name for method in methods], given)
    return [_changed(method, values_for(method, given)) for method in methods]


def _changed(method: Any, values: dict[str, Any]) -> Any:
    """Another proposal brings its own target rate, unless one is given."""
    is_implied = "proposal" in values and "target_rate" in offered(method)
    return dataclasses.replace(method, **({"target_rate": None} if is_implied else {}) | values)


def check_session_name(path: str) -> None:
    if Path(path).suffix.lower() in EXPORTS:
        raise InputError(
            f"-o writes a session file, and {path} is named like an export: "
            f"use -o {Path(path).with_suffix('.mcmc')}, then mcmc-tune export"
        )


def without_none(**keywords: Any) -> dict[str, Any]:
    """Leaves core's defaults in force for the options that were left out."""
    return {name: value for name, value in keywords.items() if value is not None}


start_option = click.option(
    "--start",
    "starts",
    metavar="POINT",
    multiple=True,
    help="Begin at 0,1.5 or mu=0,tau=1.5. One number stands for every coordinate. "
    "Repeat it for several points.",
)


def start_points(starts: tuple[str, ...], target: "core.Target") -> Any:
    return [_point(text, target) for text in starts] or None


def _point(text: str, target: "core.Target") -> Any:
    pairs = [part.rpartition("=") for part in re.split(r",(?![^\[]*\])", text)]  # not z[0,1]'s
    try:
        numbers = [float(number) for _, _, number in pairs]
    except ValueError:
        raise InputError(f"--start must be like 0,1.5 or mu=0,tau=1.5, not {text!r}") from None
    given = [name.strip() for name, _, _ in pairs]
    if not any(given):
        return full_point(numbers, target.dim)
    from core.targets.start import checked_start

    point = dict(zip(given, numbers, strict=True))
    if len(point) < len(given) or not point.keys() <= target.parameters.layout.places.keys():
        names = ", ".join([*target.parameters.layout.shapes][:20])
        raise InputError(f"--start must name each of {names} once, not {text!r}")
    return checked_start(point, target.parameters).points[0].tolist()


def full_point(numbers: list[float], dim: int) -> list[float]:
    if len(numbers) not in (1, dim):
        raise InputError(f"--start has {len(numbers)} numbers, but needs one or {dim}")
    return numbers * (dim // len(numbers))
