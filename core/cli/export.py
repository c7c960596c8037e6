"""mcmc-tune export: a session's draws in another program's format."""

from pathlib import Path

import click

from core.cli import status
from core.cli.output import json_option, overwrite_option, print_json
from core.errors import one_of
from core.formats.exports import EXPORTS

_FORMATS = ", ".join(f"{suffix} ({each.name})" for suffix, each in EXPORTS.items())


@click.command(epilog=f"Formats: {_FORMATS}. For a figure see plot, and for a table diagnose -o.")
@click.argument("session")
@click.argument("output")
@click.option("--run", "label", metavar="LABEL", help="Export this run alone.")
@overwrite_option
@json_option
def export(session: str, output: str, label: str | None, overwrite: bool, as_json: bool) -> int:
    """Write a session's draws in another program's format.

    The suffix of OUTPUT chooses the format. Several runs get a file each, such as
    OUTPUT-adaptive.nc, but one .html report. Sweeps and replicates share one .csv or .json file.
    The names of the files written are printed.
    """
    from core.formats.session_export import check_suffix, export_session
    from core.formats.session_file import read_session

    check_suffix(Path(output))  # before reading a large file
    records = read_session(session)
    if label is not None:
        records = {label: records[one_of("run", label, records)]}
    paths = [str(path) for path in export_session(Path(output), records, overwrite)]
    if as_json:
        print_json({"files": paths})
    else:
        print(*paths, sep="\n")
    return status.DONE
