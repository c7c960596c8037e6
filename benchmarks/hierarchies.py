"""`auto` with a gradient on models with exact answers, and on the eight posteriors."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from statistics import median

import numpy as np

import core
from benchmarks import cases, latent, table
from benchmarks.nuts import our_runs
from benchmarks.trial import load

SEEDS, LARGE_SEEDS, POSTERIOR_SEEDS = 5, 2, 5


def by_differences(target: core.Target) -> core.Target:
    """With central differences in place of a gradient, for counting evaluations alone."""
    function, limits = target.function, target.parameters

    def gradient(x: np.ndarray) -> np.ndarray:
        room = np.minimum(x - limits.lower, limits.upper - x)
        steps = 1e-5 * np.minimum(np.abs(x) + 1e-3, room)
        ahead, behind = (np.array([*map(function, x + np.diag(each))]) for each in (steps, -steps))
        here = function(x)  # beside a wall, one side must do
        slopes = np.array([(ahead - behind) / 2, ahead - here, here - behind]) / steps
        return slopes[np.isfinite(slopes).argmax(axis=0), np.arange(len(x))]

    bounds, start = [*zip(limits.lower, limits.upper, strict=True)], target.start
    words = {"bounds": bounds, "start": start and start.points, "gradient": gradient}
    return core.Target(function, target.names, **words)


def exact_cases() -> Iterator[Callable[[], cases.Case]]:
    def builtin(name: str, dim: int) -> cases.Case:
        return replace(cases.builtin(name, dim), target=core.target(name, dim, gradient=True))

    schools = cases.centred_schools()
    yield lambda: replace(schools, target=by_differences(schools.target))
    yield lambda: builtin("funnel", 100)
    yield lambda: builtin("rosenbrock", 40)
    yield from (lambda name=name: latent.case(name) for name in latent.MODELS)
    yield lambda: builtin("correlated", 1000)
    yield from (
        lambda dense=dense: latent.correlated_normal(1000, dense) for dense in (False, True)
    )


def main() -> None:
    table.paragraph(
        f"""Defaults and a cold start on one core: the median of {SEEDS} seeds, or of {LARGE_SEEDS}
        above 200 parameters. The latent Gaussian models are centred and shuffled, and their
        answers are by quadrature."""
    )
    table.header("Model", "ok, and wrong", "Evaluations", "Seconds")
    load(core.target("funnel", 40, gradient=True), "auto")
    for make in exact_cases():
        case = make()
        mine, tally, _ = our_runs(case, SEEDS if case.target.dim <= 200 else LARGE_SEEDS)
        table.row(case.name, tally, mine.shown(mine.evaluations), mine.seconds)
    print()
    table.header(f"Evaluations, median of {POSTERIOR_SEEDS} seeds", "With a gradient", "Without")
    # Differences of an adaptive ODE solver are too rough to stand in for a gradient.
    for name in sorted({*cases.posterior_names()} - {"lotka_volterra"}):
        target = cases.posterior(name).target
        counts = (
            median(
                core.sample(each, seed=seed, progress=False).evaluations
                for seed in range(POSTERIOR_SEEDS)
            )
            for each in (by_differences(target), target)
        )
        table.row(name, *counts)
