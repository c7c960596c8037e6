"""Regenerates the numbers of docs/scaling.md, and with --figures FOLDER draws them."""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

import core
from core.figures.chains import running_mean_figure

SEED = 1
# Each experiment prints its numbers, and yields its figures by name.
Figures = Iterator[tuple[str, Any]]


def compare(experiment: core.Experiment) -> Figures:
    target = core.target(experiment.target, *experiment.dims, **experiment.options)
    session = core.compare(target, experiment.methods, experiment.budget, seed=SEED)
    print(session)
    for label, run in session.runs.items():
        yield label, lambda run=run: run.plot("trace", parameters=run.names[:2])


def sweep(experiment: core.Experiment) -> Figures:
    sweeps = []
    for dim in experiment.dims:
        target, starts = core.target(experiment.target, dim), experiment.start_points(dim)
        found = core.sweep(target, steps=experiment.budget, starts=starts, seed=SEED)
        best = found.best
        print(
            f"d={dim}: σ√d {best.scale * dim**0.5:.2f}, acceptance {best.acceptance_rate:.3f}, "
            f"ESJD {best.esjd:.3f}, IACT {best.iact:.0f}; 0.234 gives away {found.given_away:.1%}"
        )
        nearest = np.argmin(np.abs(found.scales - best.scale))
        for index, start in enumerate(experiment.starts):
            print(
                f"  from {start:g}, at σ {found.scales[nearest]:.3f}: "
                f"acceptance {found.acceptance_by_start[index, nearest]:.3f}, "
                f"ESJD {found.esjd_by_start[index, nearest]:.3f}"
            )
        sweeps.append(found)
    yield "sweep", lambda: sweeps[0].plot(*sweeps[1:])


def running_mean(experiment: core.Experiment) -> Figures:
    target = core.target(experiment.target, *experiment.dims)
    run = core.sample(target, *experiment.methods, chains=1, draws=experiment.budget, seed=SEED)
    running = run.running_mean("x1")
    print(f"MCMC         {running.means[-1]:+.3f} ± {running.errors[-1]:.3f}")
    print(
        f"independent  {running.independent_means[-1]:+.3f} ± {running.independent_errors[-1]:.3f}"
    )
    product = run.expectation(lambda x: x[0] * x[1])
    print(f"E[x1·x2]     {product.value:+.3f} ± {product.error:.3f}")
    yield "mean", lambda: running_mean_figure(running, "x1")


def replicate(experiment: core.Experiment) -> Figures:
    target, [method] = core.target(experiment.target, *experiment.dims), experiment.methods
    found = core.replicate(target, method, experiment.count, experiment.budget, seed=SEED)
    print(found)
    yield "means", found.plot


KINDS = {"compare": compare, "sweep": sweep, "running-mean": running_mean, "replicate": replicate}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=list(core.EXPERIMENTS), help="run just this one")
    parser.add_argument("--figures", type=Path, metavar="FOLDER", help="save the figures here")
    options = parser.parse_args()
    for name in [options.only] if options.only else core.EXPERIMENTS:
        experiment = core.EXPERIMENTS[name]
        print(f"\n== {experiment.title}\n{experiment.look_for}\n{experiment.why}\n")
        for label, draw in KINDS[experiment.kind](experiment):
            if options.figures:
                options.figures.mkdir(parents=True, exist_ok=True)
                draw().savefig(options.figures / f"{name}-{label.replace(' ', '-')}.png")


if __name__ == "__main__":
    main()
