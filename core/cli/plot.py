"""mcmc-tune plot: a figure of a saved run or study, or of another sampler's chains."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import core
from core.cli import status
from core.cli.output import overwrite_option
from core.cli.sources import only, results_in, source_options
from core.errors import InputError, one_of
from core.writing import check_writable, replacing

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SUFFIXES = (".png", ".pdf", ".svg")
# Enough for print, and for a slide.
DPI = 250


@click.command()
@source_options
@click.option("--output", "-o", metavar="PATH", required=True, help="A .png, .pdf or .svg file.")
@click.option(
    "--kind",
    "-k",
    help="corner, trace, acf, tuning, sweep or replicates.  [default: the first that fits]",
)
@click.option(
    "--parameter",
    "-p",
    "parameters",
    metavar="NAME",
    multiple=True,
    help="Show this parameter. Repeat it for several.  [default: as many as fit]",
)
@click.option("--all", "show_all", is_flag=True, help="Show every parameter.")
@overwrite_option
def plot(
    files: tuple[str, ...],
    label: str | None,
    burn_in: float,
    output: str,
    kind: str | None,
    parameters: tuple[str, ...],
    show_all: bool,
    overwrite: bool,
) -> int:
    """Draw a figure for a paper or a slide.

    Reads what diagnose reads. A session's sweeps are laid over one another.
    """
    one_of("figure suffix", Path(output).suffix.lower(), SUFFIXES)
    check_writable(output, overwrite)
    figure = _figure(results_in(files, label, burn_in), kind, parameters, show_all)
    with replacing(output) as fresh:
        figure.savefig(fresh, dpi=DPI)
    click.echo(output)
    return status.DONE


def _figure(
    results: dict[str, Any], kind: str | None, parameters: tuple[str, ...], show_all: bool
) -> "Figure":
    from core.figures import PLOTS

    holders: dict[str, tuple[type, ...]] = dict.fromkeys(PLOTS, (core.Run, core.Chains))
    holders |= {"sweep": (core.Sweep,), "replicates": (core.Replicates,)}
    fitting: dict[str, list[Any]] = {
        name: [each for each in results.values() if isinstance(each, kinds)]
        for name, kinds in holders.items()
    }
    kind = one_of("plot", kind or next((k for k in holders if fitting[k]), "corner"), holders)
    if kind == "sweep" and fitting[kind]:
        if parameters:
            raise InputError("a sweep is of all parameters together, so it takes no --parameter")
        return core.Sweep.plot(*fitting[kind])
    found = only(results, holders[kind], f"result that has a {kind} plot")
    shown = found.names if show_all else parameters or None
    return found.plot(shown) if kind == "replicates" else found.plot(kind, parameters=shown)
