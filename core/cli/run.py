"""mcmc-tune run: sample one target with one method."""

import math
from typing import Any

import click

import core
from core.cli import choices, status
from core.cli.field_options import field_options, values_for
from core.cli.output import json_option, print_for_people, print_json, prints_diverted
from core.cli.start_option import start_option, start_points


@click.command(epilog=choices.EPILOG)
@click.argument("target")
@choices.dim_option
@choices.family_options
@click.option("--method", "-m", default=core.DEFAULT_METHOD, show_default=True, help="See below.")
@choices.method_options
@field_options({"": core.Plan})
@start_option
@choices.workers_option
@click.option(
    "--output",
    "-o",
    metavar="PATH",
    help="Keep the run in this session file as it goes. The same command goes on from there.",
)
@choices.quiet_option
@json_option
def run(
    target: str,
    dim: int | None,
    method: str,
    starts: tuple[str, ...],
    workers: int | None,
    output: str | None,
    quiet: bool,
    as_json: bool,
    **given: Any,
) -> int:
    """Sample a target, and say whether to trust the draws.

    TARGET is a built-in's name or a model file. Ctrl-C stops early and keeps the draws.
    """
    [settings] = choices.with_settings(choices.default_methods([method]), given)
    if output is not None:
        choices.check_session_name(output)
    with prints_diverted():
        chosen = choices.chosen_target(target, dim, given)
        result = core.sample(
            chosen,
            settings,
            start=start_points(starts, chosen),
            **choices.worker_words(workers),
            progress=False if quiet else None,
            checkpoint=output,
            **values_for(core.Plan, given),
        )
    if result.record.ending == "stopped" and output is not None:
        click.echo(f"Stopped. The same command goes on from {output}.", err=True)
    summary = result.summary()
    if as_json:
        print_json(_facts(result) | summary.as_dict())
    else:
        print_for_people(_headline(_facts(result)), summary)
    return status.DONE if summary.verdict.ok else status.NOT_TO_BE_TRUSTED


def _facts(result: "core.Run") -> dict[str, Any]:
    record = result.record
    return {
        "target": record.target.title,
        "method": record.method,
        "seed": record.plan["seed"],
        "chains": record.draws.shape[0],
        "draws": record.draws.shape[1],
        "thin": record.thin,
        "evaluations": record.evaluations,
        "seconds": record.seconds,
        "acceptance_rate": record.acceptance_rate,
        "esjd": record.esjd,
        "ending": record.ending,
    }


def _headline(facts: dict[str, Any]) -> str:
    lines = ["{target}, {method}, seed {seed}: {chains} × {draws:,} draws, thinned by {thin:,}"]
    lines.append("{evaluations:,} evaluations in {seconds:,.1f} s")
    if math.isfinite(facts["acceptance_rate"]):
        lines[-1] += ", acceptance {acceptance_rate:.3f}, ESJD {esjd:.3g}"
    return "\n".join(lines).format_map(facts)
