"""More chains on more workers must mean less waiting, and not just more warm-up."""

import time
from operator import attrgetter

import numpy as np

import core
from benchmarks import cases, table
from benchmarks.trial import Trial, load, ours, ratio

DIM, ESS = 4, 2000
SLEEP_SECONDS = 0.02


def sleeping_case(seconds: float) -> cases.Case:
    scales = np.geomspace(0.1, 10, DIM)

    def log_density(x: np.ndarray) -> float:
        time.sleep(seconds)
        return -0.5 * np.sum((x / scales - 3) ** 2)

    return cases.Case("sleeping", core.Target(log_density, dim=DIM), 3 * scales, scales, {})


def attempt(chains: int, workers: int) -> Trial:
    # Slow enough to be handed out, so that every worker is up.
    load(sleeping_case(0.002).target, "auto", chains=chains, workers=workers)
    case = sleeping_case(SLEEP_SECONDS)
    return ours(case, "auto", time.perf_counter, chains=chains, workers=workers, ess=ESS)


def main() -> None:
    table.paragraph(
        f"""`auto` to an ESS of {ESS:,} on a normal with d={DIM} that sleeps for
        {1000 * SLEEP_SECONDS:.0f} ms a call, once the workers are up."""
    )
    table.header("Run", "Evaluations", "Seconds by the clock", "Speed-up", "Goal")
    one = attempt(4, 1)
    table.row("4 chains, one worker", one.evaluations, one.shown(one.seconds), "", "")
    many = attempt(16, 16)
    gain = ratio(one, many, attrgetter("seconds"))
    table.row("16 chains, 16 workers", many.evaluations, many.shown(many.seconds), gain, 10)
