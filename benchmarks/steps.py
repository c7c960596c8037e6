"""Raw steps a second, against BlackJAX's jitted random walk."""

from operator import attrgetter

import numpy as np

from benchmarks import jax_peers, table
from benchmarks.cases import Case
from benchmarks.compiled_cases import compiled
from benchmarks.trial import Trial, fastest, load, ours, ratio

CHAIN_COUNTS = (1, 4, 32, 256, 2048)
THEIR_STEPS = 2**19


def our_walk(case: Case, method: str) -> Trial:
    load(case.target, method)
    return fastest(lambda: ours(case, method, draws=2**15, thin=64, workers=1))


def their_walks(case: Case, density: jax_peers.Density, factor: np.ndarray) -> dict[int, Trial]:
    factor = factor * 2.38 / np.sqrt(case.target.dim)
    return {n: jax_peers.walk(case, density, factor, n, THEIR_STEPS) for n in CHAIN_COUNTS}


def print_rows(title: str, mine: Trial, theirs: dict[int, Trial], goals: tuple[str, str]) -> None:
    best = min(theirs, key=lambda n: (not theirs[n].counts, theirs[n].seconds_each))
    for chains, note, goal in zip((4, best), ("", ", its best"), goals, strict=True):
        rates = (trial.shown(1e-6 / trial.seconds_each) for trial in (mine, theirs[chains]))
        lead = ratio(theirs[chains], mine, attrgetter("seconds_each"))
        table.row(title, f"{chains:,}{note}", *rates, lead, goal)


def main() -> None:
    table.paragraph(
        f"""Millions of steps a CPU second on one core, in double precision, keeping every 64th.
        Ours is the whole of `core.sample` with 4 chains, tuning included. BlackJAX starts at exact
        draws, is given the ideal proposal, does not pay for compiling, and is tried with
        {", ".join(map(str, CHAIN_COUNTS))} chains."""
    )
    table.header("Walk", "BlackJAX's chains", "Ours", "BlackJAX", "Ratio", "Goal")
    case = compiled("normal", 30)
    theirs = their_walks(case, lambda x: -0.5 * (x @ x), np.ones(30))
    print_rows("fixed, normal d=30", our_walk(case, "fixed"), theirs, ("15", "6"))

    case = compiled("ill-conditioned", 20)
    assert case.target.family
    covariance = case.target.family.covariance()
    precision = np.linalg.inv(covariance)
    theirs = their_walks(case, lambda x: -0.5 * (x @ precision @ x), np.linalg.cholesky(covariance))
    print_rows("adaptive, ill-conditioned d=20", our_walk(case, "adaptive"), theirs, ("", "4"))
