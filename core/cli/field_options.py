"""Options made from the fields of settings, so that no default or limit is written twice."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from dataclasses import MISSING, Field, fields
from typing import Any, TypeVar

import click

from core.errors import InputError

Command = TypeVar("Command", bound=Callable[..., Any])
Given = Mapping[str, Any]  # a command's options by name; None where one was left out


class Number(click.ParamType):
    """Takes 1e6 for a count. Whether a number is allowed is for core to say."""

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
