"""The window on a long log: how soon it opens, how soon new rows show, and its longest stall.

    python -m benchmarks.chains [DIGITS]      on a display, or with QT_QPA_PLATFORM=offscreen

The log is as BEAST writes one, with a million rows of 15 parameters, each of 6 digits by default.
"""

import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil

from benchmarks.window import EventLoopMonitor

ROWS, PARAMETERS = 1_000_000, 15
DISTINCT_ROWS = 50_000  # formatting a million would take longer than all that is measured
APPENDS, ROWS_AN_APPEND = 8, 100


def numbered(first: int, count: int, bodies: list[str]) -> str:
    picks = np.random.default_rng(first).integers(len(bodies), size=count).tolist()
    return "".join(f"{1000 * row}\t{bodies[pick]}\n" for row, pick in enumerate(picks, first))


def measure(path: Path, digits: int) -> None:
    from mcmc_gui.qt_app import Application
    from mcmc_gui.state.chain_edits import ChainEdits

    draws = np.random.default_rng(1).normal(size=(DISTINCT_ROWS, PARAMETERS)).tolist()
    bodies = ["\t".join(f"{value:.{digits}g}" for value in row) for row in draws]
    with path.open("w") as file:
        file.write("\t".join(["Sample", *(f"p{n}" for n in range(PARAMETERS))]) + "\n")
        for first in range(0, ROWS, DISTINCT_ROWS):
            file.write(numbered(first, DISTINCT_ROWS, bodies))
    print(f"{ROWS:,} rows of {PARAMETERS} parameters, {path.stat().st_size / 1e6:.0f} MB")

    with Application() as application:
        window = application.open_window([path])
        app_model, monitor, stalls = window.app_model, EventLoopMonitor(window), []

        def seconds_until(is_over) -> float:
            seconds, _, stall = monitor.until(is_over)
            stalls.append((stall, monitor.longest_work))
            return seconds

        def rows_drawn() -> int:
            view = app_model.frame.files_view
            return int(view.traces[path].draws[-1]) + 1 if view else 0

        def worker_seconds() -> float:
            return sum(sum(each.cpu_times()[:2]) for each in psutil.Process().children())

        traces = seconds_until(lambda _: rows_drawn())
        print(f"Open       {traces:5.2f} s to the plots (worker's CPU: {worker_seconds():.2f} s)")
        verdict = traces + seconds_until(lambda _: app_model.is_up_to_date)
        print(f"           {verdict:5.2f} s to the table and verdict ({worker_seconds():.2f} s)")

        view = app_model.frame.files_view
        ChainEdits(app_model).set_burn_in([path], 0.1)
        plots = seconds_until(lambda _: app_model.frame.files_view is not view)
        verdict = plots + seconds_until(lambda _: app_model.is_up_to_date)
        print(f"Burn-in    {plots:5.2f} s to the plots, {verdict:.2f} s to the table and verdict")

        delays, rest = [], ""
        began, worked = time.perf_counter(), worker_seconds()
        for rows in range(ROWS, ROWS + APPENDS * ROWS_AN_APPEND, ROWS_AN_APPEND):
            text = rest + numbered(rows, ROWS_AN_APPEND, bodies)
            text, rest = text[:-20], text[-20:]  # the last line is left half written
            with path.open("a") as file:
                file.write(text)
            whole = rows + ROWS_AN_APPEND - 1
            delays.append(seconds_until(lambda _, whole=whole: rows_drawn() == whole))
            seconds_until(lambda seconds: seconds > 0.6)
        share = (worker_seconds() - worked) / (time.perf_counter() - began)
        print(f"New rows   {statistics.median(delays):5.2f} s, and {max(delays):.2f} s at most")
        print(f"Following  {share:5.2f} of a core")
        stall, own = np.max(stalls, axis=0)
        print(f"Stall      {stall:5.0f} ms at most (CPU of the window: {own:.0f} ms)")
        print(f"Memory     {monitor.megabytes:5.0f} MB in all")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(XDG_CONFIG_HOME=home, XDG_STATE_HOME=home)
        print(f"{os.cpu_count()} cores, load {psutil.getloadavg()[0]:.1f}")
        measure(Path(home, "long.log"), int(sys.argv[1]) if sys.argv[1:] else 6)
