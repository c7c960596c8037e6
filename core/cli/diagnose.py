"""mcmc-tune diagnose: the summary and verdict for a saved run, or another sampler's chains."""

import click

import core
from core.cli import status
from core.cli.output import json_option, overwrite_option, print_for_people, print_json
from core.cli.sources import only, results_in, source_options
from core.writing import check_writable


@click.command()
@source_options
@click.option("--output", "-o", metavar="PATH", help="Also write it as .tex, .md, .csv or .json.")
@overwrite_option
@json_option
def diagnose(
    files: tuple[str, ...],
    label: str | None,
    burn_in: float,
    output: str | None,
    overwrite: bool,
    as_json: bool,
) -> int:
    """Say whether to trust a saved run, or another sampler's chains.

    Reads a session, and the output of Stan, ArviZ, emcee, Cobaya, CosmoSIS, GetDist, MontePython,
    MultiNest, PolyChord, UltraNest, bilby, PTMCMCSampler, BEAST, MrBayes, RevBayes, JAGS and BUGS,
    NumPy arrays and tables. Give all the files of one run together, or their folder.
    """
    if output is not None:
        check_writable(output, overwrite)
    found = only(results_in(files, label, burn_in), (core.Run, core.Chains), "draws")
    count, length, _ = found.draws.shape
    summary = found.summary()
    if output is not None:
        summary.export(output, overwrite)
    if as_json:
        print_json({"chains": count, "draws": length} | summary.as_dict())
    else:
        weighted = "" if getattr(found, "weights", None) is None else "weighted "
        print_for_people(f"{count} × {length:,} {weighted}draws", summary)
    return status.DONE if summary.verdict.ok else status.NOT_TO_BE_TRUSTED
