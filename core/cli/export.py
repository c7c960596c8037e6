"""mcmc-tune export: a session's draws, or other chains, in another program's format."""

from pathlib import Path

import click

from core.cli import status
from core.cli.output import json_option, overwrite_option, print_json
from core.cli.sources import is_session, results_in, source_options
from core.errors import one_of
from core.formats.exports import EXPORTS, export_for

_FORMATS = ", ".join(f"{suffix} ({each.name})" for suffix, each in EXPORTS.items())


@click.command(epilog=f"Formats: {_FORMATS}. For a figure see plot, and for a table diagnose -o.")
@source_options
@click.argument("output")
@overwrite_option
@json_option
def export(
    files: tuple[str, ...],
    output: str,
    label: str | None,
    burn_in: float,
    overwrite: bool,
    as_json: bool,
) -> int:
    """Write a session's draws, or another sampler's chains, in another program's format.

    The suffix of OUTPUT chooses the format. Several runs get a file each, such as
    OUTPUT-adaptive.nc, but one .html report. Sweeps and replicates share one .csv or .json file.
    The names of the files written are printed.
    """
    from core.formats.session_export import check_suffix, export_session
    from core.formats.session_file import read_session

    # The suffix is checked before a large file is read.
    if is_session(files, burn_in):
        check_suffix(Path(output))
        records = read_session(files[0])
        if label is not None:
            records = {label: records[one_of("run", label, records)]}
        written = export_session(Path(output), records, overwrite)
    else:
        export_for(output)
        [chains] = results_in(files, label, burn_in).values()
        written = chains.export(output, overwrite)
    paths = [str(path) for path in written]
    if as_json:
        print_json({"files": paths})
    else:
        print(*paths, sep="\n")
    return status.DONE
