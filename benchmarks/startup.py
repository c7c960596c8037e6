"""How long the command takes when there is next to nothing to do."""

import statistics
import sys
import tempfile

from benchmarks import table
from benchmarks.command import mcmc_tune

SMALL_RUN = "run normal --dim 5 --seed 1"
REPEATS = 5


def typical(line: str) -> str:
    runs = [mcmc_tune(line) for _ in range(REPEATS)]
    seconds = table.figure(statistics.median(seconds for seconds, _ in runs))
    return f"not trusted ({seconds})" if any(each.returncode for _, each in runs) else seconds


def main() -> None:
    table.paragraph(f"Seconds by the clock. With a warm cache, the median of {REPEATS}.")
    table.header("Command", "Seconds", "Goal")
    table.row("`mcmc-tune --help`", typical("--help"), 0.3)
    for line in (SMALL_RUN, f"{SMALL_RUN} --method adaptive"):
        table.row(f"`mcmc-tune {line}`", typical(line), 2.5)
    # Elsewhere the cache cannot be moved, and the user's own is not ours to empty.
    if sys.platform == "linux":
        with tempfile.TemporaryDirectory() as empty:
            seconds, finished = mcmc_tune(SMALL_RUN, XDG_CACHE_HOME=empty)
        message = "with" if "compil" in finished.stderr.lower() else "without"
        table.row(f"The first run ever, {message} a message about compiling", seconds, 20)
