"""The target and the methods that a command line asks for."""

import dataclasses
import gc
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import click

import core
from core.cli.cluster import scheduler_option
from core.cli.field_options import COUNT, Given, field_options, refuse_unused, values_for
from core.errors import InputError, one_of
from core.formats.exports import EXPORTS

dim_option = click.option("--dim", "-d", type=COUNT, help="Dimension of a built-in target.")
family_options = field_options(core.FAMILIES)
method_options = field_options(core.METHODS)
_workers_option = click.option(
    "--workers",
    type=COUNT,
    help="Chains advanced at once (default: every core, but one for a Python density).",
)
quiet_option = click.option("--quiet", "-q", is_flag=True, help="Show no progress.")


def workers_option(command: Callable[..., int]) -> Callable[..., int]:
    return _workers_option(scheduler_option(command))


def worker_words(workers: int | None) -> dict[str, Any]:
    """A density that hangs or crashes must not take the command and its draws with it.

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
        _start_workers()
        return core.load_model(path)
    family = core.FAMILIES[one_of("target", name, core.FAMILIES)]
    refuse_unused(core.FAMILIES, [name], given)
    return core.target(name, **without_none(dim=dim), **values_for(family, given))


def _start_workers() -> None:
    """They take as long to load the sampler as this process does, so both do it at once."""
    from core.parallel.pools import ProcessPool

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
    return [dataclasses.replace(method, **values_for(method, given)) for method in methods]


def check_session_name(path: str) -> None:
    if Path(path).suffix.lower() in EXPORTS:
        raise InputError(
            f"-o writes a session file, and {path} is named like an export: "
            f"use -o {Path(path).with_suffix('.mcmc')}, then mcmc-tune export"
        )


def without_none(**keywords: Any) -> dict[str, Any]:
    """Leaves core's defaults in force for the options that were left out."""
    return {name: value for name, value in keywords.items() if value is not None}
