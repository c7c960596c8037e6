"""Memory must stay flat however long a run goes on."""

import time

import numpy as np
import psutil

import core
from benchmarks import table
from benchmarks.compiled_cases import compiled
from benchmarks.trial import SEED, Trial, load

STEPS, DIM = 10**9, 5
SHARES = (0.01, 0.1, 0.5, 1)


def main() -> None:
    case, process = compiled("normal", DIM), psutil.Process()
    load(case.target, "adaptive")
    began = time.perf_counter()
    job = core.start(case.target, "adaptive", seed=SEED, ess=None, max_evaluations=STEPS)
    readings = [(0, process.memory_info().rss)]
    while not job.done:
        time.sleep(0.02)
        readings.append((job.status().evaluations, process.memory_info().rss))
    run = job.wait()
    trial = Trial(time.perf_counter() - began, run.evaluations, case.error(run.flat))
    steps, sizes = np.array(readings).T
    table.paragraph(
        f"""Adaptive on a normal with d={DIM}, on every core. The most memory that the process has
        held so far, read every 20 ms. The goal is to stay flat, under 1,000 MB.
        Seconds in all: {trial.shown(trial.seconds)}."""
    )
    table.header("Steps", "MB")
    for share in (0, *SHARES):
        table.row(share * STEPS, sizes[steps <= share * STEPS].max() / 1e6)
