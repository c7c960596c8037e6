"""Models, runs and files of a given size. Files go in the working folder."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

import core
from benchmarks.trial import SEED, sample

FORMULA = "y ~ a * exp(-t / tau)"
BUDGET = {"warmup": 1000, "draws": 1000, "thin": 1}
ARRAY = """
shapes = {{"z": {size}}}
named = True
def log_density(p):
    return -0.5 * p["z"] @ p["z"]
"""
DERIVED = """
import numpy as np
dim = 2
y = np.linspace(-1, 1, {size})
def log_density(x):
    return -0.5 * x @ x, {{"log_lik": -0.5 * (y - x[0]) ** 2}}
"""
INTEGERS = """
shapes = {{"k": {size}}}
integer = ["k"]
bounds = {{"k": (-20, 20)}}
def log_density(x):
    return -0.1 * x @ x
"""
SIMPLEX = """
import numpy as np
shapes = {{"w": {size}}}
simplex = ["w"]
def log_density(x):
    return np.log(x).sum()
"""


def model_file(source: str, size: int) -> Path:
    path = Path("model.py").absolute()
    path.write_text(source.format(size=size))
    return path


def short_run(target: core.Target, method: str = "fixed") -> core.Run:
    return sample(target, method, **BUDGET)


@cache
def _record(make: Callable[[int], core.Run], size: int) -> Any:
    return make(size).record


def kept(make: Callable[[int], core.Run]) -> Callable[[int], core.Run]:
    """Samples once for each size. Every call has a copy that is yet to be summarised."""
    return lambda size: core.Run(replace(_record(make, size)))


long_run = kept(lambda n: sample(core.target("normal", 10), "adaptive", draws=n, thin=1))
wide_run = kept(lambda n: short_run(core.load_model(model_file(ARRAY, n))))
derived_run = kept(lambda n: short_run(core.load_model(model_file(DERIVED, n))))
integer_run = kept(lambda n: short_run(core.load_model(model_file(INTEGERS, n))))
fit_run = kept(lambda n: short_run(core.from_formula(FORMULA, decay(n)), "auto"))


def session(runs: int) -> core.Session:
    target, words = core.target("normal", 5), {"draws": 2000, "thin": 5, "progress": False}
    return core.Session(
        {f"seed {n}": core.sample(target, "fixed", seed=n, **words) for n in range(runs)}
    )


def saved(make: Callable[[int], core.Run | core.Session]) -> Callable[[int], Path]:
    def save(size: int) -> Path:
        make(size).save(path := Path("run.mcmc").absolute())
        return path

    return save


def exported(make: Callable[[int], core.Run], suffix: str) -> Callable[[int], Path]:
    return lambda size: make(size).export(Path(f"draws{suffix}").absolute())[0]


def chain_files(count: int) -> list[Path]:
    """In the layout of a BEAST log, each with 1,000 rows of 10 parameters."""
    rng, header = np.random.default_rng(SEED), "\t".join(["state", *"abcdefghij"])
    paths = [Path(f"chain{n}.log").absolute() for n in range(count)]
    for path in paths:
        rows = np.column_stack([np.arange(1000), rng.normal(size=(1000, 10))])
        np.savetxt(path, rows, "%.6g", "\t", header=header, comments="")
    return paths


def decay(rows: int) -> dict[str, np.ndarray]:
    t = np.linspace(0, 5, rows)
    return {"t": t, "y": 3 * np.exp(-t / 1.5) + np.random.default_rng(SEED).normal(0, 0.1, rows)}


def decay_file(rows: int) -> Path:
    path, columns = Path("decay.csv").absolute(), np.column_stack([*decay(rows).values()])
    np.savetxt(path, columns, "%.7f", ",", header="t,y", comments="")
    return path
