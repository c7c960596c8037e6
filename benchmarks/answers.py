"""Evaluations until `auto` stops by itself, and whether its answers and errors can be believed."""

import sys
from collections.abc import Callable, Iterable
from functools import partial

import numpy as np

import core
from benchmarks import cases, models

BUILTINS = [
    ("normal", 30),
    ("ill-conditioned", 20),
    ("banana", 8),
    ("normal", 100),
    ("student-t", 20),
    ("gamma", 30),
    ("funnel", 10),
    ("rosenbrock", 10),
    ("correlated", 10),
    ("beta", 10),
    ("hypercube", 10),
]
CAP = 300_000


def groups() -> dict[str, list[Callable[[int], cases.Case]]]:
    """Each case by seed. Our own models are permuted and rescaled anew for each seed."""

    def always(case: cases.Case) -> Callable[[int], cases.Case]:
        return lambda seed: case

    found = {
        "built-ins": [always(cases.builtin(*each)) for each in BUILTINS],
        "models": [partial(models.case, name) for name in models.names()],
    }
    if cases.posterior_names():
        found["posteriors"] = [always(cases.posterior(name)) for name in cases.posterior_names()]
        found["centred"] = [always(cases.centred_schools())]
    return found


def row(case_for: Callable[[int], cases.Case], seeds: Iterable[int]) -> tuple[float, list[bool]]:
    """Print a line of the table. Returns the median evaluations, and which means were covered."""
    counts, oks, fooled, covered = [], [], 0, []
    for seed in seeds:
        case = case_for(seed)
        try:
            run = core.sample(case.target, seed=seed, max_evaluations=CAP)
        except core.DensityError as error:  # it found no start, and asks for one
            run = error.run
        counts.append(run.evaluations)
        oks.append(run.verdict.ok)
        fooled += run.verdict.ok and case.error(run.flat) > 1
        covered += case.covered(run).tolist() if run.verdict.ok else []
    walk = core.sample(case_for(0).target, "adaptive", seed=0, max_evaluations=CAP)
    walked = f"{walk.evaluations:,}" if walk.verdict.ok else f"over {CAP:,}"
    print(
        f"| {case_for(0).name} | {np.median(counts):,.0f} | {max(counts):,} "
        f"| {sum(oks)}/{len(oks)} | {fooled} | {np.mean(covered or np.nan):.0%} | {walked} |",
        flush=True,
    )
    return float(np.median(counts)), covered


def main(seeds: int = 3, only: Iterable[str] = ()) -> None:
    for name, group in groups().items():
        if only and name not in only:
            continue
        print(f"\n| {name} | median | most | ok | ok and wrong | covered | adaptive |")
        print("| --- |" + " ---: |" * 6)
        medians, covered = zip(*(row(case_for, range(seeds)) for case_for in group), strict=True)
        mean, share = np.exp(np.mean(np.log(medians))), np.mean(np.concatenate(covered))
        print(f"| geometric mean | {mean:,.0f} | | | | {share:.1%} | |")


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2:])
