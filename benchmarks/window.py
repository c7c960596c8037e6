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
from mcmc_gui.desktop import Desktop
from mcmc_gui.window import Window

def painted(window, event):
    QTimer.singleShot(0, lambda: (print(flush=True), desktop.app.exit()))

Window.paintEvent = painted
with Desktop() as desktop:
    desktop.open_window([])
    desktop.app.exec()
"""


def launch_seconds() -> float:
    began = time.perf_counter()
    with subprocess.Popen([sys.executable, "-c", FIRST_FRAME], stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        seconds = time.perf_counter() - began
    assert process.returncode == 0, "the window did not exit cleanly"
    return seconds


class Watch:
    """Runs the event loop, and notes its longest silence and the frames that it drew."""

    def __init__(self, window) -> None:
        self.window, self.megabytes = window, 0.0
        self.longest_work = self.work_a_frame = 0.0  # the window's own CPU, in milliseconds

    def picture(self) -> object:
        """Changes only with new data for the tab's main plot."""
        frame = self.window.bench.frame
        return frame.moves or frame.runs

    def until(self, is_over: Callable[[float], object]) -> tuple[float, float, float]:
        """Seconds, frames a second, and the longest stall in milliseconds."""
        from PySide6.QtCore import QEventLoop, QTimer

        loop, timer = QEventLoop(), QTimer(interval=4)
        beats, frames, shown = [time.perf_counter()], 0, self.picture()
        work = [time.thread_time()]

        def beat() -> None:
            nonlocal frames, shown
            beats.append(time.perf_counter())
            work.append(time.thread_time())
            frames += self.picture() is not shown
            shown = self.picture()
            if is_over(beats[-1] - beats[0]):
                loop.quit()

        timer.timeout.connect(beat)
        timer.start()
        loop.exec()
        timer.stop()
        seconds = beats[-1] - beats[0]
        family = [psutil.Process(), *psutil.Process().children(recursive=True)]
        self.megabytes = max(self.megabytes, sum(each.memory_info().rss for each in family) / 1e6)
        stall = max(later - earlier for earlier, later in pairwise(beats))
        self.longest_work = 1000 * max(later - earlier for earlier, later in pairwise(work))
        self.work_a_frame = 1000 * (work[-1] - work[0]) / max(frames, 1)
        return seconds, frames / seconds, 1000 * stall


def race(dim: int) -> None:
    import core
    from mcmc_gui.child.messages import Stage
    from mcmc_gui.child.orders import Recipe, Setup, Tab
    from mcmc_gui.desktop import Desktop

    with Desktop() as desktop:
        window = desktop.open_window([])
        bench, watch = window.bench, Watch(window)

        def all_going(_: float) -> bool:
            shots = bench.frame.snapshots.values()
            return bool(shots) and not bench.chore and all(each.status.steps for each in shots)

        watch.until(all_going)
        bench.speed.choose(None)
        methods = {name: kind() for name, kind in core.METHODS.items()}
        plan = {"ess": None, "max_evaluations": 100 * EVALUATIONS, "seed": 1}
        bench.run(Setup(Recipe("normal", {"dim": dim}), methods, plan), wanted=False)
        bench.attend(run="adaptive")
        watch.until(all_going)
        for tab in Tab:
            bench.attend(tab=tab)
            _, rate, stall = watch.until(lambda seconds: seconds > SECONDS_A_TAB)
            own = f"{watch.work_a_frame:.0f} ms a frame, {watch.longest_work:.0f} ms at most"
            print(f"{tab.value:10} {rate:5.1f} frames/s, longest stall {stall:.0f} ms (CPU: {own})")

        bench.attend(tab=Tab.LIVE)
        stalls = []
        while sum(shot.status.evaluations for shot in bench.frame.snapshots.values()) < EVALUATIONS:
            stalls.append(watch.until(lambda seconds: seconds > 1)[2])
        bench.stop()
        first_seen: dict[int, float] = {}

        def is_filed(seconds: float) -> bool:
            steps = sum(shot.status.steps for shot in bench.frame.snapshots.values())
            first_seen.setdefault(steps, seconds)
            return bench.stage in (Stage.JUDGING, Stage.ENDED)

        seconds, _, _ = watch.until(is_filed)
        halted = max(first_seen.values())
        print(f"Stop       {halted:5.2f} s to the last step, {seconds:.2f} s until all is on disk")
        stalls.append(watch.until(lambda _: bench.frame.is_settled)[2])
        for tab in Tab:
            bench.attend(tab=tab)
            stalls.append(watch.until(lambda seconds: seconds > 1)[2])
        print(f"To the end, and every tab after it: longest stall {max(stalls):.0f} ms")
        print(f"Memory     {watch.megabytes:5.0f} MB in all")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(XDG_CONFIG_HOME=home, XDG_STATE_HOME=home)
        print(f"{os.cpu_count()} cores, load {psutil.getloadavg()[0]:.1f}")
        launches = [launch_seconds() for _ in range(LAUNCHES)]
        print(f"Launch     {statistics.median(launches):5.2f} s to the first frame")
        race(int(sys.argv[1]) if sys.argv[1:] else 100)
