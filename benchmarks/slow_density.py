"""More workers must mean less waiting, with the default four chains."""

import time

import numpy as np

import core
from benchmarks import cases, table
from benchmarks.trial import load, ours

WORKERS, SLEEP_SECONDS = 32, 0.02


def sleeping_case(dim: int, seconds: float, spread: float = 1) -> cases.Case:
    """Its times are log-uniform over a factor of `spread`, and `seconds` on average."""
    scales = np.geomspace(0.1, 10, dim)
    least = seconds * (np.log(spread) / (spread - 1) if spread > 1 else 1)

    def log_density(x: np.ndarray) -> float:
        time.sleep(least * spread ** (1e4 * x.sum() % 1))
        return -0.5 * np.sum((x / scales - 3) ** 2)

    return cases.Case("sleeping", core.Target(log_density, dim=dim), 3 * scales, scales, {})


def main() -> None:
    table.paragraph(
        f"""`auto` with its defaults, search included, on a normal that sleeps for
        {1000 * SLEEP_SECONDS:.0f} ms a call on average. It has {WORKERS} processes, which are
        already up. One worker makes the same evaluations, and is counted as their sleep alone."""
    )
    table.header("d", "Times vary by", "Evaluations", "Seconds by the clock", "Speed-up", "Goal")
    for _ in range(3):  # until every worker has loaded the sampler
        load(sleeping_case(4, SLEEP_SECONDS).target, "auto", chains=WORKERS, workers=WORKERS)
    for spread, goal in ((1, 14), (10, 10)):
        for dim in (4, 12):
            case = sleeping_case(dim, SLEEP_SECONDS, spread)
            trial = ours(case, "auto", time.perf_counter, workers=WORKERS)
            gain = trial.evaluations * SLEEP_SECONDS / trial.seconds
            seconds, gain = trial.shown(trial.seconds), trial.shown(gain)
            table.row(dim, spread, trial.evaluations, seconds, gain, goal)
