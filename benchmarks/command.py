"""The installed command, timed from outside so that starting Python counts."""

import subprocess
import sysconfig
import time
from pathlib import Path

from benchmarks.trial import timed

PROGRAM = Path(sysconfig.get_path("scripts"), "mcmc-tune")
UNTRUSTED = 3  # the exit status of a run that finished with a bad verdict


def mcmc_tune(
    line: str, cap: float | None = None
) -> tuple[float, subprocess.CompletedProcess[str]]:
    """Seconds by the clock, and what it printed. Raises TimeoutExpired at the cap."""

    def call() -> subprocess.CompletedProcess[str]:
        command = [str(PROGRAM), *line.split()]
        return subprocess.run(command, timeout=cap, capture_output=True, text=True)

    seconds, finished = timed(call, time.perf_counter)
    if finished.returncode not in (0, UNTRUSTED):
        raise RuntimeError(f"mcmc-tune {line} failed: {finished.stderr}")
    return seconds, finished
