"""Results go to standard output, for people or for programs. All else goes to standard error."""

import ctypes
import json
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from typing import Any

import click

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
