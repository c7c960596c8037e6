"""`auto` with a gradient on six hierarchical models, against nutpie and NumPyro."""

import runpy
from dataclasses import replace
from functools import partial
from operator import attrgetter
from statistics import geometric_mean, median

import jax
import jax.numpy as jnp

import core
from benchmarks import cases, table
from benchmarks.nuts_peers import MAX_GRADIENTS, race_nuts, run_numpyro, run_nutpie
from benchmarks.race import ESS
from benchmarks.trial import Trial, load, timed

MODELS = "german_logistic", "seeds", "radon", "stoch_vol", "german_sparse", "lorenz_bridge"
SEEDS = 10


def in_jax(name: str) -> cases.Case:
    words = runpy.run_path(str(cases.HARD_MODELS / f"{name}.py"))
    density, bounds = words["make"](jnp), words.get("bounds")
    target = core.Target(density, words["names"], bounds=bounds, gradient="jax")
    return replace(cases.hard_model(name), target=target)


def our_runs(case: cases.Case, seeds: int) -> tuple[Trial, str, core.Run]:
    """The medians, how many runs were ok and how many of those wrong, and the last run."""
    trials, ok = [], []
    for seed in range(1, seeds + 1):
        seconds, run = timed(
            partial(core.sample, case.target, seed=seed, progress=False, workers=1)
        )
        trials.append(Trial(seconds, run.evaluations, case.error(run.flat)))
        ok += [trials[-1]] * run.verdict.ok
    fields = (
        median(getattr(t, key) for t in trials) for key in ("seconds", "evaluations", "error")
    )
    return Trial(*fields), f"{len(ok)}/{seeds}, {sum(not trial.counts for trial in ok)}", run


def main() -> None:
    jax.config.update("jax_enable_x64", True)
    jax.config.update("jax_cpu_enable_async_dispatch", False)
    table.paragraph(
        f"""Gradients and CPU seconds on one core, with the same JAX function. `auto` starts cold,
        counts every evaluation, runs to ok, and gives the median of {SEEDS} seeds. The peers have
        one seed and four chains that start at the answer, and stop at a least bulk ESS of {ESS:,},
        or at {MAX_GRADIENTS:,} gradients. nutpie is the better of its diagonal and low-rank
        adaptations. All pay for compiling the model. A peer's figure counts in the ratios even if
        its answer is wrong."""
    )
    table.header(
        *("Model", "ok, and wrong", "auto", "nutpie", "nutpie ÷ auto"),
        *("auto, s", "nutpie, s", "NumPyro, s", "Faster peer ÷ auto"),
    )
    load(core.target("funnel", 40, gradient=True), "auto")
    ratios = []
    for name in MODELS:
        mine, tally, run = our_runs(case := in_jax(name), SEEDS)
        both = [race_nuts(partial(run_nutpie, rank), case, run.flat) for rank in (False, True)]
        fewest, fastest = (min(both, key=attrgetter(key)) for key in ("evaluations", "seconds"))
        numpyro = race_nuts(run_numpyro, case, run.flat)
        seconds = min(fastest.seconds, numpyro.seconds)
        ratios.append((fewest.evaluations / mine.evaluations, seconds / mine.seconds))
        counts = (trial.shown(trial.evaluations) for trial in (mine, fewest))
        times = (trial.shown(trial.seconds) for trial in (mine, fastest, numpyro))
        table.row(
            f"{name}, d={case.target.dim}", tally, *counts, ratios[-1][0], *times, ratios[-1][1]
        )
    gradients, seconds = map(geometric_mean, zip(*ratios, strict=True))
    table.row("Geometric mean", "", "", "", gradients, "", "", "", seconds)
