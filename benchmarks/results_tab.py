"""The Results tab with 1,000 parameters: the time of a search, and the window's longest stall.

python benchmarks/results_tab.py      on a display, or under xvfb-run
"""

import os
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil
from window import EventLoopMonitor

CHAINS, DRAWS = 4, 1000
# Half are listed one by one, and half are folded until a search opens them.
NAMES = [*(f"rate_{n}" for n in range(500)), *(f"theta[{n}]" for n in range(500))]
SEARCHES = ("t", "th", "theta[4", "theta[42]", "", "rate_1", "9", "")


def write_chains(folder: Path) -> list[Path]:
    rng, paths = np.random.default_rng(1), [folder / f"chain{n}.csv" for n in range(CHAINS)]
    for path in paths:
        draws = rng.normal(size=(DRAWS, len(NAMES))) + np.linspace(0, 5, len(NAMES))
        np.savetxt(path, draws, "%.5f", ",", header=",".join(NAMES), comments="")
    return paths


def measure(paths: list[Path]) -> None:
    from PySide6.QtCore import Qt, QTimer

    from mcmc_gui.qt_app import Application
    from mcmc_gui.worker.requests import Tab

    with Application() as application:
        window = application.open_window([])
        app_model, monitor = window.app_model, EventLoopMonitor(window)

        def step(title: str, act, *arguments) -> None:
            """The time until the window has repainted, and until the worker's plots are in."""
            painted = []

            def timed() -> None:
                began = time.perf_counter()
                act(*arguments)
                window.repaint()
                painted.append(1000 * (time.perf_counter() - began))

            QTimer.singleShot(0, timed)
            seconds, _, stall = monitor.until(lambda s: s > 0.1 and app_model.is_up_to_date)
            print(
                f"{title:28} shown in {painted[0]:3.0f} ms, complete in {seconds:4.1f} s, "
                f"longest stall {stall:3.0f} ms (CPU: {monitor.longest_work:.0f} ms)"
            )

        monitor.until(lambda _: not app_model.task)
        app_model.open_chains(paths)
        monitor.until(lambda _: app_model.is_up_to_date)
        step("Open the tab", lambda: app_model.select(tab=Tab.RESULTS))
        tab = window.tabs.pages[Tab.RESULTS].page
        assert len(tab.table.listing.rows) == len(NAMES)
        for plot, name in enumerate(("Corner", "Forest")):
            step(name, tab.plots.setCurrentIndex, plot)
            for text in SEARCHES:
                step(f"  search for {text!r}", tab.search.setText, text)
        step("Sort by median", tab.table.sortByColumn, 1, Qt.SortOrder.DescendingOrder)
        step("Change to HPD", tab.kind.setCurrentIndex, 1)
        step("Copy for a spreadsheet", tab.copy.menu().actions()[0].trigger)
        step("Copy as LaTeX", tab.copy.menu().actions()[1].trigger)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(XDG_CONFIG_HOME=home, XDG_STATE_HOME=home)
        print(f"{os.cpu_count()} cores, load {psutil.getloadavg()[0]:.1f}")
        measure(write_chains(Path(home)))
