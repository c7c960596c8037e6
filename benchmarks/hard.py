"""Whether `auto` is ever ok and wrong, on hard models and on generated ones.

python -m benchmarks.hard [--seeds N] [--only GROUP or NAME]... [--held-out] [--peers]
"""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import islice
from typing import NamedTuple

import click
import joblib
import numpy as np

import core
from benchmarks import cases, generated, table

SEEDS, MIXTURE_SEEDS, LATENT_SEEDS = 20, 200, 3
LATENT_CAP = 200_000
RACED = (
    "period_narrow",
    "underflow_floor",
    "penalty_1e10_window",
    "penalty_1e30_flat",
    "penalty_sloped",
    "transit_epoch",
    "labels_four",
    "two_waves_swap",
    "two_decays",
    "particle_filter",
    "seeds",
)
EDGE_ON = 89  # degrees. The far end of the ridge in `transit`, which holds 11.5% of its mass


class Row(NamedTuple):
    name: str
    case_for: Callable[[int], cases.Case]
    seeds: int = SEEDS
    cap: int | None = None


class Outcome(NamedTuple):
    seed: int
    evaluations: int
    is_ok: bool
    error: float  # as a share of what is allowed
    evidence: tuple[float, float] | None = None  # the miss in log Z, and the reported error
    edge_on: tuple[int, int] | None = None  # how many draws, and out of how many

    @property
    def is_ok_and_wrong(self) -> bool:
        return self.is_ok and not self.error <= 1


def groups(seeds: int | None = None) -> dict[str, list[Row]]:
    def stored(name: str, *limits: int) -> Row:
        return Row(name, lambda seed: cases.hard_model(name), *limits)

    names, usual = cases.hard_model_names(), seeds or SEEDS
    few = min(usual, LATENT_SEEDS)
    return {
        "models": [stored(name, usual) for name in names if name not in cases.LATENT],
        "latent": [stored(name, few, LATENT_CAP) for name in names if name in cases.LATENT],
        "generated": [Row(kind, partial(generated.case, kind), usual) for kind in generated.KINDS],
        "mixtures": [
            Row(shape, partial(generated.mixture, shape=shape), seeds or MIXTURE_SEEDS)
            for shape in generated.SHAPES
        ],
    }


def outcome(row: Row, seed: int) -> Outcome:
    case, limits = row.case_for(seed), {"max_evaluations": row.cap} if row.cap else {}
    try:
        run = core.sample(case.target, seed=seed, progress=False, **limits)
    except core.DensityError as error:  # it found no start, and asks for one
        return Outcome(seed, error.run.evaluations, False, np.inf)
    evidence = edge_on = None
    if case.log_evidence is not None and run.log_evidence is not None:
        evidence = run.log_evidence.value - case.log_evidence, run.log_evidence.error
    if case.name == "transit":
        inclinations = run.flat[:, case.target.names.index("inc")]
        edge_on = int(np.sum(inclinations > EDGE_ON)), len(inclinations)
    return Outcome(seed, run.evaluations, run.verdict.ok, case.error(run.flat), evidence, edge_on)


def cells(outcomes: Sequence[Outcome], lists_seeds: bool = True) -> list[object]:
    counts = [each.evaluations for each in outcomes]
    wrong = [f"#{each.seed}: {each.error:.2f}" for each in outcomes if each.is_ok_and_wrong]
    misses, errors = np.reshape([each.evidence for each in outcomes if each.evidence], (-1, 2)).T
    return [
        float(np.median(counts)),
        max(counts),
        f"{sum(each.is_ok for each in outcomes)}/{len(outcomes)}",
        f"**{len(wrong)}** ({', '.join(wrong)})" if wrong and lists_seeds else len(wrong),
        f"{errors.max():.3f}" if len(errors) else "",
        f"{np.sum(np.abs(misses) <= 2 * errors)}/{len(errors)}" if len(errors) else "",
    ]


def print_group(title: str, rows: list[Row], held_out: bool, jobs: int) -> dict[str, float]:
    """Returns the median evaluations by name."""
    tasks = [(row, seed) for row in rows for seed in generated.seeds(row.seeds, held_out)]
    results = joblib.Parallel(jobs, return_as="generator")(
        joblib.delayed(outcome)(*task) for task in tasks
    )
    table.header(title, "median", "most", "ok", "ok and wrong", "error of log Z", "covered")
    medians, pooled = {}, []
    for row in rows:
        outcomes = list(islice(results, row.seeds))
        table.row(row.name, *cells(outcomes))
        medians[row.name] = float(np.median([each.evaluations for each in outcomes]))
        pooled += outcomes
    if len(rows) > 1:
        table.row("all", *cells(pooled, lists_seeds=False))
    print()
    above, draws = np.reshape([each.edge_on for each in pooled if each.edge_on], (-1, 2)).sum(0)
    if draws:
        table.paragraph(
            f"""In `transit`, {above / draws:.1%} of the pooled draws have an inclination above
            {EDGE_ON}°, where 11.5% of the mass lies."""
        )
    return medians


def print_peers(names: list[str], medians: dict[str, float], seed: int, jobs: int) -> None:
    from benchmarks import nested

    def cell(peer: str, name: str) -> str:
        return nested.cell(peer, cases.hard_model(name), seed)

    table.paragraph(nested.NOTE)
    table.header("Evaluations", "auto, median", *nested.PEERS)
    tasks = (joblib.delayed(cell)(peer, name) for name in names for peer in nested.PEERS)
    results = joblib.Parallel(jobs, return_as="generator")(tasks)
    for name in names:
        table.row(name, medians.get(name, ""), *islice(results, len(nested.PEERS)))


@click.command()
@click.option("--seeds", type=click.IntRange(1), help="For each row. [20, or 200 for mixtures]")
@click.option("--only", multiple=True, help="A group, or the name of a row.")
@click.option("--held-out", is_flag=True, help="Use the seeds that nothing was tuned on.")
@click.option("--peers", is_flag=True, help="Run dynesty and nautilus too.")
@click.option("--auto/--no-auto", default=True, help="Without it, only the peers run.")
@click.option("--jobs", default=-1, help="Processes. [one for each core]")
def _command(
    seeds: int | None, only: tuple[str, ...], held_out: bool, peers: bool, auto: bool, jobs: int
) -> None:
    everything = groups(seeds)
    known = [*everything, *(row.name for rows in everything.values() for row in rows)]
    if unknown := set(only) - set(known):
        raise click.UsageError(f"--only got {min(unknown)}, and takes: {', '.join(known)}")
    chosen = {
        title: [row for row in rows if not only or title in only or row.name in only]
        for title, rows in everything.items()
    }
    medians: dict[str, float] = {}
    if auto:
        table.paragraph(
            f"""Evaluations of `auto` with its defaults, on the
            {"held-out" if held_out else "tuning"} seeds. Latent models are capped at
            {LATENT_CAP:,}. A run that is ok and wrong is listed by its seed, with its worst error
            as a multiple of what is allowed. The last columns have the largest reported error of
            the log evidence, and how often two errors cover the truth."""
        )
        for title, rows in chosen.items():
            medians |= print_group(title, rows, held_out, jobs) if rows else {}
    raced = [name for name in RACED if name in {row.name for row in chosen["models"]}]
    if peers and raced:
        print_peers(raced, medians, generated.seeds(1, held_out)[0], jobs)


def main() -> None:
    """As a section it reports, so it has the held-out seeds and the peers."""
    _command(["--held-out", "--peers"], standalone_mode=False)


if __name__ == "__main__":
    _command()
