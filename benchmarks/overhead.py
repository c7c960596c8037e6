"""What a sampler adds to each call of a Python density."""

import timeit
from functools import partial

import emcee
import numpy as np

import core
from benchmarks import cases, table
from benchmarks.peers import walkers
from benchmarks.race import Course
from benchmarks.trial import SEED, Trial, fastest, load, ours, ratio, timed

DIM = 5
OUR_DRAWS, THEIR_STEPS = 200_000, 2000


def normal(x: np.ndarray) -> float:
    return -0.5 * x.dot(x)


def emcee_trial(case: cases.Case, move: emcee.moves.Move) -> Trial:
    course = Course(case, np.random.default_rng(SEED).standard_normal((1000, DIM)))
    sampler, state = walkers(course, normal, move)
    seconds, _ = timed(lambda: sampler.run_mcmc(state, THEIR_STEPS))
    draws = sampler.get_chain(flat=True)
    return Trial(seconds, len(draws), case.error(draws))


def main() -> None:
    case = cases.Case("normal", core.Target(normal, dim=DIM), np.zeros(DIM), np.ones(DIM), {})
    names = {"normal": normal, "x": np.ones(DIM)}
    call = min(timeit.repeat("normal(x)", globals=names, number=10_000, repeat=50)) / 10_000

    def added(trial: Trial) -> float:
        return 1e6 * (trial.seconds_each - call)

    moves = emcee.moves.StretchMove(), emcee.moves.DEMove()
    theirs = min((fastest(partial(emcee_trial, case, move)) for move in moves), key=added)
    table.paragraph(
        f"""CPU microseconds an evaluation on a normal with d={DIM}, less the {1e6 * call:.2f} µs
        of the density itself. emcee has 32 walkers, and the cheaper of its stretch and
        differential-evolution moves."""
    )
    table.header("Method", "Ours", "emcee", "Ratio", "Goal")
    for method in ("fixed", "adaptive", "auto"):
        load(case.target, method)
        mine = fastest(partial(ours, case, method, draws=OUR_DRAWS))
        costs = (trial.shown(added(trial)) for trial in (mine, theirs))
        table.row(method, *costs, ratio(theirs, mine, added), 8 if method == "auto" else 15)
