"""What the sweep and replicate commands do with their results."""

from collections.abc import Callable, Sequence
from typing import Any

import click

import core
from core.cli import choices
from core.cli.field_options import Command
from core.cli.output import json_option, print_json
from core.formats.destination import check_writable

_OPTIONS: list[Callable[[Any], Any]] = [
    choices.workers_option,
    click.option("--output", "-o", metavar="PATH", help="Save the result in this session file."),
    click.option("--overwrite", is_flag=True, help="Replace the file if it exists."),
    choices.quiet_option,
    json_option,
]


def study_options(command: Command) -> Command:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def check_output(output: str | None, overwrite: bool) -> None:
    if output is not None:
        choices.check_session_name(output)
        check_writable(output, overwrite)


def deliver(session: "core.Session", output: str | None, overwrite: bool, as_json: bool) -> None:
    studies: Sequence[Any] = [*session.sweeps.values(), *session.replicates.values()]
    try:
        if output is not None:
            session.save(output, overwrite=overwrite)
    finally:  # a full disk should not cost the table too
        if as_json:
            plain = [study.as_dict() for study in studies]
            print_json(plain if len(plain) > 1 else plain[0])
        else:
            click.echo(session)
