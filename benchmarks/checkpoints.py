"""What a checkpoint costs as its file grows, and what all of them add to a run."""

import statistics
import tempfile
import time
from dataclasses import replace
from functools import partial
from operator import attrgetter
from pathlib import Path

import numpy as np

from benchmarks import cases, table
from benchmarks.compiled_cases import compiled
from benchmarks.trial import SEED, Trial, load, ours, ratio, sample, timed
from core.formats.session.checkpoint import Checkpoint
from core.results.trace import DrawStore

DIM, DRAWS, MORE = 10, 500_000, 1000


def print_commits(case: cases.Case, path: Path) -> None:
    record = sample(case.target, "fixed", draws=MORE).record
    store, rng = DrawStore.empty(4, DIM + 1), np.random.default_rng(SEED)

    def commit(count: int) -> float:
        nonlocal store
        values = rng.standard_normal((4, count, DIM + 1))
        store = store.extended(values, values[:, :0], count, DRAWS + 5 * MORE)
        grown = replace(record, draws=store.values[:, :, :-1], log_density=store.values[:, :, -1])
        return timed(partial(checkpoint.write, "run", grown), time.perf_counter)[0]

    table.header("Draws a chain in the file", "MB", f"Milliseconds to commit {MORE:,} more")
    with Checkpoint(path) as checkpoint:
        for size in (DRAWS // 50, DRAWS // 5, DRAWS):
            commit(size - store.count)
            seconds = statistics.median(commit(MORE) for _ in range(5))
            table.row(size, path.stat().st_size / 1e6, 1000 * seconds)
    path.unlink()


def print_runs(case: cases.Case, path: Path) -> None:
    def attempt(thin: int, checkpoint: Path | None) -> Trial:
        return ours(case, "fixed", draws=DRAWS, thin=thin, workers=1, checkpoint=checkpoint)

    table.header(f"`draws={DRAWS:_}`", "CPU seconds", "With checkpoints", "Ratio")
    for thin in (1, 40):
        without, saved = attempt(thin, None), attempt(thin, path)
        seconds = (trial.shown(trial.seconds) for trial in (without, saved))
        title = f"`thin={thin}`, {table.figure(path.stat().st_size / 1e6)} MB"
        table.row(title, *seconds, ratio(saved, without, attrgetter("seconds")))
        path.unlink()


def main() -> None:
    case = compiled("normal", DIM)
    load(case.target, "fixed")
    table.paragraph(
        f"""A fixed walk with 4 chains on a normal with d={DIM}. Every draw is written once, which
        shows most when steps are as cheap as these."""
    )
    with tempfile.TemporaryDirectory() as folder:
        print_commits(case, Path(folder, "run.mcmc"))
        print()
        print_runs(case, Path(folder, "run.mcmc"))
