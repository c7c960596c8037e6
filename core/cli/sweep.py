"""mcmc-tune sweep: ESJD and IACT against the acceptance rate, in one dimension or several."""

from typing import Any

import click

import core
from core.cli import choices, status
from core.cli.field_options import COUNT, NUMBER, field_options, values_for
from core.cli.output import prints_diverted
from core.cli.saving import check_output, deliver, saving_options
from core.cli.start_option import full_point
from core.errors import InputError, whole_number
from core.studies.experiments import SWEEP_SCALES


class Numbers(click.ParamType):
    name = "a,b,..."

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        return [NUMBER.convert(part, param, ctx) for part in str(value).split(",")]


@click.command(epilog=choices.listing("Built-in targets", core.FAMILIES))
@click.argument("target")
@click.option(
    "--dim", "-d", "dims", type=Numbers(), multiple=True, help="Dimensions of a built-in target."
)
@choices.family_options
@field_options({"": core.Fixed}, only=["proposal"])
@click.option("--scales", type=Numbers(), help="Step sizes σ (default: chosen to hold the peak).")
@click.option("--points", type=COUNT, help=f"How many scales to choose (default {SWEEP_SCALES}).")
@click.option("--steps", type=COUNT, help="Steps at each scale, over all its chains.")
@click.option(
    "--start",
    "starts",
    type=Numbers(),
    multiple=True,
    help="A point to warm up from, once for each. One number stands for every coordinate.",
)
@field_options({"": core.Plan}, only=["seed"])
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
    """Measure a random walk at many scales, and find the best.

    TARGET is a built-in's name or a model file. Ctrl-C keeps the scales that were finished.
    """
    if scales and points is not None:
        raise InputError("give --scales or --points, not both")
    check_output(output, overwrite)
    wanted: list[int | None] = list(dict.fromkeys(dim for each in dims for dim in each))
    sweeps = {}
    with prints_diverted():
        for chosen in [choices.chosen_target(target, dim, given) for dim in wanted or [None]]:
            found = sweeps[f"d={chosen.dim}"] = core.sweep(
                chosen,
                scales if points is None else whole_number("--points", points),
                steps=steps,
                starts=[full_point(start, chosen.dim) for start in starts] or None,
                **choices.worker_words(workers),
                progress=False if quiet else None,
                **values_for(core.Fixed, given),
                **values_for(core.Plan, given),
            )
            if found.fraction < 1:
                break
    deliver(core.Session(sweeps=sweeps), output, overwrite, as_json)
    return status.DONE
