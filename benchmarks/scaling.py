"""Sweeps and replicates against theory and published figures: python benchmarks/scaling.py

The published rows are averaged from the result files of Li, Wang, Dou and Rosenthal (2025),
"Exploring the generalizability of the optimal 0.234 acceptance rate in random-walk Metropolis
and parallel tempering algorithms". The Bactrian figures are from Yang and Rodríguez (2013).
"""

import os
import sys
import time
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import optimize, stats

import core

SEED = 1


class Published(NamedTuple):
    target: str
    dim: int
    proposal: str
    band: tuple[float, float]  # acceptance rates within 2% of the best ESJD
    esjd: float
    options: dict[str, float] = {}  # noqa: RUF012


PUBLISHED = [
    Published("gamma", 5, "normal", (0.20, 0.28), 11.27),
    Published("gamma", 30, "normal", (0.17, 0.27), 7.50),
    Published("beta", 10, "normal", (0.21, 0.30), 0.0416),
    Published("hypercube", 10, "normal", (0.16, 0.23), 0.230),
    Published("hypercube", 50, "normal", (0.11, 0.18), 0.0631),
    Published("carpet", 30, "normal", (0.18, 0.25), 2.16, {"spacing": 4}),
    Published("normal", 5, "laplace", (0.26, 0.37), 1.026),
    Published("normal", 10, "uniform", (0.19, 0.28), 1.306),
]


class Check(NamedTuple):
    what: str
    measured: float
    low: float
    high: float

    @property
    def is_met(self) -> bool:
        return self.low <= self.measured <= self.high


def exact_best(dim: int) -> tuple[float, float]:
    """The best acceptance rate and ESJD on N(0, I). A step of length s passes with 2Φ(−s/2)."""
    radii = stats.chi(dim).ppf((np.arange(20_000) + 0.5) / 20_000) / np.sqrt(dim)

    def moment(length: float, power: int) -> float:
        return np.mean((length * radii) ** power * 2 * stats.norm.sf(length * radii / 2))

    best = optimize.minimize_scalar(lambda length: -moment(length, 2), bounds=(1, 4)).x
    return moment(best, 0), moment(best, 2)


def normal_checks(dim: int, steps: int | None = None) -> Iterator[Check]:
    best = core.sweep(core.target("normal", dim), steps=steps, seed=SEED, progress=False).best
    rate, esjd = exact_best(dim)
    yield Check(f"normal d={dim}: acceptance", best.acceptance_rate, rate - 0.02, rate + 0.02)
    yield Check(f"normal d={dim}: ESJD", best.esjd, 0.98 * esjd, 1.02 * esjd)


def published_checks(row: Published, steps: int | None = None) -> Iterator[Check]:
    target = core.target(row.target, row.dim, **row.options)
    best = core.sweep(target, proposal=row.proposal, steps=steps, seed=SEED, progress=False).best
    name = f"{row.target} d={row.dim}, {row.proposal}"
    yield Check(f"{name}: acceptance", best.acceptance_rate, *row.band)
    yield Check(f"{name}: ESJD", best.esjd, 0.96 * row.esjd, 1.04 * row.esjd)


def replicate_checks() -> Iterator[Check]:
    found = core.replicate(
        core.target("correlated"), "fixed", 1000, 2000, seed=SEED, progress=False
    )
    for name, ratio in zip(found.names, found.ratio, strict=True):
        yield Check(f"replicates, {name}: Var of means over τ·Var/N", ratio, 0.85, 1.15)


def bactrian_checks() -> Iterator[Check]:
    normal, bactrian = (
        core.sweep(core.target("normal", 1), proposal=shape, seed=SEED, progress=False).best.iact
        for shape in ("normal", "bactrian")
    )
    yield Check("d=1, normal steps: IACT", normal, 0.95 * 4.40, 1.05 * 4.40)
    yield Check("d=1, Bactrian steps: IACT", bactrian, 0.95 * 2.65, 1.05 * 2.65)
    yield Check("d=1: their ratio", normal / bactrian, 1.58, 1.74)


def speed_checks() -> Iterator[Check]:
    """Last, so that compiling is not counted."""
    began = time.perf_counter()
    for dim in (10, 30, 50, 100):
        core.sweep(core.target("normal", dim), 30, steps=200_000, workers=2, progress=False)
    yield Check(
        "four dimensions, 30 scales of 200,000: seconds", time.perf_counter() - began, 0, 10
    )


def main() -> int:
    groups = [normal_checks(dim) for dim in (1, 2, 3, 5, 10, 20, 50, 100)]
    groups += [*map(published_checks, PUBLISHED), replicate_checks(), bactrian_checks()]
    missed = 0
    for group in [*groups, speed_checks()]:
        for check in group:
            wanted = f"{check.low:.4g} to {check.high:.4g}"
            verdict = "met" if check.is_met else "MISSED"
            print(f"{check.what:48} {check.measured:8.4g}  {wanted:20} {verdict}", flush=True)
            missed += not check.is_met
    if hasattr(os, "getloadavg"):
        print(f"{os.cpu_count()} cores, load average {os.getloadavg()[0]:.1f}")
    return int(missed > 0)


if __name__ == "__main__":
    sys.exit(main())
