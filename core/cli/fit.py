"""mcmc-tune fit: a formula and a table, sampled as run samples a target."""

import re
from collections.abc import Callable
from dataclasses import asdict
from typing import Any

import click

import core
from core.cli import options
from core.cli.analysis import check_figure, save_figure
from core.cli.output import overwrite_option
from core.cli.runs import report, run_options, sampled
from core.errors import InputError


def _repeated(flag: str, name: str, metavar: str, text: str) -> Any:
    return click.option(flag, name, metavar=metavar, multiple=True, help=text)


@click.command(epilog=options.listing("Methods", core.METHODS))
@click.argument("data")
@click.argument("formula")
@click.option("--error", "-e", metavar="COLUMN", help="Standard deviations: a column or a number.")
@click.option("--family", default="normal", show_default=True, help="normal, student or poisson.")
@click.option("--sheet", metavar="NAME", help="Of a workbook.  [default: the first with numbers]")
@_repeated("--bounds", "bounds", "NAME=LOW:HIGH", "As in tau=0:10, or tau=0: for an open end.")
@_repeated("--prior", "priors", "NAME=PRIOR", "As in 'a=norm(0, 1)', with SciPy's arguments.")
@_repeated("--fixed", "fixed", "NAME=VALUE", "Hold a parameter at this value.")
@_repeated("--start", "starts", "NAME=VALUE", "A guess for the search, as in a=1,tau=2.")
@_repeated("--periodic", "periodic", "NAME=LOW:HIGH", "As in phase=0:2*pi.")
@_repeated("--integer", "integer", "NAME", "A parameter that is a whole number.")
@_repeated("--ordered", "ordered", "NAMES", "Parameters that rise, as in tau1,tau2.")
@click.option("--plot", metavar="PATH", help="Save the fit's figure as .png, .pdf or .svg.")
@overwrite_option
@run_options
def fit(
    data: str,
    formula: str,
    error: str | None,
    family: str,
    sheet: str | None,
    plot: str | None,
    overwrite: bool,
    as_json: bool,
    **given: Any,
) -> int:
    """Fit a formula to a table, with no bounds or start needed.

    DATA is a text table or a workbook. FORMULA is like 'y ~ a * exp(-t / tau)', in single quotes:
    a name that is not a column is a parameter, and backticks quote a column's name.
    """
    from core.formula.words import number_from

    def interval(text: str) -> list[float | None]:
        low, high = re.split("[:,]", text)
        return [number_from(end) if end.strip() else None for end in (low, high)]

    if plot is not None:
        check_figure(plot, overwrite)
    guesses = [part for text in given.pop("starts") for part in text.split(",")]
    words = {
        "bounds": _by_name("--bounds tau=0:10", given.pop("bounds"), interval),
        "periodic": _by_name("--periodic phase=0:2*pi", given.pop("periodic"), interval),
        "priors": _by_name("--prior 'a=norm(0, 1)'", given.pop("priors"), str),
        "fixed": _by_name("--fixed c=0", given.pop("fixed"), number_from),
        "start": _by_name("--start a=1,tau=2", guesses, number_from),
        "integer": [*given.pop("integer")],
        "ordered": [[*map(str.strip, text.split(","))] for text in given.pop("ordered")],
    }

    def target() -> "core.Target":
        options.start_workers()
        return core.from_formula(formula, core.read_table(data, sheet), error, family, **words)

    run = sampled(target, (), **given)
    goodness = core.goodness_of_fit(run)
    facts = {
        "goodness_of_fit": {"ok": goodness.ok} | asdict(goodness),
        "priors": [asdict(each) for each in core.fit_parameters(run)],
    }
    status = report(run, as_json, facts)
    if not (goodness.ok or as_json):
        click.echo("That verdict is on the sampling. The model does not fit the data: see above.")
    if plot is not None:
        save_figure(run.plot("fit"), plot)
    return status


def _by_name(example: str, texts: Any, read: Callable[[str], Any]) -> dict[str, Any]:
    found = {}
    for text in texts:
        try:
            name, value = text.split("=", 1)
            found[name.strip()] = read(value)
        except ValueError:
            raise InputError(f"cannot use {text!r}: write it like {example}") from None
    return found
