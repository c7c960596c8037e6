"""mcmc-tune diagnose: our summary and verdict for another sampler's chains."""

import click

import core
from core.cli import status
from core.cli.field_options import NUMBER
from core.cli.output import json_option, print_for_people, print_json


@click.command()
@click.argument("files", nargs=-1, required=True, metavar="FILE...")
@click.option(
    "--burn-in",
    type=NUMBER,
    default=0,
    help="Leave out this many draws from the start of each chain or, if under 1, this fraction.",
)
@json_option
def diagnose(files: tuple[str, ...], burn_in: float, as_json: bool) -> int:
    """Say whether to trust the chains in another sampler's files.

    Reads CmdStan CSV, ArviZ netCDF, Cobaya and GetDist text, Tracer logs, CODA, emcee's HDF5,
    NumPy arrays and plain tables. Give all the files of one run together.
    """
    chains = core.read_chains(files, burn_in=burn_in)
    count, length, _ = chains.draws.shape
    summary = chains.summary()
    if as_json:
        print_json({"chains": count, "draws": length} | summary.as_dict())
    else:
        print_for_people(f"{count} × {length:,} draws", summary)
    return status.DONE if summary.verdict.ok else status.NOT_TO_BE_TRUSTED
