"""mcmc-tune sweep and replicate: the two scaling experiments."""

from typing import Any

import click

import core
from core.cli import options
from core.cli.output import DONE, check_output, deliver, prints_diverted, saving_options
from core.errors import InputError, whole_number
from core.studies.experiments import REPLICATE_COUNT, REPLICATE_DRAWS, SWEEP_SCALES


class NumberList(click.ParamType):
    name = "a,b,..."

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        return [options.NUMBER.convert(part, param, ctx) for part in str(value).split(",")]


@click.command(epilog=options.listing("Built-in targets", core.FAMILIES))
@click.argument("target")
@click.option(
    "--dim", "-d", "dims", type=NumberList(), multiple=True, help="Dimensions of a built-in target."
)
@options.family_options
@options.field_options({"": core.Fixed}, only=["proposal"])
@click.option(
    "--scales", type=NumberList(), help="Step sizes σ (default: chosen to hold the peak)."
)
@click.option(
    "--points", type=options.COUNT, help=f"How many scales to choose (default {SWEEP_SCALES})."
)
@click.option("--steps", type=options.COUNT, help="Steps at each scale, over all its chains.")
@click.option(
    "--start",
    "starts",
    type=NumberList(),
    multiple=True,
    help="A point to warm up from, once for each. One number stands for every coordinate.",
)
@options.field_options({"": core.Plan}, only=["seed"])
@saving_options
def sweep(
    target: str,
    dims: tuple[list[int], ...],
    scales: list[float] | None,
    points: int | None,
    steps: int | None,
    starts: tuple[list[float], ...],
    workers: int | None,
    output: str | None,
    overwrite: bool,
    quiet: bool,
    as_json: bool,
    **given: Any,
) -> int:
    """Measure a proposal at many scales, and find the best.

    TARGET is a built-in's name or a model file. Ctrl-C keeps the scales that were finished.
    """
    if scales and points is not None:
        raise InputError("give --scales or --points, not both")
    check_output(output, overwrite)
    wanted: list[int | None] = list(dict.fromkeys(dim for each in dims for dim in each))
    sweeps = {}
    with prints_diverted():
        for chosen in [options.chosen_target(target, dim, given) for dim in wanted or [None]]:
            found = sweeps[f"d={chosen.dim}"] = core.sweep(
                chosen,
                scales if points is None else whole_number("--points", points),
                steps=steps,
                starts=[options.full_point(start, chosen.dim) for start in starts] or None,
                **options.worker_keywords(workers),
                progress=False if quiet else None,
                **options.values_for(core.Fixed, given),
                **options.values_for(core.Plan, given),
            )
            if found.fraction < 1:
                break
    deliver(core.Session(sweeps=sweeps), output, overwrite, as_json)
    return DONE


@click.command(epilog=options.EPILOG)
@click.argument("target")
@options.dim_option
@options.family_options
@click.option("--method", "-m", default=core.Fixed.name, show_default=True, help="See below.")
@options.method_options
@click.option(
    "--count", type=options.COUNT, default=REPLICATE_COUNT, show_default=True, help="Chains."
)
@click.option(
    "--draws", type=options.COUNT, default=REPLICATE_DRAWS, show_default=True, help="In each."
)
@options.field_options({"": core.Plan}, only=["seed"])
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
    [settings] = options.with_settings(options.default_methods([method]), given)
    check_output(output, overwrite)
    with prints_diverted():
        found = core.replicate(
            options.chosen_target(target, dim, given),
            settings,
            count,
            draws,
            seed=seed,
            **options.worker_keywords(workers),
            progress=False if quiet else None,
        )
    deliver(core.Session(replicates={"replicates": found}), output, overwrite, as_json)
    return DONE
