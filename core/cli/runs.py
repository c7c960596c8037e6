"""mcmc-tune run and compare: sample a target with one method, or with several on equal budgets."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

import core
from core.cli import options
from core.cli.output import (
    DONE,
    NOT_TO_BE_TRUSTED,
    check_output,
    json_option,
    print_for_people,
    print_json,
    prints_diverted,
    saving_after,
    saving_options,
)

_RUN_OPTIONS: list[Callable[[Any], Any]] = [
    click.option(
        "--method", "-m", default=core.DEFAULT_METHOD, show_default=True, help="See below."
    ),
    options.method_options,
    options.field_options({"": core.Plan}),
    options.workers_option,
    click.option(
        "--output",
        "-o",
        metavar="PATH",
        help="Keep the run in this session file as it goes. The same command goes on from there.",
    ),
    options.quiet_option,
    json_option,
]


def run_options(command: options.Command) -> options.Command:
    for option in reversed(_RUN_OPTIONS):
        command = option(command)
    return command


@click.command(epilog=options.EPILOG)
@click.argument("target")
@options.dim_option
@options.family_options
@options.start_option
@run_options
def run(target: str, dim: int | None, starts: tuple[str, ...], as_json: bool, **given: Any) -> int:
    """Sample a target, and say whether to trust the draws.

    TARGET is a built-in's name or a model file. Ctrl-C stops early and keeps the draws.
    """
    result = sampled(lambda: options.chosen_target(target, dim, given), starts, **given)
    return report(result, as_json, {})


def sampled(
    target: Callable[[], "core.Target"],
    starts: tuple[str, ...],
    method: str,
    workers: int | None,
    output: str | None,
    quiet: bool,
    **given: Any,
) -> "core.Run":
    """The target is made once the options are known to be sound, since that may be slow."""
    [settings] = options.with_settings(options.default_methods([method]), given)
    if output is not None:
        options.check_session_name(output)
    with prints_diverted():
        chosen = target()
        result = core.sample(
            chosen,
            settings,
            start=options.start_points(starts, chosen),
            **options.worker_keywords(workers),
            progress=False if quiet else None,
            checkpoint=output,
            **options.values_for(core.Plan, given),
        )
    if result.record.ending == "stopped" and output is not None and Path(output).exists():
        click.echo(f"Stopped. The same command goes on from {output}.", err=True)
    return result


def report(result: "core.Run", as_json: bool, further_facts: dict[str, Any]) -> int:
    """Print the summary, and return the exit status."""
    summary = result.summary()
    if as_json:
        print_json(_facts(result) | summary.as_dict() | further_facts)
    else:
        print_for_people(_headline(_facts(result)), summary)
    return DONE if summary.verdict.ok else NOT_TO_BE_TRUSTED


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
    } | {key: record.findings[key] for key in ["audit"] if key in record.findings}


def _headline(facts: dict[str, Any]) -> str:
    lines = ["{target}, {method}, seed {seed}: {chains} × {draws:,} draws, thinned by {thin:,}"]
    lines.append("{evaluations:,} evaluations in {seconds:,.1f} s")
    if math.isfinite(facts["acceptance_rate"]):
        lines[-1] += ", acceptance {acceptance_rate:.3f}, ESJD {esjd:.3g}"
    return "\n".join(lines).format_map(facts)


@click.command(epilog=options.EPILOG)
@click.argument("target", required=False)
@options.dim_option
@options.family_options
@click.option(
    "--method", "-m", "names", multiple=True, help="Once for each (default: all but surrogate)."
)
@options.method_options
@click.option(
    "--evaluations", type=options.COUNT, help="Calls of the density that each method may spend."
)
@options.field_options({"": core.Plan}, only=["chains", "seed"])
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
    scaled random walk against the methods that tune themselves. Here tempering is the textbook
    one unless --learn is given.
    """
    listed = options.default_methods(names or core.EXACT_METHODS)
    methods = [each.for_comparison() for each in listed]
    if target is None:
        target = core.CLASSIC.target
        dim = core.CLASSIC.dim if dim is None else dim
        evaluations = core.CLASSIC.evaluations if evaluations is None else evaluations
        methods = methods if names else list(core.CLASSIC.methods)
    methods = options.with_settings(methods, given)
    check_output(output, overwrite)
    with prints_diverted():
        chosen = options.chosen_target(target, dim, given)
        session = core.compare(
            chosen,
            methods,
            **options.worker_keywords(workers),
            progress=False if quiet else None,
            **options.without_none(evaluations=evaluations),
            **options.values_for(core.Plan, given),
        )
    with saving_after(session, output, overwrite):
        if as_json:
            print_json(session.table().as_dict())
        else:
            print_for_people(f"{chosen.title}, d={chosen.dim}", session.table())
    return DONE
