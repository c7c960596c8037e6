"""Switches off each mechanism of `auto` in turn, and prints what that costs.

    python -m benchmarks.ablation [--seeds N] [--cap N] [--group NAME]... [MECHANISM...]

A mechanism is switched off by patching names inside `core`, which has no switch for it.
"""

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache, partial
from typing import Any, NamedTuple
from unittest.mock import patch

import click
import joblib
import numpy as np

import core
from benchmarks import cases, table
from benchmarks.answers import BUILTINS


def finds(result: Any) -> Callable[..., Any]:
    """In place of a search, which asks for no point."""

    def search(*_: Any, **__: Any) -> Any:
        yield from ()
        return result(*_) if callable(result) else result

    return search


def without_move(name: str) -> dict[str, Any]:
    from core.kernels.moves import MOVES

    unused = {"min_probability": 0, "min_warmup_probability": 0}
    moves = [move._replace(**unused) if move.name == name else move for move in MOVES]
    return {"methods.move_mixture.MOVES": moves}


def mechanisms() -> dict[str, dict[str, Any]]:
    """What stands in for each name, by mechanism."""
    from core.search.result import SearchReport

    return {
        "multistart": {"search.waves.Waves.run": finds(lambda *_: SearchReport())},
        "surprising points": {"search.seeds.surprising": lambda *_: np.empty(0, int)},
        "full curvature": {"search.multistart.refined": finds(lambda _, laplace, __: laplace)},
        "nonlinear terms": {"fitting.gauss_newton.forward_selection": lambda *_: []},
        "more components": {"fitting.em._with_another_component": lambda *_: None},
        "funnel terms": {"fitting.em.funnel_directions": lambda x, *_: np.zeros(x.shape[1], int)},
        "fitted defensive layer": {"fitting.em.with_defensive_layer": lambda first, *_: first},
        "audit": {"methods.auto.AutoTuner.probe": finds(None)},
        "sticky-tail check": {"methods.tuner.tail_warnings": lambda *_: []},
        "restart": {"methods.auto.AutoTuner.monitor": _without_restarts()},
        "tpCN": without_move("crank"),
        "latent jump": without_move("leap"),
    }


def _without_restarts() -> Callable[..., None]:
    from core.methods.auto import AutoTuner

    monitor = AutoTuner.monitor
    return lambda tuner, result, may_restart: monitor(tuner, result, False)


@contextmanager
def switched_off(mechanism: str | None) -> Iterator[None]:
    with ExitStack() as patches:
        for name, stand_in in (mechanisms()[mechanism] if mechanism else {}).items():
            patches.enter_context(patch(f"core.{name}", stand_in))
        yield


@cache
def groups() -> dict[str, list[Callable[[], cases.Case]]]:
    hard = [name for name in cases.hard_model_names() if name not in cases.LATENT]
    return {
        "built-ins": [cache(partial(cases.builtin, *each)) for each in BUILTINS if each[1] <= 30],
        "posteriors": [cache(partial(cases.posterior, name)) for name in cases.posterior_names()],
        "hard": [cache(partial(cases.hard_model, name)) for name in hard],
    }


class Outcome(NamedTuple):
    evaluations: int
    is_ok: bool
    is_right: bool


def outcome(case: cases.Case, seed: int, cap: int, mechanism: str | None) -> Outcome:
    with switched_off(mechanism):
        try:
            run = core.sample(case.target, seed=seed, max_evaluations=cap, progress=False)
        except core.DensityError as error:  # it found no start, and asks for one
            run = error.run
    return Outcome(run.evaluations, run.verdict.ok, case.error(run.flat) <= 1)


def _outcomes(group: str, seeds: int, cap: int, mechanism: str | None) -> list[Outcome]:
    return [outcome(case(), s, cap, mechanism) for case in groups()[group] for s in range(seeds)]


@click.command()
@click.argument("names", nargs=-1)
@click.option("--seeds", default=2)
@click.option("--cap", default=100_000)
@click.option("--group", "wanted", multiple=True)
def _command(names: tuple[str, ...], seeds: int, cap: int, wanted: tuple[str, ...]) -> None:
    from benchmarks import ablation  # so that workers import it, and keep its cases

    chosen = [group for group, found in groups().items() if found and group in (wanted or group)]
    table.paragraph(
        f"""{seeds} seeds, capped at {cap:,} evaluations. Each cell has the geometric mean of the
        evaluations as a ratio to the whole of `auto`, then the runs that were not ok, then those
        that were ok and wrong."""
    )
    table.header("Without", *(f"{g} ({seeds * len(groups()[g])} runs)" for g in chosen))
    rows = [None, *(names or mechanisms())]
    tasks = (joblib.delayed(ablation._outcomes)(g, seeds, cap, m) for m in rows for g in chosen)
    results, whole = joblib.Parallel(-1, return_as="generator")(tasks), {}
    for mechanism in rows:
        cells = []
        for group in chosen:
            counts, is_ok, is_right = map(np.array, zip(*next(results), strict=True))
            mean = np.exp(np.log(counts).mean())
            cost = f"{mean / whole[group]:.2f}" if mechanism else table.figure(mean)
            whole.setdefault(group, mean)
            cells.append(f"{cost}, {np.sum(~is_ok)}, {np.sum(is_ok & ~is_right)}")
        table.row(mechanism or "(nothing)", *cells)


def main() -> None:
    _command(sys.argv[1:], standalone_mode=False)


if __name__ == "__main__":
    main()
