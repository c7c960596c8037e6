"""Densities that take many points at once, against emcee with the same function."""

import inspect
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from operator import attrgetter

import emcee
import numpy as np

import core
from benchmarks import cases, models, table
from benchmarks.race import ESS, Course, Sample, Stretches, lengths, race
from benchmarks.trial import SEED, fastest, load, ours, ratio, sample

CAP_SECONDS, WALKERS = 4, (32, 128)


def logistic(signed: np.ndarray, x: np.ndarray) -> np.ndarray:
    return -np.logaddexp(0, -x @ signed).sum(axis=1) - 0.5 * (x**2).sum(axis=1) / 2.5**2


def curve(times: np.ndarray, x: np.ndarray) -> np.ndarray:
    """A line on a sloping background."""
    level, slope, height, centre, log_width = x.T[:, :, None]
    return level + slope * times + height * np.exp(-0.5 * (times - centre) ** 2 / 4**log_width)


def banana(x: np.ndarray) -> np.ndarray:
    bent = x[:, 1] + 0.03 * (x[:, 0] ** 2 - 100)
    return -0.5 * (x[:, 0] ** 2 / 100 + bent**2 + (x[:, 2:] ** 2).sum(axis=1))


def targets() -> Iterator[tuple[str, core.Target, bool]]:
    signed = inspect.getclosurevars(models.model("logistic").log_density).nonlocals["signed"]
    yield "logistic 10", core.Target(partial(logistic, signed), dim=10, vectorize=True), False
    times = np.linspace(-5, 5, 100)
    data = np.random.default_rng(0).normal(curve(times, np.array([[1, 0.2, 3, 0.5, 0]])), 0.3)

    def fit(x: np.ndarray) -> np.ndarray:
        return -0.5 * (((curve(times, x) - data) / 0.3) ** 2).sum(axis=1) - (x**2).sum(axis=1) / 18

    yield "curve 5", core.Target(fit, dim=5, vectorize=True), False
    yield "banana 8", core.Target(banana, dim=8, vectorize=True), True


def run_emcee(count: int, move: emcee.moves.Move, course: Course) -> Stretches:
    function = course.case.target.function
    sampler = emcee.EnsembleSampler(count, course.dim, function, moves=move, vectorize=True)
    state = emcee.State(course.starts(count), random_state=np.random.RandomState(SEED).get_state())
    for length in lengths(30):
        state = sampler.run_mcmc(state, length - sampler.iteration, skip_initial_state_check=True)
        yield lambda: Sample(sampler.get_chain().swapaxes(0, 1), None, count * sampler.iteration)


def main() -> None:
    table.paragraph(
        f"""CPU seconds on one core to a right answer with a bulk ESS of {ESS:,}. `auto` starts cold
        and takes the best of three. emcee has the same vectorised function, starts at the answer,
        and is the best of its stretch and differential-evolution moves with {WALKERS[0]} and
        {WALKERS[1]} walkers, each capped at {CAP_SECONDS} s. The answer is from a longer run of
        `auto`."""
    )
    table.header("Target", "auto, s", "emcee, s", "emcee ÷ auto", "Goal")
    for name, target, is_heavy in targets():
        load(target, "auto")
        answer = sample(target, "auto", ess=20_000).flat
        case = replace(cases.from_draws(name, target, answer), is_heavy=is_heavy)
        mine = fastest(partial(ours, case, "auto"))
        trials = [
            race(partial(run_emcee, count, move()), case, answer, CAP_SECONDS)
            for count in WALKERS
            for move in (emcee.moves.StretchMove, emcee.moves.DEMove)
        ]
        best = min(trials, key=lambda trial: (not trial.counts, trial.seconds))
        gain = ratio(best, mine, attrgetter("seconds"))
        table.row(name, mine.shown(mine.seconds), best.shown(best.seconds), gain, 2)
