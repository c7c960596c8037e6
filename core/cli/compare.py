"""mcmc-tune compare: several methods on one target, each with the same budget."""

from typing import Any

import click

import core
from core.cli import choices, status
from core.cli.field_options import COUNT, field_options, values_for
from core.cli.output import print_for_people, print_json, prints_diverted
from core.cli.saving import check_output, saving_after, saving_options


@click.command(epilog=choices.EPILOG)
@click.argument("target", required=False)
@choices.dim_option
@choices.family_options
@click.option("--method", "-m", "names", multiple=True, help="Once for each (default: all).")
@choices.method_options
@click.option("--evaluations", type=COUNT, help="Calls of the density that each method may spend.")
@field_options({"": core.Plan}, only=["chains", "seed"])
@saving_options
def compare(
    target: str | None,
    dim: int | None,
    names: tuple[str, ...],
    evaluations: int | None,
    workers: int | None,
    output: str | None,
    overwrite: bool,
    quiet: bool,
    as_json: bool,
    **given: Any,
) -> int:
    """Race methods on one target, each with the same budget.

    TARGET is a built-in's name or a model file. With none, the classic case runs: a badly
    scaled random walk against the methods that tune themselves.
    """
    methods = choices.default_methods(names or list(core.METHODS))
    if target is None:
        target = core.CLASSIC.target
        dim = core.CLASSIC.dim if dim is None else dim
        evaluations = core.CLASSIC.evaluations if evaluations is None else evaluations
        methods = methods if names else list(core.CLASSIC.methods)
    methods = choices.with_settings(methods, given)
    check_output(output, overwrite)
    with prints_diverted():
        chosen = choices.chosen_target(target, dim, given)
        session = core.compare(
            chosen,
            methods,
            **choices.worker_words(workers),
            progress=False if quiet else None,
            **choices.without_none(evaluations=evaluations),
            **values_for(core.Plan, given),
        )
    with saving_after(session, output, overwrite):
        if as_json:
            print_json(session.table().as_dict())
        else:
            print_for_people(f"{chosen.title}, d={chosen.dim}", session.table())
    return status.DONE
