"""The surrogate beside PyVBMC and GPry, all given a box about the answer."""

import contextlib
import io
import time
import warnings
from collections.abc import Callable
from statistics import median

import numpy as np
from threadpoolctl import threadpool_limits

import core
from benchmarks import cases, table
from benchmarks.trial import Trial, timed

NAMES = ("kidiq", "gp_regr", "gauss_mix")
DEVIATIONS, SEEDS, WORKERS, DRAWS = 10, 3, 8, 20_000
Density = Callable[[np.ndarray], float]
Sampler = Callable[[Density, np.ndarray, int], np.ndarray]


def box_of(case: cases.Case) -> np.ndarray:
    """Rows of low and high. Its centre is shifted by chance, so that it gives nothing away."""
    centre = case.mean + np.random.default_rng(0).uniform(-2, 2, len(case.sd)) * case.sd
    limits = case.target.parameters
    low = np.maximum(limits.lower, centre - DEVIATIONS * case.sd)
    return np.column_stack([low, np.minimum(limits.upper, centre + DEVIATIONS * case.sd)])


def ours(density: Density, box: np.ndarray, seed: int, workers: int = 1) -> np.ndarray:
    words = {"bounds": box.tolist(), "seed": seed, "workers": workers, "progress": False}
    run = core.sample(density, "surrogate", **words)
    return run.flat if run.verdict.ok else run.flat[:0]


def pyvbmc(density: Density, box: np.ndarray, seed: int) -> np.ndarray:
    """Its plausible box is the middle half, and it starts at a random point in that."""
    from pyvbmc import VBMC

    inner = box @ [[0.75, 0.25], [0.25, 0.75]]
    start = np.random.default_rng(seed).uniform(*inner.T)[None]
    ends = (each[None] for each in (*box.T, *inner.T))
    fit = VBMC(lambda x: density(np.ravel(x)), start, *ends, options={"display": "off"}, seed=seed)
    return fit.optimize()[0].sample(DRAWS)[0]


def gpry(density: Density, box: np.ndarray, seed: int) -> np.ndarray:
    from gpry import Runner

    runner = Runner(lambda x: density(np.ravel(x)), box, seed=seed, verbose=0)
    runner.run()
    found = runner.last_mc_samples()
    weights = np.ones(len(found["X"])) if found["w"] is None else found["w"]
    return np.random.default_rng(seed).choice(found["X"], DRAWS, p=weights / weights.sum())


def trial(sampler: Sampler, case: cases.Case, seed: int) -> Trial:
    calls = []

    def density(x: np.ndarray) -> float:
        calls.append(x)
        return case.target.log_density(x)

    quiet = contextlib.redirect_stdout(io.StringIO())
    with warnings.catch_warnings(action="ignore"), quiet, threadpool_limits(1):
        seconds, draws = timed(lambda: sampler(density, box_of(case), seed))
    return Trial(seconds, len(calls), case.error(draws))


def slow_seconds(case: cases.Case, seed: int) -> float:
    """By the clock, from processes that are not yet up."""

    def density(x: np.ndarray) -> float:
        time.sleep(1)
        return case.target.log_density(x)

    ours(case.target.log_density, box_of(case), seed, workers=2)  # which replaces the last ones
    return timed(lambda: ours(density, box_of(case), seed, WORKERS), time.perf_counter)[0]


def main() -> None:
    table.paragraph(
        f"""A box of ±{DEVIATIONS} standard deviations, and the median of {SEEDS} seeds, or one of
        GPry. Each has its defaults, and one thread. At a second a call we run on {WORKERS}
        processes. A peer makes one call at a time, so its time by the clock is its calls plus its
        CPU seconds."""
    )
    table.header("", "Sampler", "Right", "Evaluations", "CPU seconds", "Seconds at 1 s a call")
    for case in map(cases.posterior, NAMES):
        trial(ours, case, 0)  # loads the compiled sampler
        for name, sampler in {"surrogate": ours, "PyVBMC": pyvbmc, "GPry": gpry}.items():
            trials = [trial(sampler, case, seed) for seed in range(1 if sampler is gpry else SEEDS)]
            clock = median(
                slow_seconds(case, seed) if sampler is ours else each.seconds + each.evaluations
                for seed, each in enumerate(trials)
            )
            right = f"{sum(each.counts for each in trials)}/{len(trials)}"
            costs = median(t.evaluations for t in trials), median(t.seconds for t in trials)
            table.row(f"{case.name}, d={case.target.dim}", name, right, *costs, clock)
