"""How long the command takes when there is next to nothing to do."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import suppress

from benchmarks import table
from benchmarks.command import PROGRAM, mcmc_tune
from benchmarks.trial import timed

SMALL_RUN = "run normal --dim 5 --seed 1"
REPEATS = 5


def typical(line: str) -> str:
    runs = [mcmc_tune(line) for _ in range(REPEATS)]
    seconds = table.figure(statistics.median(seconds for seconds, _ in runs))
    return f"not trusted ({seconds})" if any(each.returncode for _, each in runs) else seconds


def first_run() -> bytes:
    """What it shows with an empty cache. Progress goes only to a terminal, so it gets one."""
    import termios

    screen, terminal = os.openpty()
    termios.tcsetwinsize(terminal, (24, 120))
    command, shown = [str(PROGRAM), *SMALL_RUN.split()], b""
    with tempfile.TemporaryDirectory() as empty:
        variables = os.environ | {"XDG_CACHE_HOME": empty}
        with subprocess.Popen(command, env=variables, stdout=terminal, stderr=terminal) as process:
            os.close(terminal)
            with suppress(OSError):  # which is how a terminal ends
                while more := os.read(screen, 4096):
                    shown += more
    os.close(screen)
    if process.returncode:
        raise RuntimeError(f"the first run failed: {shown[-1000:]!r}")
    return shown


def main() -> None:
    table.paragraph(f"Seconds by the clock. With a warm cache, the median of {REPEATS}.")
    table.header("Command", "Seconds", "Goal")
    table.row("`mcmc-tune --help`", typical("--help"), 0.3)
    for line in (SMALL_RUN, f"{SMALL_RUN} --method adaptive"):
        table.row(f"`mcmc-tune {line}`", typical(line), 2.5)
    # Elsewhere the cache cannot be moved, and the user's own is not ours to empty.
    if sys.platform == "linux":
        seconds, shown = timed(first_run, time.perf_counter)
        message = "with" if b"compiling" in shown else "without"
        table.row(f"The first run ever, {message} a message about compiling", seconds, 20)
