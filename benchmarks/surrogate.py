"""The surrogate from a cold start: how few evaluations, and whether it is ever ok and wrong."""

import sys
import time
from collections.abc import Callable
from functools import partial
from statistics import geometric_mean, median
from typing import NamedTuple

import joblib

import core
from benchmarks import cases, models, table

MAX_DIM = 10
BUILTINS = [
    ("normal", 1),
    ("correlated", 10),
    ("ill-conditioned", 10),
    ("student-t", 5),
    ("gamma", 10),
    ("beta", 10),
    ("hypercube", 10),
    ("banana", 2),
    ("banana", 8),
    ("rosenbrock", 2),
    ("rosenbrock", 4),
    ("funnel", 2),
    ("funnel", 10),
]
RIDGES_AND_FUNNEL = ("ordered_decays", "soil_carbon", "transit", "seeds")
SEVERAL_PEAKS = ("sinusoid", "labels", "ring")
Maker = Callable[[], cases.Case]


class Attempt(NamedTuple):
    evaluations: int
    is_ok: bool
    error: float  # as a share of what is allowed
    longest_pause: float  # our own CPU seconds between two calls


def attempt(make: Maker, seed: int) -> Attempt:
    case, times = make(), [0.0]
    function, last = case.target.function, time.process_time()

    def timed(*arguments: object) -> object:
        nonlocal last
        times.append(time.process_time() - last)
        try:
            return function(*arguments)
        finally:
            last = time.process_time()

    case.target.function = timed
    try:
        run = core.sample(case.target, "surrogate", seed=seed, progress=False)
    except core.DensityError as error:  # it found no start, and asks for one
        run = error.run
    return Attempt(run.evaluations, run.verdict.ok, case.error(run.flat), max(times[2:]))


def groups() -> dict[str, list[Maker]]:
    found = {
        "posteriors": [partial(cases.posterior, name) for name in cases.posterior_names()],
        "models": [partial(models.case, k) for k in models.names() if k not in SEVERAL_PEAKS],
    }
    found = {k: [each for each in found[k] if each().target.dim <= MAX_DIM] for k in found}
    hard = [name for name in RIDGES_AND_FUNNEL if name in cases.hard_model_names()]
    return found | {
        "built-ins": [partial(cases.builtin, *each) for each in BUILTINS],
        "hard": [partial(cases.hard_model, name) for name in hard],
    }


def main(seeds: int = 20, only: tuple[str, ...] = ()) -> None:
    table.paragraph(
        f"""Defaults, a cold start, {seeds} seeds, every call counted. The pause is the most CPU
        time of our own between two calls of the density, in any of the runs."""
    )
    for name, makers in groups().items():
        if only and name not in only:
            continue
        table.header(name, "d", "median", "most", "right and ok", "ok and wrong", "pause, s")
        medians = []
        for make in makers:
            jobs = (joblib.delayed(attempt)(make, seed) for seed in range(seeds))
            tried, case = joblib.Parallel(-1)(jobs), make()
            counts, errors = [t.evaluations for t in tried], [t.error for t in tried if t.is_ok]
            right, pause = sum(error <= 1 for error in errors), max(t.longest_pause for t in tried)
            medians.append(median(counts))
            shown = f"{right}/{seeds}", len(errors) - right, round(pause, 1)
            table.row(case.name, case.target.dim, medians[-1], max(counts), *shown)
        table.row("geometric mean", "", geometric_mean(medians), "", "", "", "")
        print()


if __name__ == "__main__":
    main(int(sys.argv[1]), tuple(sys.argv[2:]))
