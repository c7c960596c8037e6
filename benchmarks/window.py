"""The window's speed: launch, frame rate, stalls, Stop and memory.

    python benchmarks/window.py [DIM]      on a display, or under xvfb-run

It races all four methods at full speed, at d=100 by default, for 10 million steps in all.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from itertools import pairwise

import psutil

EVALUATIONS = 10_000_000
SECONDS_A_TAB = 3.0
LAUNCHES = 5

# Timed from outside, so that starting Python counts.
FIRST_FRAME = """
from PySide6.QtCore import QTimer
from mcmc_gui.qt_app import Application
from mcmc_gui.window import Window

def painted(window, event):
    QTimer.singleShot(0, lambda: (print(flush=True), application.app.exit()))

Window.paintEvent = painted
with Application() as application:
    application.open_window([])
    application.app.exec()
"""


def launch_seconds() -> float:
    began = time.perf_counter()
    with subprocess.Popen([sys.executable, "-c", FIRST_FRAME], stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        seconds = time.perf_counter() - began
        process.communicate()  # a second paint prints again, so keep the pipe open
    assert process.returncode == 0, "the window did not exit cleanly"
    return seconds


class EventLoopMonitor:
    """Runs the event loop, and records its longest stall and the frames that it drew."""

    def __init__(self, window) -> None:
        self.window, self.megabytes = window, 0.0
        self.longest_work = self.work_a_frame = 0.0  # the window's own CPU, in milliseconds

    def plot_data(self) -> object:
        """Changes only with new data for the tab's main plot."""
        frame = self.window.app_model.frame
        return frame.moves or frame.runs

    def until(self, is_over: Callable[[float], object]) -> tuple[float, float, float]:
        """Seconds, frames a second, and the longest stall in milliseconds."""
        from PySide6.QtCore import QEventLoop, QTimer

        loop, timer = QEventLoop(), QTimer(interval=4)
        ticks, frames, shown = [time.perf_counter()], 0, self.plot_data()
        work = [time.thread_time()]

        def tick() -> None:
            nonlocal frames, shown
            ticks.append(time.perf_counter())
            work.append(time.thread_time())
            frames += self.plot_data() is not shown
            shown = self.plot_data()
            if is_over(ticks[-1] - ticks[0]):
                loop.quit()

        timer.timeout.connect(tick)
        timer.start()
        loop.exec()
        timer.stop()
        seconds = ticks[-1] - ticks[0]
        processes = [psutil.Process(), *psutil.Process().children(recursive=True)]
        self.megabytes = max(
            self.megabytes, sum(each.memory_info().rss for each in processes) / 1e6
        )
        stall = max(later - earlier for earlier, later in pairwise(ticks))
        self.longest_work = 1000 * max(later - earlier for earlier, later in pairwise(work))
        self.work_a_frame = 1000 * (work[-1] - work[0]) / max(frames, 1)
        return seconds, frames / seconds, 1000 * stall


def race(dim: int) -> None:
    import core
    from mcmc_gui.qt_app import Application
    from mcmc_gui.worker.replies import Stage
    from mcmc_gui.worker.requests import TABS, Setup, Tab, TargetSpec

    with Application() as application:
        window = application.open_window([])
        app_model, monitor = window.app_model, EventLoopMonitor(window)

        def all_started(_: float) -> bool:
            snapshots = app_model.frame.snapshots.values()
            return (
                bool(snapshots)
                and not app_model.task
                and all(each.status.steps for each in snapshots)
            )

        monitor.until(all_started)
        app_model.speed.choose(None)
        methods = {name: core.METHODS[name]() for name in core.EXACT_METHODS}
        plan = {"ess": None, "max_evaluations": 100 * EVALUATIONS, "seed": 1}
        app_model.run(Setup(TargetSpec("normal", {"dim": dim}), methods, plan), needs_saving=False)
        app_model.select(run="adaptive")
        monitor.until(all_started)
        tabs = TABS[app_model.mode]
        for heading, shown in (("As usual", tabs), ("Teaching", [Tab.LIVE, Tab.EXPLORE])):
            print(heading)
            for tab in shown:
                app_model.select(tab=tab)
                _, rate, stall = monitor.until(lambda seconds: seconds > SECONDS_A_TAB)
                own = f"{monitor.work_a_frame:.0f} ms a frame, {monitor.longest_work:.0f} at most"
                frames = f"{rate:5.1f} frames/s, longest stall {stall:.0f} ms"
                print(f"{tab.value:10} {frames} (CPU: {own})")
            window.teaching.toggle.trigger()

        app_model.select(tab=Tab.LIVE)
        stalls = []
        while (
            sum(snapshot.status.evaluations for snapshot in app_model.frame.snapshots.values())
            < EVALUATIONS
        ):
            stalls.append(monitor.until(lambda seconds: seconds > 1)[2])
        app_model.stop()
        first_seen: dict[int, float] = {}

        def is_on_disk(seconds: float) -> bool:
            steps = sum(snapshot.status.steps for snapshot in app_model.frame.snapshots.values())
            first_seen.setdefault(steps, seconds)
            return app_model.stage in (Stage.DIAGNOSING, Stage.ENDED)

        seconds, _, _ = monitor.until(is_on_disk)
        halted = max(first_seen.values())
        print(f"Stop       {halted:5.2f} s to the last step, {seconds:.2f} s until all is on disk")
        stalls.append(monitor.until(lambda _: app_model.frame.is_up_to_date)[2])
        for tab in tabs:
            app_model.select(tab=tab)
            stalls.append(monitor.until(lambda seconds: seconds > 1)[2])
        print(f"To the end, and every tab after it: longest stall {max(stalls):.0f} ms")
        print(f"Memory     {monitor.megabytes:5.0f} MB in all")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(XDG_CONFIG_HOME=home, XDG_STATE_HOME=home)
        print(f"{os.cpu_count()} cores, load {psutil.getloadavg()[0]:.1f}")
        launches = [launch_seconds() for _ in range(LAUNCHES)]
        print(f"Launch     {statistics.median(launches):5.2f} s to the first frame")
        race(int(sys.argv[1]) if sys.argv[1:] else 100)
