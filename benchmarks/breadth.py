"""Every method through `core` and the command line, in few and many dimensions."""

import json
import multiprocessing
import subprocess
import time
from contextlib import AbstractContextManager
from multiprocessing.pool import Pool

import core
from benchmarks import table
from benchmarks.command import mcmc_tune
from benchmarks.trial import SEED, load, sample, timed

TARGET = "student-t"
DIMS = (2, 30, 300, 1000)
SHORT = {"warmup": 500, "draws": 1000, "thin": 1}
LONG = {"warmup": 5000, "draws": 1000, "thin": 50}
CAP_SECONDS = 2
# A run that is still going by now has ignored its cap, and is killed.
PATIENCE_SECONDS = 8
KILLED = f"killed at {PATIENCE_SECONDS}"


def cell(seconds: float, ending: str, evaluations: int) -> str:
    taken = table.figure(seconds)
    return taken if ending == "draws" else f"{taken} (cap, after {table.figure(evaluations)})"


def in_core(method: str, dim: int, plan: dict[str, int]) -> str:
    def work() -> core.Run:
        run = sample(core.target(TARGET, dim), method, max_time=CAP_SECONDS, **plan)
        run.summary()
        return run

    seconds, run = timed(work, time.perf_counter)
    return cell(seconds, run.record.ending, run.evaluations)


def in_terminal(method: str, dim: int, plan: dict[str, int]) -> str:
    options = plan | {"dim": dim, "method": method, "seed": SEED, "max-time": CAP_SECONDS}
    line = " ".join(f"--{name} {value}" for name, value in options.items())
    try:
        seconds, finished = mcmc_tune(f"run {TARGET} --json {line}", PATIENCE_SECONDS)
    except subprocess.TimeoutExpired:
        return KILLED
    said = json.loads(finished.stdout)
    return cell(seconds, said["ending"], said["evaluations"])


def load_methods() -> None:
    for method in core.EXACT_METHODS:
        load(core.target(TARGET), method)


class Child(AbstractContextManager["Child"]):
    """Runs `core` in a process that can be killed, since a fit cannot be interrupted."""

    _pool: Pool | None = None

    def run(self, method: str, dim: int, plan: dict[str, int]) -> str:
        if self._pool is None:
            self._pool = multiprocessing.get_context("spawn").Pool(1)
            self._pool.apply(load_methods)
        try:
            return self._pool.apply_async(in_core, (method, dim, plan)).get(PATIENCE_SECONDS)
        except multiprocessing.TimeoutError:
            self.__exit__()
            return KILLED

    def __exit__(self, *_: object) -> None:
        if self._pool is not None:
            self._pool.terminate()
            self._pool = None


def main() -> None:
    short, long = (f"{p['warmup']:,} + {p['draws'] * p['thin']:,}" for p in (SHORT, LONG))
    table.paragraph(
        f"""Seconds by the clock for 4 chains on `{TARGET}` and their summary, on every core. A
        short run has {short} steps a chain of warm-up and sampling, and a long one {long}.
        These budgets are fixed, so the answers are not judged. `max_time` is {CAP_SECONDS} s, and
        a run that meets it shows how many evaluations it had made. The command pays for starting
        Python, and `core` does not."""
    )
    table.header("Method", "d", "`core`, short", "`core`, long", "Command, short", "Command, long")
    with Child() as child:
        for method in core.EXACT_METHODS:
            for dim in DIMS:
                ways = child.run, in_terminal
                cells = [way(method, dim, plan) for way in ways for plan in (SHORT, LONG)]
                table.row(method, str(dim), *cells)
