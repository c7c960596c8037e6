"""What commands print, save and exit with. Only results go to standard output."""

import ctypes
import json
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from typing import Any

import click

import core
from core.cli.options import Command, check_session_name, quiet_option, workers_option
from core.writing import check_writable

DONE = 0
FAILED = 1
WRONG_USAGE = 2
NOT_TO_BE_TRUSTED = 3


STDOUT, STDERR = 1, 2

json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
overwrite_option = click.option("--overwrite", is_flag=True, help="Replace a file that exists.")


def print_for_people(*results: Any) -> None:
    from rich.console import Console  # takes longer to import than all the rest of --help

    console = Console(markup=False, emoji=False, highlight=False)
    for result in results:
        console.print(result)


def print_json(result: Any) -> None:
    """Strict JSON has no NaN or infinity, so those become null."""
    lenient = json.dumps(result, default=lambda array: array.tolist())
    click.echo(json.dumps(json.loads(lenient, parse_constant=lambda _: None), indent=2))


@contextmanager
def prints_diverted() -> Iterator[None]:
    """Keep what a model prints out of the results, be it from Python, C or a worker."""
    results = os.dup(STDOUT)
    os.dup2(STDERR, STDOUT)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        if os.name == "posix":
            ctypes.CDLL(None).fflush(None)  # or C would empty its buffer into the results at exit
        os.dup2(results, STDOUT)
        os.close(results)


_OPTIONS: list[Callable[[Any], Any]] = [
    workers_option,
    click.option("--output", "-o", metavar="PATH", help="Save the result in this session file."),
    overwrite_option,
    quiet_option,
    json_option,
]


def saving_options(command: Command) -> Command:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def check_output(output: str | None, overwrite: bool) -> None:
    if output is not None:
        check_session_name(output)
        check_writable(output, overwrite)


@contextmanager
def saving_after(session: "core.Session", output: str | None, overwrite: bool) -> Iterator[None]:
    """Print in the block, then save: a full disk loses no table, and a closed pipe no file."""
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
