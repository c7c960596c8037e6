"""What diagnose, plot and export read: a session of ours, or another sampler's chains."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import click

import core
from core.cli.field_options import NUMBER, Command
from core.errors import InputError, one_of


def source_options(command: Command) -> Command:
    command = click.option(
        "--burn-in",
        type=NUMBER,
        default=0,
        help="Leave out this many draws from the start of each chain or, if under 1, this share.",
    )(command)
    command = click.option("--run", "label", metavar="LABEL", help="One run of a session.")(command)
    return click.argument("files", nargs=-1, required=True, metavar="FILE...")(command)


def is_session(files: tuple[str, ...], burn_in: float) -> bool:
    """One file that is named as a session is, or is an SQLite database."""
    path = Path(files[0])
    found = path.suffix.lower() == ".mcmc"
    with suppress(OSError), path.open("rb") as file:  # whoever reads it reports the error
        found |= file.read(6) == b"SQLite"
    if len(files) == 1 and found and burn_in:
        raise InputError("a session takes no --burn-in: its warm-up is already left out")
    return len(files) == 1 and found


def results_in(files: tuple[str, ...], label: str | None, burn_in: float) -> dict[str, Any]:
    """Runs, studies or chains, by label."""
    if not is_session(files, burn_in):
        if label is not None:
            raise InputError("--run chooses among the runs of one .mcmc session")
        chains = core.read_chains(files, burn_in=burn_in)
        return {chains.kind: chains}
    session = core.load(files[0])
    results = {**session.runs, **session.sweeps, **session.replicates}
    return results if label is None else {label: results[one_of("run", label, results)]}


def only(results: dict[str, Any], kinds: tuple[type, ...], what: str) -> Any:
    """The one result of these kinds. `what` names them, for the error."""
    fitting = {label: each for label, each in results.items() if isinstance(each, kinds)}
    if not fitting:
        raise InputError(f"the files hold no {what}")
    if len(fitting) > 1:
        raise InputError(f"the session holds {', '.join(map(repr, fitting))}: choose with --run")
    return next(iter(fitting.values()))
