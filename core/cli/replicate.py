"""mcmc-tune replicate: the spread of many chains' means, against τ·Var/N."""

from typing import Any

import click

import core
from core.cli import choices, status
from core.cli.field_options import COUNT, field_options
from core.cli.output import prints_diverted
from core.cli.saving import check_output, deliver, saving_options
from core.studies.experiments import REPLICATE_COUNT, REPLICATE_DRAWS


@click.command(epilog=choices.EPILOG)
@click.argument("target")
@choices.dim_option
@choices.family_options
@click.option("--method", "-m", default=core.Fixed.name, show_default=True, help="See below.")
@choices.method_options
@click.option("--count", type=COUNT, default=REPLICATE_COUNT, show_default=True, help="Chains.")
@click.option("--draws", type=COUNT, default=REPLICATE_DRAWS, show_default=True, help="In each.")
@field_options({"": core.Plan}, only=["seed"])
@saving_options
def replicate(
    target: str,
    dim: int | None,
    method: str,
    count: int,
    draws: int,
    seed: int | None,
    workers: int | None,
    output: str | None,
    overwrite: bool,
    quiet: bool,
    as_json: bool,
    **given: Any,
) -> int:
    """Check Monte Carlo errors against many independent chains.

    The variance of the chains' means is set against τ·Var/N. TARGET is a built-in's name or a
    model file. Ctrl-C keeps the chains that were finished.
    """
    [settings] = choices.with_settings(choices.default_methods([method]), given)
    check_output(output, overwrite)
    with prints_diverted():
        found = core.replicate(
            choices.chosen_target(target, dim, given),
            settings,
            count,
            draws,
            seed=seed,
            **choices.worker_words(workers),
            progress=False if quiet else None,
        )
    deliver(core.Session(replicates={"replicates": found}), output, overwrite, as_json)
    return status.DONE
