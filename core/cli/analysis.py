"""mcmc-tune diagnose, plot and export, which read a session or another sampler's chains."""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import core
from core.cli.options import NUMBER, Command
from core.cli.output import (
    DONE,
    NOT_TO_BE_TRUSTED,
    json_option,
    overwrite_option,
    print_for_people,
    print_json,
)
from core.errors import InputError, one_of
from core.formats.exports import EXPORTS, export_for
from core.writing import check_writable, replacing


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
    return DONE if summary.verdict.ok else NOT_TO_BE_TRUSTED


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
    help="corner, trace, acf, tuning, fit, sweep or replicates.  [default: the first that fits]",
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
    check_figure(output, overwrite)
    save_figure(_figure(results_in(files, label, burn_in), kind, parameters, show_all), output)
    click.echo(output)
    return DONE


def check_figure(path: str, overwrite: bool) -> None:
    one_of("figure suffix", Path(path).suffix.lower(), SUFFIXES)
    check_writable(path, overwrite)


def save_figure(figure: "Figure", path: str) -> None:
    with replacing(path) as fresh:
        figure.savefig(fresh, dpi=DPI)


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
    from core.formats.exports import check_suffix, export_session
    from core.formats.session.file import read_session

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
    return DONE
