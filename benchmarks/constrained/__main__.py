"""`auto` on each model, with new data for each seed: python -m benchmarks.constrained [NAME...]"""

import click
import joblib
import numpy as np

import core
from benchmarks import table
from benchmarks.constrained import MODELS

CAP = 300_000
MOMENT_ERROR, PROBABILITY_ERROR = 0.15, 0.04


def trial(name: str, seed: int) -> tuple[float, ...]:
    known = MODELS[name](seed)
    run = core.sample(known.target, seed=seed, max_evaluations=CAP)
    errors = known.moment_error(run), known.probability_error(run)
    is_wrong = errors[0] > MOMENT_ERROR or errors[1] > PROBABILITY_ERROR
    miss = abs(run.log_evidence.value - known.log_evidence) if run.log_evidence else np.nan
    return run.evaluations, run.verdict.ok, run.verdict.ok and is_wrong, max(errors), miss


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(list(MODELS)))
@click.option("--seeds", default=20)
@click.option("--first", default=500, help="The seeds from 500 were kept out of the tuning.")
def main(names: tuple[str, ...], seeds: int, first: int) -> None:
    table.header("model", "median", "most", "ok", "ok and wrong", "worst error", "worst log Z")
    with joblib.Parallel(-1) as parallel:
        for name in names or MODELS:
            rows = parallel(joblib.delayed(trial)(name, first + seed) for seed in range(seeds))
            counts, ok, wrong, errors, misses = np.array(rows, dtype=float).T
            worst = (f"{np.nanmax(each[ok > 0], initial=0):.3f}" for each in (errors, misses))
            counted = np.median(counts), counts.max(), f"{ok.sum():.0f}/{seeds}", wrong.sum()
            table.row(f"`{name}`", *counted, *worst)


if __name__ == "__main__":
    main()
