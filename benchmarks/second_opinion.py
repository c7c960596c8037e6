"""Whether tempering's fixed leg finds the modes that its search missed.

python -m benchmarks.second_opinion
"""

from unittest.mock import patch

import numpy as np

import core
from benchmarks import multimodal
from core.methods import tempering
from core.methods.tuner import search_for_modes

SEEDS = range(10)
ROWS = [("one climb, one leg", 3), ("one climb", 3), ("one climb", 5), ("learn=False", 3)]


def outcome(way: str, dim: int, seed: int) -> tuple[bool, bool, int]:
    rng = np.random.default_rng([dim, seed])
    count = rng.integers(2, 5)
    centres, widths = (
        rng.uniform(-10, 10, (count, dim)),
        rng.uniform(0.3, 0.5) * 3 ** rng.random(count),
    )
    weights = 0.1 + (1 - 0.1 * count) * rng.dirichlet(np.ones(count))
    case = multimodal.normal_mixture("mixture", centres, widths, list(weights))
    method, bounds = (
        core.Tempering(learn=way != "learn=False"),
        dict.fromkeys(case.target.names, (-15, 15)),
    )
    limit = 0 if way.endswith("one leg") else tempering.MAX_BARRIER_TIMES_DIM
    with (
        patch.object(
            tempering, "search_for_modes", lambda given, _: search_for_modes(given, False)
        ),
        patch.object(tempering, "MAX_BARRIER_TIMES_DIM", limit),
    ):
        run = core.sample(case.target.function, method, dim=dim, bounds=bounds, seed=seed)
    found = np.bincount(case.homes(run.flat), minlength=count) / len(run.flat)
    is_near = (np.abs(found - weights) < 0.07) & (weights / 1.6 < found) & (found < 1.6 * weights)
    return run.verdict.ok, bool(is_near.all()), run.evaluations


def main() -> None:
    print("| tempering with | d | ok and right | ok and wrong | median evaluations |")
    print("| --- |" + " ---: |" * 4)
    for way, dim in ROWS:
        ok, right, counts = map(
            np.array, zip(*(outcome(way, dim, seed) for seed in SEEDS), strict=True)
        )
        cells = (
            f"{np.sum(ok & right)}/{len(SEEDS)} | {np.sum(ok & ~right)} | {np.median(counts):,.0f}"
        )
        print(f"| {way} | {dim} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
