"""Time to a right answer against NUTS, which has gradients, and against emcee."""

import inspect
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from operator import attrgetter
from types import ModuleType
from typing import Any

import jax.numpy as jnp
import numpy as np

import core
from benchmarks import cases, jax_peers, models, table
from benchmarks.peers import run_emcee
from benchmarks.race import ESS, race
from benchmarks.trial import SEED, Trial, ours, ratio, sample

CAP_SECONDS = 15


def logistic(xp: ModuleType, signed: np.ndarray, x: Any) -> Any:
    return -0.5 * (x @ x) / 2.5**2 - xp.logaddexp(0, -x @ signed).sum()


def banana(x: Any) -> Any:
    return -0.5 * (0.01 * x[0] ** 2 + (x[1] + 0.03 * (x[0] ** 2 - 100)) ** 2 + x[2:] @ x[2:])


def normal(x: Any) -> Any:
    return -0.5 * (x @ x)


def correlated(x: Any) -> Any:
    return -(x @ x - x.sum() ** 2 / (len(x) + 1))


def student_t(xp: ModuleType, x: Any) -> Any:
    return -0.5 * (5 + len(x)) * xp.log1p(x @ x / 5)


def written_as(case: cases.Case, density: jax_peers.Density) -> cases.Case:
    return replace(case, target=core.Target(density, case.target.names))


def small_cases() -> Iterator[tuple[cases.Case, jax_peers.Density]]:
    """Each as a NumPy function, beside the same function for JAX."""
    signed = inspect.getclosurevars(models.model("logistic").log_density).nonlocals["signed"]
    regression = written_as(models.case("logistic"), partial(logistic, np, signed))
    yield replace(regression, name="logistic 10"), partial(logistic, jnp, signed)
    yield written_as(cases.builtin("banana", 8), banana), banana


def large_cases() -> Iterator[tuple[cases.Case, jax_peers.Density]]:
    for dim in (300, 1000):
        yield written_as(cases.builtin("normal", dim), normal), normal
    for dim in (100, 300):
        case = written_as(cases.builtin("student-t", dim), partial(student_t, np))
        yield case, partial(student_t, jnp)
    yield written_as(cases.builtin("correlated", 100), correlated), correlated


def print_row(name: str, mine: Trial, peer: str, theirs: Trial, goal: str = "") -> None:
    seconds = (trial.shown(trial.seconds) for trial in (mine, theirs))
    evaluations = (trial.shown(trial.evaluations) for trial in (mine, theirs))
    table.row(name, peer, *seconds, ratio(theirs, mine, attrgetter("seconds")), goal, *evaluations)


def main() -> None:
    table.paragraph(
        f"""CPU seconds on one core to a right answer with a bulk ESS of {ESS:,}, capped at
        {CAP_SECONDS} s. `auto` starts cold on a NumPy function, and the peers start at the answer.
        BlackJAX's NUTS has the same function in JAX, pays for compiling it and for 1,000 steps of
        window adaptation, and counts gradients. Our loop is compiled once for all models, and is
        loaded beforehand. A ratio under 1 means that the peer wins."""
    )
    table.header(
        *("Target", "Peer", "auto, s", "Peer, s", "Peer ÷ auto", "Goal"),
        *("auto, evaluations", "Peer, evaluations"),
    )
    jax_peers.start_backend()
    for case, density in small_cases():
        answer = sample(case.target, "auto").flat
        mine = ours(case, "auto", max_time=CAP_SECONDS)
        print_row(case.name, mine, "emcee", race(run_emcee, case, answer, CAP_SECONDS), "5")
        nuts = race(partial(jax_peers.run_nuts, density), case, answer, CAP_SECONDS)
        print_row(case.name, mine, "NUTS", nuts, "2")
    for case, density in large_cases():
        answer = np.random.default_rng(SEED).normal(case.mean, case.sd, (1, case.target.dim))
        nuts = race(partial(jax_peers.run_nuts, density), case, answer, CAP_SECONDS)
        print_row(case.name, ours(case, "auto", max_time=CAP_SECONDS), "NUTS", nuts)
