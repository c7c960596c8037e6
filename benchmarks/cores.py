"""Compiled targets on two cores, against one."""

import time
from functools import partial
from operator import attrgetter

from benchmarks import table
from benchmarks.compiled_cases import compiled
from benchmarks.trial import fastest, load, ours, ratio

# With the steps from one draw to the next, chosen so that a run takes a second or two.
RUNS = [
    ("fixed", "normal", 30, 64),
    ("adaptive", "ill-conditioned", 20, 64),
    ("tempering", "mixture", 10, 2),
    ("auto", "banana", 8, 16),
]


def main() -> None:
    table.paragraph("Seconds by the clock for 4 chains, warm-up included. The best of three.")
    table.header("Run", "Evaluations", "One worker", "Two", "Ratio", "Goal")
    for method, name, dim, thin in RUNS:
        case = compiled(name, dim)
        load(case.target, method)
        run = partial(ours, case, method, time.perf_counter, draws=2**15, thin=thin)
        one, two = (fastest(partial(run, workers=count)) for count in (1, 2))
        seconds = (trial.shown(trial.seconds) for trial in (one, two))
        gain = ratio(one, two, attrgetter("seconds"))
        table.row(f"{method}, {name} d={dim}", one.evaluations, *seconds, gain, 1.7)
