"""What compare, sweep and replicate do with their results."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import click

import core
from core.cli import choices
from core.cli.field_options import Command
from core.cli.output import json_option, overwrite_option, print_json
from core.writing import check_writable

_OPTIONS: list[Callable[[Any], Any]] = [
    choices.workers_option,
    click.option("--output", "-o", metavar="PATH", help="Save the result in this session file."),
    overwrite_option,
    choices.quiet_option,
    json_option,
]


def saving_options(command: Command) -> Command:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def check_output(output: str | None, overwrite: bool) -> None:
    if output is not None:
        choices.check_session_name(output)
        check_writable(output, overwrite)


@contextmanager
def saving_after(session: "core.Session", output: str | None, overwrite: bool) -> Iterator[None]:
    """Print in the block: a full disk then costs no table, and a closed pipe no session."""
    try:
        yield
    finally:
        if output is not None:
            session.save(output, overwrite=overwrite)


def deliver(session: "core.Session", output: str | None, overwrite: bool, as_json: bool) -> None:
    studies: Sequence[Any] = [*session.sweeps.values(), *session.replicates.values()]
    with saving_after(session, output, overwrite):
        if as_json:
            plain = [study.as_dict() for study in studies]
            print_json(plain if len(plain) > 1 else plain[0])
        else:
            click.echo(session)
